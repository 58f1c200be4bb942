"""The cost that the solver minimises. Each term returns its value, and adds its gradient and Hessian to `work`.

The cost of the driven joints q is the sum of these terms, in square metres:

    posture    w (q - posture)^2 / 2                     for each joint
    vector     w huber(head - tail - target)             for each vector between two points on the robot
    pose       huber(distance) + w huber(angle)          for each frame with a target, in `pose_term.py`
    collision  w min(gap, 0)^2 / 2                       for each pair of bodies, in `collision.py`
    obstacle   w min(gap, 0)^2 / 2                       for each sphere and the object or table, in `object_terms.py`
    touch      w huber(max(gap - touch_gap, 0))          for each body that should touch the object, likewise

`huber` is the pseudo-Huber loss, which is quadratic below its *knee* k and linear above:

    huber(e) = k^2 (r - 1) = |e|^2 / (1 + r),  where r = sqrt(1 + |e|^2 / k^2)

Its gradient is J^T e / r, where J = de/dq. The code uses the second form, which stays exact for a small error.

The collision and obstacle terms are *contacts*. They add no derivatives, but list each gap and its slope in `work`, so
that `step.py` can decide which of them a step presses on.

To add a term, put its parameters in `Objective`, write its kernel here and add it to the sum in `evaluate`.
"""

from __future__ import annotations

import math
from typing import Annotated

from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats, Indices
from hand_retarget.kernels.vectors import dot, frame_in, place, row, scale, set_row, sub
from hand_retarget.solver.collision import collision_term
from hand_retarget.solver.kinematics import add_curvature, add_jacobian, forward
from hand_retarget.solver.object_terms import surroundings_term
from hand_retarget.solver.pose_term import Poses, pose_term
from hand_retarget.solver.records import MAX_DRIVEN, MAX_VECTORS, Tree, Work


class Objective(Poses):
    """The targets and weights of all terms, and the rules that end the iteration."""

    posture: Annotated[Floats, MAX_DRIVEN]  # The position that each joint is pulled to.
    posture_weight: Annotated[Floats, MAX_DRIVEN]  # In square metres per square radian.
    vectors: int
    vector_body: Annotated[Indices, MAX_VECTORS, 2]  # The bodies that carry each vector's tail and head.
    vector_site: Annotated[Floats, MAX_VECTORS, 2, 3]  # Those two points, each in its body's frame.
    vector_target: Annotated[Floats, MAX_VECTORS, 3]
    vector_weight: Annotated[Floats, MAX_VECTORS]
    vector_knee_m: Annotated[Floats, MAX_VECTORS]
    exact_hessian: int  # Whether the vectors give their exact Hessian, and not Gauss-Newton's.
    least_gain: float  # Stop after a step that lowers the cost by less than this fraction.
    longest_step: float  # The most that any joint may move in one iteration.
    last_step: float  # Accept a step this short without evaluating it, and stop.
    backtracks: int  # Whether a failed step is shortened. Damping would barely shorten one that hits a contact.
    iterations: int


@kernel
def evaluate(tree: Tree, objective: Objective, grid: Floats, q: Floats, work: Work) -> float:
    """Return the cost at q, and leave its gradient, its Hessian and the list of contacts in `work`."""
    forward(tree, q, work.frames)
    for i in range(tree.driven):
        work.gradient[i] = 0.0
        for j in range(i + 1):
            work.hessian[i, j] = 0.0
    cost = posture_term(tree, objective, q, work)
    for k in range(objective.vectors):
        cost += vector_term(tree, objective, k, work)
    for k in range(objective.poses):
        cost += pose_term(tree, objective, k, work)
    cost += collision_term(tree, objective, q, work)
    if objective.has_object or objective.has_table:
        cost += surroundings_term(tree, objective, grid, work)
    return cost


@kernel
def posture_term(tree: Tree, objective: Objective, q: Floats, work: Work) -> float:
    """Pull each joint to a position: weight (q - posture)^2 / 2."""
    cost = 0.0
    for i in range(tree.driven):
        weight = objective.posture_weight[i]
        error = q[i] - objective.posture[i]
        cost += 0.5 * weight * error * error
        work.gradient[i] += weight * error
        work.hessian[i, i] += weight
    return cost


@kernel
def vector_term(tree: Tree, objective: Objective, k: int, work: Work) -> float:
    """Pull vector k, between two points on the robot, to its target in the root's frame: weight huber(e).

    With e = head - tail - target, the exact Hessian is

        weight / r (J^T J - J^T e e^T J / (knee r)^2 + e . d2e/dq2)

    Gauss-Newton keeps only J^T J. The rest is an option, because without it a target far out of reach takes many steps.
    """
    tail_body = objective.vector_body[k, 0]
    head_body = objective.vector_body[k, 1]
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
    # Most joints do not move this vector, so those that do are listed, and only their entries are visited.
    moving = 0
    for i in range(tree.driven):
        column = row(work.jacobian, i)
        if dot(column, column) > 0.0:
            pull = dot(column, error)
            work.gradient[i] += weight * pull
            softened = scale(sub(column, scale(error, softening * pull)), weight)
            work.listed[moving] = i
            moving += 1
            for entry in range(moving):
                j = work.listed[entry]
                work.hessian[i, j] += dot(softened, row(work.jacobian, j))
    if objective.exact_hessian:
        add_curvature(tree, work.frames, head_body, head, scale(error, weight), work.hessian)
        add_curvature(tree, work.frames, tail_body, tail, scale(error, -weight), work.hessian)
    return float(objective.vector_weight[k] * dot(error, error) / (1.0 + root))
