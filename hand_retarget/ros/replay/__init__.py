"""Plays a bag: its messages as recorded, and a picture of them that RViz can follow through loops and seeks."""
