"""How an arm's commands end, so that the next move can begin with the last of them.

To begin with the reading instead would lower an arm that sags, a little at each start. But an arm that stands short of
its command may also have a controller that was switched off, and would jump to that command. Its readings look the
same in both cases. So the commands go slowly back to the arm, and return if it gives way.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hand_retarget.control.lag import LagWatch, Tolerances
from hand_retarget.control.motion import Motion
from hand_retarget.control.readings import Readings
from hand_retarget.core.transforms import Array

_CLEAR_PROGRESS = 0.5


class _Trial(NamedTuple):
    """The commands go back by `shortfall`, from `command`, at which the arm stood at `reading`."""

    command: Array
    reading: Array
    shortfall: Array

    def progress(self, reading: Array) -> float:
        """Return the share of that way which the arm has gone too. It is negative if the arm has gone on instead."""
        return float((reading - self.reading) @ self.shortfall / (self.shortfall @ self.shortfall))


class Arrival:
    """Keeps the commands going until the arm is at the last of them, apart from a sag that it has shown.

    Args:
        lag: The comparison of this run of commands with the readings.
        readings: The arm's readings.
        tolerances: An arm within half its noise has arrived. One that stands more than its lead short has stalled.
    """

    def __init__(self, lag: LagWatch, readings: Readings, tolerances: Tolerances) -> None:
        self.goal: Array | None = None
        """Where the commands must go first, even if a target comes. To break off would leave the arm lowered."""
        self._lag = lag
        self._readings = readings
        self._near = tolerances.noise / 2.0
        self._lead = tolerances.lead
        self._trial: _Trial | None = None
        self._least_sag: Array | float = 0.0
        self._most_sag: Array | float = 0.0

    def is_awaited(self, motion: Motion, now_s: float) -> bool:
        """Update `goal` after a command that followed no target, and return whether another must come."""
        reading = self._readings.position
        assert reading is not None
        if self._trial and self._trial.progress(reading) > _CLEAR_PROGRESS:
            self._learn_sag(self._trial)
            return True
        if self._trial and self._trial.progress(reading) < -_CLEAR_PROGRESS:  # It was held, and has been let go.
            self._trial = None
            self.goal = None
        if not motion.is_at_rest:
            return True
        if self._trial and not self._lag.is_settled(now_s):
            return True
        was_tried = self._trial is not None
        self._trial = None
        self.goal = None
        if was_tried or self._lag.was_moved(reading):
            return False
        if np.abs(self._shortfall(motion.position, reading)).max() <= self._near:
            return False
        if self._lag.is_settled(now_s) and self._readings.is_steady(now_s) and not self._lag.is_waiting:
            self._go_back(motion.position, self._readings.mean)
        return True

    def _go_back(self, command: Array, standing: Array) -> None:
        shortfall = self._shortfall(command, standing)
        distance = np.abs(shortfall).max()
        if distance > self._lead:  # So long a way is no move to make in silence. It is a fault, which has its own.
            self._lag.note_stall()
        elif distance > 0.0:
            self._trial = _Trial(command, standing, shortfall)
            self.goal = command + shortfall

    def _shortfall(self, command: Array, reading: Array) -> Array:
        """Return the way from a command back to the arm. One that stopped early is where some command has been."""
        sag = np.clip(reading - command, self._least_sag, self._most_sag)
        return np.asarray(self._lag.within_travel(reading - sag) - command)

    def _learn_sag(self, trial: _Trial) -> None:
        sag = trial.reading - trial.command
        self._least_sag = np.minimum(self._least_sag, sag)
        self._most_sag = np.maximum(self._most_sag, sag)
        self.goal = trial.command
        self._trial = None
