"""Refine the grasp of a finished motion."""
