"""Find the floor under a recorded body, in every frame. Estimates from video drift up and down."""

from __future__ import annotations

import numpy as np

from hand_retarget.core.transforms import Array
from hand_retarget.human.bodies import ANKLE, RIGHT, TOE

_STILL_M_PER_S = 0.15
_DRIFT_M_PER_S = 0.08
_LEVEL_M = 0.005
_LEAST_DRIFT_M = 0.025
_STEP_UP_M = 0.06
_JITTER_S = 0.08
_SMOOTHING_S = 0.7
_FASTEST_HZ = 1000.0


def standing_ankle_m(points: Array, t: Array) -> float | None:
    """Return the height of an ankle that stands on the floor: a low one among those that are still."""
    ankles = points[:, (ANKLE, ANKLE + RIGHT)]
    with np.errstate(all="ignore"):
        is_still = np.linalg.norm(np.diff(ankles, axis=0), axis=2) < _STILL_M_PER_S * np.diff(t)[:, None]
    heights = ankles[1:, :, 2][is_still]
    return float(np.median(heights[heights < np.percentile(heights, 5) + 0.03])) if len(heights) else None


def drift_m(points: Array, t: Array) -> Array:
    """Return how far the floor seems to have risen in each frame.

    The lowest standing foot shows the floor, by its heel or its toe. If a foot ever comes to rest much higher or lower
    than the last, the ground is not flat, and nothing can be called drift.
    """
    from scipy.ndimage import gaussian_filter1d, median_filter

    steps_s = np.diff(t)
    none = np.zeros(len(t))
    if not (steps_s > 0.0).any():
        return none
    frames_per_s = min(1.0 / np.median(steps_s[steps_s > 0.0]), _FASTEST_HZ)
    with np.errstate(all="ignore"):
        ankles, toes = (
            gaussian_filter1d(points[:, (part, part + RIGHT)], _JITTER_S * frames_per_s, axis=0, mode="nearest")
            for part in (ANKLE, TOE)
        )
        velocities = np.gradient(toes, axis=0) * frames_per_s
        is_still = (np.linalg.norm(velocities, axis=2) < _STILL_M_PER_S) & (np.abs(velocities[..., 2]) < _DRIFT_M_PER_S)
    if not (is_still := is_still & np.isfinite(ankles).all(axis=2)).any():
        return none
    flat_m = np.percentile((ankles - toes)[..., 2][is_still], 25)
    soles = np.minimum(toes[..., 2], ankles[..., 2] - flat_m)
    rows = np.flatnonzero(np.where(is_still, soles, np.inf).min(axis=1) < soles.min(axis=1) + _LEVEL_M)
    heights = median_filter(soles[rows].min(axis=1), int(_SMOOTHING_S * frames_per_s) | 1, mode="nearest")
    if len(rows) < 2 or np.abs(np.diff(heights)).max() > _STEP_UP_M or np.ptp(heights) < _LEAST_DRIFT_M:
        return none
    drifts_m = np.interp(np.arange(len(t)), rows, heights - heights[0])
    return np.asarray(gaussian_filter1d(drifts_m, _JITTER_S * frames_per_s, mode="nearest"))
