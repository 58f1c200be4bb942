"""The smooth terms of the cost. Each returns its value, and adds its gradient and Hessian to `work`."""

from __future__ import annotations

import math

from hand_retarget.kernels.jit import Floats, Record, kernel
from hand_retarget.kernels.vectors import dot, frame_in, place, row, scale, set_row, sub
from hand_retarget.solver.kinematics import add_curvature, add_jacobian


@kernel
def posture_term(tree: Record, objective: Record, q: Floats, work: Record) -> float:
    """Pull each joint to a position: weight * (q - posture)^2 / 2."""
    cost = 0.0
    for i in range(tree.driven):
        weight, error = objective.posture_weight[i], q[i] - objective.posture[i]
        cost += 0.5 * weight * error * error
        work.gradient[i] += weight * error
        work.hessian[i, i] += weight
    return cost


@kernel
def vector_term(tree: Record, objective: Record, k: int, work: Record) -> float:
    """Pull the vector between two sites to a target, in the root's frame.

    The loss on the error e is weight * knee^2 * (sqrt(1 + |e|^2 / knee^2) - 1): square below the knee, linear above.
    The Hessian may be exact: where targets are far out of reach, Gauss-Newton's approximation converges slowly.
    """
    tail_body, head_body = objective.vector_body[k, 0], objective.vector_body[k, 1]
    tail = place(frame_in(work.frames[tail_body]), row(objective.vector_site[k], 0))
    head = place(frame_in(work.frames[head_body]), row(objective.vector_site[k], 1))
    error = sub(sub(head, tail), row(objective.vector_target, k))
    knee_squared = objective.vector_knee_m[k] ** 2
    root = math.sqrt(1.0 + dot(error, error) / knee_squared)
    weight = objective.vector_weight[k] / root
    softening = 1.0 / (knee_squared * root * root) if objective.exact_hessian else 0.0

    for i in range(tree.driven):
        set_row(work.jacobian, i, (0.0, 0.0, 0.0))
    add_jacobian(tree, work.frames, head_body, head, 1.0, work.jacobian)
    add_jacobian(tree, work.frames, tail_body, tail, -1.0, work.jacobian)
    moving = 0
    for i in range(tree.driven):
        column = row(work.jacobian, i)
        if dot(column, column) > 0.0:
            pull = dot(column, error)
            work.gradient[i] += weight * pull
            softened = scale(sub(column, scale(error, softening * pull)), weight)
            work.listed[moving] = i
            moving += 1
            for place_of_j in range(moving):
                j = work.listed[place_of_j]
                work.hessian[i, j] += dot(softened, row(work.jacobian, j))
    if objective.exact_hessian:
        add_curvature(tree, work.frames, head_body, head, scale(error, weight), work.hessian)
        add_curvature(tree, work.frames, tail_body, tail, scale(error, -weight), work.hessian)
    return float(objective.vector_weight[k] * dot(error, error) / (1.0 + root))
