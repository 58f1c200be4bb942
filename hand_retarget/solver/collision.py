"""Self-collision between capsules. Each overlap costs weight * depth^2 / 2."""

from __future__ import annotations

from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats
from hand_retarget.kernels.vectors import (
    Frame,
    Vector,
    add,
    clip,
    dot,
    frame_in,
    norm,
    place,
    rotate,
    row,
    scale,
    sub,
    unit,
    unrotate,
)
from hand_retarget.solver.kinematics import velocity
from hand_retarget.solver.records import MAX_CONTACTS, Obstacles, Tree, Work

NEAR_M = 0.002
"""Capsules this close are listed as contacts before they touch, so that a step can stop at the surface."""
Capsule = tuple[Vector, Vector, float]


@kernel
def nearest_points(a: Capsule, b: Capsule) -> tuple[Vector, Vector]:
    """Return the nearest points of two capsules' axes."""
    u, v, between = sub(a[1], a[0]), sub(b[1], b[0]), sub(a[0], b[0])
    uu, vv, uv = dot(u, u) + 1e-18, dot(v, v) + 1e-18, dot(u, v)
    u_between, v_between = dot(u, between), dot(v, between)
    s = clip((uv * v_between - vv * u_between) / max(uu * vv - uv * uv, 1e-40), 0.0, 1.0)
    t = clip((uv * s + v_between) / vv, 0.0, 1.0)
    s = clip((uv * t - u_between) / uu, 0.0, 1.0)
    return add(a[0], scale(u, s)), add(b[0], scale(v, t))


@kernel
def gap_between(a: Capsule, b: Capsule) -> float:
    """Return the distance between two capsules' surfaces, negative where they overlap."""
    on_a, on_b = nearest_points(a, b)
    return norm(sub(on_a, on_b)) - a[2] - b[2]


@kernel
def _are_far_apart(a: Capsule, b: Capsule) -> bool:
    """A cheap test: return whether the capsules are over `NEAR_M` apart along the line between their centres."""
    between = scale(sub(add(b[0], b[1]), add(a[0], a[1])), 0.5)
    squared = dot(between, between)
    room = squared - 0.5 * (abs(dot(between, sub(a[1], a[0]))) + abs(dot(between, sub(b[1], b[0]))))
    return room > 0.0 and room * room > squared * (a[2] + b[2] + NEAR_M) ** 2


@kernel
def _capsule(tree: Tree, i: int) -> Capsule:
    return row(tree.capsule_start, i), row(tree.capsule_end, i), tree.capsule_radius[i]


@kernel
def _carried(a: Frame, b: Frame, capsule: Capsule) -> Capsule:
    """Return a capsule that is given in frame a, in frame b."""
    return unrotate(b, sub(place(a, capsule[0]), b[3])), unrotate(b, sub(place(a, capsule[1]), b[3])), capsule[2]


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
    if work.contacts < MAX_CONTACTS:
        work.contact_gap[work.contacts] = gap
        work.contacts += 1
    elif gap < 0.0:
        add_spring(tree.driven, weight, gap, work.contact_slope[work.contacts], work.gradient, work.hessian)


@kernel
def _list_contact(tree: Tree, a: int, b: int, in_b: Capsule, of_b: Capsule, weight: float, work: Work) -> None:
    on_a, on_b = nearest_points(in_b, of_b)
    frame = frame_in(work.frames[b])
    normal = rotate(frame, unit(sub(on_a, on_b)))
    start_slope(tree, a, place(frame, on_a), normal, work)
    _add_slope(tree, work.frames, b, place(frame, on_b), scale(normal, -1.0), work.contact_slope[work.contacts])
    keep_contact(tree, norm(sub(on_a, on_b)) - in_b[2] - of_b[2], weight, work)


@kernel
def pair_term(tree: Tree, a: int, b: int, weight: float, work: Work) -> tuple[float, float]:
    """List the contacts of two bodies. Return their cost and their least gap, which is at most `NEAR_M`."""
    frame_a, frame_b = frame_in(work.frames[a]), frame_in(work.frames[b])
    cost, least = 0.0, NEAR_M
    around_a = _carried(frame_a, frame_b, _capsule(tree, a))
    if _are_far_apart(around_a, _capsule(tree, b)) or gap_between(around_a, _capsule(tree, b)) >= NEAR_M:
        return cost, least
    for i in range(tree.first_capsule[a], tree.first_capsule[a + 1]):
        in_b = _carried(frame_a, frame_b, _capsule(tree, i))
        if _are_far_apart(in_b, _capsule(tree, b)) or gap_between(in_b, _capsule(tree, b)) >= NEAR_M:
            continue
        for j in range(tree.first_capsule[b], tree.first_capsule[b + 1]):
            if _are_far_apart(in_b, _capsule(tree, j)):
                continue
            gap = gap_between(in_b, _capsule(tree, j))
            if gap < NEAR_M:
                cost, least = cost + 0.5 * weight * min(gap, 0.0) ** 2, min(least, gap)
                _list_contact(tree, a, b, in_b, _capsule(tree, j), weight, work)
    return cost, least


@kernel
def collision_term(tree: Tree, objective: Obstacles, work: Work) -> float:
    """Return the cost of all overlaps, and list the contacts, from which the step takes the derivatives."""
    work.contacts = 0
    cost = 0.0
    if objective.collision_weight > 0.0:
        for k in range(tree.pairs):
            cost += pair_term(tree, tree.pair[k, 0], tree.pair[k, 1], objective.collision_weight, work)[0]
    return cost
