"""The rules between a target and any position controller. They are those of the Inspire hand's driver."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from enum import Enum

import numpy as np
from pydantic import Field

from hand_retarget.core.schema import Schema
from hand_retarget.robot.transforms import Array

STALE_S, LONGEST_STEP_S = 0.25, 0.05


class FollowerLimits(Schema):
    """How a robot behind a controller may move."""

    speed_share: float = Field(default=1.0, gt=0.0, le=1.0, description="The share of each joint's speed limit to use.")
    ramp_s: float = Field(default=1.0, ge=0.05, le=30.0, description="The time from rest to full speed, at each start.")
    command_timeout_s: float = Field(default=0.25, ge=0.02, le=5.0, description="An older target is not followed.")


class State(Enum):
    """In order of precedence. Each value is the cause and the remedy, for people."""

    DISCONNECTED = "The robot's joint states do not arrive."
    FAULT = "The robot fell behind its commands, and was halted. Free it, then call the enable service."
    RECONNECTED = "The joint states were lost for a while. Call the enable service to move the robot."
    DISABLED = "Nothing is sent. Call the enable service to move the robot."
    HOLDING = "No fresh target, so the robot holds its pose."
    FOLLOWING = "Following."


class Follower:
    """It starts disabled. A robot that lags its commands by more than `most_lag` has met something, and is halted."""

    def __init__(
        self,
        speeds: Array,
        limits: FollowerLimits,
        most_lag: float = math.inf,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._speeds, self._limits, self._most_lag, self._clock = speeds, limits, most_lag, clock
        self.enabled, self._why_not, self._is_halting = False, State.DISABLED, False
        self.measured: Array | None = None
        self.commanded: Array | None = None
        """The last command since the robot was enabled."""
        self._target, self._has_moved = np.zeros_like(speeds), False
        self._measured_s = self._target_s = self._stepped_s = -math.inf
        self._started_s = math.inf

    @property
    def state(self) -> State:
        """What the robot is doing."""
        if self._clock() - self._measured_s > STALE_S:
            return State.DISCONNECTED
        if not self.enabled:
            return self._why_not
        return State.HOLDING if self._clock() - self._target_s > self._limits.command_timeout_s else State.FOLLOWING

    @property
    def share(self) -> float:
        """The share of the joints' speeds that the ramp now allows."""
        return self._limits.speed_share * min(max(self._clock() - self._started_s, 0.0) / self._limits.ramp_s, 1.0)

    def observe(self, measured: Array) -> None:
        """Take a reading of the joints."""
        self.measured, self._measured_s = measured, self._clock()

    def enable(self) -> bool:
        """Allow motion toward targets that arrive from now on, unless it is unknown where the robot is."""
        if not self.enabled and self.state is not State.DISCONNECTED:
            self.enabled, self._is_halting = True, False
            self.hold()
        return self.enabled

    def stop(self, why: State = State.DISABLED) -> None:
        """Disable. The next step tells a robot that has been moved to stay where it is."""
        self._is_halting |= self.commanded is not None
        self.enabled, self._why_not, self.commanded = False, why, None

    def command(self, target: Array) -> None:
        """Replace the target."""
        self._target, self._target_s = target, self._clock()

    def sustain(self) -> None:
        """Keep the target fresh while the robot is on its way there. This never starts a move."""
        if self.state is State.FOLLOWING and self._has_moved:
            self._target_s = self._clock()

    def hold(self) -> None:
        """Forget the target."""
        self._target_s = -math.inf

    def step(self) -> Array | None:
        """Return the command to send now, if there is one."""
        now_s, before_s, self._stepped_s = self._clock(), self._stepped_s, self._clock()
        if self.measured is None or self.state is State.DISCONNECTED:
            if self.enabled:
                self.stop(State.RECONNECTED)
            self._is_halting = False  # By the time that it answers again, a command would come unasked.
            return None
        if self.commanded is not None and np.abs(self.commanded - self.measured).max() > self._most_lag:
            self.stop(State.FAULT)
        if self.state is not State.FOLLOWING:
            halt, self._is_halting, self._started_s = self.measured if self._is_halting else None, False, math.inf
            return halt
        self._started_s, start = (
            min(self._started_s, now_s),
            self.measured if self.commanded is None else self.commanded,
        )
        way, reach = self._target - start, self.share * self._speeds * min(now_s - before_s, LONGEST_STEP_S)
        self._has_moved = bool(way.any())
        self.commanded = start + way * min(1.0, (reach / np.maximum(np.abs(way), 1e-12)).min())
        return self.commanded
