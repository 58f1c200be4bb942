"""Retarget `/body/smplh` to a humanoid: `urdf:=FILE`. It commands no motor. docs/humanoids.md has more."""

from launch import LaunchDescription

from hand_retarget.ros.launching.actions import describe
from hand_retarget.ros.launching.body import BODY_ARGUMENTS, plan_body


def generate_launch_description() -> LaunchDescription:
    return describe(BODY_ARGUMENTS, plan_body)
