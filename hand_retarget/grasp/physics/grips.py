"""Search for grips that are near the human's and have force closure. Nothing is simulated here."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from hand_retarget.core.transforms import Array
from hand_retarget.grasp.physics.closing import close
from hand_retarget.grasp.physics.forces import find_forces
from hand_retarget.grasp.physics.records import PlannedGrip, Scratch
from hand_retarget.kernels.jit import cpu_entry
from hand_retarget.kernels.records import Floats, Records, record_type
from hand_retarget.kernels.vectors import frame_in, norm, place, row, sub

# A grip's parameters, and the unit of each kind.
_SHIFT = slice(0, 3)
_SHIFT_M = 0.01
_TURN = slice(3, 6)
_TURN_RAD = 0.2
_OPENING = 6
_OPENING_M = 0.004
_JOINTS = slice(7, None)
_JOINT_RAD = 0.2

_USUAL_OPENING_M = 0.02
_LEAST_OPENING_M = 0.006
_MOST_OPENING_M = 0.03

# The cross-entropy method.
_POPULATION = 48
_ELITE = 10
_MEMORY = 0.75
_ITERATIONS = 20
_SLACK_UNTIL = 0.6
"""Grips without force closure all cost alike, so for this share of a search there is slack to feel its way by."""
_SLACK_OVERLAP = 6.0
"""How much less an overlap costs under full slack."""

_ENOUGH_EFFORT = 0.1
"""Less effort than this gains little."""
_OVERLAP_M = 0.001
"""This much overlap costs as much as a factor of e in effort."""
_CRAMPED_M = 0.01
"""So does this lack of clearance."""
_STRAYING = 0.01
"""The cost of a squared parameter."""


@cpu_entry
def _evaluate(grippers: Records, goals: Records, grid: Floats, grips: Records, scratches: Records) -> None:
    """Fill in each grip from its given fields."""
    gripper = grippers[0]
    goal = goals[0]
    scratch = scratches[0]
    for candidate in range(len(grips)):
        grip = grips[candidate]
        close(gripper, goal, grid, grip, scratch)
        find_forces(gripper, goal, grid, grip, scratch)
        grip.tips_m = 0.0
        for digit in range(gripper.digits):
            tip = place(frame_in(scratch.solver.frames[gripper.tip_body[digit]]), row(gripper.tip_site, digit))
            off = sub(place(frame_in(grip.object_from_root), tip), row(goal.human_tips, digit))
            grip.tips_m += norm(off) / gripper.digits


class Grips:
    """The grips around a first one. A grip's *parameters* are its shift, turn, opening and joints, all zero there.

    Args:
        gripper: An array of one `Gripper`.
        goal: An array of one `Goal`.
        grid: The object's signed distances.
        object_from_root: (4, 4): the pose of the first grip.
        joints: (driven,): its joint positions.
    """

    def __init__(self, gripper: Records, goal: Records, grid: Floats, object_from_root: Array, joints: Array) -> None:
        self.gripper = gripper
        self.goal = goal
        self.grid = grid
        self.scratch = np.zeros(1, record_type(Scratch))
        self._object_from_root = object_from_root
        self._joints = joints
        self._pivot = goal["human_tips"][0].mean(axis=0)
        self.size = _JOINTS.start + len(joints)

    def at(self, parameters: Array) -> Any:
        """Return the `PlannedGrip` of each row of parameters."""
        grips = np.zeros(len(parameters), record_type(PlannedGrip))
        first = self._object_from_root
        turns = Rotation.from_rotvec(_TURN_RAD * parameters[:, _TURN]).as_matrix()
        origins = self._pivot + turns @ (first[:3, 3] - self._pivot) + _SHIFT_M * parameters[:, _SHIFT]
        grips["object_from_root"][:, :3] = (turns @ first[:3, :3]).swapaxes(1, 2)  # Each axis is a row.
        grips["object_from_root"][:, 3] = origins
        openings_m = _USUAL_OPENING_M + _OPENING_M * parameters[:, _OPENING]
        grips["opening_m"] = np.clip(openings_m, _LEAST_OPENING_M, _MOST_OPENING_M)
        grips["seed"][:, : len(self._joints)] = self._joints + _JOINT_RAD * parameters[:, _JOINTS]
        _evaluate(self.gripper, self.goal, self.grid, grips, self.scratch)
        return grips

    def costs(self, parameters: Array, leeway_m: float) -> Array:
        """Return the cost of each row of parameters p. With the fields of its `PlannedGrip`, that is

            log(effort + _ENOUGH_EFFORT) + tips_m / leeway_m + _STRAYING |p|^2
            + (overlap_m / _OVERLAP_M + cramped_m / _CRAMPED_M) / (1 + _SLACK_OVERLAP slack).

        So to be `leeway_m` nearer the human's fingertips is worth a factor of e in effort.
        """
        grips = self.at(parameters)
        costs = np.log(grips["effort"] + _ENOUGH_EFFORT) + grips["tips_m"] / leeway_m
        in_the_way = grips["overlap_m"] / _OVERLAP_M + grips["cramped_m"] / _CRAMPED_M
        costs += in_the_way / (1.0 + _SLACK_OVERLAP * self.goal["slack"][0])
        return np.asarray(costs + _STRAYING * (parameters**2).sum(axis=1))

    def elsewhere(self, daring: float, random: np.random.Generator) -> Array:
        """Return a random place to start from: toward the centre of mass, and turned mostly about the vertical."""
        goal = self.goal[0]
        start = np.zeros(self.size)
        up = goal["table_up"][0]
        inward = goal["centre_of_mass"][0] - self._pivot
        level_inward = inward - up * (up @ inward)
        start[_SHIFT] = random.uniform() * level_inward / _SHIFT_M + 1.5 * random.standard_normal(3)
        start[_TURN] = 3.0 * random.standard_normal() * up + 1.5 * random.standard_normal(3)
        return daring * start

    def search(self, start: Array, leeway_m: float, random: np.random.Generator) -> Array:
        """Return the best parameters that the cross-entropy method finds."""
        mean = start
        covariance = np.eye(self.size)
        best = start
        least_cost = np.inf
        weights = np.log(_ELITE + 0.5) - np.log(np.arange(1, _ELITE + 1))
        weights /= weights.sum()
        for progress in np.linspace(0.0, 1.0, _ITERATIONS + self.size):
            slack = max(0.0, 1.0 - progress / _SLACK_UNTIL)
            self.goal["slack"] = slack
            steps = random.standard_normal((_POPULATION, self.size)) @ np.linalg.cholesky(covariance).T
            costs = self.costs(mean + steps, leeway_m)
            elite = steps[np.argsort(costs)[:_ELITE]]
            if slack == 0.0 and costs.min() < least_cost:
                best = mean + elite[0]
                least_cost = costs.min()
            mean = mean + weights @ elite
            covariance = _MEMORY * covariance + (1.0 - _MEMORY) * (weights * elite.T) @ elite
        return best
