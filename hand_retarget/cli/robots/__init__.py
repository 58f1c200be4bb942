"""The commands that set up a robot."""
