"""Measure a human hand, whatever frame its keypoints are in."""

from __future__ import annotations

import math
from typing import Annotated

from hand_retarget.human.keypoints import BASES, FINGERS, KEYPOINT_COUNT, WRIST
from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats, Record
from hand_retarget.kernels.vectors import (
    Frame,
    Vector,
    add,
    cross,
    norm,
    row,
    scale,
    set_frame,
    set_row,
    sub,
    unit,
    unrotate,
)

AVERAGE_BONES_M = 0.44
"""The summed length of an average adult's 15 finger bones. The wrist is left out because trackers disagree on it."""
AVERAGE_THUMB_M = 0.10
AVERAGE_FINGER_M = 0.092


class Human(Record):
    """One frame's measurements of a human hand. Angles are in radians."""

    world_from_palm: Annotated[Floats, 4, 3]
    points: Annotated[Floats, KEYPOINT_COUNT, 3]  # The keypoints in the palm frame.
    hand_size: float  # Relative to an average hand.
    curl: Annotated[Floats, FINGERS]  # The sum of a finger's three bends.
    bends: Annotated[Floats, FINGERS, 3]
    outer_curl: float  # The sum of the two bends beyond the knuckle, averaged over the fingers.


@kernel
def knuckles_centre(points: Floats) -> Vector:
    """Return the middle of the four fingers' knuckles."""
    centre = (0.0, 0.0, 0.0)
    for finger in range(FINGERS):
        centre = add(centre, row(points, BASES[1 + finger]))
    return scale(centre, 1.0 / FINGERS)


@kernel
def bone(points: Floats, start: int) -> Vector:
    """Return the vector from a keypoint to the next along its digit."""
    return sub(row(points, start + 1), row(points, start))


@kernel
def _bend(before: Vector, after: Vector) -> float:
    """Return the turn from one bone to the next about the palm's y axis: positive toward the palm."""
    return math.atan2(before[2] * after[0] - before[0] * after[2], before[2] * after[2] + before[0] * after[0])


@kernel
def palm_frame(keypoints: Floats, handedness: float) -> Frame:
    """Return the frame that `robot.hand.anatomy.Anatomy` defines."""
    wrist = row(keypoints, WRIST)
    z = unit(sub(knuckles_centre(keypoints), wrist))
    x = unit(cross(scale(sub(row(keypoints, BASES[1]), row(keypoints, BASES[4])), handedness), z))
    return x, cross(z, x), z, wrist


@kernel
def measure(keypoints: Floats, handedness: float, human: Human) -> None:
    """Fill `human` from the keypoints."""
    frame = palm_frame(keypoints, handedness)
    wrist = row(keypoints, WRIST)
    set_frame(human.world_from_palm, frame)
    points = human.points
    for i in range(KEYPOINT_COUNT):
        set_row(points, i, unrotate(frame, sub(row(keypoints, i), wrist)))

    length = 0.0
    for base in BASES:
        for i in range(base, base + 3):
            length += norm(bone(keypoints, i))
    human.hand_size = length / AVERAGE_BONES_M

    human.outer_curl = 0.0
    for finger in range(FINGERS):
        base = BASES[1 + finger]
        first = bone(points, base)
        second = bone(points, base + 1)
        third = bone(points, base + 2)
        knuckle = _bend(row(points, base), first)
        middle = _bend(first, second)
        end = _bend(second, third)
        set_row(human.bends, finger, (knuckle, middle, end))
        outer = middle + end
        human.curl[finger] = knuckle + outer
        human.outer_curl += outer / FINGERS
