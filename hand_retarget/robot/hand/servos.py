"""A hand's motors, as position servos with a greatest torque and speed."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hand_retarget.core.errors import unknown_choice
from hand_retarget.core.transforms import Array
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.hand.profile import Motor
from hand_retarget.robot.limits import JointLimits, is_stated

ACCELERATION_RAD_PER_S2 = 100.0
JERK_RAD_PER_S3 = 6000.0
DEFAULT_MOTOR = Motor(torque_nm=1.0, speed_rad_per_s=3.0)
SATURATION_RAD = 0.1
"""A servo gives its whole torque when it is this far from its command."""
SATURATION_M = 0.005
"""The same for a joint that slides."""


class Servos(NamedTuple):
    """Each array has a value for each driven joint."""

    torque: Array
    speed: Array
    saturation: Array
    notes: list[str]


def servos_of(hand: RobotHand) -> Servos:
    """Return the profile's motors. One that it leaves out has the URDF's effort and velocity, or else a default."""
    model = hand.model
    for name in hand.motors:
        if name not in model.driven_names:
            raise model.robot.error(f"the profile's motors: {unknown_choice('driven joint', name, model.driven_names)}")

    joints = [joint for joint in model.moving_joints if joint.leader is None]
    motors = []
    guessed = 0
    for joint in joints:
        if joint.name in hand.motors:
            motors.append(hand.motors[joint.name])
            continue
        torque_nm = joint.effort if is_stated(joint.effort) else DEFAULT_MOTOR.torque_nm
        speed = joint.velocity if is_stated(joint.velocity) else DEFAULT_MOTOR.speed_rad_per_s
        motors.append(Motor(torque_nm=torque_nm, speed_rad_per_s=speed))
        if not (is_stated(joint.effort) and is_stated(joint.velocity)):
            guessed += 1
    notes = []
    if guessed:
        notes.append(
            f"{guessed} motors have no stated torque or speed, so they are simulated with "
            f"{DEFAULT_MOTOR.torque_nm:g} N m or {DEFAULT_MOTOR.speed_rad_per_s:g} rad/s. Give `motor` in the profile."
        )
    return Servos(
        torque=np.array([motor.torque_nm for motor in motors]),
        speed=np.array([motor.speed_rad_per_s for motor in motors]),
        saturation=np.array([SATURATION_M if joint.kind == "prismatic" else SATURATION_RAD for joint in joints]),
        notes=notes,
    )


def hand_limits(hand: RobotHand) -> JointLimits:
    """Return the limits of a hand's driven joints."""
    model = hand.model
    count = len(model.driven_names)
    stated = {joint.name for joint in model.moving_joints if is_stated(joint.velocity)} | hand.motors.keys()
    return JointLimits(
        model.driven_names,
        model.lower,
        model.upper,
        servos_of(hand).speed,
        np.full(count, ACCELERATION_RAD_PER_S2),
        np.full(count, JERK_RAD_PER_S3),
        guessed_speeds=tuple(name for name in model.driven_names if name not in stated),
    )
