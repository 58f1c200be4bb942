"""A robot with one arm or two: its profile, its limits and its loading."""
