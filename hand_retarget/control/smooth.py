"""Commands for a position controller: they keep every limit, and always leave a checked way to brake."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from hand_retarget.control.arrival import Arrival
from hand_retarget.control.clearance import Clearance
from hand_retarget.control.follower import Follower, FollowerSettings, Timeouts
from hand_retarget.control.lag import ARRIVAL_S, LagRule, LagWatch, Tolerances
from hand_retarget.control.motion import Motion, StepLimits
from hand_retarget.control.readings import Readings
from hand_retarget.control.states import State
from hand_retarget.control.stepper import Ramp, Stepper
from hand_retarget.core.transforms import Array
from hand_retarget.robot.limits import JointLimits

LONGEST_PAUSE_S = 0.1
"""A robot that was sent no point for longer has stopped."""
WAY_BACK_SHARE = 0.1
"""Commands that go back to a robot which stands short of them use this share of its speed."""
RELIEF_S = 3.0
"""After a fault, they do so for at most this long."""
_CLOCK_GAIN = 0.02
"""The share of each command's lateness by which the next is due later, to follow the timer's drift."""


class Takes(Enum):
    """What a controller is sent, which decides what it does when commands are late or end."""

    POINTS = auto()
    """It goes to each command at once, and stays there."""
    PATHS = auto()
    """It plays a command's whole path, until another comes."""
    POSES = auto()
    """It chases the pose of the flange at its own pace, so it halts only when told where it is."""


class PathCommand(NamedTuple):
    """What a controller is sent.

    Attributes:
        path: (rows, driven): the last two commands, then `position`, then those that bring the robot to rest. The rows
            are one period apart, and each has been checked.
        due_s: When it should have been sent, which is within half a period of now.
    """

    path: Array
    due_s: float

    @property
    def position(self) -> Array:
        """(driven,): the present command."""
        return np.asarray(self.path[2])


@dataclass
class _Run:
    """The commands since a start at a reading. It lasts through pauses, until the robot is enabled anew or is moved."""

    motion: Motion
    lag: LagWatch
    arrival: Arrival | None
    relief: Array | None = None
    """Where the commands go back to after a fault, so that the robot stops pushing against what it has met."""
    relief_until_s: float = -math.inf


