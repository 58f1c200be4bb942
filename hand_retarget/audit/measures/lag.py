"""Measure how far one signal is behind another."""

from __future__ import annotations

import numpy as np

from hand_retarget.core.transforms import Array

_LONGEST_LAG_S = 0.5
_PIECE_S = 30.0


def lag_s(leader: Array, follower: Array, period_s: float, least_range: float) -> float | None:
    """Return the delay of (frames, n) signals, or None if they are too short or the leader moves too little.

    Long signals are cut into pieces of 30 to 60 seconds, and the greatest delay of any piece counts. A piece in which
    no leading signal varies by more than `least_range` says nothing.
    """
    most = max(round(min(_LONGEST_LAG_S / period_s, len(leader))), 2)
    count = max(1, int(len(leader) // max(_PIECE_S / period_s, 6 * most)))
    pieces = zip(np.array_split(leader, count), np.array_split(follower, count), strict=True)
    lags = [
        _best_shift(led, followed, most) * period_s
        for led, followed in pieces
        if len(led) >= 6 * most and np.ptp(led, axis=0).max() > least_range
    ]
    return max(lags, default=None)


def _best_shift(leader: Array, follower: Array, most: int) -> float:
    """Return the peak of the cross-correlation, in frames and fractions of a frame."""
    led = leader[most:-most] - leader[most:-most].mean(axis=0)
    ones = np.ones(len(led))
    products = np.zeros(2 * most + 1)
    spreads = np.zeros(2 * most + 1)  # The follower's squared deviations from its own mean, at each shift.
    for leading, following in zip(led.T, (follower - follower.mean(axis=0)).T, strict=True):
        products += np.correlate(following, leading)
        spreads += np.correlate(following**2, ones) - np.correlate(following, ones) ** 2 / len(led)
    match = products / (np.sqrt(spreads.clip(min=0.0)) + 1e-6)
    peak = int(np.clip(match.argmax(), 1, 2 * most - 1))
    bend, slope, _ = np.polyfit((-1, 0, 1), match[peak - 1 : peak + 2], 2)
    return float(peak - most + (np.clip(-slope / (2 * bend), -1, 1) if bend < 0.0 else 0.0))
