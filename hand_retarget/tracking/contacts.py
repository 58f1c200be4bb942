"""What a robot hand's geometry allows, found once at start-up: which parts can collide, and how each finger pinches."""

from __future__ import annotations

from itertools import combinations, product

import numpy as np

from hand_retarget.robot.anatomy import Finger
from hand_retarget.robot.hand import RobotHand
from hand_retarget.robot.transforms import Array, invert, unit
from hand_retarget.solver.collision import NEAR_M
from hand_retarget.solver.cpu import least_gaps, solve
from hand_retarget.solver.packing import PackedRobot, Site, add_vector
from hand_retarget.solver.records import NO_GRID, OBJECTIVE, WORK, new_record

SAMPLED_POSES = 2000
PAD_BEHIND_TIP_M, PAD_FORWARD_M = 0.003, 0.002
TOUCH_M = 0.0005


def find_pairs(hand: RobotHand, packed: PackedRobot) -> list[tuple[int, int]]:
    """Return the bodies that can meet: those of different fingers, and a finger's end and the palm.

    Bodies that overlap in the open hand are built so, and are left out.
    """
    fingers = [[packed.site(link).body for link in finger.links] for finger in hand.anatomy.fingers]
    pairs = [pair for one, other in combinations(fingers, 2) for pair in product(one, other)]
    pairs += [(finger[-1], packed.tree.root) for finger in fingers]
    shares = np.random.default_rng(0).beta(0.5, 0.5, (SAMPLED_POSES, len(hand.opened)))  # Most near the limits.
    at_rest = _least_gaps(packed, pairs, hand.opened[None])
    pairs = [pair for pair, gap in zip(pairs, at_rest, strict=True) if gap > 0.0]
    in_motion = _least_gaps(packed, pairs, hand.opened + shares * (hand.closed - hand.opened))
    return [pair for pair, gap in zip(pairs, in_motion, strict=True) if gap < NEAR_M]


def find_pinch(hand: RobotHand, packed: PackedRobot, finger: int) -> tuple[Array, bool]:
    """Return the pose that brings a finger's pad nearest the thumb's with no collision, and whether they touch."""
    tree, fingers = packed.tree, hand.anatomy.fingers
    pads = _pad(hand, packed, fingers[0]), _pad(hand, packed, fingers[finger])
    objective, work = new_record(OBJECTIVE), new_record(WORK)
    objective.posture[: tree.driven], objective.posture_weight[: tree.driven] = hand.opened, 1e-7
    objective.collision_weight, objective.longest_step, objective.iterations = 100.0, 0.05, 400
    objective.exact_hessian, objective.last_step = 1, 1e-7
    add_vector(objective, *pads)
    pose = hand.opened.copy()
    solve(tree, objective, NO_GRID, pose, work)
    return pose, bool(_least_gaps(packed, [(pads[0].body, pads[1].body)], pose[None])[0] < TOUCH_M)


def _least_gaps(packed: PackedRobot, pairs: list[tuple[int, int]], poses: Array) -> Array:
    gaps, poses = np.empty(len(pairs)), np.pad(poses, ((0, 0), (0, packed.tree.root)))
    least_gaps(packed.tree, np.array(pairs, dtype=np.int64).reshape(-1, 2), poses, gaps, new_record(WORK))
    return gaps


def _pad(hand: RobotHand, packed: PackedRobot, finger: Finger) -> Site:
    """Return the middle of a finger's pad: a little behind the tip, on the side that leads as the finger closes."""
    model = hand.model
    end, tip = model.link_index(finger.links[-1]), model.link_index(finger.tip)
    root_from = model.link_transforms(model.expand(hand.opened))
    tip_in_end = (invert(root_from[end]) @ root_from[tip])[:3, 3]
    turn = (model.expand(hand.closed) - model.expand(hand.opened))[model.joint_index(end)]
    forward = unit(np.cross(turn * model.joints[end - 1].axis, tip_in_end))
    return packed.site(finger.links[-1], tip_in_end - PAD_BEHIND_TIP_M * unit(tip_in_end) + PAD_FORWARD_M * forward)
