"""Find the nearest capsules of two bodies, and bound how far a change of pose can bring them together."""

from __future__ import annotations

import math

from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats, Indices
from hand_retarget.kernels.vectors import (
    Frame,
    Vector,
    add,
    clip,
    compose,
    dot,
    frame_in,
    inverse,
    norm,
    place,
    row,
    scale,
    sub,
    unit,
    unrotate,
)
from hand_retarget.solver.records import MAX_FACING, Tree, Work

NEAR_M = 0.002
"""Bodies this close are listed as contacts before they touch, so that a step can stop at the surface."""
LANES = 4
"""The processor's vector instructions measure this many capsules at once."""
Capsule = tuple[Vector, Vector, float]
"""Both ends of the axis, and the radius."""


@kernel
def nearest_points(a: Capsule, b: Capsule) -> tuple[Vector, Vector]:
    """Return the nearest points of two capsules' axes.

    They are a[0] + s u and b[0] + t v, with s and t in [0, 1]. s is solved for the infinite lines and clipped, then t
    for that s, and then s again for that t.
    """
    u = sub(a[1], a[0])
    v = sub(b[1], b[0])
    between = sub(a[0], b[0])
    uu = dot(u, u) + 1e-18
    vv = dot(v, v) + 1e-18
    uv = dot(u, v)
    u_between = dot(u, between)
    v_between = dot(v, between)
    s = clip((uv * v_between - vv * u_between) / max(uu * vv - uv * uv, 1e-40), 0.0, 1.0)
    t = clip((uv * s + v_between) * (1.0 / vv), 0.0, 1.0)
    s = clip((uv * t - u_between) * (1.0 / uu), 0.0, 1.0)
    return add(a[0], scale(u, s)), add(b[0], scale(v, t))


@kernel
def gap_between(a: Capsule, b: Capsule) -> float:
    """Return the distance between two capsules' surfaces, negative where they overlap."""
    on_a, on_b = nearest_points(a, b)
    return norm(sub(on_a, on_b)) - a[2] - b[2]


@kernel
def capsule_of(tree: Tree, i: int) -> Capsule:
    return row(tree.capsule_start, i), row(tree.capsule_end, i), tree.capsule_radius[i]


@kernel
def placed(frame: Frame, capsule: Capsule) -> Capsule:
    """Return a capsule that is given in a frame, in that frame's parent."""
    return place(frame, capsule[0]), place(frame, capsule[1]), capsule[2]


@kernel
def _farthest(capsule: Capsule, way: Vector) -> float:
    """Return how far a capsule reaches in a direction."""
    return max(dot(capsule[0], way), dot(capsule[1], way)) + capsule[2]


@kernel
def gap_of_bodies(tree: Tree, a: int, b: int, nearest: Indices, work: Work) -> float:
    """Return the gap if it is under `NEAR_M`, and otherwise a lower bound on it that is at least `NEAR_M`.

    `nearest` holds a guess at each body's nearest capsule, counted from its first, and receives the true ones.
    """
    frame_a = frame_in(work.frames[a])
    frame_b = frame_in(work.frames[b])
    gap = gap_between(placed(frame_a, capsule_of(tree, a)), placed(frame_b, capsule_of(tree, b)))
    if gap >= NEAR_M:
        return gap
    return _gap_of_capsules(tree, a, b, compose(inverse(frame_b), frame_a), nearest, work)


@kernel
def fresh_gap(tree: Tree, a: int, b: int, work: Work) -> float:
    """Return two bodies' gap, up to `NEAR_M`, with no guess."""
    work.nearest[0] = 0
    work.nearest[1] = 0
    is_solid = tree.first_capsule[a] < tree.first_capsule[a + 1] and tree.first_capsule[b] < tree.first_capsule[b + 1]
    return min(gap_of_bodies(tree, a, b, work.nearest, work), NEAR_M) if is_solid else NEAR_M


