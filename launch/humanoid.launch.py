"""Retarget `/body/smplh` to a humanoid: `urdf:=FILE`. It commands no motor. docs/humanoids.md has more."""

from launch import LaunchDescription

from hand_retarget.ros.body_launching import BODY_ARGUMENTS, plan_body
from hand_retarget.ros.launch_actions import describe


def generate_launch_description() -> LaunchDescription:
    return describe(BODY_ARGUMENTS, plan_body)
