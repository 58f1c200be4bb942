"""A command as a trajectory, for a controller that plays each from the moment at which it arrives.

Such a controller joins its measured state to a trajectory's first point. A servo is always behind, so a stream of
future points keeps pulling the command back. A first point at time zero leaves nothing to join. The later points brake,
so the robot also stops along a checked path if no other trajectory comes.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hand_retarget.robot.transforms import Array

_NEAR_POINTS = 4
_FAR_POINTS = 6


class Trajectory(NamedTuple):
    """It starts at time zero, and ends at rest."""

    times_s: Array
    positions: Array
    """(points, joints), as are `velocities`."""
    velocities: Array


def trajectory_of(path: Array, due_s: float, now_s: float, period_s: float) -> Trajectory:
    """Return the trajectory that goes on from the last, however early or late it is sent.

    Args:
        path: A command's path, in the controller's joints.
        due_s: When the command was due. Its path is played from between the last two, so nothing played is changed.
        now_s: The time of sending.
        period_s: The time between the path's rows.
    """
    phase = float(np.clip(0.5 + (now_s - due_s) / period_s, 0.0, 1.0))
    rows = np.concatenate([path, path[-1:], path[-1:]])
    positions = rows[:-1] + phase * np.diff(rows, axis=0)
    velocities = np.gradient(positions, period_s, axis=0, edge_order=2)
    velocities[-1] = 0.0
    last = len(positions) - 1
    far = np.linspace(min(_NEAR_POINTS, last), last, _FAR_POINTS).round().astype(int)
    kept = np.union1d(np.arange(min(_NEAR_POINTS, last)), far)
    return Trajectory(period_s * kept, positions[kept], velocities[kept])
