"""Measure an episode and decide whether it passes. Nothing here repairs anything."""
