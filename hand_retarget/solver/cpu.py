"""Compiled entry points that let Python call the solver outside a frame, such as at start-up."""

from __future__ import annotations

import math

from hand_retarget.kernels.jit import cpu_entry, kernel
from hand_retarget.kernels.records import Floats, Ints, Records
from hand_retarget.kernels.vectors import frame_in, lerp, place, row
from hand_retarget.solver.kinematics import forward
from hand_retarget.solver.minimise import minimise
from hand_retarget.solver.proximity import NEAR_M, fresh_gap
from hand_retarget.solver.records import Tree, Work
from hand_retarget.solver.terms import Objective


@cpu_entry
def solve(tree: Tree, objective: Objective, grid: Floats, q: Floats, work: Work) -> float:
    """Minimise from q, in place, and return the cost."""
    return minimise(tree, objective, grid, q, work)


@cpu_entry
def least_gaps(tree: Tree, pairs: Ints, poses: Floats, gaps: Floats, work: Work) -> None:
    """Fill `gaps` with the least distance that each pair of bodies has in any of the poses, at most `NEAR_M`."""
    for k in range(len(pairs)):
        gaps[k] = NEAR_M
    for pose in range(len(poses)):
        forward(tree, poses[pose], work.frames)
        for k in range(len(pairs)):
            gaps[k] = min(gaps[k], fresh_gap(tree, pairs[k, 0], pairs[k, 1], work))


@cpu_entry
def least_gap(trees: Records, poses: Floats, enough_m: float, works: Records) -> float:
    """Return the least gap of the collision pairs over all poses. Stop at the first pose with one below `enough_m`."""
    tree = trees[0]
    work = works[0]
    least = NEAR_M
    for pose in range(len(poses)):
        forward(tree, poses[pose], work.frames)
        for k in range(tree.pairs):
            least = min(least, fresh_gap(tree, tree.pair[k, 0], tree.pair[k, 1], work))
        if least < enough_m:
            break
    return least


@cpu_entry
def is_path_clear(
    trees: Records, path: Floats, sample: float, floor_m: float, table_m: float, floors: Floats, works: Records
) -> bool:
    """Return whether no gap falls under `floor_m`, or under what it is at the start if that is less.

    The lines between the rows of `path` are measured every `sample` radians. `floors` is scratch memory.
    """
    tree = trees[0]
    work = works[0]
    gap_count = tree.pairs
    if math.isfinite(table_m):
        gap_count += tree.bodies
    forward(tree, path[0], work.frames)
    for k in range(gap_count):
        floors[k] = min(_gap(tree, k, table_m, work) - 1e-9, floor_m)
    for end in range(1, len(path)):
        length = 0.0
        for i in range(tree.driven):
            length = max(length, abs(path[end, i] - path[end - 1, i]))
        samples = math.ceil(length / sample)
        for number in range(1, samples + 1):
            for i in range(tree.driven):
                work.trial[i] = lerp(path[end - 1, i], path[end, i], number / samples)
            forward(tree, work.trial[:], work.frames)
            for k in range(gap_count):
                if _gap(tree, k, table_m, work) < floors[k]:
                    return False
    return True


@kernel
def _gap(tree: Tree, k: int, table_m: float, work: Work) -> float:
    """Return the gap of a collision pair. After the pairs come the bodies, each with its height above the table."""
    if k < tree.pairs:
        return fresh_gap(tree, tree.pair[k, 0], tree.pair[k, 1], work)
    body = k - tree.pairs
    frame = frame_in(work.frames[body])
    lowest_m = math.inf
    for sphere in range(tree.first_sphere[body], tree.first_sphere[body + 1]):
        lowest_m = min(lowest_m, place(frame, row(tree.sphere_centre, sphere))[2] - tree.sphere_radius[sphere])
    return lowest_m - table_m
