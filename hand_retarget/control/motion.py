"""Commands that keep within limits of speed, acceleration and jerk, and that always have a way to stop.

A *lead point* chases the goal with limited speed and acceleration. The command is the mean of its last few positions.
A mean of n keeps both limits, stays between the positions, and limits the jerk to 2 * acceleration / (n * period).
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hand_retarget.core.transforms import Array
from hand_retarget.robot.limits import JointLimits

LONGEST_MEAN_S = 0.1
"""A longer mean would lag too much. If the limit of jerk asks for one, less acceleration is used instead."""
_TINY = 1e-12


class StepLimits:
    """Joint limits, counted in steps of one period."""

    def __init__(self, limits: JointLimits, period_s: float) -> None:
        mean_s = min(float((2.0 * limits.acceleration / limits.jerk).max()), LONGEST_MEAN_S)
        self.averaged = max(math.ceil(mean_s / period_s - 1e-9), 1)
        """How many positions of the lead point make a command."""
        acceleration = np.minimum(limits.acceleration, limits.jerk * self.averaged * period_s / 2.0)
        self.step = limits.speed * period_s
        """The longest step."""
        self.change = acceleration * period_s**2
        """The most by which a step may differ from the one before."""
        self.lower = limits.lower
        self.upper = limits.upper


@dataclass(frozen=True, eq=False)
class Motion:
    """A command, and the plan of those that would bring the robot to rest after it. Each method takes one step."""

    limits: StepLimits
    past: Array
    """(averaged + 2, joints): the lead point's last positions."""
    future: Array
    """(steps, joints): its positions as it brakes."""

    @classmethod
    def at_rest(cls, limits: StepLimits, position: Array) -> Motion:
        """Return the motion of a robot that stands still."""
        return cls(limits, np.tile(position, (limits.averaged + 2, 1)), np.empty((0, len(position))))

    @property
    def rest(self) -> Array:
        """Where the commands would end."""
        return np.asarray(self.future[-1] if len(self.future) else self.past[-1])

    @property
    def is_at_rest(self) -> bool:
        """Whether they have ended."""
        return not len(self.future) and bool((self.past == self.past[-1]).all())

    @cached_property
    def path(self) -> Array:
        """(rows, joints): the last two commands, then the present one, then those that brake, and last `rest`."""
        count = self.limits.averaged
        leads = np.concatenate([self.past, self.future])
        offsets = np.zeros((len(leads) + count, len(self.rest)))  # From `rest`, so that the last mean is exactly that.
        offsets[1 : 1 + len(leads)] = leads - self.rest
        sums = offsets.cumsum(axis=0)
        return np.asarray(self.rest + (sums[count:] - sums[:-count]) / count)

    @property
    def position(self) -> Array:
        """The present command."""
        return np.asarray(self.path[2])

    def braked(self) -> Motion:
        """Return the next motion of the plan."""
        lead = self.future[0] if len(self.future) else self.past[-1]
        return Motion(self.limits, np.concatenate([self.past[1:], lead[None]]), self.future[1:])

    def toward(self, goal: Array, speed_share: float) -> Motion:
        """Return the next motion on the quickest straight way to a stop at a goal."""
        limits = self.limits
        lead = self.past[-1]
        way = goal - lead
        distance = np.abs(way) + _TINY
        longest = np.minimum(_stoppable_step(distance, limits.change), speed_share * limits.step)
        wanted = way * min(float((longest / distance).min()), 1.0)
        last_step = lead - self.past[-2]
        step = last_step + _allowed_change(last_step, wanted - last_step, limits.change)
        arrives = np.abs(way - step) < 2.0 * _TINY
        lead = np.where(arrives, goal, lead + step)
        return Motion(limits, np.concatenate([self.past[1:], lead[None]]), _braking(limits, lead, step))


def _allowed_change(step: Array, wanted: Array, most: Array) -> Array:
    """Joints that speed up do so together, which keeps the way straight. One that slows down waits for no other."""
    is_speeding_up = wanted * step >= 0.0
    excess = np.max(np.abs(wanted) / most, where=is_speeding_up, initial=1.0)
    return np.where(is_speeding_up, wanted / excess, np.clip(wanted, -most, most))


def _stoppable_step(distance: Array, change: Array) -> Array:
    """Return the longest step s for which s + (s - change) + (s - 2 change) + ... covers no more than a distance."""
    further_steps = np.floor(np.sqrt(2.0 * distance / change + 0.25) - 0.5)
    return np.asarray(distance / (further_steps + 1.0) + further_steps * change / 2.0)


def _braking(limits: StepLimits, lead: Array, step: Array) -> Array:
    """Return the positions after a step. The joints slow down together, but one that nears its limit stops sooner."""
    length = np.abs(step) + _TINY
    fewest_steps = length / limits.change
    common_steps = fewest_steps.max()
    room = np.where(step > 0.0, limits.upper - lead, lead - limits.lower)
    steps = np.maximum(fewest_steps, np.minimum(common_steps, 2.0 * room / length))
    counted = np.arange(1.0, math.ceil(common_steps))[:, None]
    shares_of_step = np.maximum(1.0 - counted / steps, 0.0)
    return np.asarray(lead + step * shares_of_step.cumsum(axis=0))
