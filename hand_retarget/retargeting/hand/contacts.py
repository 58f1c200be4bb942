"""Analyse a robot hand once at start-up: which parts can collide, and the pose in which each finger pinches."""

from __future__ import annotations

import itertools
from itertools import combinations, product

import numpy as np

from hand_retarget.kernels.records import new_record
from hand_retarget.robot.hand.anatomy import Finger
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.hand.motors import digit_motors
from hand_retarget.robot.transforms import Array, invert, unit
from hand_retarget.solver.collision import NEAR_M
from hand_retarget.solver.cpu import least_gaps, solve
from hand_retarget.solver.packing import PackedRobot, Site, add_vector
from hand_retarget.solver.records import NO_GRID, Work
from hand_retarget.solver.terms import Objective

SAMPLED_POSES = 2000
PAD_BEHIND_TIP_M, PAD_FORWARD_M = 0.003, 0.002
TOUCH_M = 0.0005
BARE_CORNER_M = 0.0008
"""How far a corner may stick out of its capsules. Dexterous hands are boxy, and a best fit would expose corners."""
PINCH_STARTS, PINCH_CLOSURE, NATURAL_WEIGHT = 8, 0.55, 3e-5
FACING_M, FACING_WEIGHT = 0.03, 0.05


def add_collisions(hand: RobotHand, packed: PackedRobot) -> None:
    """Give a hand its capsules, and the pairs of bodies to keep apart."""
    packed.add_capsules(BARE_CORNER_M if hand.is_dexterous else np.inf)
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
    at_rest = _least_gaps(packed, pairs, hand.opened[None])
    pairs = [pair for pair, gap in zip(pairs, at_rest, strict=True) if gap > 0.0]
    in_motion = _least_gaps(packed, pairs, _sampled_poses(hand, SAMPLED_POSES))
    return [pair for pair, gap in zip(pairs, in_motion, strict=True) if gap < NEAR_M]


def find_pinch(hand: RobotHand, packed: PackedRobot, finger: int) -> tuple[Array, bool]:
    """Return the pose that brings a finger's pad nearest the thumb's with no collision, and whether they touch."""
    tree, fingers = packed.tree, hand.anatomy.fingers
    pads = _pad(hand, packed, fingers[0]), _pad(hand, packed, fingers[finger])
    objective, work = new_record(Objective), new_record(Work)
    objective.posture[: tree.driven], objective.posture_weight[: tree.driven] = hand.opened, 1e-7
    objective.collision_weight, objective.longest_step, objective.iterations = 100.0, 0.05, 400
    objective.exact_hessian, objective.last_step = 1, 1e-7
    add_vector(objective, *pads)
    starts = [hand.opened.copy()]
    if hand.is_dexterous:  # Of the many possible pinches, prefer a half-closed finger with the pads face to face.
        thumb, own = hand.driven_joints(0), hand.driven_joints(finger)
        objective.posture[own] = (hand.opened + PINCH_CLOSURE * (hand.closed - hand.opened))[own]
        objective.posture[thumb] = ((hand.opened + hand.model.lower + hand.model.upper) / 3)[thumb]
        objective.posture_weight[: tree.driven] = NATURAL_WEIGHT
        facing = _pad(hand, packed, fingers[0], FACING_M), _pad(hand, packed, fingers[finger], -FACING_M)
        add_vector(objective, *facing, FACING_WEIGHT)
        is_thumbs, seeds = np.isin(range(tree.driven), thumb), (hand.opened, *_sampled_poses(hand, PINCH_STARTS))
        starts = [np.where(is_thumbs, pose, objective.posture[: tree.driven]) for pose in seeds]
        objective.least_gain, objective.last_step = 1e-6, 1e-6

    def outcome(pose: Array) -> tuple[bool, float, Array]:
        cost = solve(tree, objective, NO_GRID, pose, work)
        return _least_gaps(packed, [(pads[0].body, pads[1].body)], pose[None])[0] >= TOUCH_M, cost, pose

    misses, _, pose = min(map(outcome, starts), key=lambda found: found[:2])
    return pose, not misses


def _sampled_poses(hand: RobotHand, count: int) -> Array:
    """Return random poses, mostly near the limits, that do not depend on the order or the signs of the joints."""
    model = hand.model
    order = list(dict.fromkeys(itertools.chain(*digit_motors(model, hand.anatomy), range(len(hand.opened)))))
    shares = np.random.default_rng(0).beta(0.5, 0.5, (count, len(order)))[:, np.argsort(order)]
    return np.where(hand.closed >= hand.opened, shares, 1.0 - shares) * (model.upper - model.lower) + model.lower


def _least_gaps(packed: PackedRobot, pairs: list[tuple[int, int]], poses: Array) -> Array:
    gaps, poses = np.empty(len(pairs)), np.pad(poses, ((0, 0), (0, packed.tree.root)))
    least_gaps(packed.tree, np.array(pairs, dtype=np.int64).reshape(-1, 2), poses, gaps, new_record(Work))
    return gaps


def _pad(hand: RobotHand, packed: PackedRobot, finger: Finger, forward_m: float = PAD_FORWARD_M) -> Site:
    """Return the middle of a finger's pad: a little behind the tip, on the side that leads as the finger closes."""
    model = hand.model
    end, tip = model.link_index(finger.links[-1]), model.link_index(finger.tip)
    root_from = model.link_transforms(model.expand(hand.opened))
    tip_in_end = (invert(root_from[end]) @ root_from[tip])[:3, 3]
    turn = (model.expand(hand.closed) - model.expand(hand.opened))[model.joint_index(end)]
    forward = unit(np.cross(turn * model.joints[end - 1].axis, tip_in_end))
    return packed.site(finger.links[-1], tip_in_end - PAD_BEHIND_TIP_M * unit(tip_in_end) + forward_m * forward)
