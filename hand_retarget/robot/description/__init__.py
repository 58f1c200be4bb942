"""Robot description files: URDF and xacro."""
