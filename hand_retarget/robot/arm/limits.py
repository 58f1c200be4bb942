"""The limits of an arm's joints: the profile's, else MoveIt's, else the URDF's, else cautious ones."""

from __future__ import annotations

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hand_retarget.robot.arm.profile import ArmProfile
from hand_retarget.robot.limits import JointLimits, is_stated, read_moveit_limits
from hand_retarget.robot.model import RobotModel


class _Unstated(NamedTuple):
    speed: float
    acceleration: float
    jerk: float


TURNING = _Unstated(speed=math.pi, acceleration=5.0, jerk=250.0)
"""A Franka's weakest joint allows 7.5 rad/s² and 3,750 rad/s³."""
SLIDING = _Unstated(speed=0.25, acceleration=1.0, jerk=50.0)


def urdf_limits(model: RobotModel) -> JointLimits:
    """Return the limits that a model states for its driven joints, and cautious ones where it states none."""
    joints = [joint for joint in model.moving_joints if joint.leader is None]
    unstated = [SLIDING if joint.kind == "prismatic" else TURNING for joint in joints]
    cautious = JointLimits(
        names=model.driven_names,
        lower=model.lower,
        upper=model.upper,
        speed=np.array([limits.speed for limits in unstated]),
        acceleration=np.array([limits.acceleration for limits in unstated]),
        jerk=np.array([limits.jerk for limits in unstated]),
        guessed_speeds=tuple(model.driven_names),
    )
    speeds = {joint.name: joint.velocity for joint in joints if is_stated(joint.velocity)}
    return cautious.updated({"speed": speeds})


def arm_limits(arms: RobotModel, profile: ArmProfile, folder: Path) -> tuple[JointLimits, list[str]]:
    """Return the limits of the driven joints, and a note if a speed was guessed."""
    limits = urdf_limits(arms)
    if profile.joint_limits:
        limits = limits.updated(read_moveit_limits(folder / profile.joint_limits, arms.driven_names))
    limits = limits.updated({"speed": profile.speeds, "acceleration": profile.accelerations, "jerk": profile.jerks})
    if not limits.guessed_speeds:
        return limits, []
    guessed = ", ".join(limits.guessed_speeds)
    note = (
        f"The URDF states no velocity limit for {guessed}, so these move at up to 180 degrees a second "
        f"({SLIDING.speed:g} m/s if they slide). A real arm needs their true limits, as `speeds` in the profile."
    )
    return limits, [note]
