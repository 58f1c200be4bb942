"""The solver's entries from Python, for all but a frame's own work."""

from __future__ import annotations

from hand_retarget.kernels.jit import Floats, Record, cpu_entry
from hand_retarget.solver.collision import NEAR_M, pair_term
from hand_retarget.solver.kinematics import forward
from hand_retarget.solver.minimise import minimise


@cpu_entry
def solve(tree: Record, objective: Record, grid: Floats, q: Floats, work: Record) -> float:
    """Minimise from q, in place, and return the cost."""
    return minimise(tree, objective, grid, q, work)


@cpu_entry
def least_gaps(tree: Record, pairs: Floats, poses: Floats, gaps: Floats, work: Record) -> None:
    """Fill `gaps` with the least distance that each pair of bodies has in any of the poses, at most `NEAR_M`."""
    for k in range(len(pairs)):
        gaps[k] = NEAR_M
    for pose in range(len(poses)):
        forward(tree, poses[pose], work.frames)
        for k in range(len(pairs)):
            work.contacts = 0
            gaps[k] = min(gaps[k], pair_term(tree, pairs[k, 0], pairs[k, 1], 0.0, work)[1])


@cpu_entry
def least_gap(trees: Floats, poses: Floats, enough_m: float, works: Floats) -> float:
    """Return the least distance of the tree's pairs in any of the poses, or the first that is under `enough_m`."""
    tree, work, least = trees[0], works[0], NEAR_M
    for pose in range(len(poses)):
        forward(tree, poses[pose], work.frames)
        for k in range(tree.pairs):
            work.contacts = 0
            least = min(least, pair_term(tree, tree.pair[k, 0], tree.pair[k, 1], 0.0, work)[1])
        if least < enough_m:
            break
    return least
