"""Choose, for a whole clip, among the ways in which a limb can reach its goals.

Most poses of a limb have two solutions, and near the axis of its first joint, a whole family. A limb that only follows
from frame to frame winds itself into a limit, sticks there, and then flips. So each limb has a table of postures, and
dynamic programming finds a path through those that match the goals, along which the joints move least.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.transforms import Array, directions
from hand_retarget.human.bodies import HIP, LIMB_POINTS, RIGHT, SHOULDER
from hand_retarget.kernels.jit import cpu_entry
from hand_retarget.kernels.records import Floats, Ints
from hand_retarget.retargeting.body.clip.smoothing import frames_in, smoothed
from hand_retarget.retargeting.body.records import BodyPlan
from hand_retarget.robot.humanoid.loading import MARKED, Humanoid

_POSTURES = 12000
_CANDIDATES = 24
_STEP_S = 0.1
"""The path has a posture this often."""
_POSING_JOINTS = 4
"""The shoulder's and the elbow, or the hip's and the knee. Any others orient the hand or the foot."""
_MOVE_WEIGHT = 0.2
_REST_WEIGHT = 0.004
"""The costs of a squared radian of a step, and from the rest. That of a bone's squared angle from its goal is one."""
_SMOOTHING_S = 0.1


def limb_tables(humanoid: Humanoid, plan: BodyPlan, starts: list[int]) -> list[LimbTable]:
    """Return a table for each limb that begins at one of these body points. All are posed at once, which is quicker."""
    rest = plan.rest[: plan.motors]
    lower = np.maximum(plan.tree.lower, -2 * np.pi)
    upper = np.minimum(plan.tree.upper, 2 * np.pi)
    driven = np.tile(rest, (_POSTURES, 1))
    motors_of = {}
    for start in starts:
        end = start + 2
        shared = humanoid.motors_to((end + RIGHT) % LIMB_POINTS)
        motors = [motor for motor in humanoid.motors_to(end) if motor not in shared][:_POSING_JOINTS]
        driven[:, motors] = lower[motors] + (upper[motors] - lower[motors]) * _evenly_spread(_POSTURES, len(motors))
        motors_of[start] = motors
    points = np.zeros((_POSTURES, LIMB_POINTS, 3))
    points[:, MARKED] = humanoid.marked(humanoid.body.posed(driven))
    return [LimbTable(start, motors, rest[motors], driven[:, motors], points) for start, motors in motors_of.items()]


class LimbTable:
    """Postures of one limb, which can be looked up by the directions of its two bones.

    Args:
        start: The body point at which the limb begins: a hip or a shoulder.
        motors: The joints that a posture sets, among the body's driven joints.
        rest: (motors,): the posture that is preferred.
        postures: (postures, motors).
        points: (postures, 14, 3): the robot's body points in each.
    """

    def __init__(self, start: int, motors: list[int], rest: Array, postures: Array, points: Array) -> None:
        from scipy.spatial import KDTree

        self.motors = motors
        self._joints = np.arange(start, start + 3)
        self._rest = rest
        self._postures = postures
        self._tree = KDTree(self._bones(points))

    def path(self, points: Array, steps_s: Array) -> Array:
        """Return (frames, motors): a rough path along which the limb can follow the fitted human's (frames, 17, 3)."""
        stride = max(round(frames_in(_STEP_S, steps_s)), 1)
        frames = np.arange(len(points))
        rows = np.append(frames[:-1:stride], frames[-1])
        misses, nearest = self._tree.query(self._bones(points[rows]), _CANDIDATES)
        candidates = self._postures[nearest]
        costs = misses**2 + _REST_WEIGHT * ((candidates - self._rest) ** 2).sum(axis=2)
        chosen = _cheapest_path(candidates, costs)
        postures = candidates[np.arange(len(rows)), chosen]
        path = np.column_stack([np.interp(frames, rows, column) for column in postures.T])
        return smoothed(path, steps_s, _SMOOTHING_S)

    def _bones(self, points: Array) -> Array:
        """Return (..., 6): the directions of both bones, in the axes of the trunk."""
        first = self._joints[0] % RIGHT
        left = directions(points[:, first] - points[:, first + RIGHT])
        spine = points[:, SHOULDER] + points[:, SHOULDER + RIGHT] - points[:, HIP] - points[:, HIP + RIGHT]
        ahead = directions(np.cross(left, spine))
        axes = np.stack([ahead, left, np.cross(ahead, left)], axis=2)
        joints = points[:, self._joints]
        return np.asarray(directions(np.diff(joints, axis=1)) @ axes).reshape(-1, 6)


def _evenly_spread(count: int, dimensions: int) -> Array:
    """Return points that fill the unit cube without clumps: the multiples of some irrational numbers."""
    return np.asarray(np.outer(np.arange(count), np.sqrt([2.0, 3.0, 5.0, 7.0])[:dimensions]) % 1.0, np.float64)


def _cheapest_path(candidates: Array, costs: Array) -> NDArray[np.int64]:
    """Return which of (steps, candidates, motors) to take at each step, by Viterbi's algorithm."""
    totals = costs.copy()
    before = np.zeros(costs.shape, np.int64)
    chosen = np.zeros(len(costs), np.int64)
    accumulate(candidates, _MOVE_WEIGHT, totals, before, chosen)
    return chosen


@cpu_entry
def accumulate(candidates: Floats, move_weight: float, totals: Floats, before: Ints, chosen: Ints) -> None:
    """Add to each candidate's cost that of the cheapest way to it, and then trace the best one back."""
    steps, count, motors = candidates.shape
    for step in range(1, steps):
        for k in range(count):
            least = np.inf
            for j in range(count):
                total = totals[step - 1, j]
                for i in range(motors):
                    total += move_weight * (candidates[step, k, i] - candidates[step - 1, j, i]) ** 2
                if total < least:
                    least = total
                    before[step, k] = j
            totals[step, k] += least
    for k in range(count):
        if totals[-1, k] < totals[-1, chosen[-1]]:
            chosen[-1] = k
    for step in range(steps - 1, 0, -1):
        chosen[step - 1] = before[step, chosen[step]]
