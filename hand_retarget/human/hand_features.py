"""Measure a human hand, whatever frame its keypoints are in."""

from __future__ import annotations

import math

from hand_retarget.human.keypoints import BASES, FINGERS, KEYPOINT_COUNT, WRIST
from hand_retarget.kernels.jit import Floats, Record, kernel
from hand_retarget.kernels.records import record_type
from hand_retarget.kernels.vectors import Vector, add, cross, norm, row, scale, set_frame, set_row, sub, unit, unrotate

AVERAGE_BONES_M = 0.44
"""An average adult's fifteen finger bones, end to end. The wrist is left out: trackers disagree on where it is."""
AVERAGE_THUMB_M, AVERAGE_FINGER_M = 0.10, 0.092

HUMAN = record_type(
    world_from_palm=("f8", (4, 3)),
    points=("f8", (KEYPOINT_COUNT, 3)),  # In the palm frame.
    hand_size="f8",  # Over an average hand's.
    curl=("f8", FINGERS),
    bends=("f8", (FINGERS, 3)),
    outer_curl="f8",  # Beyond the knuckles; the mean of the fingers.
)


@kernel
def knuckles_centre(points: Floats) -> Vector:
    centre = (0.0, 0.0, 0.0)
    for finger in range(FINGERS):
        centre = add(centre, row(points, BASES[1 + finger]))
    return scale(centre, 1.0 / FINGERS)


@kernel
def bone(points: Floats, start: int) -> Vector:
    return sub(row(points, start + 1), row(points, start))


@kernel
def _bend(before: Vector, after: Vector) -> float:
    """Return the turn from one bone to the next about the palm's y axis: positive toward the palm."""
    return math.atan2(before[2] * after[0] - before[0] * after[2], before[2] * after[2] + before[0] * after[0])


@kernel
def measure(keypoints: Floats, handedness: float, human: Record) -> None:
    """Fill `human`. Its palm frame is that of `robot.anatomy.Anatomy`."""
    wrist = row(keypoints, WRIST)
    z = unit(sub(knuckles_centre(keypoints), wrist))
    x = unit(cross(scale(sub(row(keypoints, BASES[1]), row(keypoints, BASES[4])), handedness), z))
    frame = x, cross(z, x), z, wrist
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
        first, second, third = bone(points, base), bone(points, base + 1), bone(points, base + 2)
        knuckle, middle, end = _bend(row(points, base), first), _bend(first, second), _bend(second, third)
        set_row(human.bends, finger, (knuckle, middle, end))
        outer = middle + end
        human.curl[finger] = knuckle + outer
        human.outer_curl += outer / FINGERS
