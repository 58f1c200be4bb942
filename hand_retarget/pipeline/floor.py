"""Find the floor under a recorded body, in every frame. Estimates from video drift up and down."""

from __future__ import annotations

import numpy as np

from hand_retarget.core.transforms import Array
from hand_retarget.human.bodies import ANKLE, RIGHT, TOE

_STILL_M_PER_S = 0.15
"""A foot that is slower stands."""
_DRIFT_M_PER_S = 0.08
"""One that rises or sinks faster does not."""
_LEVEL_M = 0.005
"""A standing foot shows the floor only if the other is no lower than this."""
_LEAST_DRIFT_M = 0.025
"""Less is noise."""
_STEP_UP_M = 0.06
"""More, between two standing feet, is a step or a stair."""
_ON_THE_FLOOR_M = 0.03
"""An ankle that is this near the lowest ones stands on the same floor."""
_JITTER_S = 0.08
_SMOOTHING_S = 0.7
_FASTEST_HZ = 1000.0


def standing_ankle_m(points: Array, t: Array) -> float | None:
    """Return the height of an ankle that stands on the floor: a low one among those that are still."""
    ankles = points[:, (ANKLE, ANKLE + RIGHT)]
    with np.errstate(all="ignore"):
        moves_m = np.linalg.norm(np.diff(ankles, axis=0), axis=2)
        is_still = moves_m < _STILL_M_PER_S * np.diff(t)[:, None]
    heights = ankles[1:, :, 2][is_still]
    if not len(heights):
        return None
    return float(np.median(heights[heights < np.percentile(heights, 5) + _ON_THE_FLOOR_M]))


def drift_m(points: Array, t: Array) -> Array:
    """Return how far the floor seems to have risen in each frame.

    The lowest standing foot shows the floor, by its heel or its toe. If a foot ever comes to rest much higher or lower
    than the last, the ground is not flat, and nothing can be called drift.
    """
    from scipy.ndimage import median_filter

    steps_s = np.diff(t)
    no_drift = np.zeros(len(t))
    if not (steps_s > 0.0).any():
        return no_drift
    rate_hz = min(1.0 / np.median(steps_s[steps_s > 0.0]), _FASTEST_HZ)
    with np.errstate(all="ignore"):
        ankles = _without_jitter(points[:, (ANKLE, ANKLE + RIGHT)], rate_hz)
        toes = _without_jitter(points[:, (TOE, TOE + RIGHT)], rate_hz)
        velocities = np.gradient(toes, axis=0) * rate_hz
        is_still = np.linalg.norm(velocities, axis=2) < _STILL_M_PER_S
        is_still &= np.abs(velocities[..., 2]) < _DRIFT_M_PER_S
    is_still &= np.isfinite(ankles).all(axis=2)
    if not is_still.any():
        return no_drift
    ankle_over_toe_m = np.percentile((ankles - toes)[..., 2][is_still], 25)
    soles_m = np.minimum(toes[..., 2], ankles[..., 2] - ankle_over_toe_m)
    lowest_m = soles_m.min(axis=1)
    lowest_standing_m = np.where(is_still, soles_m, np.inf).min(axis=1)
    rows = np.flatnonzero(lowest_standing_m < lowest_m + _LEVEL_M)
    odd_width = int(_SMOOTHING_S * rate_hz) | 1
    heights_m = median_filter(lowest_m[rows], odd_width, mode="nearest")
    if len(rows) < 2 or np.abs(np.diff(heights_m)).max() > _STEP_UP_M or np.ptp(heights_m) < _LEAST_DRIFT_M:
        return no_drift
    return _without_jitter(np.interp(np.arange(len(t)), rows, heights_m - heights_m[0]), rate_hz)


def _without_jitter(values: Array, rate_hz: float) -> Array:
    from scipy.ndimage import gaussian_filter1d

    return np.asarray(gaussian_filter1d(values, _JITTER_S * rate_hz, axis=0, mode="nearest"))
