"""The rules for what the hand reports of its motors: heat, and faults that can be cleared."""

from __future__ import annotations

import math

import numpy as np

from hand_retarget.control.device import Reading
from hand_retarget.control.rules import Rule
from hand_retarget.control.states import State
from hand_retarget.control.stepper import Ramp
from hand_retarget.core.transforms import Array
from hand_retarget.hardware.inspire.device import CountCommand, Health, Purpose
from hand_retarget.hardware.inspire.registers import CLEARABLE, OPEN, OVER_TEMPERATURE

BACK_OFF_COUNTS = 20.0
BACK_OFF_S = 0.3
BACK_OFF_SHARE = 0.25
"""The share of its speed at which a motor backs off. The speed ramps up from there afterward."""
CLEARED_S = 0.6
"""By this long after a clear, the errors have been read again."""
CLEARS_WINDOW_S = 60.0
"""Clears are counted over this time."""


class Heat(Rule[CountCommand]):
    """Halts the hand from when a motor reaches `hot_c`, or says that it is too hot, until all are under `warm_c`."""

    def __init__(self, health: Health, warm_c: int, hot_c: int) -> None:
        self._health = health
        self._warm_c = warm_c
        self._hot_c = hot_c
        self._is_hot = False

    def watch(self, now_s: float) -> None:
        bound_c = self._warm_c if self._is_hot else self._hot_c
        is_flagged = bool(self._health.channels_with(OVER_TEMPERATURE).any())
        self._is_hot = is_flagged or self._health.hottest_c >= bound_c

    def state(self, now_s: float) -> State | None:
        return State.HOT if self._is_hot else None


class FaultClearing(Rule[CountCommand]):
    """At a fault, it stops pushing, backs the motor off, clears the error once, and waits for the errors to be read.

    Args:
        health: The hand's errors.
        ramp: The hand's pace.
        most_clears: If a fault comes back after so many clears within `CLEARS_WINDOW_S`, it gives up.
    """

    fault = "A motor's fault kept returning."

    def __init__(self, health: Health, ramp: Ramp, most_clears: int) -> None:
        self._health = health
        self._ramp = ramp
        self._most_clears = most_clears
        self._angles = np.full(6, float(OPEN))
        self._backed_off = self._angles
        self._began_s = -math.inf
        self._is_clear_owed = False
        self._clears_s: list[float] = []

    def note_reading(self, reading: Reading, now_s: float) -> None:
        self._angles = reading.positions

    def watch(self, now_s: float) -> None:
        self._clears_s = [at_s for at_s in self._clears_s if now_s - at_s < CLEARS_WINDOW_S]

    def state(self, now_s: float) -> State | None:
        if self._is_under_way(now_s):
            return State.CLEARING
        if not self._health.channels_with(CLEARABLE).any():
            return None
        return State.CLEARING if len(self._clears_s) < self._most_clears else State.FAULT

    def steer(self, start: Array, goal: Array, now_s: float) -> Array:
        if self.state(now_s) is None:
            return goal
        if not self._is_under_way(now_s):
            self._begin(start, now_s)
        self._ramp.hold_back(BACK_OFF_SHARE, now_s)
        return self._backed_off

    def amend(self, command: CountCommand, goal: Array, now_s: float) -> CountCommand:
        has_backed_off = self._is_under_way(now_s) and now_s - self._began_s > BACK_OFF_S
        if not (has_backed_off and self._is_clear_owed and command.purpose is Purpose.STEP):
            return command
        self._is_clear_owed = False
        self._clears_s.append(now_s)  # It counts even if it is not acknowledged, since it may have arrived.
        return command._replace(clears_errors=True)

    def forgive(self) -> None:
        self._clears_s = []

    def _is_under_way(self, now_s: float) -> bool:
        return now_s - self._began_s <= BACK_OFF_S + CLEARED_S

    def _begin(self, commanded: Array, now_s: float) -> None:
        away = np.where(commanded > self._angles, -BACK_OFF_COUNTS, BACK_OFF_COUNTS)
        backed_off = np.clip(self._angles + away, 0.0, OPEN)
        self._backed_off = np.where(self._health.channels_with(CLEARABLE), backed_off, self._angles)
        self._began_s = now_s
        self._is_clear_owed = True
        self._ramp.reset()  # The hand starts again from where it is, which ends its pushing at once.
