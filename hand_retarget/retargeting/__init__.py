"""The retargeters, which turn one frame of a human into one frame of a robot."""
