"""Play a bag in RViz, as recorded or through the live retargeter. docs/bags.md explains the arguments."""

from launch import LaunchDescription

from hand_retarget.ros.launching.actions import describe
from hand_retarget.ros.launching.replay import REPLAY_ARGUMENTS, plan_replay


def generate_launch_description() -> LaunchDescription:
    return describe(REPLAY_ARGUMENTS, plan_replay)
