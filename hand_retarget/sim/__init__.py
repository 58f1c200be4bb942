"""Robots, a table and objects in MuJoCo.

`world.World` is the one simulation. `open_loop` plays planned commands in it, and `live` keeps it up with a clock.
MuJoCo is optional: call `extra.require_physics` before you import any of the three.
"""
