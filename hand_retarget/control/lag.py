"""Whether a robot does what it is told."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from hand_retarget.robot.transforms import Array

DELAY_S = 0.2
"""A healthy servo may be this late."""
STANDING_S = 0.1
"""A robot whose readings have not changed for this long is standing."""
STALLED_S = 0.5
"""One that keeps the commands waiting for this long does not hear them, or is held."""
BEHIND_S = 0.05
"""One false reading is no fault."""
_REMEMBERED_S = 2.0


class Tolerances(NamedTuple):
    """How closely a kind of robot follows, in radians."""

    noise: float
    """The most that the reading of a still joint strays."""
    lead: float
    """How far the commands may go ahead of a robot that stands. It must be enough to overcome its friction."""
    most_lag: float
    """A joint that is this far from all its recent commands has met something."""
    grips: bool
    """Whether it is meant to press on things, so that being held back is no fault."""


ARM = Tolerances(noise=0.01, lead=0.04, most_lag=0.3, grips=False)
HAND = Tolerances(noise=0.02, lead=0.1, most_lag=math.inf, grips=True)


class LagWatch:
    """Compares commands with readings, from a start at which the robot is at `reading` and is told `command`."""

    def __init__(self, tolerances: Tolerances, command: Array, reading: Array, now_s: float) -> None:
        self.was_moved = False
        """Whether the robot has gone away from a command that stood still, so that somebody else has moved it."""
        self._tolerances = tolerances
        self._commands = deque([(now_s, command)])
        self._nearest = np.abs(command - reading)
        self._reading_when_moved = reading
        self._command_when_moved = command
        self._moved_s = -math.inf
        self._waiting_since_s = math.inf
        self._behind_since_s = math.inf

    def note_command(self, command: Array, now_s: float) -> None:
        """Take a command that has been sent."""
        if (command != self._commands[-1][1]).any():
            self._nearest = np.full(len(command), math.inf)
            self.was_moved = False
        self._commands.append((now_s, command))
        while self._commands[0][0] < now_s - _REMEMBERED_S:
            self._commands.popleft()

    def note_reading(self, reading: Array, now_s: float) -> None:
        """Take a reading that is believed."""
        tolerances = self._tolerances
        command = self._commands[-1][1]
        if np.abs(reading - self._reading_when_moved).max() > tolerances.noise:
            self._reading_when_moved = reading
            self._command_when_moved = command
            self._moved_s = now_s
            self._waiting_since_s = math.inf
        distance = np.abs(command - reading)
        self._nearest = np.minimum(self._nearest, distance)
        self.was_moved |= bool((distance - self._nearest).max() > tolerances.noise)
        if distance.max() > tolerances.most_lag and self._lag(reading, now_s) > tolerances.most_lag:
            self._behind_since_s = min(self._behind_since_s, now_s)
        else:
            self._behind_since_s = math.inf

    def shortened(self, start: Array, goal: Array, now_s: float) -> Array:
        """Return a goal, or as much of the way to it as may be commanded until the robot is seen to move."""
        if now_s - self._moved_s < STANDING_S:
            return goal
        lead = self._tolerances.lead
        low = np.minimum(self._command_when_moved, self._reading_when_moved) - lead  # A grip must be able to open.
        high = np.maximum(self._command_when_moved, self._reading_when_moved) + lead
        beyond = np.abs(goal - np.clip(goal, low, high))
        command = self._commands[-1][1]
        is_at_the_end = (np.minimum(command - low, high - command) < lead / 10.0).any()
        self._waiting_since_s = min(self._waiting_since_s, now_s) if beyond.any() and is_at_the_end else math.inf
        if not beyond.any():
            return goal
        start = np.clip(start, low, high)
        share_cut = (beyond / np.maximum(np.abs(goal - start), 1e-12)).max()
        return np.asarray(goal + share_cut * (start - goal))

    def forget_goal(self) -> None:
        """Note that the commands wait for nothing."""
        self._waiting_since_s = math.inf

    def is_stalled(self, now_s: float) -> bool:
        """Return whether the commands have waited too long for the robot to move."""
        return now_s - self._waiting_since_s > STALLED_S

    def is_behind(self, now_s: float) -> bool:
        """Return whether a joint is further from its commands than any delay explains."""
        return now_s - self._behind_since_s > BEHIND_S

    def way_back(self, reading: Array) -> Array:
        """Return the pose nearest a reading that the recent commands have passed, joint by joint."""
        return self._nearest_commanded(reading, -math.inf)

    def _lag(self, reading: Array, now_s: float) -> float:
        return float(np.abs(reading - self._nearest_commanded(reading, now_s - DELAY_S)).max())

    def _nearest_commanded(self, reading: Array, since_s: float) -> Array:
        commands = [command for at_s, command in self._commands if at_s >= since_s] or [self._commands[-1][1]]
        return np.asarray(np.clip(reading, np.min(commands, axis=0), np.max(commands, axis=0)))
