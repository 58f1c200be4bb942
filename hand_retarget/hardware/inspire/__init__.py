"""The Inspire RH56 hand: its protocols, its own rules, its driver and a simulated hand. Nothing here imports ROS.

*Counts* are the hand's own angles: six values in the order of `registers.CHANNELS`, from 0, closed, to 1000, open.
"""
