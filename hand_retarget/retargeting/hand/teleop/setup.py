"""Set up `teleop` mode: what each motor follows, how each finger pinches, and what a collision costs."""

from __future__ import annotations

from itertools import pairwise, product

import numpy as np

from hand_retarget.core.transforms import apply, invert
from hand_retarget.human.hand_features import AVERAGE_FINGER_M, AVERAGE_THUMB_M
from hand_retarget.retargeting.hand.records import FIRST_KEY, THUMB, TRIPOD, Plan, State
from hand_retarget.retargeting.hand.teleop.following import thumb_swing
from hand_retarget.retargeting.hand.teleop.grips import find_keys, find_pinch, find_tripod, pad_of
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.hand.motors import FIST_SHARES, digit_motors, find_benders, tips_in_palm
from hand_retarget.robot.model import RobotModel
from hand_retarget.solver.contacts import add_collisions
from hand_retarget.solver.kinematics import forward
from hand_retarget.solver.packing import PackedRobot, Site, add_vector

THUMB_STEADYING_WEIGHT = 1e-4
"""In square metres per square radian. It chooses among the poses of a thumb that has motors to spare."""
THUMB_MAP_M = 0.1
"""For a thumb of two motors, to leave its map by a joint's whole range costs as much as to miss its target by this."""
THUMB_BONE_WEIGHT = 0.3
COLLISION_WEIGHT = 1e5
"""Where moving a joint through its whole range costs one, this leaves overlaps of a few tenths of a millimetre."""
LONGEST_STEP_RAD = 0.1
"""The step limit of the collision solve: about a finger's width at the tip, so that no step passes through one."""


def plan_teleop(hand: RobotHand, packed: PackedRobot, plan: Plan, state: State) -> None:
    """Fill in the plan and both objectives."""
    anatomy = hand.anatomy
    count = len(hand.opened)
    digits = digit_motors(hand.model, hand.anatomy)
    add_collisions(hand, packed)
    plan.finger_of = THUMB
    plan.of_thumb[digits[0]] = 1
    plan.dexterous = hand.is_dexterous
    for finger, motors in enumerate(digits[1:]):
        plan.finger_of[[motor for motor in motors if sum(motor in other for other in digits) == 1]] = finger
    plan.knuckles_m = float(np.linalg.norm(anatomy.knuckles.mean(0) - anatomy.root_from_palm[:3, 3]))
    plan.thumb_scale = _length_m(hand, 0) / AVERAGE_THUMB_M
    if hand.is_dexterous:
        _plan_fingers(hand, digits, plan)
        plan.thumb_scale = _length_m(hand, 2) / AVERAGE_FINGER_M
    plan.holds[:count] = hand.closed != hand.opened
    _plan_grips(hand, packed, plan)
    _plan_thumb(hand, digits[0], plan, state)
    clear = state.clear
    clear.collision_weight = COLLISION_WEIGHT
    clear.longest_step = LONGEST_STEP_RAD
    clear.is_bounded = 1
    clear.backtracks = 1
    clear.least_gain = 0.01
    state.hold.floor = -np.inf


def _plan_grips(hand: RobotHand, packed: PackedRobot, plan: Plan) -> None:
    count = len(hand.opened)
    fingers = range(plan.fingers)
    pinches = [find_pinch(hand, packed, 1 + finger) for finger in fingers]
    grips = {finger: (pinches[finger], [finger]) for finger in fingers}
    grips[TRIPOD] = find_tripod(hand, packed, *pinches[:2]), [0, 1]
    grips |= {row: (key, [0]) for row, key in enumerate(find_keys(hand, packed), FIRST_KEY)}
    for row, (grip, moved) in grips.items():
        plan.grip[row, :count], plan.grip_touches[row] = grip
        plan.grip_moves[row] = np.isin(plan.finger_of, [THUMB, *moved])
    plan.one_partner = sum(pinch.touches for pinch in pinches) > 1

    for digit in range(1 + plan.fingers):
        plan.pad_body[digit], plan.pad_site[digit] = pad_of(hand, packed, digit)
    for finger, pinch in enumerate(pinches):
        plan.pinch_allowed[finger] = hand.pinches is None or 1 + finger in hand.pinches
        forward(packed.tree, pinch.pose, frames := np.zeros((packed.tree.bodies, 4, 3)))
        thumb, pad = (np.append(plan.pad_site[k], 1.0) @ frames[plan.pad_body[k]] for k in (0, 1 + finger))
        plan.pinched_m[finger] = np.linalg.norm(pad - thumb)


