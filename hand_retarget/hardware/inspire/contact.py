"""Gentle contact: tell which fingers touch something, and give each no more speed than it needs.

The hand overshoots its force limit by an amount that grows with its speed setting.
"""

from __future__ import annotations

import numpy as np

from hand_retarget.control.device import Reading
from hand_retarget.control.rules import Rule
from hand_retarget.core.transforms import Array
from hand_retarget.hardware.inspire.device import CountCommand, Purpose
from hand_retarget.hardware.inspire.registers import FULL_SPEED, OPEN, SLOWEST_COUNTS_PER_S

CREEP = 25
"""At this speed setting, the force overshoots by about a tenth."""
ARRIVE_S = 0.11
"""A finger gets the speed that would bring it to its target in this time.

That is longer than the hand's delay, so a slow finger runs steadily and not in spurts.
"""
NEAR_COUNTS = 10.0
"""Any distance to the target beyond this counts double, so that no finger lags far."""
RISE_G = 50.0
"""A force that rises by this much is a contact."""
DRAG_G = 200.0
"""Motion alone adds up to this much to a force."""
DRAG_SPEED = 600.0
"""At this speed setting, all of `DRAG_G` is allowed for."""
PROBE_COUNTS = 15.0
"""A finger that creeps so far with no further rise is in free air, and what it feels is its own drag."""
_WORTH_WRITING = 1.1
"""New speeds cost an exchange, so they are sent only if one differs by this factor."""
_DRAG_FADES_S = 0.15
_THERE_COUNTS = 1.0


class GentleContact(Rule[CountCommand]):
    """Adds speed settings to the hand's steps.

    Args:
        top_speed: The highest speed setting, up to `FULL_SPEED`.
        is_gentle: If false, it only tells which fingers touch something.

    Attributes:
        touching: (6,): which channels are in contact.
    """

    def __init__(self, top_speed: int, is_gentle: bool) -> None:
        self.touching = np.zeros(6, bool)
        self._top_speed = top_speed
        self._is_gentle = is_gentle
        self._speeds = np.full(6, float(top_speed))
        """The settings that the hand has acknowledged."""
        self._angles = np.full(6, float(OPEN))
        self._felt_at = np.zeros(6)
        """The angles when the forces were last read."""
        self._felt_s = -np.inf
        self._recent_speeds = np.zeros(6)
        self._proven_drag_g = np.zeros(6)
        self._touched_at = np.zeros(6)
        self._touched_g = np.zeros(6)

    def awaits_contact(self, target: Array) -> bool:
        """Return whether a free finger is closing toward a target, so that its force must be read in every cycle."""
        is_closing = target < self._angles - _THERE_COUNTS
        return self._is_gentle and bool((is_closing & ~self.touching).any())

    def note_reading(self, reading: Reading, now_s: float) -> None:
        self._angles = reading.positions
        if reading.forces is not None:
            self._note_speeds(now_s)
            self._feel(reading.forces)

    def amend(self, command: CountCommand, goal: Array, now_s: float) -> CountCommand:
        has_forces = self._felt_s > -np.inf
        if not (self._is_gentle and has_forces and command.purpose is Purpose.STEP):
            return command
        speeds = self._wanted_speeds(command.counts, goal)
        regains_top = (speeds > self._speeds) & (speeds == self._top_speed)
        differs = np.maximum(speeds / self._speeds, self._speeds / speeds) > _WORTH_WRITING
        is_moving = np.abs(self._angles - [command.counts, goal]).max(axis=0) > _THERE_COUNTS
        if ((regains_top | differs) & is_moving).any():
            return command._replace(speeds=speeds)
        return command

    def note_sent(self, command: CountCommand) -> None:
        if command.purpose is Purpose.START:
            self._speeds = np.full(6, float(self._top_speed))
        if command.speeds is not None:
            self._speeds = command.speeds

    def _note_speeds(self, now_s: float) -> None:
        """Keep each finger's highest closing speed of late, since its drag outlasts its motion."""
        elapsed_s = max(now_s - self._felt_s, 1e-3)
        closing = _speed_setting((self._felt_at - self._angles) / elapsed_s)
        self._recent_speeds = np.maximum(closing, self._recent_speeds * np.exp(-elapsed_s / _DRAG_FADES_S))
        self._felt_at = self._angles
        self._felt_s = now_s

    def _feel(self, forces_g: Array) -> None:
        is_probed = self.touching & (self._angles < self._touched_at - PROBE_COUNTS)
        is_drag = is_probed & (forces_g < self._touched_g + RISE_G / 2) & (forces_g < DRAG_G + RISE_G)
        self._proven_drag_g = np.where(is_drag, forces_g, self._proven_drag_g)

        is_new = is_probed | ~self.touching
        self._touched_at = np.where(is_new, self._angles, self._touched_at)
        self._touched_g = np.where(is_new, forces_g, self._touched_g)

        possible_drag_g = DRAG_G * np.minimum(self._recent_speeds / DRAG_SPEED, 1.0)
        begins_g = np.maximum(self._proven_drag_g, possible_drag_g) + RISE_G
        ends_g = self._proven_drag_g + RISE_G / 2
        self.touching = forces_g > np.where(self.touching, ends_g, begins_g)

    def _wanted_speeds(self, command: Array, goal: Array) -> Array:
        behind = self._angles - np.minimum(command, goal)
        far_behind = np.maximum(behind - NEAR_COUNTS, 0.0)
        speeds = _speed_setting((behind + far_behind) / ARRIVE_S)
        speeds[self.touching] = 0.0
        is_opening = command > self._angles + _THERE_COUNTS
        speeds[is_opening] = self._top_speed
        return np.asarray(np.clip(speeds, min(CREEP, self._top_speed), self._top_speed).round())


def _speed_setting(counts_per_s: Array) -> Array:
    return counts_per_s * FULL_SPEED / SLOWEST_COUNTS_PER_S
