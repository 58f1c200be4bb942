"""The Levenberg-Marquardt iteration.

Each iteration takes the step of `step.py`, and keeps it if the cost falls. The damping then falls too. Otherwise the
damping rises, or the same step is tried again at a share of its length.
"""

from __future__ import annotations

from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats
from hand_retarget.kernels.vectors import clip
from hand_retarget.solver.records import Tree, Work
from hand_retarget.solver.step import bounds, damped_step
from hand_retarget.solver.terms import Objective, evaluate

BACKTRACK = 0.4
"""A step that fails is shortened to this share, if the objective `backtracks`."""


@kernel
def _raised(tree: Tree, damping: float, work: Work) -> float:
    """Return an increased damping, which is at least a tenth of the mean of the Hessian's diagonal."""
    curvature = 0.0
    for i in range(tree.driven):
        curvature += abs(work.hessian[i, i])
    return max(4.0 * damping, 0.1 * curvature / float(tree.driven))


@kernel
def _propose(tree: Tree, objective: Objective, share: float, q: Floats, work: Work) -> float:
    """Fill `work.trial` from a share of the step, shortened first to the longest allowed. Return its length."""
    length = 0.0
    for i in range(tree.driven):
        length = max(length, abs(work.step[i]))
    share *= objective.longest_step / max(length, objective.longest_step)
    for i in range(tree.driven):
        lower, upper = bounds(tree, objective, i)
        work.trial[i] = clip(q[i] + share * work.step[i], lower, upper)
    return share * length


@kernel
def _accept(tree: Tree, q: Floats, work: Work) -> None:
    for i in range(tree.driven):
        q[i] = work.trial[i]


@kernel
def minimise(tree: Tree, objective: Objective, grid: Floats, q: Floats, work: Work) -> float:
    """Minimise the cost within the joint limits, with q as the warm start and the result. Return the cost reached.

    `work.iterations` is left at the number of iterations that this took.
    """
    cost = evaluate(tree, objective, grid, q, work)
    damping = 0.0
    share = 1.0  # Of the last step. Under one, that step is being shortened, and no new one is computed.
    for iteration in range(objective.iterations):
        work.iterations = iteration + 1
        if share == 1.0 and not damped_step(tree, objective, damping, q, work):
            damping = _raised(tree, damping, work)
            continue
        if _propose(tree, objective, share, q, work) <= objective.last_step:
            if share == 1.0:
                _accept(tree, q, work)
            break
        trial_cost = evaluate(tree, objective, grid, work.trial[:], work)
        if trial_cost <= cost:
            gain = cost - trial_cost
            cost = trial_cost
            damping = 0.25 * damping
            share = 1.0
            _accept(tree, q, work)
            if gain < objective.least_gain * cost:
                break
        elif objective.backtracks:
            share *= BACKTRACK
        else:
            evaluate(tree, objective, grid, q, work)  # The trial has overwritten the derivatives.
            damping = _raised(tree, damping, work)
    return cost
