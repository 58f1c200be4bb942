"""Find the floor under a recorded body, in every frame. Estimates from video drift up and down."""

from __future__ import annotations

import numpy as np

from hand_retarget.human.bodies import ANKLE, RIGHT, TOE
from hand_retarget.robot.transforms import Array

_STILL_M_PER_S, _DRIFT_M_PER_S = 0.15, 0.08
_STEP_UP_M, _LEAST_DRIFT_M, _SMOOTHING_S = 0.06, 0.025, 0.7


def standing_ankle_m(points: Array, t: Array) -> float | None:
    """Return the height of an ankle that stands on the floor: a low one among those that are still."""
    ankles = points[:, (ANKLE, ANKLE + RIGHT)]
    with np.errstate(all="ignore"):
        is_still = np.linalg.norm(np.diff(ankles, axis=0), axis=2) < _STILL_M_PER_S * np.diff(t)[:, None]
    heights = ankles[1:, :, 2][is_still]
    return float(np.median(heights[heights < np.percentile(heights, 5) + 0.03])) if len(heights) else None


def drift_m(points: Array, t: Array) -> Array:
    """Return how far the floor seems to have risen in each frame.

    The lowest standing foot shows the floor, by its heel or its toe. A foot that comes to rest much higher or lower
    than the last has stepped onto something else, which is no drift.
    """
    from scipy.ndimage import median_filter

    ankles, toes = points[:, (ANKLE, ANKLE + RIGHT)], points[:, (TOE, TOE + RIGHT)]
    with np.errstate(all="ignore"):
        velocities = np.diff(toes, axis=0, prepend=np.nan) / np.diff(t, prepend=np.nan)[:, None, None]
        is_still = (np.linalg.norm(velocities, axis=2) < _STILL_M_PER_S) & (np.abs(velocities[..., 2]) < _DRIFT_M_PER_S)
    is_still &= np.isfinite(ankles).all(axis=2)
    if len(rows := np.flatnonzero(is_still.any(axis=1))) < 2:
        return np.zeros(len(t))
    flat_m = np.percentile((ankles - toes)[..., 2][is_still], 25)
    soles = np.minimum(toes[..., 2], ankles[..., 2] - flat_m)
    rows = rows[np.where(is_still, soles, np.inf)[rows].min(axis=1) < soles[rows].min(axis=1) + 0.005]
    heights, level_m = soles[rows].min(axis=1), 0.0
    for place, step_m in enumerate(np.diff(heights), start=1):
        if abs(step_m) > _STEP_UP_M:
            level_m = level_m + step_m if abs(level_m + step_m) > _STEP_UP_M else 0.0
        heights[place] -= level_m
    if len(rows) < 2:
        return np.zeros(len(t))
    window = int(np.clip(_SMOOTHING_S / np.median(np.diff(t[rows])), 1, 1000)) | 1
    heights = median_filter(heights, window, mode="nearest")
    return np.interp(np.arange(len(t)), rows, heights - heights[0]) * (np.ptp(heights) > _LEAST_DRIFT_M)
