"""The Levenberg-Marquardt iteration."""

from __future__ import annotations

from hand_retarget.kernels.jit import Floats, Record, kernel
from hand_retarget.kernels.vectors import clip
from hand_retarget.solver.collision import collision_term
from hand_retarget.solver.kinematics import forward
from hand_retarget.solver.object_terms import surroundings_term
from hand_retarget.solver.step import damped_step
from hand_retarget.solver.terms import posture_term, vector_term


@kernel
def evaluate(tree: Record, objective: Record, grid: Floats, q: Floats, work: Record) -> float:
    """Return the cost at q, and leave its local model in `work`."""
    forward(tree, q, work.frames)
    for i in range(tree.driven):
        work.gradient[i] = 0.0
        for j in range(i + 1):
            work.hessian[i, j] = 0.0
    cost = posture_term(tree, objective, q, work)
    for k in range(objective.vectors):
        cost += vector_term(tree, objective, k, work)
    cost += collision_term(tree, objective, work)
    if objective.has_object or objective.has_table:
        cost += surroundings_term(tree, objective, grid, work)
    return cost


@kernel
def _raised(tree: Record, damping: float, work: Record) -> float:
    """Return more damping: at least a tenth of the mean curvature."""
    curvature = 0.0
    for i in range(tree.driven):
        curvature += abs(work.hessian[i, i])
    return max(4.0 * damping, 0.1 * curvature / float(tree.driven))


@kernel
def _propose(tree: Record, objective: Record, q: Floats, work: Record) -> float:
    """Fill `work.trial` from the step, shortened to the longest allowed. Return the full step's length."""
    length = 0.0
    for i in range(tree.driven):
        length = max(length, abs(work.step[i]))
    share = objective.longest_step / max(length, objective.longest_step)
    for i in range(tree.driven):
        work.trial[i] = clip(q[i] + share * work.step[i], tree.lower[i], tree.upper[i])
    return length


@kernel
def _accept(tree: Record, q: Floats, work: Record) -> None:
    for i in range(tree.driven):
        q[i] = work.trial[i]


@kernel
def minimise(tree: Record, objective: Record, grid: Floats, q: Floats, work: Record) -> float:
    """Move q downhill from where it is, never past a limit. Return the cost reached."""
    cost, damping = evaluate(tree, objective, grid, q, work), 0.0
    for _ in range(objective.iterations):
        if not damped_step(tree, objective, damping, q, work):
            damping = _raised(tree, damping, work)
            continue
        if _propose(tree, objective, q, work) <= objective.last_step:
            _accept(tree, q, work)
            break
        trial_cost = evaluate(tree, objective, grid, work.trial[:], work)
        if trial_cost <= cost:
            gain, cost, damping = cost - trial_cost, trial_cost, 0.25 * damping
            _accept(tree, q, work)
            if gain < objective.least_gain * cost:
                break
        else:
            evaluate(tree, objective, grid, q, work)
            damping = _raised(tree, damping, work)
    return cost
