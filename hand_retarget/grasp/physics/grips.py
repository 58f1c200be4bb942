"""Search for grips that are near the human's and have force closure. Nothing is simulated here."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from hand_retarget.core.transforms import Array, apply, invert
from hand_retarget.grasp.physics.evaluation import evaluate
from hand_retarget.grasp.physics.records import PlannedGrip, Scratch
from hand_retarget.grasp.physics.wrist import USUAL_TURN_RAD
from hand_retarget.kernels.records import Floats, Records, record_type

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

_STRAYING = 0.01
"""The cost of a squared parameter."""
_TWISTED_RAD = 0.02
"""To exceed `USUAL_TURN_RAD` by this much costs as much as a factor of e in effort."""


class Examples(NamedTuple):
    """What the human does, as poses of the robot's root in the object's frame."""

    carrying: Array
    """(4, 4): in the most typical frame of the carry."""
    joints: Array
    """(driven,): in that frame."""
    lifting: Array
    """(4, 4): at the lift. It is another if the human turns the object in their fingers."""
    closing: Array
    """(moments, 4, 4): while the robot's wrist stands still, and its digits close."""


class Grips:
    """The grips around a first one. A grip's *parameters* are its shift, turn, opening and joints, all zero there.

    Args:
        gripper: An array of one `Gripper`.
        goal: An array of one `Goal`.
        grid: The object's signed distances.
        examples: Their `carrying` is the first grip.
    """

    def __init__(self, gripper: Records, goal: Records, grid: Floats, examples: Examples) -> None:
        self.gripper = gripper
        self.goal = goal
        self.grid = grid
        self.scratch = np.zeros(1, record_type(Scratch))
        self._examples = examples
        self._pivot = goal["human_tips"][0].mean(axis=0)
        self.size = _JOINTS.start + len(examples.joints)

    def at(self, parameters: Array) -> Any:
        """Return the `PlannedGrip` of one set of parameters."""
        return self._evaluated(parameters[None], wanted=1)[0]

    def cheapest(self, parameters: Array, leeway_m: float, wanted: int) -> tuple[NDArray[np.intp], float]:
        """Return the cheapest rows of parameters in order, and the least cost. `evaluation` defines that."""
        self.goal["leeway_m"] = leeway_m
        costs = self._evaluated(parameters, wanted)["cost"]
        return np.argsort(costs)[:wanted], float(costs.min())

    def _evaluated(self, parameters: Array, wanted: int) -> Any:
        grips = np.zeros(len(parameters), record_type(PlannedGrip))
        first = self._examples.carrying
        joints = self._examples.joints
        turns = Rotation.from_rotvec(_TURN_RAD * parameters[:, _TURN]).as_matrix()
        origins = self._pivot + turns @ (first[:3, 3] - self._pivot) + _SHIFT_M * parameters[:, _SHIFT]
        axes = turns @ first[:3, :3]
        grips["object_from_root"][:, :3] = axes.swapaxes(1, 2)  # Each axis is a row.
        grips["object_from_root"][:, 3] = origins
        openings_m = _USUAL_OPENING_M + _OPENING_M * parameters[:, _OPENING]
        grips["opening_m"] = np.clip(openings_m, _LEAST_OPENING_M, _MOST_OPENING_M)
        grips["seed"][:, : len(joints)] = joints + _JOINT_RAD * parameters[:, _JOINTS]
        traces = np.einsum("gij,mij->gm", axes, self._examples.closing[:, :3, :3]).min(axis=1)
        twisted_rad = np.maximum(np.arccos(np.clip((traces - 1.0) / 2.0, -1.0, 1.0)) - USUAL_TURN_RAD, 0.0)
        grips["bias"] = _STRAYING * (parameters**2).sum(axis=1) + twisted_rad / _TWISTED_RAD
        evaluate(self.gripper, self.goal, self.grid, grips, np.full(wanted, np.inf), self.scratch)
        return grips

    def elsewhere(self, daring: float, random: np.random.Generator) -> Array:
        """Return a random place to start from: toward the centre of mass, and turned mostly about the vertical.

        As often as not, it is taken from the human's grip at the lift, and not from that in the carry.
        """
        goal = self.goal[0]
        start = np.zeros(self.size)
        up = goal["table_up"][0]
        inward = goal["centre_of_mass"][0] - self._pivot
        level_inward = inward - up * (up @ inward)
        start[_SHIFT] = random.uniform() * level_inward / _SHIFT_M + 1.5 * random.standard_normal(3)
        start[_TURN] = 3.0 * random.standard_normal() * up + 1.5 * random.standard_normal(3)
        is_as_lifted = daring > 0.0 and random.uniform() < 0.5
        return daring * start + is_as_lifted * self._lifting()

    def _lifting(self) -> Array:
        """Return the parameters of the human's grip at the lift."""
        move = self._examples.lifting @ invert(self._examples.carrying)
        parameters = np.zeros(self.size)
        parameters[_SHIFT] = (apply(move, self._pivot) - self._pivot) / _SHIFT_M
        parameters[_TURN] = Rotation.from_matrix(move[:3, :3]).as_rotvec() / _TURN_RAD
        return parameters

    def search(self, start: Array, leeway_m: float, friction: float, random: np.random.Generator) -> Array:
        """Return the best parameters that the cross-entropy method finds."""
        self.goal["friction"] = friction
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
            rows, cost = self.cheapest(mean + steps, leeway_m, _ELITE)
            elite = steps[rows]
            if slack == 0.0 and cost < least_cost:
                best = mean + elite[0]
                least_cost = cost
            mean = mean + weights @ elite
            covariance = _MEMORY * covariance + (1.0 - _MEMORY) * (weights * elite.T) @ elite
        return best
