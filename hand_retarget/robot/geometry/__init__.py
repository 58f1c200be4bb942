"""Shapes for collision and contact: capsules, surface points and objects."""
