"""One damped step: minimise the quadratic model within the joint limits, with contacts as one-sided springs.

minimise    gradient . s + s . (hessian + damping I) s / 2 + sum of weight min(gap + slope . s, 0)^2 / 2
subject to  lower <= q + s <= upper
"""

from __future__ import annotations

import math

from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats, Ints
from hand_retarget.solver.collision import add_spring
from hand_retarget.solver.records import Obstacles, Tree, Work

ROUNDS = 10
"""The most rounds of the active-set method, which guesses the limits and contacts that constrain the step."""
FREE = 0
AT_LOWER = -1
AT_UPPER = 1


@kernel
def cholesky_solve(n: int, matrix: Floats, vector: Floats, first: Ints) -> bool:
    """Solve in place, given a lower triangle. Return whether the matrix was positive definite.

    Limbs share few joints, so most rows begin with zeros, which stay zero. `first` records where they end in each row.
    """
    for i in range(n):
        start = 0
        while start < i and matrix[i, start] == 0.0:
            start += 1
        first[i] = start
        for j in range(start, i + 1):
            rest = matrix[i, j]
            for k in range(max(start, first[j]), j):
                rest -= matrix[i, k] * matrix[j, k]
            if j < i:
                matrix[i, j] = rest * matrix[j, j]
            elif rest > 0.0:
                matrix[i, i] = 1.0 / math.sqrt(rest)  # The diagonal is kept inverted.
            else:
                return False
        for k in range(start, i):
            vector[i] -= matrix[i, k] * vector[k]
        vector[i] *= matrix[i, i]
    for i in range(n - 1, -1, -1):
        vector[i] *= matrix[i, i]
        for k in range(first[i], i):
            vector[k] -= matrix[i, k] * vector[i]
    return True


@kernel
def bounds(tree: Tree, objective: Obstacles, i: int) -> tuple[float, float]:
    """Return the least and the greatest position that a joint may take."""
    if objective.is_bounded:
        return objective.lower[i], objective.upper[i]
    return tree.lower[i], tree.upper[i]


@kernel
def _pin(is_at_lower: bool, is_at_upper: bool) -> int:
    """Return the limit that holds a joint, or `FREE`."""
    if is_at_lower:
        return AT_LOWER
    if is_at_upper:
        return AT_UPPER
    return FREE


@kernel
def _assemble(tree: Tree, weight: float, damping: float, work: Work) -> None:
    """Put the model's Hessian in `work.factor` and its gradient in `work.step`."""
    for i in range(tree.driven):
        work.step[i] = work.gradient[i]
        for j in range(i + 1):
            work.factor[i, j] = work.hessian[i, j]
        work.factor[i, i] += damping
    for c in range(work.contacts):
        if work.contact_pressed[c]:
            add_spring(tree.driven, weight, work.contact_gap[c], work.contact_slope[c], work.step, work.factor)


@kernel
def _solve_free_joints(tree: Tree, objective: Obstacles, q: Floats, work: Work) -> bool:
    """Solve for the step, with each pinned joint moved to its limit. Return False if the model has no minimum."""
    for i in range(tree.driven):
        work.step[i] = -work.step[i]
    for i in range(tree.driven):
        if work.pinned[i] != FREE:
            lower, upper = bounds(tree, objective, i)
            move = (lower if work.pinned[i] == AT_LOWER else upper) - q[i]
            for j in range(tree.driven):
                work.step[j] -= work.factor[max(i, j), min(i, j)] * move
                work.factor[max(i, j), min(i, j)] = 0.0
            work.factor[i, i] = 1.0
            work.step[i] = move
    return cholesky_solve(tree.driven, work.factor, work.step, work.listed)


@kernel
def _gap_after_step(tree: Tree, c: int, work: Work) -> float:
    gap: float = work.contact_gap[c]
    for i in range(tree.driven):
        gap += work.contact_slope[c, i] * work.step[i]
    return gap


@kernel
def _revise_guess(tree: Tree, objective: Obstacles, damping: float, q: Floats, work: Work) -> bool:
    """Activate the limits and contacts that the step violates, and release the slack ones. Return whether any did."""
    changed = False
    weight = objective.collision_weight
    for i in range(tree.driven):
        if work.pinned[i] == FREE:
            after = q[i] + work.step[i]
            lower, upper = bounds(tree, objective, i)
            work.pinned[i] = _pin(after < lower, after > upper)
            changed |= work.pinned[i] != FREE
            continue
        slope = work.gradient[i] + damping * work.step[i]
        for j in range(tree.driven):
            slope += work.hessian[max(i, j), min(i, j)] * work.step[j]
        for c in range(work.contacts):
            if work.contact_pressed[c]:
                slope += weight * _gap_after_step(tree, c, work) * work.contact_slope[c, i]
        if slope * work.pinned[i] > 0.0:  # The model falls as the joint leaves its limit.
            work.pinned[i] = FREE
            changed = True
    for c in range(work.contacts):
        pressed = 1 if _gap_after_step(tree, c, work) < 0.0 else 0
        changed |= pressed != work.contact_pressed[c]
        work.contact_pressed[c] = pressed
    return changed


@kernel
def damped_step(tree: Tree, objective: Obstacles, damping: float, q: Floats, work: Work) -> bool:
    """Fill `work.step`. Return False if the model has no minimum at this damping."""
    for i in range(tree.driven):
        pushed_down = work.gradient[i] > 0.0
        pushed_up = work.gradient[i] < 0.0
        lower, upper = bounds(tree, objective, i)
        work.pinned[i] = _pin(q[i] <= lower and pushed_down, q[i] >= upper and pushed_up)
    for c in range(work.contacts):
        work.contact_pressed[c] = 1 if work.contact_gap[c] < 0.0 else 0
    for _ in range(ROUNDS):
        _assemble(tree, objective.collision_weight, damping, work)
        if not _solve_free_joints(tree, objective, q, work):
            return False
        if not _revise_guess(tree, objective, damping, q, work):
            return True
    return False