def _plan_thumb(hand: RobotHand, motors: list[int], plan: Plan, state: State) -> None:
    """The thumb is solved on a tree of its own, which is a fraction of the hand's."""
    model = hand.model
    finger = hand.anatomy.fingers[0]
    reach = state.reach
    others = [name for name, motor in zip(model.joint_names, model.driver, strict=True) if motor not in motors]
    packed = PackedRobot(RobotModel(model.robot.with_fixed_joints(others)))
    own = list(map(model.driven_names.index, packed.model.driven_names))
    count = len(motors)
    plan.thumb = packed.tree
    plan.thumb_motor[:count] = own
    state.reached[:count] = hand.opened[own]
    tip = packed.site(finger.tip)
    joint = packed.site(finger.links[-1])
    add_vector(reach, Site(0, np.zeros(3)), tip)
    if count > 2:
        plan.end_link_m[0] = np.linalg.norm(tip.point - joint.point)
        add_vector(reach, joint, tip, THUMB_BONE_WEIGHT)
        plan.resting[: plan.motors] = (hand.opened + plan.grip[0, : plan.motors]) / 2
        reach.posture[:count] = plan.resting[own]
        reach.posture_weight = THUMB_STEADYING_WEIGHT
    else:
        _fit_thumb_map(hand, own, plan)
        reach.posture_weight[:count] = (THUMB_MAP_M / plan.travel[own]) ** 2
        plan.resting[: plan.motors] = hand.opened


def _fit_thumb_map(hand: RobotHand, motors: list[int], plan: Plan) -> None:
    """Fit a thumb's two joints as a linear function of its swing and its span, over its whole reach.

    Inverse kinematics alone would jump between solutions, since a folded thumb's tip lies on the axis that swings it.
    Held near this map, it has only one.
    """
    model = hand.model
    anatomy = hand.anatomy
    poses = np.tile(hand.opened, (7 ** len(motors), 1))
    poses[:, motors] = list(product(*np.linspace(model.lower[motors], model.upper[motors], 7).T))
    tips = np.array([tips_in_palm(model, anatomy, pose)[0] for pose in poses])
    base = model.link_transforms(model.expand(hand.opened))[model.link_index(anatomy.fingers[0].links[0]), :3, 3]
    base, little_knuckle = apply(invert(anatomy.root_from_palm), [base, anatomy.knuckles[-1]])
    plan.thumb_base_m = base[1]
    spans_m = np.linalg.norm(tips - little_knuckle, axis=1)
    features = np.column_stack([[thumb_swing(plan, tip) for tip in tips], spans_m, np.ones(len(tips))])
    plan.thumb_map[: len(motors)] = np.linalg.lstsq(features, poses[:, motors], rcond=None)[0].T


def _plan_fingers(hand: RobotHand, digits: list[list[int]], plan: Plan) -> None:
    """Assign the curl and spread motors. A spread motor is a finger's outermost that moves neither curl nor thumb."""
    model = hand.model
    anatomy = hand.anatomy
    benders = find_benders(hand.model, hand.anatomy)
    for motor, bender in benders.items():
        plan.finger_of[motor] = bender.finger
        plan.bends[motor] = bender.bends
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
    model = hand.model
    finger = hand.anatomy.fingers[digit]
    origins = model.link_transforms(model.expand(hand.opened))[:, :3, 3]
    joints = [origins[model.link_index(link)] for link in (*finger.links[-3:], finger.tip)]
    length_m = float(sum(np.linalg.norm(after - before) for before, after in pairwise(joints)))
    return max(length_m, float(np.linalg.norm(joints[-1] - hand.anatomy.knuckles[digit - 1]))) if digit else length_m
