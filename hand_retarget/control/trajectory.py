"""A command as a trajectory, for a controller that plays each until the next comes.

Such a controller joins its measured state to a trajectory's first point. A servo is always behind, so a stream of
future points keeps pulling the command back. A first point that is already due leaves nothing to join. The later points
brake, so the robot also stops along a checked path if no other trajectory comes.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hand_retarget.core.transforms import Array

_NEAR_POINTS = 4
"""Each of a path's first rows is a point, since those are the ones that get played."""
_FAR_POINTS = 6
"""The rest of the path is thinned to so many."""
_REST_S = 0.5
"""A controller refuses a trajectory that is over when it arrives, so each ends with this long at rest."""


class Trajectory(NamedTuple):
    """It starts at time zero, and ends at rest."""

    times_s: Array
    positions: Array
    """(points, joints), as are `velocities`."""
    velocities: Array


def trajectory_of(path: Array, start: float, period_s: float) -> Trajectory:
    """Return a trajectory through a command's path.

    Args:
        path: (rows, joints), in the controller's joints.
        start: Where it starts, from 0 at the first row to 1 at the second.
        period_s: The time between the rows.
    """
    rows = np.concatenate([path, path[-1:], path[-1:]])
    positions = rows[:-1] + start * np.diff(rows, axis=0)
    velocities = np.gradient(positions, period_s, axis=0, edge_order=2)
    last = len(positions) - 1
    velocities[last] = 0.0
    far = np.linspace(min(_NEAR_POINTS, last), last, _FAR_POINTS).round().astype(int)
    kept = np.union1d(np.arange(min(_NEAR_POINTS, last)), far)
    times_s = np.append(period_s * kept, period_s * last + _REST_S)
    kept = np.append(kept, last)
    return Trajectory(times_s, positions[kept], velocities[kept])


def start_of(lateness_s: float, period_s: float) -> float:
    """Return where in its path a controller is when a command is sent so much after it was due.

    The first row is played half a period before that, so a command that comes a little early or late changes nothing
    that has been played.
    """
    return float(np.clip(0.5 + lateness_s / period_s, 0.0, 1.0))
