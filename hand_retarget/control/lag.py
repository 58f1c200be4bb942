"""Whether a robot does what it is told."""

from __future__ import annotations

import math
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from hand_retarget.control.device import Reading
from hand_retarget.control.rules import Rule
from hand_retarget.control.states import State
from hand_retarget.core.transforms import Array

DELAY_S = 0.2
"""A healthy servo may be this late."""
ARRIVAL_S = 1.0
"""By this long after its last command it is there, even if it had to brake from full speed."""
STANDING_S = 0.1
"""A robot whose readings have not changed for this long is standing."""
STALLED_S = 0.5
"""A robot that keeps the commands waiting for this long does not hear them, or is held."""
BEHIND_S = 0.05
"""A joint must be behind for this long, so that one false reading is no fault."""
SETTLING_S = 0.3
"""For this long after its command has changed, a joint may overshoot or sag."""
_REMEMBERED_COMMANDS = 500
_NEARLY = 0.9
"""Commands that have used this share of their lead are waiting."""


class Tolerances(NamedTuple):
    """How closely a kind of robot follows, in radians."""

    noise: float
    """The most that the reading of a still joint strays."""
    lead: float
    """How far the commands may go ahead of a robot that stands. It must be enough to overcome its friction."""
    most_lag: float
    """A joint that is this far behind has met something."""
    grips: bool
    """Whether it is meant to press on things, so that being held back is no fault."""


ARM = Tolerances(noise=0.01, lead=0.04, most_lag=0.3, grips=False)
HAND = Tolerances(noise=0.02, lead=0.1, most_lag=math.inf, grips=True)


class LagWatch:
    """Compares commands with readings.

    Args:
        tolerances: How closely the robot follows.
        start: (driven,): where the robot stands, and is first told to stay.
        now_s: The time of that command.
    """

    def __init__(self, tolerances: Tolerances, start: Array, now_s: float) -> None:
        self._tolerances = tolerances
        self._commands = deque([(now_s, start)], _REMEMBERED_COMMANDS)
        self._departure = _Departure(tolerances, len(start), now_s)
        self._standing_at = start
        """Each joint's reading when it last moved."""
        self._moved_s = np.full(len(start), -math.inf)
        self._answered = np.array([start, start])
        """The least and the greatest of each joint's command and reading, when any joint last moved."""
        self._lowest = start
        """Each joint's least command so far."""
        self._highest = start
        self._waiting_since_s = math.inf
        self._behind_since_s = math.inf

    @property
    def is_waiting(self) -> bool:
        """Whether the commands wait for the robot to move."""
        return self._waiting_since_s < math.inf

    def note_command(self, command: Array, now_s: float) -> None:
        """Take a command that has been sent."""
        if (command != self._command).any():
            self._departure = _Departure(self._tolerances, len(command), now_s)
        self._commands.append((now_s, command))
        self._lowest = np.minimum(self._lowest, command)
        self._highest = np.maximum(self._highest, command)

    def note_reading(self, reading: Array, now_s: float) -> None:
        """Take a reading that is believed."""
        has_moved = np.abs(reading - self._standing_at) > self._tolerances.noise
        if has_moved.any():
            self._standing_at = np.where(has_moved, reading, self._standing_at)
            self._moved_s[has_moved] = now_s
            self._answered = np.sort([self._command, reading], axis=0)
            self._waiting_since_s = math.inf
        self._departure.note(np.abs(self._command - reading), now_s)
        self._behind_since_s = _since(self._behind_since_s, self._lags(reading, now_s), now_s)

    def note_waiting(self, now_s: float) -> None:
        """Note that the commands go no further. They wait for the robot if they have used up their lead."""
        least, greatest = self._answered
        lead = np.abs(self._command - np.clip(self._command, least, greatest)).max()
        is_waiting = lead > _NEARLY * self._tolerances.lead
        self._waiting_since_s = _since(self._waiting_since_s, is_waiting, now_s)

    def note_stall(self) -> None:
        """Note that the robot stands further from its last command than the lead allows."""
        self._waiting_since_s = -math.inf

    def shortened(self, start: Array, goal: Array, now_s: float) -> Array:
        """Return a goal, or as much of the way to it as may be commanded until the robot is seen to move.

        The commands may always go back toward the reading, since that is how a grip opens.
        """
        if now_s - self._moved_s.max() < STANDING_S:
            return goal
        least, greatest = self._answered
        low = least - self._tolerances.lead
        high = greatest + self._tolerances.lead
        beyond = np.abs(goal - np.clip(goal, low, high))
        if not beyond.any():
            self._waiting_since_s = math.inf
            return goal
        self.note_waiting(now_s)
        start = np.clip(start, low, high)
        share_cut = (beyond / np.maximum(np.abs(goal - start), 1e-12)).max()
        return np.asarray(goal + share_cut * (start - goal))

    def is_stalled(self, now_s: float) -> bool:
        """Return whether the commands have waited too long for the robot to move."""
        return now_s - self._waiting_since_s > STALLED_S

    def is_behind(self, now_s: float) -> bool:
        """Return whether a joint is further from its commands than any delay explains."""
        return now_s - self._behind_since_s > BEHIND_S

    def is_settled(self, now_s: float) -> bool:
        """Return whether the robot has had time to reach the last command."""
        return now_s - self._departure.since_s > SETTLING_S

    def within_travel(self, pose: Array) -> Array:
        """Return the nearest pose within the range that each joint has ever been commanded through."""
        return np.asarray(np.clip(pose, self._lowest, self._highest))

    def was_moved(self, reading: Array) -> bool:
        """Return whether somebody else has moved the robot: away from its command, or to where it was never sent."""
        lead = self._tolerances.lead
        if self._departure.has_happened:
            return True
        if self._tolerances.grips or np.abs(reading - self._command).max() <= lead:
            return False
        return bool(np.abs(reading - self.way_back(reading)).max() > lead)

    def is_on_its_way(self, reading: Array, now_s: float) -> bool:
        """Return whether the robot is near the commands of the last `ARRIVAL_S`."""
        return bool(np.abs(self.way_back(reading, now_s - ARRIVAL_S) - reading).max() <= self._tolerances.lead)

    def way_back(self, reading: Array, since_s: float = -math.inf) -> Array:
        """Return the pose nearest a reading that the recent commands have passed, joint by joint."""
        commands = [command for at_s, command in self._commands if at_s >= since_s]
        commands.append(self._command)
        return np.asarray(np.clip(reading, np.min(commands, axis=0), np.max(commands, axis=0)))

    @property
    def _command(self) -> Array:
        return self._commands[-1][1]

    def _lags(self, reading: Array, now_s: float) -> bool:
        """A joint that moves may be as late as a servo is. One that stands has no such excuse."""
        is_far = np.abs(self._command - reading) > self._tolerances.most_lag
        if not is_far.any():
            return False
        is_standing = now_s - self._moved_s > DELAY_S
        is_late = np.abs(self.way_back(reading, now_s - DELAY_S) - reading) > self._tolerances.most_lag
        return bool((is_far & (is_standing | is_late)).any())


