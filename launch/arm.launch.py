"""Teleoperate an arm or two, with their hands: `robot:=PROFILE source:=webxr`. docs/arms.md has more."""

from launch import LaunchDescription

from hand_retarget.ros.launching.actions import describe
from hand_retarget.ros.launching.arms import ARM_ARGUMENTS, plan_arms


def generate_launch_description() -> LaunchDescription:
    return describe(ARM_ARGUMENTS, plan_arms)
