"""Whether the hand's angle readings can be believed."""

from __future__ import annotations

import math

import numpy as np

from hand_retarget.core.transforms import Array
from hand_retarget.hardware.inspire.device import Health
from hand_retarget.hardware.inspire.registers import FASTEST_COUNTS_PER_S, OPEN, STOPPED_SHORT

NOISE_COUNTS = 30.0
AGREE_WITHIN_S = 0.1
ASTRAY_COUNTS = 60.0
FROZEN_AFTER_S = 0.7


class Feedback:
    """`angles` is the last reading that agreed with the one before, and `at_s` is when it came."""

    def __init__(self) -> None:
        self.angles = np.full(6, float(OPEN))
        self.at_s = -math.inf
        self.frozen = False
        self._last = self.angles
        self._last_s = -math.inf
        self._still_at = self.angles
        self._still_since_s = math.inf

    def observe(self, angles: Array, now_s: float) -> None:
        """Take a reading. A stray reply that passed its checksum is thus never where a ramp starts."""
        wait_s = now_s - self._last_s
        jump = np.abs(angles - self._last).max()
        self._last = angles
        self._last_s = now_s
        in_range = np.abs(angles - OPEN / 2).max() <= OPEN / 2 + NOISE_COUNTS
        if in_range and wait_s <= AGREE_WITHIN_S and jump <= NOISE_COUNTS + FASTEST_COUNTS_PER_S * wait_s:
            self.angles = np.clip(angles, 0.0, OPEN)
            self.at_s = now_s
            if np.abs(self.angles - self._still_at).max() > 5.0:
                self.thaw()

    def thaw(self) -> None:
        """Believe the readings afresh."""
        self.frozen = False
        self._still_at = self.angles
        self._still_since_s = math.inf

    def compare(self, commanded: Array, health: Health, force_g: int, now_s: float) -> None:
        """Readings are frozen if none changes while a channel is far from its command, and no object explains that."""
        short_of_closed = self.angles - commanded
        gripping = np.ones(6, bool)
        if health.statuses and health.forces_g:
            gripping = np.isin(health.statuses, STOPPED_SHORT) | (np.abs(health.contact_forces_g) > force_g / 2)
        if ((short_of_closed < -ASTRAY_COUNTS) | ((short_of_closed > ASTRAY_COUNTS) & ~gripping)).any():
            self._still_since_s = min(self._still_since_s, now_s)
            self.frozen = now_s - self._still_since_s > FROZEN_AFTER_S
        else:
            self._still_since_s = math.inf
