"""Set up `teleop` mode: what each motor follows, how each finger pinches, and what a collision costs."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from hand_retarget.human.hand_features import AVERAGE_FINGER_M, AVERAGE_THUMB_M
from hand_retarget.retargeting.hand.contacts import add_collisions, find_pinch
from hand_retarget.retargeting.hand.records import THUMB, Plan, State
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.hand.motors import FIST_SHARES, digit_motors, find_benders, tips_in_palm
from hand_retarget.robot.transforms import apply, invert
from hand_retarget.solver.packing import PackedRobot, Site, add_vector

THUMB_STEADYING_WEIGHT = 1e-4
"""In square metres per square radian. It is needed because a folded thumb's tip lies on the axis that swings it."""
THUMB_BONE_WEIGHT = 0.3
COLLISION_WEIGHT = 3e4
"""Where moving a joint through its whole range costs one, this leaves overlaps of a few tenths of a millimetre."""
LONGEST_STEP_RAD = 0.1
"""The step limit of the collision solve: about a finger's width at the tip, so that no step passes through one."""


def plan_teleop(hand: RobotHand, packed: PackedRobot, plan: Plan, state: State) -> None:
    """Fill in the plan and both objectives."""
    anatomy, count, digits = hand.anatomy, len(hand.opened), digit_motors(hand.model, hand.anatomy)
    add_collisions(hand, packed)
    plan.finger_of, plan.of_thumb[digits[0]] = THUMB, 1
    for finger, motors in enumerate(digits[1:]):
        plan.finger_of[[motor for motor in motors if sum(motor in other for other in digits) == 1]] = finger
        plan.pinch[finger, :count], plan.pinch_touches[finger] = find_pinch(hand, packed, 1 + finger)
        plan.pinch_allowed[finger] = hand.pinches is None or 1 + finger in hand.pinches
    plan.knuckles_m = float(np.linalg.norm(anatomy.knuckles.mean(0) - anatomy.root_from_palm[:3, 3]))
    plan.thumb_scale = _length_m(hand, 0) / AVERAGE_THUMB_M
    plan.dexterous, plan.one_partner = hand.is_dexterous, plan.pinch_touches.sum() > 1

    state.reach.posture_weight = THUMB_STEADYING_WEIGHT
    tip = packed.site(anatomy.fingers[0].tip)
    add_vector(state.reach, Site(0, np.zeros(3)), tip)
    if hand.is_dexterous:
        _plan_fingers(hand, digits, plan)
        plan.thumb_scale = _length_m(hand, 2) / AVERAGE_FINGER_M
    if len(digits[0]) > 2:
        joint = packed.site(anatomy.fingers[0].links[-1])
        plan.end_link_m[0] = np.linalg.norm(tip.point - joint.point)
        add_vector(state.reach, joint, tip, THUMB_BONE_WEIGHT)
        state.reach.posture[:count] = (hand.opened + plan.pinch[0, :count]) / 2
    clear = state.clear
    clear.collision_weight, clear.longest_step = COLLISION_WEIGHT, LONGEST_STEP_RAD
    clear.iterations, clear.least_gain = 60, 0.01


def _plan_fingers(hand: RobotHand, digits: list[list[int]], plan: Plan) -> None:
    """Assign the curl and spread motors. A spread motor is a finger's outermost that moves neither curl nor thumb."""
    model, anatomy, benders = hand.model, hand.anatomy, find_benders(hand.model, hand.anatomy)
    for motor, bender in benders.items():
        plan.finger_of[motor], plan.bends[motor] = bender.finger, bender.bends
        plan.bend_share[motor] = bender.bends @ FIST_SHARES
    ways = tips_in_palm(model, anatomy, hand.opened)[1:] - apply(invert(anatomy.root_from_palm), anatomy.knuckles)
    lengths_m = np.linalg.norm(ways, axis=1)
    plan.heading[: plan.fingers] = np.arcsin(ways[:, 1] / lengths_m)
    half_closed = np.where(np.isin(range(plan.motors), list(benders)), (hand.opened + hand.closed) / 2, hand.opened)
    others = ([motor for motor in motors if motor not in (*benders, *digits[0])] for motors in digits[1:])
    for motor in {motors[-1] for motors in others if motors}:
        nudge = 1e-4 * np.eye(plan.motors)[motor]
        # Some fingers are spread by rolling them, which moves only a bent one's tip.
        moves = [
            tips_in_palm(model, anatomy, pose + nudge) - tips_in_palm(model, anatomy, pose - nudge)
            for pose in (hand.opened, half_closed)
        ]
        gains = max((move[1:, 1] / 2e-4 / lengths_m for move in moves), key=np.linalg.norm)
        plan.spread[motor, : plan.fingers] = gains / max(gains @ gains, 0.5)


def _length_m(hand: RobotHand, digit: int) -> float:
    """Return the length of a digit's last three links, which stand for the human's three bones."""
    model, finger = hand.model, hand.anatomy.fingers[digit]
    origins = model.link_transforms(model.expand(hand.opened))[:, :3, 3]
    joints = [origins[model.link_index(link)] for link in (*finger.links[-3:], finger.tip)]
    length_m = float(sum(np.linalg.norm(after - before) for before, after in pairwise(joints)))
    return max(length_m, float(np.linalg.norm(joints[-1] - hand.anatomy.knuckles[digit - 1]))) if digit else length_m
