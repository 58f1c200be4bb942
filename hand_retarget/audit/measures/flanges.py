"""Measure how far an arm's flange is from where it should be."""

from __future__ import annotations

import numpy as np

from hand_retarget.core.sides import Side
from hand_retarget.core.transforms import Array
from hand_retarget.robot.arm.loading import ArmRobot


def pose_errors(actual: Array, wanted: Array) -> tuple[Array, Array]:
    """Return the distances in metres and the angles in degrees between two series of (N, 4, 4) transforms."""
    difference = actual - wanted
    distances_m = np.linalg.norm(difference[:, :3, 3], axis=1)
    half_chords = np.linalg.norm(difference[:, :3, :3], axis=(1, 2)) / np.sqrt(8.0)  # The sine of half the angle.
    return distances_m, np.degrees(2.0 * np.arcsin(np.minimum(half_chords, 1.0)))


def takes_any_orientation(robot: ArmRobot, side: Side) -> bool:
    """Return whether an arm has joints enough for its flange's angle to be judged."""
    return len(robot.own_motors(side)) >= 6
