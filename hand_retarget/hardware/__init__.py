"""The devices that this package drives itself."""
