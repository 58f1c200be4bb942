"""Compiled entry points that let Python call the solver outside a frame, such as at start-up."""

from __future__ import annotations

from hand_retarget.kernels.jit import cpu_entry
from hand_retarget.kernels.records import Floats, Ints, Records
from hand_retarget.solver.kinematics import forward
from hand_retarget.solver.minimise import minimise
from hand_retarget.solver.paths import keeps_clear
from hand_retarget.solver.proximity import NEAR_M, fresh_gap
from hand_retarget.solver.records import Tree, Work
from hand_retarget.solver.terms import Objective


@cpu_entry
def solve(tree: Tree, objective: Objective, grid: Floats, q: Floats, work: Work) -> float:
    """Minimise from q, in place, and return the cost."""
    return minimise(tree, objective, grid, q, work)


@cpu_entry
def pair_gaps(tree: Tree, pairs: Ints, poses: Floats, gaps: Floats, work: Work) -> None:
    """Fill the (poses, pairs) `gaps` with the distance that each pair of bodies has in each pose, at most `NEAR_M`."""
    for pose in range(len(poses)):
        forward(tree, poses[pose], work.frames)
        for k in range(len(pairs)):
            gaps[pose, k] = fresh_gap(tree, pairs[k, 0], pairs[k, 1], work)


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
    """Return whether the lines between the rows of `path` are clear, as `keeps_clear` has it."""
    return keeps_clear(trees[0], path, sample, floor_m, table_m, floors, works[0])
