"""Robots as data: a URDF and a profile become a tree, couplings, limits, fingers and capsules."""
