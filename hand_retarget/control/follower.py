"""The rules between a target and any position controller."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from pydantic import Field

from hand_retarget.control.arrival import Arrival
from hand_retarget.control.clearance import Clearance
from hand_retarget.control.lag import LagWatch, Tolerances
from hand_retarget.control.motion import Motion, StepLimits
from hand_retarget.control.readings import Readings
from hand_retarget.core.errors import InputError
from hand_retarget.core.schema import Schema
from hand_retarget.core.transforms import Array
from hand_retarget.robot.limits import JointLimits

FAR_OUTSIDE_RAD = 0.5
"""A target that is further outside the limits is in other units, or meant for another robot."""
LONGEST_PAUSE_S = 0.1
"""A robot that was sent no point for longer has stopped."""
RELIEF_SHARE = 0.1
RELIEF_S = 3.0
"""After a fault, the commands go back to the robot at `RELIEF_SHARE` of its speed, for at most this long."""
_CLOCK_GAIN = 0.02


class FollowerSettings(Schema):
    """How a robot behind a controller may move."""

    speed_share: float = Field(default=1.0, gt=0.0, le=1.0, description="The share of each joint's speed limit to use.")
    ramp_s: float = Field(default=1.0, ge=0.05, le=30.0, description="The time from rest to full speed, at each start.")
    command_timeout_s: float = Field(default=0.25, ge=0.02, le=5.0, description="An older target is not followed.")


class Takes(Enum):
    """What a controller is sent, which decides what it does when commands are late or end."""

    POINTS = auto()
    """It goes to each command at once, and stays there."""
    PATHS = auto()
    """It plays a command's whole path, until another comes."""
    POSES = auto()
    """It chases the pose of the flange at its own pace, so it halts only when told where it is."""


class State(Enum):
    """In order of precedence. Each value is the cause and the remedy, for people."""

    DISCONNECTED = "The robot's joint states do not arrive, or cannot be true."
    FAULT = (
        "The robot fell behind its commands, and was halted. "
        "Free it, check that its controller is active and its joint states are its own, then call the enable service."
    )
    RECONNECTED = "The joint states or the controller were lost for a while. Call the enable service to move the robot."
    DISABLED = "Nothing is sent. Call the enable service to move the robot."
    HOLDING = "No fresh target, so the robot holds its pose."
    WAITING = "The robot is being moved, or does not answer its commands. They wait for it."
    FOLLOWING = "Following."


class Command(NamedTuple):
    """What to send. The rows of `path` are one period apart, and each has been checked."""

    path: Array
    """(rows, joints): the last two commands, then `position`, then those that bring the robot to rest."""
    due_s: float
    """When it should have been sent, which is within half a period of now."""

    @property
    def position(self) -> Array:
        """The driven joints."""
        return np.asarray(self.path[2])


