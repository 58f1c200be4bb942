"""The `hand-retarget` command. It needs no ROS."""
