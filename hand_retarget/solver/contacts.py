"""Analyse a robot hand once at start-up, to find the parts that can collide."""

from __future__ import annotations

import itertools
from itertools import combinations, product

import numpy as np

from hand_retarget.core.transforms import Array
from hand_retarget.kernels.records import new_record
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.hand.motors import digit_motors
from hand_retarget.solver.cpu import least_gaps
from hand_retarget.solver.packing import PackedRobot
from hand_retarget.solver.proximity import NEAR_M
from hand_retarget.solver.records import Work

SAMPLED_POSES = 2000
MOST_BULGE_M = 0.004
BARE_CORNER_M = 0.0008
"""How far a corner may stick out of its capsules. Dexterous hands are boxy, and a best fit would expose corners."""


def add_collisions(hand: RobotHand, packed: PackedRobot) -> None:
    """Give a hand its capsules, and the pairs of bodies to keep apart."""
    if hand.is_dexterous:  # Only the fingertips and the palm need their exact shapes.
        inner = {packed.site(link).body for finger in hand.anatomy.fingers for link in finger.links[:-1]}
        packed.add_capsules(BARE_CORNER_M, inner)
    else:
        packed.add_capsules()
    packed.set_pairs(find_pairs(hand, packed))


def find_pairs(hand: RobotHand, packed: PackedRobot) -> list[tuple[int, int]]:
    """Return the pairs of bodies that can collide: those of different fingers, and a finger's end with the palm.

    Bodies that overlap in the open hand do so by design, and are left out.
    """
    chains = [[packed.site(link).body for link in finger.links] for finger in hand.anatomy.fingers]
    fingers = [[body for body in chain if sum(body in other for other in chains) == 1] for chain in chains]
    shared = [body for chain, own in zip(chains, fingers, strict=True) for body in chain if body not in own]
    ends = [body for chain in chains for body in chain[(len(chain) + 1) // 2 if hand.is_dexterous else -1 :]]
    pairs = [pair for one, other in combinations(fingers, 2) for pair in product(one, other)]
    pairs += product(ends, dict.fromkeys([packed.tree.root, *shared]))
    ignored = [{packed.site(link).body for link in pair} for pair in hand.ignored_collisions]
    capsule_counts = np.diff(packed.tree.first_capsule)
    pairs = [pair for pair in pairs if set(pair) not in ignored and capsule_counts[list(pair)].all()]
    if hand.is_dexterous:
        _part_neighbours(
            hand, packed, [pair for pair in pairs if all(any(one in own for own in fingers[1:]) for one in pair)]
        )
    at_rest = gaps_of(packed, pairs, hand.opened[None])
    pairs = [pair for pair, gap in zip(pairs, at_rest, strict=True) if gap > 0.0]
    in_motion = gaps_of(packed, pairs, sampled_poses(hand, SAMPLED_POSES))
    return [pair for pair, gap in zip(pairs, in_motion, strict=True) if gap < NEAR_M]


def _part_neighbours(hand: RobotHand, packed: PackedRobot, pairs: list[tuple[int, int]]) -> None:
    """Thin the capsules of fingers that stand so close that these overlap, since a capsule bulges from a flat side."""
    thinning_m = np.zeros(packed.tree.bodies)
    first = packed.tree.first_capsule
    for pair, gap_m in zip(pairs, gaps_of(packed, pairs, hand.opened[None]), strict=True):
        if -MOST_BULGE_M < gap_m <= 0.0:
            thinning_m[list(pair)] = np.maximum(thinning_m[list(pair)], 1e-4 - gap_m / 2)
    for body, by_m in enumerate(thinning_m):
        packed.tree.capsule_radius[first[body] : first[body + 1]] -= by_m


def sampled_poses(hand: RobotHand, count: int) -> Array:
    """Return random poses, mostly near the limits, that do not depend on the order or the signs of the joints."""
    model = hand.model
    order = list(dict.fromkeys(itertools.chain(*digit_motors(model, hand.anatomy), range(len(hand.opened)))))
    shares = np.random.default_rng(0).beta(0.5, 0.5, (count, len(order)))[:, np.argsort(order)]
    return np.where(hand.closed >= hand.opened, shares, 1.0 - shares) * (model.upper - model.lower) + model.lower


def gaps_of(packed: PackedRobot, pairs: list[tuple[int, int]], poses: Array) -> Array:
    """Return the least gap that each pair of bodies has in any of the poses, at most `NEAR_M`."""
    gaps = np.empty(len(pairs))
    poses = np.ascontiguousarray(np.pad(poses, ((0, 0), (0, packed.tree.root))))
    least_gaps(packed.tree, np.array(pairs, dtype=np.int64).reshape(-1, 2), poses, gaps, new_record(Work))
    return gaps