class Follower:
    """Turns targets into commands. It starts disabled, and does no input or output. Call `step` once a period.

    A step is taken only if the robot can still brake after it, within its limits and clear of obstacles. Otherwise the
    robot brakes as the last step planned. So every halt follows a path that was checked, and needs no reading.

    Args:
        limits: The driven joints' limits.
        settings: The share of them to use, and when.
        period_s: The time between commands.
        clearance: What must not collide.
        tolerances: How closely the robot follows.
        takes: The kind of its controller.
        clock: Returns the time in seconds.
    """

    def __init__(
        self,
        limits: JointLimits,
        settings: FollowerSettings,
        period_s: float,
        clearance: Clearance,
        tolerances: Tolerances,
        takes: Takes = Takes.POINTS,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.enabled = False
        self.is_sending = False
        """Whether commands are under way. After `stop`, they go on until the robot has braked."""
        self.is_hindered = False
        """Whether the last step toward the target was refused, so that the robot brakes instead."""
        self.readings = Readings(limits, tolerances.noise)
        self.period_s = period_s
        self.takes = takes
        self.clock = clock
        self._limits = limits
        self._step_limits = StepLimits(limits, period_s)
        self._settings = settings
        self._clearance = clearance
        self._tolerances = tolerances
        self._why_disabled = State.DISABLED
        self._motion: Motion | None = None
        """What the controller was last told, unless the next start must be from a reading."""
        self._lag: LagWatch | None = None
        self._arrival: Arrival | None = None
        self._target = np.zeros(len(limits.names))
        self._target_s = -math.inf
        self._relief = self._target
        """Where the commands go back to after a fault."""
        self._relief_until_s = -math.inf
        self._started_s = math.inf
        self._due_s = -math.inf

    @property
    def state(self) -> State:
        """What the robot is doing."""
        now_s = self.clock()
        if not self.readings.is_fresh(now_s):
            return State.DISCONNECTED
        if not self.enabled:
            return self._why_disabled
        if not self._has_target(now_s):
            return State.HOLDING
        if not self.is_ready or (self._lag and self._lag.is_stalled(now_s)):
            return State.WAITING
        return State.FOLLOWING

    @property
    def is_ready(self) -> bool:
        """Whether a target would be followed now."""
        if self._arrival and self._arrival.goal is not None:
            return False
        return self.enabled and (self._motion is not None or self.readings.is_steady(self.clock()))

    @property
    def is_still(self) -> bool:
        """Whether the commands have ended, and the readings show the robot standing."""
        return not self.is_sending and self.readings.is_steady(self.clock())

    @property
    def position(self) -> Array | None:
        """The last command, or the reading if the next move starts there."""
        return self._motion.position if self._motion else self.readings.position

    @property
    def rest(self) -> Array | None:
        """Where the robot would come to rest if it braked now."""
        return self._motion.rest if self._motion else self.readings.position

    @property
    def share(self) -> float:
        """The share of the joints' speeds that the ramp now allows."""
        ramp = max(self.clock() - self._started_s, 0.0) / self._settings.ramp_s
        return self._settings.speed_share * min(ramp, 1.0)

    def observe(self, reading: Array) -> bool:
        """Take a reading of the driven joints, and return whether it is believed."""
        now_s = self.clock()
        if not self.readings.take(reading, now_s):
            return False
        if self._lag and self.readings.position is not None:
            self._lag.note_reading(self.readings.position, now_s)
        return True

    def refusal(self) -> str:
        """Return why the robot cannot be enabled now, if it cannot."""
        now_s = self.clock()
        if self.enabled:
            return ""
        if self.readings.is_doubted(now_s):
            return self.readings.problem
        if not self.readings.is_fresh(now_s):
            return State.DISCONNECTED.value
        return "" if self.is_still else "The robot is moving, or its joint states disagree. Let it stand still."

    def enable(self) -> bool:
        """Allow motion toward targets that arrive from now on, unless there is a `refusal`."""
        if not self.enabled and not self.refusal():
            self.enabled = True
            self._forget_commands()
            self.hold()
        return self.enabled

    def stop(self, why: State = State.DISABLED) -> None:
        """Disable, and brake."""
        self.enabled = False
        self._why_disabled = why
        self._relief_until_s = -math.inf

    def lose_controller(self) -> None:
        """Disable, and send nothing more: a controller that came back would jump to the newest command."""
        if self.enabled:
            self.stop(State.RECONNECTED)
        self._forget_commands()

    def command(self, target: Array) -> None:
        """Replace the target, within the limits. One that cannot be meant raises an `InputError`, and is a `hold`."""
        self.hold()
        if target.shape != self._target.shape or not np.isfinite(target).all():
            raise InputError("A target is not a finite number for each joint.")
        within = np.clip(target, self._limits.lower, self._limits.upper)
        beyond = np.abs(target - within)
        if beyond.max() > FAR_OUTSIDE_RAD:
            raise InputError(f"The target of {self._limits.names[beyond.argmax()]} is far outside its limits.")
        rest = self.rest
        if rest is not None:  # A joint that is found outside its limits may stay there.
            within = np.clip(target, np.minimum(self._limits.lower, rest), np.maximum(self._limits.upper, rest))
        self._target = within
        self._target_s = self.clock()

    def sustain(self) -> None:
        """Keep the target fresh while the robot is on its way there. This never starts a move."""
        if self.state is State.FOLLOWING and self._motion and not self._motion.is_at_rest:
            self._target_s = self.clock()

    def hold(self) -> None:
        """Forget the target, and brake."""
        self._target_s = -math.inf

    def step(self) -> Command | None:
        """Return the command to send now, if there is one."""
        now_s = self.clock()
        self._watch(now_s)
        is_following = self.is_ready and self._has_target(now_s)
        if not is_following:
            self._started_s = math.inf
            if self._lag:
                self._lag.note_waiting(now_s)
        if not self.is_sending:
            return self._start(now_s) if is_following else None
        assert self._motion and self._lag
        if not is_following and self.takes is Takes.POSES and self.readings.is_fresh(now_s):
            return self._halt_at_reading(now_s)
        if not self._catch_up(self._motion, now_s):
            return None
        if is_following:
            self._started_s = min(self._started_s, now_s)
            goal = self._clearance.steer(self._motion.rest, self._target)
            self._advance(self._motion, self._lag.shortened(self._motion.rest, goal, now_s), self.share)
        elif now_s < self._relief_until_s:
            self._advance(self._motion, self._relief, RELIEF_SHARE)
        elif self.enabled and self._arrival and self._arrival.goal is not None:
            self._advance(self._motion, self._arrival.goal, RELIEF_SHARE)
        else:
            self._motion = self._motion.braked()
        self._lag.note_command(self._motion.position, now_s)
        if not is_following and self.enabled and self._arrival:
            self.is_sending = self._arrival.is_awaited(self._motion, now_s)
        elif not is_following:
            self.is_sending = not self._motion.is_at_rest
        return Command(self._motion.path, self._due_s)

    def _has_target(self, now_s: float) -> bool:
        return now_s - self._target_s <= self._settings.command_timeout_s

    def _forget_commands(self) -> None:
        self._motion = None
        self._lag = None
        self._arrival = None
        self.is_sending = False

    def _watch(self, now_s: float) -> None:
        """Act on what the readings show."""
        lag = self._lag
        reading = self.readings.position
        is_paused = not self.is_sending or now_s - self._due_s > LONGEST_PAUSE_S + self.period_s
        if not self.readings.is_fresh(now_s):
            self.stop(State.RECONNECTED if self.enabled else self._why_disabled)
        elif lag is None or self._motion is None or reading is None:
            return
        elif is_paused and lag.was_moved(reading):
            self._forget_commands()
        elif self.enabled and not self._tolerances.grips and (lag.is_behind(now_s) or lag.is_stalled(now_s)):
            self.stop(State.FAULT)
            self._relief = lag.way_back(reading)  # Or it would go on pushing against what it has met.
            self._relief_until_s = now_s + RELIEF_S
            self.is_sending = True

    def _start(self, now_s: float) -> Command:
        """The first command repeats the last, or else the reading."""
        reading = self.readings.position
        assert reading is not None
        if self._motion is None:
            self._motion = Motion.at_rest(self._step_limits, reading)
            self._lag = LagWatch(self._tolerances, reading, now_s)
            if not self._tolerances.grips:
                self._arrival = Arrival(self._lag, self.readings, self._tolerances.noise / 2.0)
        self.is_sending = True
        self._started_s = now_s
        self._due_s = now_s
        return Command(self._motion.path, now_s)

    def _halt_at_reading(self, now_s: float) -> Command:
        assert self.readings.position is not None
        self._forget_commands()
        return Command(Motion.at_rest(self._step_limits, self.readings.position).path, now_s)

    def _catch_up(self, motion: Motion, now_s: float) -> bool:
        """Allow for what the controller did while no command came, and return whether a step is due.

        A late step is never a longer one.
        """
        periods = round((now_s - self._due_s) / self.period_s)
        if periods < 1:
            return False
        self._due_s += periods * self.period_s
        self._due_s += _CLOCK_GAIN * (now_s - self._due_s)
        if self.takes is Takes.PATHS:
            for _ in range(min(periods - 1, len(motion.path))):
                motion = motion.braked()
        elif periods * self.period_s > LONGEST_PAUSE_S + self.period_s:
            motion = Motion.at_rest(self._step_limits, motion.position)
            self._started_s = math.inf
        self._motion = motion
        return True

    def _advance(self, motion: Motion, goal: Array, share: float) -> None:
        """Step toward a goal if the robot can still brake safely after that, and otherwise brake."""
        proposed = motion.toward(goal, share)
        ahead = proposed.path[1:]
        lower = np.minimum(self._limits.lower, ahead[0]) - 1e-9
        upper = np.maximum(self._limits.upper, ahead[0]) + 1e-9
        is_within = (lower <= ahead).all() and (ahead <= upper).all()
        self.is_hindered = not (is_within and self._clearance.allows(ahead))
        self._motion = motion.braked() if self.is_hindered else proposed
