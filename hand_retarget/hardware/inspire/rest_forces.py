"""What each force sensor reads when its finger touches nothing. An uncalibrated one reads hundreds of grams."""

from __future__ import annotations

import statistics
from collections import deque
from collections.abc import Sequence

from hand_retarget.hardware.inspire.registers import MOVING, OPEN, STOPPED_SHORT

NOISE_G = 30
MOST_REST_G = 500
_OPEN_WITHIN_COUNTS = 30
_READINGS = 9


class RestForces:
    """Only a finger that stands fully open is taken to be free: a grip taken for rest would double the force limit."""

    def __init__(self) -> None:
        self.grams: tuple[int, ...] = (0,) * 6
        """It changes only by more than the noise, and is zero for a finger that has not yet been seen open."""
        self._readings = [deque[int](maxlen=_READINGS) for _ in range(6)]

    def observe(self, forces_g: Sequence[int], angles: Sequence[float], statuses: Sequence[int]) -> None:
        """Take a reading of the forces, with the latest angles and statuses."""
        for readings, force_g, angle, status in zip(self._readings, forces_g, angles, statuses, strict=False):
            is_free = status not in MOVING and status not in STOPPED_SHORT
            if is_free and angle >= OPEN - _OPEN_WITHIN_COUNTS:
                readings.append(max(-MOST_REST_G, min(force_g, MOST_REST_G)))
        grams = list(self.grams)
        for channel, readings in enumerate(self._readings):
            median_g = statistics.median_low(readings) if readings else 0
            if abs(median_g - grams[channel]) > NOISE_G:
                grams[channel] = median_g
        self.grams = tuple(grams)
