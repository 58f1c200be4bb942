"""Tie the robot's step to the operator's, so that a small move of their hand is always a small move of the robot.

The targets are continuous in the operator's pose, but a collision solve is not: a digit that slips off another would
leap to its target. So each joint's step is bounded, inside that solve, by how far the operator has moved.
"""

from __future__ import annotations

import math

from hand_retarget.human.keypoints import KEYPOINT_COUNT
from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats
from hand_retarget.kernels.vectors import dot, row, set_row, sub
from hand_retarget.retargeting.hand.records import State

MOVE_M = 0.04
"""A joint may cross its whole range as the operator's quickest keypoint moves this far. It needs about 0.1 m."""
DRIFT_PER_S = 0.7
"""It may cross this many more ranges in a second, so that it also arrives while the operator is still."""
MOST_PER_S = 40.0
"""It never crosses more ranges in a second."""
MEMORY_S = 0.1
"""The time constant with which a move is forgotten. The robot needs a few frames to finish a quick one."""


@kernel
def longest_step(state: State, dt: float) -> float:
    """Return the fraction of its range that a joint may cross in this frame."""
    leash = state.leash
    # Carrying the whole hand moves its points only in the world, and a shaky palm frame moves them only in the palm.
    in_world_m = _move_m(leash.in_world, state.keypoints)
    in_palm_m = _move_m(leash.in_palm, state.human.points)
    move = min(in_world_m, in_palm_m, MOVE_M) / MOVE_M
    leash.slack = max(move, leash.slack * MEMORY_S / (MEMORY_S + dt))
    step = leash.slack + DRIFT_PER_S * dt
    if state.fade < 1.0:  # The blend after lost tracking has its own pace.
        step += dt / state.fade_s
    return float(min(step, MOST_PER_S * dt))


@kernel
def _move_m(before: Floats, now: Floats) -> float:
    """Return the farthest that a point has moved, and remember where they all are."""
    most = 0.0
    for i in range(KEYPOINT_COUNT):
        move = sub(row(now, i), row(before, i))
        most = max(most, dot(move, move))
        set_row(before, i, row(now, i))
    return math.sqrt(most)
