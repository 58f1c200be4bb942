"""Retarget to one Inspire hand or two. `--show-args` lists the arguments, and docs/ros.md explains them."""

from launch import LaunchDescription

from hand_retarget.ros.launching.actions import describe
from hand_retarget.ros.launching.hands import HAND_ARGUMENTS, plan_hands


def generate_launch_description() -> LaunchDescription:
    return describe(HAND_ARGUMENTS, plan_hands)
