"""Hands and bodies in the browser."""
