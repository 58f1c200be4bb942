"""Play a bag in RViz, as recorded or through the live retargeter. docs/bags.md explains the arguments."""

from launch import LaunchDescription

from hand_retarget.ros.launch_actions import describe
from hand_retarget.ros.replay_launching import REPLAY_ARGUMENTS, plan_replay


def generate_launch_description() -> LaunchDescription:
    return describe(REPLAY_ARGUMENTS, plan_replay)
