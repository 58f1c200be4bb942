"""Learn the gap that a tracker reports when the operator's thumb touches a fingertip.

A glove reports about 4 mm, and a webcam 28. The estimate starts at a webcam's, so that even a first pinch closes.
"""

from __future__ import annotations

from typing import Annotated

from hand_retarget.human.keypoints import FINGERS
from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats, Ints, Record
from hand_retarget.kernels.vectors import lerp

# The robot's pads meet at the gap max(LEAST_CLOSED_M + CLOSED_PER_TOUCH * estimate, estimate + LEAST_MARGIN_M).
LEAST_CLOSED_M = 0.015
CLOSED_PER_TOUCH = 0.68
LEAST_MARGIN_M = 0.006

HELD_S = 0.103
"""A gap under the estimate must last this long to count, which a glitch does not.

It is no whole number of frames at any usual rate, where rounding would decide whether the last of them counts.
"""
FALL_S = 0.12
"""The time constant with which the estimate then falls."""
TRYING_M = 0.042
"""An operator whose gap is under this is trying to pinch."""
GIVEN_UP_M = 0.06
"""At this gap the attempt is over."""
ALIKE_M = 0.005
"""Gaps that differ by less than this are the same."""
MISSES = 3
"""The estimate rises after this many attempts in a row that stop short at the same gap."""
RISE_M_PER_S = 0.01
"""The closing gap then follows it no faster than this."""


class TouchGaps(Record):
    """What has been learned of each finger's pinch."""

    closed_m: Annotated[Floats, FINGERS]  # The gap at which the robot's pads now meet.
    touch_m: Annotated[Floats, FINGERS]  # The estimate.
    under_s: Annotated[Floats, FINGERS]  # How long the gap has been under it.
    bottom_m: Annotated[Floats, FINGERS]  # The least gap of the present pinch.
    bottom_s: Annotated[Floats, FINGERS]  # How long the gap has been near that.
    missed_m: Annotated[Floats, FINGERS]  # The gap at which the last attempts stopped short.
    misses: Annotated[Ints, FINGERS]  # How many did so in a row.


def start_at(gaps: TouchGaps, closed_m: float) -> None:
    """Forget all that was learned."""
    gaps.closed_m = closed_m
    gaps.touch_m = closed_m - LEAST_MARGIN_M
    gaps.bottom_m = GIVEN_UP_M
    gaps.bottom_s = 0.0
    gaps.under_s = 0.0
    gaps.misses = 0


@kernel
def learn(gaps: TouchGaps, finger: int, gap_m: float, dt: float) -> None:
    """Take a finger's gap. The closing gap falls only inside a shut pinch and rises only slowly, so nothing jumps."""
    gaps.under_s[finger] = gaps.under_s[finger] + dt if gap_m < gaps.touch_m[finger] else 0.0
    if gaps.under_s[finger] > HELD_S:
        gaps.touch_m[finger] = lerp(gaps.touch_m[finger], gap_m, dt / (dt + FALL_S))
    _count_misses(gaps, finger, gap_m, dt)
    closed_m = max(LEAST_CLOSED_M + CLOSED_PER_TOUCH * gaps.touch_m[finger], gaps.touch_m[finger] + LEAST_MARGIN_M)
    gaps.closed_m[finger] = min(closed_m, gaps.closed_m[finger] + RISE_M_PER_S * dt)


@kernel
def _count_misses(gaps: TouchGaps, finger: int, gap_m: float, dt: float) -> None:
    """Raise the estimate after several attempts that stop short alike.

    One such pinch is an operator who sets a gap. Several are a tracker that reads wider than the estimate.
    """
    bottom_m = min(gaps.bottom_m[finger], gap_m)
    gaps.bottom_m[finger] = bottom_m
    if gap_m < GIVEN_UP_M:
        if gap_m < min(bottom_m + ALIKE_M, TRYING_M):
            gaps.bottom_s[finger] += dt
        return
    if bottom_m <= gaps.closed_m[finger]:
        gaps.misses[finger] = 0
    elif gaps.bottom_s[finger] > 3.0 * HELD_S:
        if abs(bottom_m - gaps.missed_m[finger]) > ALIKE_M:
            gaps.misses[finger] = 0
            gaps.missed_m[finger] = bottom_m
        gaps.misses[finger] += 1
        if gaps.misses[finger] == MISSES:
            gaps.touch_m[finger] = bottom_m
            gaps.misses[finger] = 0
    gaps.bottom_m[finger] = GIVEN_UP_M
    gaps.bottom_s[finger] = 0.0
