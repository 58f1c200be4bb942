"""Retarget to any hand: `robot:=PROFILE`, and `urdf:=FILE` if the profile names none. docs/robots.md has more."""

from launch import LaunchDescription

from hand_retarget.ros.launching.actions import describe
from hand_retarget.ros.launching.hands import ANY_HAND_ARGUMENTS, plan_any_hand


def generate_launch_description() -> LaunchDescription:
    return describe(ANY_HAND_ARGUMENTS, plan_any_hand)
