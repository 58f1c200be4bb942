"""A page that a headset's browser opens, and its server."""
