"""The state machine between a target and the hand. It does no input or output, and is told the time."""

from __future__ import annotations

import math
from enum import Enum
from typing import NamedTuple

import numpy as np

from hand_retarget.core.transforms import Array
from hand_retarget.hardware.inspire.clearance import Clearance
from hand_retarget.hardware.inspire.contact import Contact
from hand_retarget.hardware.inspire.device import Health
from hand_retarget.hardware.inspire.feedback import Feedback
from hand_retarget.hardware.inspire.limits import Limits
from hand_retarget.hardware.inspire.registers import CLEARABLE, OPEN, OVER_TEMPERATURE

GAP_S = 0.25
"""This long without a reading is a lost link, and without an acknowledged command calls for a new start."""
RETRY_S = 0.4
"""Between attempts on a hand that is gone, each of which keeps its bus waiting."""
FRESH_S = 0.05
"""Nothing is sent on an older reading, and no step counts for a longer time."""
BACK_OFF_COUNTS = 20.0
BACK_OFF_S = 0.3
CLEARED_S = 0.6
CLEARS_WINDOW_S = 60.0


class State(Enum):
    """In order of precedence. Each value is the cause and the remedy, for people."""

    DISCONNECTED = "The hand gives no steady readings."
    FAULT = "A fault kept returning. Remove its cause, then call the enable service."
    RECONNECTED = "The link was lost for too long to go on unasked. Call the enable service to move the hand."
    DISABLED = "Nothing is sent. Call the enable service to move the hand."
    FROZEN = "The readings do not follow the commands. Check the hand and its cable, then call the enable service."
    HOT = "Halted until the motors cool."
    HOLDING = "No fresh command, so the hand holds its pose."
    CLEARING = "Backing off, then clearing a fault."
    BLOCKED = "There is no clear way to the target. Command an open hand."
    FOLLOWING = "Following."


class Action(NamedTuple):
    """What to send: limits, angles, speeds and a clear, in that order. Tell `Safety.sent` when it is acknowledged."""

    limits: bool = False
    angles: Array | None = None
    clear: bool = False
    halts: bool = False
    speeds: Array | None = None


