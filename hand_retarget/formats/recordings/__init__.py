"""Users' recordings of human hands and bodies."""
