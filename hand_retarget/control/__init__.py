"""The safety rules between a target and a real robot. Nothing here imports ROS.

A `Driver` joins a `Device`, which reads and writes, to a `Follower`, which decides. The follower is the same for every
robot. Its `Stepper` makes the commands that its device takes, and each of its `Rule`s guards against one danger.
"""
