"""The nodes, their messages and the logic of the launch files. Nothing else in the package imports ROS."""
