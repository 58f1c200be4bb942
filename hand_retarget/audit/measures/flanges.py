"""Measure how far an arm's flange is from where it should be."""

from __future__ import annotations

import numpy as np

from hand_retarget.audit.measures.stretches import Clock
from hand_retarget.core.sides import Side
from hand_retarget.core.transforms import Array
from hand_retarget.robot.arm.loading import ArmRobot

_DELAY_STEP_S = 0.04


def pose_errors(actual: Array, wanted: Array) -> tuple[Array, Array]:
    """Return the distances in metres and the angles in degrees between two series of (N, 4, 4) transforms."""
    difference = actual - wanted
    distances_m = np.linalg.norm(difference[:, :3, 3], axis=1)
    half_chords = np.linalg.norm(difference[:, :3, :3], axis=(1, 2)) / np.sqrt(8.0)  # The sine of half the angle.
    return distances_m, np.degrees(2.0 * np.arcsin(np.minimum(half_chords, 1.0)))


def errors_behind(actual: Array, wanted: Array, clock: Clock, behind_s: float) -> tuple[Array, Array]:
    """Return the same, from the nearest of the poses that were wanted in the last `behind_s` seconds.

    An arm's lag grows with its speed, so no single delay would do. An error that is not known is infinite.
    """
    rows = np.arange(len(wanted))
    most = min(round(behind_s / clock.period_s), len(wanted))
    least = np.full((2, len(rows)), np.inf)
    for delay in range(0, most + 1, clock.frames(_DELAY_STEP_S)):
        least = np.fmin(least, pose_errors(actual, wanted[np.maximum(rows - delay, 0)]))
    return least[0], least[1]


def takes_any_orientation(robot: ArmRobot, side: Side) -> bool:
    """Return whether an arm has joints enough for its flange's angle to be judged."""
    return len(robot.own_motors(side)) >= 6