class SmoothStepper(Stepper[PathCommand]):
    """Takes a step only if the robot can still brake after it, within its limits and clear of obstacles.

    Otherwise the robot brakes as the last step planned. So every halt follows a path that was checked, and needs no
    reading.

    Args:
        limits: The driven joints' limits.
        period_s: The time between commands.
        takes: The kind of the controller.
        readings: The robot's readings.
        ramp: The share of its speed to use.
        clearance: What must not collide.
        lag: The rule that compares the readings with these commands.
    """

    def __init__(
        self,
        limits: JointLimits,
        period_s: float,
        takes: Takes,
        readings: Readings,
        ramp: Ramp,
        clearance: Clearance,
        lag: LagRule,
    ) -> None:
        self._limits = StepLimits(limits, period_s)
        self._period_s = period_s
        self._takes = takes
        self._readings = readings
        self._ramp = ramp
        self._clearance = clearance
        self._lag = lag
        self._run: _Run | None = None
        self._due_s = -math.inf

    @property
    def position(self) -> Array | None:
        return self._run.motion.position if self._run else self._readings.position

    @property
    def rest(self) -> Array | None:
        return self._run.motion.rest if self._run else self._readings.position

    @property
    def is_moving(self) -> bool:
        return self._run is not None and not self._run.motion.is_at_rest

    def state(self, now_s: float) -> State | None:
        return None if self.is_ready(now_s) else State.WAITING

    def refusal(self, now_s: float) -> str:
        doubt = self._readings.doubt(now_s)
        if doubt:
            return doubt
        if not self._readings.is_fresh(now_s):
            return State.DISCONNECTED.value
        if not self.is_still(now_s):
            return "The robot is moving, or its joint states disagree. Let it stand still."
        return ""

    def is_ready(self, now_s: float) -> bool:
        if self._run is None:
            return self._readings.is_steady(now_s)
        return self._run.arrival is None or self._run.arrival.goal is None

    def is_still(self, now_s: float) -> bool:
        return not self.is_sending and self._readings.is_steady(now_s)

    def watch(self, now_s: float) -> None:
        run = self._run
        if run is None:
            return
        if not self._readings.is_fresh(now_s):
            run.relief_until_s = -math.inf
            return
        if self.is_sending:
            was_moved = self._is_pause(now_s - self._due_s) and self._was_moved_unwatched(run, now_s)
        else:
            was_moved = run.lag.was_moved(self._reading)
        if was_moved:
            self.forget()

    def catch_up(self, now_s: float) -> bool:
        """Allow for what the controller did while no command came. A late step is never a longer one."""
        run = self._run
        if run is None or not self.is_sending:
            return True
        periods = round((now_s - self._due_s) / self._period_s)
        if periods < 1:
            return False
        self._due_s += periods * self._period_s
        self._due_s += _CLOCK_GAIN * (now_s - self._due_s)
        if self._takes is Takes.PATHS:
            for _ in range(min(periods - 1, len(run.motion.path))):
                run.motion = run.motion.braked()
        elif self._is_pause(periods * self._period_s):
            run.motion = Motion.at_rest(self._limits, run.motion.position)
            self._ramp.reset()
        return True

    def follow(self, goal: Array, now_s: float) -> PathCommand:
        self._ramp.begin(now_s)
        run = self._run or self._begin_run(now_s)
        if self.is_sending:
            self._advance(run, goal, self._ramp.share(now_s))
            run.lag.note_command(run.motion.position, now_s)
        else:  # The first command repeats the last, or else the reading.
            self.is_sending = True
            self._due_s = now_s
        return PathCommand(run.motion.path, self._due_s)

    def wind_down(self, now_s: float) -> PathCommand | None:
        run = self._run
        if run is None:
            return None
        run.lag.note_waiting(now_s)
        if not self.is_sending:
            return None
        if self._takes is Takes.POSES and self._readings.is_fresh(now_s):
            self.forget()
            return PathCommand(Motion.at_rest(self._limits, self._reading).path, now_s)
        if not self.catch_up(now_s):
            return None
        if run.relief is not None and now_s < run.relief_until_s:
            self._advance(run, run.relief, WAY_BACK_SHARE)
        elif run.arrival and run.arrival.goal is not None:
            self._advance(run, run.arrival.goal, WAY_BACK_SHARE)
        else:
            run.motion = run.motion.braked()
        run.lag.note_command(run.motion.position, now_s)
        if run.arrival:
            self.is_sending = run.arrival.is_awaited(run.motion, now_s)
        else:
            self.is_sending = not run.motion.is_at_rest
        return PathCommand(run.motion.path, self._due_s)

    def halt(self, why: State, now_s: float) -> None:
        run = self._run
        if run is None:
            return
        run.arrival = None  # The next start is at a reading.
        run.relief_until_s = -math.inf
        if why is State.FAULT:
            run.relief = run.lag.way_back(self._reading)
            run.relief_until_s = now_s + RELIEF_S
            self.is_sending = True

    def forget(self) -> None:
        self._run = None
        self._lag.end()
        self._ramp.reset()
        self.is_sending = False

    def note_enabled(self) -> None:
        self.forget()

    @property
    def _reading(self) -> Array:
        assert self._readings.position is not None
        return self._readings.position

    def _is_pause(self, interval_s: float) -> bool:
        return interval_s > LONGEST_PAUSE_S + self._period_s

    def _was_moved_unwatched(self, run: _Run, now_s: float) -> bool:
        """Return whether the robot has left its commands while a busy machine kept this node from running."""
        has_left = run.lag.was_moved(self._reading)
        has_braked = self._takes is Takes.PATHS and self.is_moving
        if has_braked:
            self._note_played(run, now_s)
        if run.lag.is_on_its_way(self._reading, now_s):
            return has_left and not has_braked
        should_have_arrived = now_s - self._due_s > ARRIVAL_S and not self._lag.tolerances.grips
        return has_left or should_have_arrived

    def _note_played(self, run: _Run, now_s: float) -> None:
        """Tell the lag's watch of the points that the controller has played since the last command."""
        for periods, position in enumerate(run.motion.path[3:], start=1):
            played_s = self._due_s + periods * self._period_s
            if played_s < now_s:
                run.lag.note_command(position, played_s)

    def _begin_run(self, now_s: float) -> _Run:
        tolerances = self._lag.tolerances
        lag = self._lag.begin(self._reading, now_s)
        arrival = None if tolerances.grips else Arrival(lag, self._readings, tolerances)
        self._run = _Run(Motion.at_rest(self._limits, self._reading), lag, arrival)
        return self._run

    def _advance(self, run: _Run, goal: Array, share: float) -> None:
        """Step toward a goal if the robot can still brake safely after that, and otherwise brake."""
        proposed = run.motion.toward(goal, share)
        ahead = proposed.path[1:]
        lower = np.minimum(self._limits.lower, ahead[0]) - 1e-9
        upper = np.maximum(self._limits.upper, ahead[0]) + 1e-9
        is_within = (lower <= ahead).all() and (ahead <= upper).all()
        self.is_hindered = not (is_within and self._clearance.allows(ahead))
        run.motion = run.motion.braked() if self.is_hindered else proposed


def controller_follower(
    limits: JointLimits,
    settings: FollowerSettings,
    period_s: float,
    clearance: Clearance,
    tolerances: Tolerances,
    takes: Takes = Takes.POINTS,
    clock: Callable[[], float] = time.monotonic,
) -> Follower[PathCommand]:
    """Return the follower of an arm or a hand behind a position controller.

    Args:
        limits: The driven joints' limits, in radians or metres.
        settings: The share of them to use, and when.
        period_s: The time between commands.
        clearance: What must not collide.
        tolerances: How closely the robot follows.
        takes: The kind of its controller.
        clock: Returns the time in seconds.
    """
    readings = Readings(limits, tolerances.noise)
    ramp = Ramp(settings.ramp_s, settings.speed_share)
    lag = LagRule(tolerances)
    stepper = SmoothStepper(limits, period_s, takes, readings, ramp, clearance, lag)
    return Follower(
        limits, readings, stepper, [clearance, lag], ramp, Timeouts(settings.command_timeout_s), clock=clock
    )
