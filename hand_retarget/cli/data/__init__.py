"""The commands that make and check training data."""
