"""Humanoids: fit a human's shape to a robot, and track a whole body."""