class LagRule(Rule[Any]):
    """Keeps the commands near a robot that does not move. One that falls behind has a fault, unless it grips."""

    fault = "It fell behind its commands. Free it, and check its controller and whose joint states it is read from."

    def __init__(self, tolerances: Tolerances) -> None:
        self.tolerances = tolerances
        self._watch: LagWatch | None = None

    def begin(self, start: Array, now_s: float) -> LagWatch:
        """Start at the pose in which the robot stands, and return the watch that must be told each command."""
        self._watch = LagWatch(self.tolerances, start, now_s)
        return self._watch

    def end(self) -> None:
        """Forget the commands."""
        self._watch = None

    def note_reading(self, reading: Reading, now_s: float) -> None:
        if self._watch:
            self._watch.note_reading(reading.positions, now_s)

    def state(self, now_s: float) -> State | None:
        if self._watch is None:
            return None
        is_stalled = self._watch.is_stalled(now_s)
        if self.tolerances.grips:
            return State.WAITING if is_stalled else None
        return State.FAULT if is_stalled or self._watch.is_behind(now_s) else None

    def steer(self, start: Array, goal: Array, now_s: float) -> Array:
        return self._watch.shortened(start, goal, now_s) if self._watch else goal


class _Departure:
    """Notices a joint that goes away from a command that has not changed since `since_s`."""

    def __init__(self, tolerances: Tolerances, joints: int, since_s: float) -> None:
        self.has_happened = False
        self._tolerances = tolerances
        self.since_s = since_s
        self._nearest = np.full(joints, math.inf)
        self._nearest_when_settled = self._nearest

    def note(self, distance: Array, now_s: float) -> None:
        self._nearest = np.minimum(self._nearest, distance)
        if (distance - self._nearest).max() > self._tolerances.lead:
            self.has_happened = True
        if now_s - self.since_s > SETTLING_S:
            self._nearest_when_settled = np.minimum(self._nearest_when_settled, distance)
            if (distance - self._nearest_when_settled).max() > self._tolerances.noise:
                self.has_happened = True


def _since(since_s: float, holds: bool, now_s: float) -> float:
    """Return since when a condition has held without a break, or infinity if it does not hold."""
    return min(since_s, now_s) if holds else math.inf
