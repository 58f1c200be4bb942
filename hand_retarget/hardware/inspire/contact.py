"""Gentle contact: tell which fingers touch something, and give each no more speed than it needs.

The hand overshoots its force limit by an amount that grows with its speed setting. Nothing here does input or output.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from hand_retarget.core.transforms import Array
from hand_retarget.hardware.inspire.registers import SLOWEST_COUNTS_PER_S

CREEP = 25
"""At this speed setting, the force overshoots by about a tenth."""
ARRIVE_S = 0.11
NEAR_COUNTS = 10.0
"""A finger gets the speed that would bring it to its target in this time. That is longer than the hand's delay, so a
slow finger runs steadily and not in spurts. Any distance beyond the second counts double, so that none lags far."""
RISE_G = 50.0
DRAG_G = 200.0
DRAG_SPEED = 600.0
"""A contact is a rise by the first. Motion alone adds up to the second, which is allowed for in full at the third."""
PROBE_COUNTS = 15.0
"""A finger that creeps so far with no further rise is in free air, and what it feels is its own drag."""
_WORTH_WRITING = 1.1
_SETTLING_S = 0.15


class Contact:
    """`speeds` are the settings that the hand has acknowledged, and `touching` says which channels are in contact."""

    def __init__(self, top_speed: int) -> None:
        self.speeds = np.full(6, float(top_speed))
        self.touching = np.zeros(6, bool)
        self._top = top_speed
        self._drag_g = np.zeros(6)
        self._touched_at = np.zeros(6)
        self._touched_g = np.zeros(6)
        self._lately = np.zeros(6)
        self._angles = np.zeros(6)
        self._at_s = -np.inf

    def feel(self, forces_g: ArrayLike, angles: Array, now_s: float) -> None:
        """Take the forces above their readings at rest, with the latest angles."""
        elapsed_s = max(now_s - self._at_s, 1e-3)
        forces = np.asarray(forces_g, float)
        closing = (self._angles - angles) / elapsed_s * 1000 / SLOWEST_COUNTS_PER_S
        self._lately = np.maximum(closing, self._lately * np.exp(-elapsed_s / _SETTLING_S))
        self._angles = angles
        self._at_s = now_s

        is_probed = self.touching & (angles < self._touched_at - PROBE_COUNTS)
        is_drag = is_probed & (forces < self._touched_g + RISE_G / 2) & (forces < DRAG_G + RISE_G)
        self._drag_g = np.where(is_drag, forces, self._drag_g)
        drag_g = np.maximum(self._drag_g, DRAG_G * np.minimum(self._lately / DRAG_SPEED, 1.0))
        is_new = is_probed | ~self.touching
        self._touched_at = np.where(is_new, angles, self._touched_at)
        self._touched_g = np.where(is_new, forces, self._touched_g)
        self.touching = forces > np.where(self.touching, self._drag_g + RISE_G / 2, drag_g + RISE_G)

    def new_speeds(self, measured: Array, command: Array, target: Array) -> Array | None:
        """Return the speeds to send with a command, or None if those that the hand has are near enough."""
        behind = measured - np.minimum(command, target)
        needed = (behind + np.maximum(behind - NEAR_COUNTS, 0.0)) / ARRIVE_S * 1000 / SLOWEST_COUNTS_PER_S
        speeds = np.where(command > measured + 1.0, self._top, np.where(self.touching, 0.0, needed))
        speeds = np.clip(speeds, min(CREEP, self._top), self._top).round()
        is_due = (speeds > self.speeds) & (speeds == self._top)
        is_due |= np.maximum(speeds / self.speeds, self.speeds / speeds) > _WORTH_WRITING
        is_moving = np.abs(measured - [command, target]).max(axis=0) > 1.0
        return np.asarray(speeds) if (is_due & is_moving).any() else None
