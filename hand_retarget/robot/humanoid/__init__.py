"""A humanoid: its profile and its loading."""
