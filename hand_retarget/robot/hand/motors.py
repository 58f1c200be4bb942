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


class Bender(NamedTuple):
    """A motor that curls a finger. `gain` is curl per motor radian, and `bends` marks the human joints it follows."""

    finger: int
    gain: float
    bends: Array


def digit_motors(model: RobotModel, anatomy: Anatomy) -> list[list[int]]:
    """Return each digit's driven joints, from the palm outward."""
    chains = (map(model.link_index, finger.links) for finger in anatomy.fingers)
    return [list(dict.fromkeys(int(model.driver[model.joint_index(link)]) for link in chain)) for chain in chains]


def is_dexterous(model: RobotModel, anatomy: Anatomy) -> bool:
    """Return whether a hand has more freedom than one motor for each finger and two for the thumb."""
    thumb, *fingers = digit_motors(model, anatomy)
    return len(thumb) > 2 or any(len(motors) > 1 for motors in fingers)


def find_benders(model: RobotModel, anatomy: Anatomy) -> dict[int, Bender]:
    """Return the motors that curl the fingers. Finger 0 is the index."""
    axes = joint_axes(model, model.link_transforms(model.expand(model.neutral)))
    found: dict[int, Bender] = {}
    thumb = digit_motors(model, anatomy)[0]
    for number, finger in enumerate(anatomy.fingers[1:]):
        gains: dict[int, float] = {}
        for link in map(model.link_index, finger.links):
            joint = model.joint_index(link)
            along = axes[link] @ anatomy.root_from_palm[:3, 1]
            if abs(along) > BENDS_COSINE and (motor := int(model.driver[joint])) not in thumb:
                gains[motor] = gains.get(motor, 0.0) + np.sign(along) * model.multiplier[joint]
        bends = _BENDS_OF.get(len(gains)) or np.eye(3)[np.minimum(np.arange(len(gains)), 2)]
        for (motor, gain), own in zip(gains.items(), bends, strict=True):
            found[motor] = Bender(number, gain, np.array(own))
    return found


def tips_in_palm(model: RobotModel, anatomy: Anatomy, driven: Array) -> Array:
    """Return the (digits, 3) fingertip positions in the palm frame."""
    tips = [model.link_index(finger.tip) for finger in anatomy.fingers]
    return apply(invert(anatomy.root_from_palm), model.link_transforms(model.expand(driven))[tips, :3, 3])


def find_poses(model: RobotModel, anatomy: Anatomy) -> tuple[Array, Array]:
    """Return the open and closed poses.

    A simple hand's are the ends of its ranges, and a joint closes toward the one that brings the tips nearer the palm.
    A dexterous hand's fingers open straight, close as far as a human's do, and are not spread.
    """
    middle = (model.lower + model.upper) / 2
    palm_centre = apply(invert(anatomy.root_from_palm), anatomy.knuckles.mean(0)) * 0.75
    closes_upward = np.zeros(len(middle), bool)
    for motor, joint in enumerate(np.eye(len(middle), dtype=bool)):
        ends = (tips_in_palm(model, anatomy, np.where(joint, limit, middle)) for limit in (model.lower, model.upper))
        at_lower, at_upper = (np.linalg.norm(tips - palm_centre, axis=1).sum() for tips in ends)
        closes_upward[motor] = at_upper <= at_lower
    for motor, bender in (benders := find_benders(model, anatomy)).items():
        closes_upward[motor] = bender.gain > 0.0
    opened = np.where(closes_upward, model.lower, model.upper)
    closed = np.where(closes_upward, model.upper, model.lower)
    if not is_dexterous(model, anatomy):
        shares = (model.neutral - opened) / (closed - opened)
        is_two_way = np.isin(range(len(middle)), list(benders)) & (shares > _TWO_WAY) & (shares < _STRAIGHT_WITHIN)
        return np.where(is_two_way, model.neutral, opened), closed
    thumb = digit_motors(model, anatomy)[0]
    for motor, zero in enumerate(model.neutral):
        if motor not in benders:
            opened[motor] = zero
            closed[motor] = closed[motor] if motor in thumb else zero
            continue
        if (zero - opened[motor]) / (closed[motor] - opened[motor]) < _STRAIGHT_WITHIN:
            opened[motor] = zero
        closed[motor] = opened[motor] + _FIST_RAD * (benders[motor].bends @ FIST_SHARES) / benders[motor].gain
    return opened, np.clip(closed, model.lower, model.upper)
