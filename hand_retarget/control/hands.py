"""A hand behind a controller: its limits, and ways on which its digits pass each other."""

from __future__ import annotations

import numpy as np

from hand_retarget.control.clearance import Clearance
from hand_retarget.kernels.records import new_record
from hand_retarget.retargeting.hand.contacts import add_collisions
from hand_retarget.retargeting.hand.teleop.setup import COLLISION_WEIGHT
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.hand.motors import digit_motors
from hand_retarget.robot.limits import JointLimits
from hand_retarget.robot.transforms import Array
from hand_retarget.sim.motors import servos_of
from hand_retarget.solver.cpu import solve
from hand_retarget.solver.packing import PackedRobot
from hand_retarget.solver.records import NO_GRID, Work
from hand_retarget.solver.terms import Objective

ACCELERATION_RAD_PER_S2 = 100.0
JERK_RAD_PER_S3 = 6000.0
SLACK_M = 0.0005
"""A pinch is a slight overlap of the capsules."""
STRIDES_RAD = (0.2, 0.05, 0.0125)
"""The lengths of a step around another digit. A short one keeps closer to its surface."""
CAUGHT_RAD = 0.15
"""A digit that can get no nearer its target than this is caught behind another."""
_NO_PROGRESS_RAD = 0.002


def hand_limits(hand: RobotHand) -> JointLimits:
    """Return the limits of a hand's driven joints."""
    model = hand.model
    count = len(model.driven_names)
    return JointLimits(
        model.driven_names,
        model.lower,
        model.upper,
        servos_of(hand).speed,
        np.full(count, ACCELERATION_RAD_PER_S2),
        np.full(count, JERK_RAD_PER_S3),
    )


class HandClearance(Clearance):
    """Digits go straight if they can, and otherwise slide along each other. Those that are caught open and try again.

    They try once for each target, so that a still operator never sees them work back and forth.
    """

    def __init__(self, hand: RobotHand, limits: JointLimits) -> None:
        packed = PackedRobot(hand.model)
        add_collisions(hand, packed)
        super().__init__(packed, SLACK_M)
        self._tree = packed.tree
        self._limits = limits
        self._opened = np.clip(hand.opened, limits.lower, limits.upper)
        self._digits = digit_motors(hand.model, hand.anatomy)
        self._work = new_record(Work)
        self._objective = _nearest_clear_pose(hand)
        self._opening: list[int] = []
        """The motors of the digits that are getting out of the way."""
        self._tried_for = np.full(len(hand.opened), np.inf)
        self._slide(self._opened, self._opened)  # Compile now.

    def steer(self, start: Array, target: Array) -> Array:
        if self.allows(np.array([start, target])):
            self._opening = []
            return target
        if self._opening:
            aside = target.copy()
            aside[self._opening] = self._opened[self._opening]
            goal = aside if self.allows(np.array([start, aside])) else self._slide(start, aside)
            if np.abs(goal - start).max() > _NO_PROGRESS_RAD:
                return goal
            self._opening = []
        goal = self._slide(start, target)
        is_stuck = np.abs(goal - start).max() <= _NO_PROGRESS_RAD
        if is_stuck and np.abs(target - self._tried_for).max() > CAUGHT_RAD:
            self._tried_for = target
            self._opening = self._caught_motors(start, target)
        return goal

    def _caught_motors(self, start: Array, target: Array) -> list[int]:
        """Return the motors of the digits that are far from the nearest clear pose to a target."""
        reachable = self._solved(target, target, np.inf)
        is_far = np.abs(reachable - start) > CAUGHT_RAD
        return [motor for motors in self._digits if is_far[motors].any() for motor in motors]

    def _slide(self, start: Array, target: Array) -> Array:
        """Return a pose nearer the target to which the straight way is clear, or else the start."""
        for stride in STRIDES_RAD:
            goal = self._solved(start, target, stride)
            if self.allows(np.array([start, goal])):
                return goal
        return start

    def _solved(self, start: Array, target: Array, stride: float) -> Array:
        """Return the clear pose nearest a target that is within a stride of the start."""
        objective = self._objective
        count = len(start)
        objective.posture[:count] = target
        objective.lower[:count] = np.maximum(start - stride, np.minimum(self._limits.lower, start))
        objective.upper[:count] = np.minimum(start + stride, np.maximum(self._limits.upper, start))
        pose = start.copy()
        solve(self._tree, objective, NO_GRID, pose, self._work)
        return pose


def _nearest_clear_pose(hand: RobotHand) -> Objective:
    objective = new_record(Objective)
    objective.posture_weight[: len(hand.opened)] = 1.0
    objective.collision_weight = COLLISION_WEIGHT
    objective.is_bounded = 1
    objective.backtracks = 1
    objective.iterations = 12
    objective.longest_step = STRIDES_RAD[0]
    objective.last_step = 1e-4
    return objective
