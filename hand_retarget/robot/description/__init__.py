"""Robot descriptions, and the URDF and xacro files that they are read from."""