class Safety:
    """One hand's rules. It starts disabled. `decide` is called once a cycle, just after `feedback.observe`."""

    def __init__(self, limits: Limits, clearance: Clearance, health: Health) -> None:
        self.limits = limits
        self.feedback = Feedback()
        self.state = State.DISCONNECTED
        self.commanded: Array | None = None
        """The last angles that the hand acknowledged."""
        self.halting = False
        """Whether a halt is still owed."""
        self.contact = Contact(limits.speed)
        self._clearance = clearance
        self._health = health
        self._enabled = False
        self._gave_up = False
        self._hot = False
        self._may_be_moving = False
        self._lost_link = False
        self._rest_forces_g = health.rest_forces_g
        self._has_moved = False
        self._target = np.full(6, float(OPEN))
        self._target_s = -math.inf
        self._started_s = math.inf
        self._sent_s = -math.inf
        self._fault_s = -math.inf
        self._relief = self._target
        self._clears_s: list[float] = []
        self._refused_since_s = math.inf

    @property
    def enabled(self) -> bool:
        """Whether the hand may move."""
        return self._enabled

    @property
    def awaits_contact(self) -> bool:
        """Whether a free finger is closing, so that its force must be read in every cycle."""
        is_closing = (self._target < self.feedback.angles - 1.0) & ~self.contact.touching
        return self.limits.gentle and self.state is State.FOLLOWING and bool(is_closing.any())

    def enable(self) -> None:
        """Allow motion, toward commands that arrive from now on. It also forgives faults."""
        if not self._enabled:
            self.hold()
        self._enabled = True
        self._gave_up = False
        self._lost_link = False
        self._clears_s = []
        self.feedback.thaw()

    def stop(self) -> None:
        """Halt a move in progress, and disable."""
        self._enabled = False
        self.halting = self._may_be_moving
        self._started_s = math.inf

    def command(self, counts: Array, now_s: float) -> None:
        """Replace the target."""
        if counts.shape != (6,) or not np.isfinite(counts).all():
            raise ValueError(f"{counts} are not six finite counts.")
        self._target = np.clip(counts, 0.0, OPEN)
        self._target_s = now_s

    def sustain(self, now_s: float) -> None:
        """Keep the target fresh while the hand is on its way there. This never starts a move."""
        if self.state is State.FOLLOWING and self._target_s > -math.inf and self._has_moved:
            self._target_s = now_s

    def hold(self) -> None:
        """Forget the target, so that the hand stays at its last command."""
        self._target_s = -math.inf

    def notice(self, now_s: float) -> None:
        """Update `state`."""
        if self._enabled and self.limits.link_timeout_s + RETRY_S < now_s - self.feedback.at_s < math.inf:
            self._enabled = False
            self._lost_link = True  # The hand finished its move long ago, so no halt is owed.
        self._watch_health(now_s)
        self.state = self._state(now_s)

    def refuse(self, now_s: float) -> None:
        """Take the place of `decide` in a cycle in which nothing may be written. That counts as a lost link."""
        self._refused_since_s = min(self._refused_since_s, now_s)
        self._started_s = math.inf
        if now_s - self._refused_since_s > self.limits.link_timeout_s:
            self._lost_link = self._lost_link or self._enabled
            self._enabled = False
            self._may_be_moving = False  # It has finished its last step, so no halt is owed.
            self.halting = False
        self.notice(now_s)

    def decide(self, now_s: float, step_s: float) -> Action:
        """Update `state`, and return what to send.

        Steps are timed by `step_s`, which leaves out this cycle's read of the hand's health. Only some cycles have
        one, so steps that were timed by `now_s` would be uneven.
        """
        self._refused_since_s = math.inf
        self.notice(now_s)
        measured = self.feedback.angles
        is_active = self.state in (State.CLEARING, State.FOLLOWING)
        if not is_active or now_s - self._sent_s > GAP_S or self._rest_forces_g != self._health.rest_forces_g:
            self._started_s = math.inf
            self._rest_forces_g = self._health.rest_forces_g
        if now_s - self.feedback.at_s > FRESH_S:
            return Action()
        if self.halting and not self.feedback.frozen:  # A frozen reading is not where the hand is.
            return Action(angles=measured, halts=True)
        if not is_active:
            return Action()
        self._may_be_moving = True
        if self.commanded is None or self._started_s == math.inf:  # A hand that lost power has lost its limits too.
            return Action(limits=True, angles=measured)
        if self.state is State.CLEARING:
            return self._clearing(self.commanded, now_s, step_s)
        self.feedback.compare(self.commanded, self._health, self.limits.force_g, now_s)
        return self._step(self.commanded, self._target, step_s)

    def sent(self, action: Action, step_s: float) -> None:
        """Note that the hand acknowledged an action that was timed so. Steps build only on those."""
        if action.angles is not None:
            self._has_moved = action.limits or bool((action.angles != self.commanded).any())
            self.commanded = action.angles
            self._sent_s = step_s
        if action.limits:
            self._started_s = step_s
            self.contact.speeds = np.full(6, float(self.limits.speed))
        if action.speeds is not None:
            self.contact.speeds = action.speeds
        if action.halts:
            self.halting = False
            self._may_be_moving = False

    def _watch_health(self, now_s: float) -> None:
        hottest_c = max(self._health.temperatures_c, default=-1)
        flagged = self._channels_with(OVER_TEMPERATURE).any()
        was_hot = self._hot
        bound_c = self.limits.warm_c if self._hot else self.limits.hot_c
        self._hot = bool(flagged) or hottest_c >= bound_c
        if self._hot and not was_hot:
            self.halting = self._may_be_moving
        self._clears_s = [at_s for at_s in self._clears_s if now_s - at_s < CLEARS_WINDOW_S]
        is_new_fault = self._channels_with(CLEARABLE).any() and now_s - self._fault_s > BACK_OFF_S + CLEARED_S
        if is_new_fault and self._enabled and len(self._clears_s) >= self.limits.most_clears:
            self._gave_up = True
            self.stop()

    def _state(self, now_s: float) -> State:
        conditions = {
            State.DISCONNECTED: now_s - self.feedback.at_s > GAP_S or self._refused_since_s < math.inf,
            State.FAULT: self._gave_up,
            State.RECONNECTED: self._lost_link,
            State.DISABLED: not self._enabled,
            State.FROZEN: self.feedback.frozen,
            State.HOT: self._hot,
            State.HOLDING: now_s - self._target_s > self.limits.command_timeout_s,
            State.CLEARING: self._channels_with(CLEARABLE).any() or now_s - self._fault_s <= BACK_OFF_S + CLEARED_S,
        }
        return next((state for state, holds in conditions.items() if holds), State.FOLLOWING)

    def _channels_with(self, bits: int) -> Array:
        return np.array([bool(error & bits) for error in self._health.errors or [0] * 6])

    def _clearing(self, commanded: Array, now_s: float, step_s: float) -> Action:
        """Stop pushing, back the faulted channels off, clear once, and wait for the errors to be read again."""
        measured = self.feedback.angles
        if now_s - self._fault_s > BACK_OFF_S + CLEARED_S:
            away = np.where(commanded > measured, -BACK_OFF_COUNTS, BACK_OFF_COUNTS) * self._channels_with(CLEARABLE)
            self._fault_s = now_s
            self._relief = np.clip(measured + away, 0.0, OPEN)
            return Action(limits=True, angles=measured)
        if now_s - self._fault_s > BACK_OFF_S and not any(at_s > self._fault_s for at_s in self._clears_s):
            self._clears_s.append(now_s)
            return Action(clear=True)
        self._started_s = max(self._started_s, step_s - self.limits.ramp_s / 4)  # Slowly, and ramp up afterward.
        return self._step(commanded, self._relief, step_s)

    def _step(self, commanded: Array, target: Array, step_s: float) -> Action:
        share = min((step_s - self._started_s) / self.limits.ramp_s, 1.0)
        counts = share * self.limits.counts_per_s * min(step_s - self._sent_s, FRESH_S)
        angles = self._clearance.step(commanded, self.feedback.angles, target, counts)
        if angles is None:
            self.state = State.BLOCKED
            angles = commanded
        is_gentle = self.limits.gentle and self._health.forces_g
        speeds = self.contact.new_speeds(self.feedback.angles, angles, target) if is_gentle else None
        return Action(angles=angles, speeds=speeds)