@kernel
def _gap_of_capsules(tree: Tree, a: int, b: int, b_from_a: Frame, nearest: Indices, work: Work) -> float:
    """Do the work of `gap_of_bodies` for bodies that are near, in the frame of body b.

    The guessed pair gives a direction, along which most capsules lie too far behind the others to be nearest. Those of
    b that remain are listed as *facing*, in groups that fit the scratch memory, and measured against those of a.
    """
    first_a = tree.first_capsule[a]
    first_b = tree.first_capsule[b]
    guess_a = placed(b_from_a, capsule_of(tree, first_a + nearest[0]))
    guess_b = capsule_of(tree, first_b + nearest[1])
    on_a, on_b = nearest_points(guess_a, guess_b)
    best = norm(sub(on_a, on_b)) - guess_a[2] - guess_b[2]
    to_a = unit(sub(on_a, on_b))
    to_b = unrotate(b_from_a, scale(to_a, -1.0))
    origin_a = dot(b_from_a[3], to_a)
    low_a = math.inf  # Along `to_a`, body a begins here.
    for i in range(first_a, tree.first_capsule[a + 1]):
        low_a = min(low_a, origin_a - _farthest(capsule_of(tree, i), to_b))

    around_a = placed(b_from_a, capsule_of(tree, a))
    bound = math.inf  # A lower bound on the gaps of the capsules that are ruled out.
    j = int(first_b)
    while j < tree.first_capsule[b + 1]:
        facing = 0
        high_b = -math.inf
        while j < tree.first_capsule[b + 1] and facing < MAX_FACING:
            high = _farthest(capsule_of(tree, j), to_a)
            least = low_a - high
            if least < min(best, NEAR_M):
                least = gap_between(around_a, capsule_of(tree, j))
            if least < min(best, NEAR_M):
                _list_facing(tree, j, facing, work)
                facing += 1
                high_b = max(high_b, high)
            else:
                bound = min(bound, least)
            j += 1
        if facing == 0:
            continue
        for i in range(first_a, tree.first_capsule[a + 1]):
            least = origin_a - _farthest(capsule_of(tree, i), to_b) - high_b
            if least < min(best, NEAR_M):
                least, k = _nearest_facing(placed(b_from_a, capsule_of(tree, i)), facing, work)
                if least < best:
                    best = least
                    nearest[0] = i - first_a
                    nearest[1] = work.facing[k] - first_b
            bound = min(bound, least)
    return min(best, bound)


@kernel
def _list_facing(tree: Tree, capsule: int, k: int, work: Work) -> None:
    """Make a capsule column k of `work.facing_columns`, whose rows are its start, its end, its radius and its gap."""
    work.facing[k] = capsule
    work.facing_columns[6, k] = tree.capsule_radius[capsule]
    for axis in range(3):
        work.facing_columns[axis, k] = tree.capsule_start[capsule, axis]
        work.facing_columns[3 + axis, k] = tree.capsule_end[capsule, axis]


@kernel
def _nearest_facing(capsule: Capsule, count: int, work: Work) -> tuple[float, int]:
    """Return the least gap to the listed capsules, and which has it. The first loop compiles to vector instructions."""
    listed = work.facing_columns
    nearest = 0
    whole_lanes = (count + LANES - 1) // LANES * LANES
    for k in range(whole_lanes):
        start = (listed[0, k], listed[1, k], listed[2, k])
        end = (listed[3, k], listed[4, k], listed[5, k])
        listed[7, k] = gap_between(capsule, (start, end, listed[6, k]))
    least = listed[7, 0]
    for k in range(1, count):
        nearest = k if listed[7, k] < least else nearest
        least = min(least, listed[7, k])
    return least, nearest


@kernel
def bound_motion(tree: Tree, before: Floats, after: Floats, work: Work) -> None:
    """Fill `work.moved` with the farthest that each body's capsules can move between two poses, seen from the root."""
    work.moved[tree.root] = 0.0
    work.turned[tree.root] = 0.0
    for body in range(tree.root + 1, tree.bodies):
        parent = tree.parent[body]
        motor = tree.driver[body]
        change = abs(tree.multiplier[body] * (after[motor] - before[motor]))
        work.moved[body] = work.moved[parent] + work.turned[parent] * tree.span_m[body] + change * tree.slides[body]
        work.turned[body] = work.turned[parent] + change * (1 - tree.slides[body])
    for body in range(tree.root + 1, tree.bodies):
        work.moved[body] += work.turned[body] * tree.reach_m[body]
