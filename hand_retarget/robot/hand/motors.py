"""What each driven joint does for its digit, and where it is in the open hand and in the fist."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hand_retarget.core.transforms import Array, apply, invert
from hand_retarget.robot.hand.anatomy import BENDS_COSINE, Anatomy, joint_axes
from hand_retarget.robot.model import RobotModel

FIST_SHARES = np.array([0.34, 0.41, 0.25])
"""The fractions of a human fist's curl that come from the knuckle and the two joints beyond it."""
_FIST_RAD = np.radians(215.0)
_STRAIGHT_WITHIN = 0.6
"""If zero lies within this fraction of the range from the open end, the joint is taken to be straight at zero."""
_TWO_WAY = 0.4
"""A joint of a simple hand opens to its end, unless zero lies beyond this fraction, so that it bends both ways."""
_BENDS_OF = {1: ((1, 1, 1),), 2: ((1, 0, 0), (0, 1, 1))}
"""For a finger of one motor or two: which of a human finger's three bends each motor follows."""


class Bender(NamedTuple):
    """A motor that curls a finger. `gain` is curl per motor radian, and `bends` marks the human joints it follows."""

    finger: int
    gain: float
    bends: Array


def digit_motors(model: RobotModel, anatomy: Anatomy) -> list[list[int]]:
    """Return each digit's driven joints, from the palm outward."""
    digits = []
    for finger in anatomy.fingers:
        joints = [model.joint_index(model.link_index(link)) for link in finger.links]
        digits.append(list(dict.fromkeys(model.driver[joints].tolist())))
    return digits


def is_dexterous(model: RobotModel, anatomy: Anatomy) -> bool:
    """Return whether a hand has more freedom than one motor for each finger and two for the thumb."""
    thumb, *fingers = digit_motors(model, anatomy)
    return len(thumb) > 2 or any(len(motors) > 1 for motors in fingers)


def find_benders(model: RobotModel, anatomy: Anatomy) -> dict[int, Bender]:
    """Return the motors that curl the fingers. Finger 0 is the index."""
    axes = joint_axes(model, model.posed(model.neutral))
    curl_axis = anatomy.root_from_palm[:3, 1]
    thumb = digit_motors(model, anatomy)[0]
    benders: dict[int, Bender] = {}
    for number, finger in enumerate(anatomy.fingers[1:]):
        gains: dict[int, float] = {}
        for link in map(model.link_index, finger.links):
            joint = model.joint_index(link)
            motor = int(model.driver[joint])
            along = axes[link] @ curl_axis
            if abs(along) > BENDS_COSINE and motor not in thumb:
                gains[motor] = gains.get(motor, 0.0) + np.sign(along) * model.multiplier[joint]
        for place, (motor, gain) in enumerate(gains.items()):
            benders[motor] = Bender(number, gain, _bends_of(place, len(gains)))
    return benders


def _bends_of(place: int, motor_count: int) -> Array:
    """Return which human bends one of a finger's motors follows. Any beyond the third follow the last bend too."""
    if motor_count in _BENDS_OF:
        return np.array(_BENDS_OF[motor_count][place])
    return np.asarray(np.eye(3)[min(place, 2)])


def tips_in_palm(model: RobotModel, anatomy: Anatomy, driven: Array) -> Array:
    """Return the (digits, 3) fingertip positions in the palm frame."""
    tips = [model.link_index(finger.tip) for finger in anatomy.fingers]
    return apply(invert(anatomy.root_from_palm), model.posed(driven)[tips, :3, 3])


def find_poses(model: RobotModel, anatomy: Anatomy) -> tuple[Array, Array]:
    """Return the open and closed poses.

    A simple hand's are the ends of its ranges. A dexterous hand's fingers open straight, close as far as a human's do,
    and are not spread.
    """
    benders = find_benders(model, anatomy)
    closes_upward = [
        benders[motor].gain > 0.0 if motor in benders else _closes_upward(model, anatomy, motor)
        for motor in range(len(model.driven_names))
    ]
    opened = np.where(closes_upward, model.lower, model.upper)
    closed = np.where(closes_upward, model.upper, model.lower)
    neutral = model.neutral
    closure_at_zero = (neutral - opened) / (closed - opened)

    if not is_dexterous(model, anatomy):
        for motor in benders:
            if _TWO_WAY < closure_at_zero[motor] < _STRAIGHT_WITHIN:
                opened[motor] = neutral[motor]
        return opened, closed

    thumb = digit_motors(model, anatomy)[0]
    for motor, zero in enumerate(neutral):
        if motor in benders:
            if closure_at_zero[motor] < _STRAIGHT_WITHIN:
                opened[motor] = zero
            bender = benders[motor]
            closed[motor] = opened[motor] + _FIST_RAD * (bender.bends @ FIST_SHARES) / bender.gain
        else:
            opened[motor] = zero
            if motor not in thumb:
                closed[motor] = zero
    return opened, np.clip(closed, model.lower, model.upper)


def _closes_upward(model: RobotModel, anatomy: Anatomy, motor: int) -> bool:
    """Return whether a motor's upper limit brings the tips nearer the palm than its lower one does."""
    palm_centre = apply(invert(anatomy.root_from_palm), anatomy.knuckles.mean(0)) * 0.75

    def distance_at(position: float) -> float:
        pose = (model.lower + model.upper) / 2
        pose[motor] = position
        return float(np.linalg.norm(tips_in_palm(model, anatomy, pose) - palm_centre, axis=1).sum())

    return distance_at(model.upper[motor]) <= distance_at(model.lower[motor])
