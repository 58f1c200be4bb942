"""The work of each `hand-retarget` command. It needs no ROS."""
