"""Self-collision. Each pair of bodies costs collision_weight min(gap, 0)^2 / 2, at its nearest capsules.

The gap is |a - b| - radius_a - radius_b, where a and b are the nearest points of the capsules' axes. With the normal
n = (a - b) / |a - b|, its slope is n . (da/dq - db/dq).

The capsules that were nearest before these are a contact too. Without them, a part that lies in the crease between two
capsules would be pushed from one into the other, and chatter.
"""

from __future__ import annotations

from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats, Indices
from hand_retarget.kernels.vectors import Vector, dot, frame_in, norm, scale, sub, unit
from hand_retarget.solver.kinematics import forward, velocity
from hand_retarget.solver.proximity import NEAR_M, bound_motion, capsule_of, gap_of_bodies, nearest_points, placed
from hand_retarget.solver.records import Obstacles, Tree, Work


@kernel
def _add_slope(tree: Tree, frames: Floats, body: int, point: Vector, normal: Vector, slope: Floats) -> None:
    """Add normal . d(point)/dq, for a point carried by a body."""
    while body > 0:
        slope[tree.driver[body]] += dot(normal, velocity(tree, frames, body, point))
        body = tree.parent[body]


@kernel
def add_spring(driven: int, weight: float, gap: float, slope: Floats, gradient: Floats, hessian: Floats) -> None:
    """Add the derivatives of weight * (gap + slope . step)^2 / 2."""
    for i in range(driven):
        if slope[i] != 0.0:
            gradient[i] += weight * gap * slope[i]
            for j in range(i + 1):
                hessian[i, j] += weight * slope[i] * slope[j]


@kernel
def start_slope(tree: Tree, body: int, point: Vector, normal: Vector, work: Work) -> None:
    """Set the next contact's slope, d(gap)/dq, to the motion of one point along a normal."""
    for i in range(tree.driven):
        work.contact_slope[work.contacts, i] = 0.0
    _add_slope(tree, work.frames, body, point, normal, work.contact_slope[work.contacts])


@kernel
def keep_contact(tree: Tree, gap: float, weight: float, work: Work) -> None:
    """List a contact whose slope is filled in. If the list is full, add an overlap as a two-sided spring instead."""
    if work.contacts < len(work.contact_gap):
        work.contact_gap[work.contacts] = gap
        work.contacts += 1
    elif gap < 0.0:
        add_spring(tree.driven, weight, gap, work.contact_slope[work.contacts], work.gradient, work.hessian)


@kernel
def _add_contact(tree: Tree, a: int, b: int, capsules: Indices, weight: float, work: Work) -> None:
    """List the contact between a capsule of each body, if they are near."""
    of_a = placed(frame_in(work.frames[a]), capsule_of(tree, tree.first_capsule[a] + capsules[0]))
    of_b = placed(frame_in(work.frames[b]), capsule_of(tree, tree.first_capsule[b] + capsules[1]))
    on_a, on_b = nearest_points(of_a, of_b)
    gap = norm(sub(on_a, on_b)) - of_a[2] - of_b[2]
    normal = unit(sub(on_a, on_b))
    if gap < NEAR_M:
        start_slope(tree, a, on_a, normal, work)
        _add_slope(tree, work.frames, b, on_b, scale(normal, -1.0), work.contact_slope[work.contacts])
        keep_contact(tree, gap, weight, work)


@kernel
def measure_pairs(tree: Tree, objective: Obstacles, q: Floats, has_frames: bool, work: Work) -> float:
    """Bring `objective.pair_gap` to the pose q, and return the least. `has_frames` says if `work.frames` is at q.

    A pair is measured again only when the joints have moved enough to use up its last gap.
    """
    bound_motion(tree, objective.measured, q, work)
    for i in range(tree.driven):
        objective.measured[i] = q[i]
    least = NEAR_M
    for k in range(tree.pairs):
        a = tree.pair[k, 0]
        b = tree.pair[k, 1]
        gap = objective.pair_gap[k] - work.moved[a] - work.moved[b]
        if not gap >= NEAR_M:  # A gap that is NaN is measured too.
            if not has_frames:
                forward(tree, q, work.frames)
            nearest = objective.pair_nearest[k]
            former_a = nearest[0]
            former_b = nearest[1]
            gap = gap_of_bodies(tree, a, b, nearest, work)
            has_frames = True
            if nearest[0] != former_a or nearest[1] != former_b:
                objective.pair_former[k, 0] = former_a
                objective.pair_former[k, 1] = former_b
        objective.pair_gap[k] = gap
        least = min(least, gap)
    return least


@kernel
def collision_term(tree: Tree, objective: Obstacles, q: Floats, work: Work) -> float:
    """Return the cost of all overlaps, and list the contacts, from which the step takes the derivatives."""
    work.contacts = 0
    cost = 0.0
    if objective.collision_weight > 0.0 and measure_pairs(tree, objective, q, True, work) < NEAR_M:
        for k in range(tree.pairs):
            if objective.pair_gap[k] < NEAR_M:
                cost += 0.5 * objective.collision_weight * min(objective.pair_gap[k], 0.0) ** 2
                a = tree.pair[k, 0]
                b = tree.pair[k, 1]
                nearest = objective.pair_nearest[k]
                former = objective.pair_former[k]
                _add_contact(tree, a, b, nearest, objective.collision_weight, work)
                if former[0] != nearest[0] or former[1] != nearest[1]:
                    _add_contact(tree, a, b, former, objective.collision_weight, work)
    return cost
