"""How an arm's commands end, so that the next move can begin with the last of them.

To begin with the reading instead would lower an arm that sags, a little at each start. But an arm that stands short of
its command may also have a controller that was switched off, and would jump to that command. Its readings look the
same in both cases. So the commands go slowly back to the arm, and return if it gives way.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hand_retarget.control.lag import LagWatch
from hand_retarget.control.motion import Motion
from hand_retarget.control.readings import Readings
from hand_retarget.core.transforms import Array


class _Trial(NamedTuple):
    """The commands go back by `shortfall`, from `command`, at which the arm stood at `reading`."""

    command: Array
    reading: Array
    shortfall: Array

    def is_followed(self, reading: Array) -> bool:
        """Return whether the arm has gone more than half of that way too."""
        return bool((reading - self.reading) @ self.shortfall > 0.5 * self.shortfall @ self.shortfall)


class Arrival:
    """Keeps the commands going until the arm is at the last of them, apart from a sag that it has shown.

    Args:
        lag: The comparison of this run of commands with the readings.
        readings: The arm's readings.
        near: An arm that is this near its command has arrived, in radians.
    """

    def __init__(self, lag: LagWatch, readings: Readings, near: float) -> None:
        self.goal: Array | None = None
        """Where the commands must go first, even if a target comes. To break off would leave the arm lowered."""
        self._lag = lag
        self._readings = readings
        self._near = near
        self._trial: _Trial | None = None
        self._least_sag: Array | float = 0.0
        self._most_sag: Array | float = 0.0

    def is_awaited(self, motion: Motion, now_s: float) -> bool:
        """Update `goal` after a command that followed no target, and return whether another must come."""
        reading = self._readings.position
        assert reading is not None
        if self._trial and self._trial.is_followed(reading):
            self._learn_sag(self._trial)
            return True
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
            standing = self._readings.mean
            self._trial = _Trial(motion.position, standing, self._shortfall(motion.position, standing))
            self.goal = motion.position + self._trial.shortfall
        return True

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
