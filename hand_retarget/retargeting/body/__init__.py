"""Retargeting a humanoid, and fitting a human to it."""
