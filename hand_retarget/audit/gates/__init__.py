"""The checks that an episode must pass."""
