"""Analyse a robot hand once at start-up, to find the parts that can collide."""

from __future__ import annotations

from collections import Counter
from itertools import combinations, product

import numpy as np

from hand_retarget.core.transforms import Array
from hand_retarget.kernels.records import new_record
from hand_retarget.kernels.vectors import frame_in
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.hand.motors import digit_motors
from hand_retarget.solver.cpu import pair_gaps
from hand_retarget.solver.kinematics import forward
from hand_retarget.solver.packing import PackedRobot
from hand_retarget.solver.proximity import NEAR_M, Capsule, capsule_of, gap_between, placed
from hand_retarget.solver.records import Work

SAMPLED_POSES = 2000
MOST_BULGE_M = 0.004
"""Capsules that overlap by more than this in the open hand are of parts that really do."""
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
    """Return the pairs of bodies that can collide: those of different digits, and a digit's end with the palm.

    Bodies that overlap in the open hand do so by design, and are left out.
    """
    chains = [[packed.site(link).body for link in finger.links] for finger in hand.anatomy.fingers]
    uses = Counter(body for chain in chains for body in chain)
    digits = [[body for body in chain if uses[body] == 1] for chain in chains]
    palm = [packed.tree.root, *(body for body, count in uses.items() if count > 1)]

    pairs: list[tuple[int, int]] = []
    for one, other in combinations(digits, 2):
        pairs += product(one, other)
    for chain in chains:
        end = chain[(len(chain) + 1) // 2 :] if hand.is_dexterous else chain[-1:]
        pairs += product(end, palm)

    ignored = [{packed.site(link).body for link in pair} for pair in hand.ignored_collisions]
    has_capsules = np.diff(packed.tree.first_capsule) != 0
    pairs = [(a, b) for a, b in pairs if {a, b} not in ignored and has_capsules[a] and has_capsules[b]]
    if hand.is_dexterous:
        of_fingers = {body for finger in digits[1:] for body in finger}
        _thin_neighbours(hand, packed, [pair for pair in pairs if of_fingers.issuperset(pair)])
        _thin_palm(hand, packed, [pair for pair in pairs if pair[1] in palm])

    at_rest = gaps_of(packed, pairs, hand.opened[None])
    pairs = [pair for pair, gap in zip(pairs, at_rest, strict=True) if gap > 0.0]
    in_motion = gaps_of(packed, pairs, sampled_poses(hand, SAMPLED_POSES))
    return [pair for pair, gap in zip(pairs, in_motion, strict=True) if gap < _doubt_m(packed, pair)]


def _doubt_m(packed: PackedRobot, pair: tuple[int, int]) -> float:
    """Return how much nearer two bodies may come than in any sampled pose. The samples cover two motors densely."""
    tree = packed.tree
    motors = set()
    for body in pair:
        joint = body
        while joint > tree.root:
            motors.add(tree.driver[joint])
            joint = tree.parent[joint]
    return NEAR_M if len(motors) > 2 else 0.0


def _thin_neighbours(hand: RobotHand, packed: PackedRobot, pairs: list[tuple[int, int]]) -> None:
    """Thin the capsules of fingers that stand so close that these overlap, since a capsule bulges from a flat side."""
    thinning_m = np.zeros(packed.tree.bodies)
    first = packed.tree.first_capsule
    for pair, gap_m in zip(pairs, gaps_of(packed, pairs, hand.opened[None]), strict=True):
        if -MOST_BULGE_M < gap_m <= 0.0:
            thinning_m[list(pair)] = np.maximum(thinning_m[list(pair)], 1e-4 - gap_m / 2)
    for body, by_m in enumerate(thinning_m):
        packed.tree.capsule_radius[first[body] : first[body + 1]] -= by_m


def _thin_palm(hand: RobotHand, packed: PackedRobot, pairs: list[tuple[int, int]]) -> None:
    """Thin the palm's capsules around a digit into which they bulge in the open hand. They span a hollow there."""
    tree = packed.tree
    frames = np.zeros((tree.bodies, 4, 3))
    forward(tree, np.pad(hand.opened, (0, tree.root)), frames)

    def capsules(body: int) -> dict[int, Capsule]:
        own = range(tree.first_capsule[body], tree.first_capsule[body + 1])
        return {i: placed(frame_in(frames[body]), capsule_of(tree, i)) for i in own}

    for (digit, palm), gap_m in zip(pairs, gaps_of(packed, pairs, hand.opened[None]), strict=True):
        if not -MOST_BULGE_M < gap_m <= 0.0:
            continue
        of_digit = capsules(digit).values()
        for i, capsule in capsules(palm).items():
            if min(gap_between(capsule, other) for other in of_digit) < NEAR_M:
                tree.capsule_radius[i] -= MOST_BULGE_M


def sampled_poses(hand: RobotHand, count: int) -> Array:
    """Return random poses, mostly near the limits, that do not depend on the order or the signs of the joints."""
    model = hand.model
    by_digit = [motor for motors in digit_motors(model, hand.anatomy) for motor in motors]
    order = list(dict.fromkeys([*by_digit, *range(len(hand.opened))]))
    closures = np.random.default_rng(0).beta(0.5, 0.5, (count, len(order)))[:, np.argsort(order)]
    shares = np.where(hand.closed >= hand.opened, closures, 1.0 - closures)
    return shares * (model.upper - model.lower) + model.lower


def gaps_of(packed: PackedRobot, pairs: list[tuple[int, int]], poses: Array) -> Array:
    """Return the least gap that each pair of bodies has in any of the poses, at most `NEAR_M`."""
    return np.asarray(gaps_in(packed, pairs, poses).min(axis=0, initial=NEAR_M))


def gaps_in(packed: PackedRobot, pairs: list[tuple[int, int]], poses: Array) -> Array:
    """Return the (poses, pairs) gaps of some pairs of bodies, at most `NEAR_M`."""
    gaps = np.empty((len(poses), len(pairs)))
    with_base = np.pad(poses, ((0, 0), (0, packed.tree.root)))  # A floating base stays at zero.
    bodies = np.array(pairs, dtype=np.int64).reshape(-1, 2)
    pair_gaps(packed.tree, bodies, np.ascontiguousarray(with_base), gaps, new_record(Work))
    return gaps
