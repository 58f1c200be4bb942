"""The term that pulls a frame on the robot to a target's position and orientation."""

from __future__ import annotations

import math
from typing import Annotated

from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats, Ints
from hand_retarget.kernels.rotations import turn_between
from hand_retarget.kernels.vectors import Frame, Vector, add, compose, dot, frame_in, row, scale, set_row, sub
from hand_retarget.solver.kinematics import add_jacobian
from hand_retarget.solver.records import MAX_POSES, Obstacles, Tree, Work

KNEE_M = 0.02
"""Beyond this distance the cost is linear, so that a target far out of reach pulls no harder than a near one."""
KNEE_RAD = 0.2
"""Beyond this angle the cost is linear."""


class Poses(Obstacles):
    """The part of an objective that concerns poses. A position's weight is one."""

    poses: int
    pose_body: Annotated[Ints, MAX_POSES]
    body_from_pose: Annotated[Floats, MAX_POSES, 4, 3]
    pose_target: Annotated[Floats, MAX_POSES, 4, 3]
    turn_weight: Annotated[Floats, MAX_POSES]  # In square metres per square radian.


@kernel
def posed_frame(objective: Poses, k: int, frames: Floats) -> Frame:
    """Return where a term's frame is, after forward kinematics."""
    return compose(frame_in(frames[objective.pose_body[k]]), frame_in(objective.body_from_pose[k]))


@kernel
def pose_term(tree: Tree, objective: Poses, k: int, work: Work) -> float:
    """Pull frame k to its target: huber(p - p_target) + turn_weight huber(log(R R_target^T)).

    The second error e is a rotation vector. Half its square changes at exactly e . (angular velocity), so the gradient
    is exact with the angular Jacobian in place of de/dq. The Hessian is Gauss-Newton's.
    """
    body = objective.pose_body[k]
    frame = posed_frame(objective, k, work.frames)
    target = frame_in(objective.pose_target[k])

    _clear(tree, work.jacobian)
    add_jacobian(tree, work.frames, body, frame[3], 1.0, work.jacobian)
    cost = _pull(tree, sub(frame[3], target[3]), 1.0, KNEE_M, work)

    _clear(tree, work.jacobian)
    _add_angular_jacobian(tree, work.frames, body, work.jacobian)
    return cost + _pull(tree, turn_between(target, frame), objective.turn_weight[k], KNEE_RAD, work)


@kernel
def _clear(tree: Tree, jacobian: Floats) -> None:
    for i in range(tree.driven):
        set_row(jacobian, i, (0.0, 0.0, 0.0))


@kernel
def _add_angular_jacobian(tree: Tree, frames: Floats, body: int, jacobian: Floats) -> None:
    """Add a body's angular velocity, per unit speed of each driven joint, to the rows of `jacobian`."""
    while body > 0:
        if not tree.slides[body]:
            i = tree.driver[body]
            set_row(jacobian, i, add(row(jacobian, i), scale(row(frames[body], 2), tree.multiplier[body])))
        body = tree.parent[body]


@kernel
def _pull(tree: Tree, error: Vector, weight: float, knee: float, work: Work) -> float:
    """Return weight huber(error), and add its derivatives, given the error's Jacobian in `work.jacobian`."""
    root = math.sqrt(1.0 + dot(error, error) / (knee * knee))
    for i in range(tree.driven):
        column = scale(row(work.jacobian, i), weight / root)
        work.gradient[i] += dot(column, error)
        for j in range(i + 1):
            work.hessian[i, j] += dot(column, row(work.jacobian, j))
    return weight * dot(error, error) / (1.0 + root)
