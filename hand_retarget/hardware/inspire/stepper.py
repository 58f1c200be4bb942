"""Commands for an Inspire hand: it acknowledges each, and halts only when it is told where it is."""

from __future__ import annotations

import math

import numpy as np

from hand_retarget.control.readings import STALE_S
from hand_retarget.control.states import State
from hand_retarget.control.stepper import Ramp, Stepper
from hand_retarget.core.transforms import Array
from hand_retarget.hardware.inspire.clearance import ThumbClearance
from hand_retarget.hardware.inspire.device import CountCommand, InspireHand, Purpose
from hand_retarget.hardware.inspire.readings import CountReadings, FrozenReadings

FRESH_S = 0.05
"""Nothing is sent on an older reading, and no step counts for a longer time."""


class CountStepper(Stepper[CountCommand]):
    """Each step builds on the last one that the hand acknowledged. All poses are counts.

    Args:
        hand: The hand, of which only the last reads are looked at.
        readings: Its believed angles.
        frozen: Says when those are not where the hand is.
        ramp: The share of `counts_per_s` to use.
        counts_per_s: The commands' top speed.
        clearance: Finds the way on which the thumb passes the fingers.
    """

    def __init__(
        self,
        hand: InspireHand,
        readings: CountReadings,
        frozen: FrozenReadings,
        ramp: Ramp,
        counts_per_s: float,
        clearance: ThumbClearance,
    ) -> None:
        self._hand = hand
        self._readings = readings
        self._frozen = frozen
        self._ramp = ramp
        self._counts_per_s = counts_per_s
        self._clearance = clearance
        self._acknowledged = CountCommand(readings.position, Purpose.HALT, -math.inf)
        self._has_moved = False
        self._may_be_moving = False
        """Whether a command may have reached the hand since its last halt. One that was not acknowledged may have."""
        self._rest_forces_g = hand.health.rest_forces_g

    @property
    def position(self) -> Array:
        return self._acknowledged.counts if self._ramp.has_begun else self._readings.position

    @property
    def rest(self) -> Array:
        return self.position

    @property
    def is_moving(self) -> bool:
        return self._has_moved

    def state(self, now_s: float) -> State | None:
        return State.BLOCKED if self.is_hindered else None

    def watch(self, now_s: float) -> None:
        """A start sets the hand's limits. It may have lost them with its power, and they count from the rest forces."""
        rest_forces_g = self._hand.health.rest_forces_g
        if now_s - self._acknowledged.timed_s > STALE_S or rest_forces_g != self._rest_forces_g:
            self._ramp.reset()
        self._rest_forces_g = rest_forces_g

    def catch_up(self, now_s: float) -> bool:
        return now_s - self._readings.believed_s <= FRESH_S

    def follow(self, goal: Array, now_s: float) -> CountCommand:
        self.is_hindered = False
        measured = self._readings.position
        timed_s = self._time_of_step(now_s)
        if self.is_sending:
            return CountCommand(measured, Purpose.HALT, timed_s)
        self._may_be_moving = True
        if not self._ramp.has_begun:
            return CountCommand(measured, Purpose.START, timed_s)
        last = self._acknowledged
        stride = self._ramp.share(timed_s) * self._counts_per_s * min(timed_s - last.timed_s, FRESH_S)
        counts = self._clearance.step(last.counts, measured, goal, stride)
        if counts is None:
            self.is_hindered = True
            counts = last.counts
        return CountCommand(counts, Purpose.STEP, timed_s)

    def wind_down(self, now_s: float) -> CountCommand | None:
        """The hand finishes its last step and keeps its grip, unless a halt is owed."""
        self.is_hindered = False
        if self.is_sending and self.catch_up(now_s) and not self._frozen.is_frozen:
            return CountCommand(self._readings.position, Purpose.HALT, self._time_of_step(now_s))
        return None

    def halt(self, why: State, now_s: float) -> None:
        if why is not State.RECONNECTED:  # After a lost link, the hand finished its move long ago.
            self.is_sending = self._may_be_moving

    def forget(self) -> None:
        self._ramp.reset()
        self._may_be_moving = False
        self.is_sending = False

    def note_sent(self, command: CountCommand) -> None:
        is_start = command.purpose is Purpose.START
        self._has_moved = is_start or not np.array_equal(command.counts, self._acknowledged.counts)
        self._acknowledged = command
        if is_start:
            self._ramp.begin(command.timed_s)
        if command.purpose is Purpose.HALT:
            self.forget()

    def _time_of_step(self, now_s: float) -> float:
        """Leave out this cycle's read of the hand's health. Only some cycles have one, so steps would be uneven."""
        return now_s - self._hand.health_read_s
