"""Set up `teleop` mode: what each motor follows, how each finger pinches, and what a collision costs."""

from __future__ import annotations

from collections import Counter
from itertools import pairwise, product

import numpy as np

from hand_retarget.core.transforms import Array, apply, invert
from hand_retarget.human.hand_features import AVERAGE_FINGER_M, AVERAGE_THUMB_M
from hand_retarget.retargeting.hand.records import FIRST_KEY, FIRST_TRIPOD, THUMB, Plan, State
from hand_retarget.retargeting.hand.teleop.ceiling import find_ceilings
from hand_retarget.retargeting.hand.teleop.following import thumb_swing
from hand_retarget.retargeting.hand.teleop.grips import find_keys, find_pinches, find_tripod, pad_of
from hand_retarget.robot.hand.grip_point import grip_point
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
"""For a thumb of more motors, the weight of its last bone's direction, relative to its tip's."""
THUMB_LAST_STEP_RAD = 5e-4
"""A step this short ends such a thumb's solve, whose steps cost little."""
THUMB_MAP_SAMPLES = 7
"""The map is fitted at this many positions of each motor."""
OUT_OF_REACH_PULL = 0.5
"""A finger that the thumb cannot touch goes this share of the way to it. The thumb only turns toward that finger."""
ITERATIONS = 6
"""The most iterations of the collision solve in one frame. A longer solve goes on in the next."""
DEXTEROUS_ITERATIONS = 10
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
    plan.dexterous = hand.is_dexterous
    plan.of_thumb[digits[0]] = 1
    plan.swing_motor = digits[0][0]
    plan.bend_motor = digits[0][-1]
    plan.finger_of = THUMB
    users = Counter(motor for motors in digits for motor in motors)
    for finger, motors in enumerate(digits[1:]):
        plan.finger_of[[motor for motor in motors if users[motor] == 1]] = finger
    plan.digit_of_body = -1
    for digit, chain in enumerate(anatomy.fingers):
        plan.digit_of_body[[packed.site(link).body for link in chain.links]] = digit
    plan.grip_point = grip_point(hand)
    plan.knuckles_m = float(np.linalg.norm(anatomy.knuckles.mean(0) - anatomy.root_from_palm[:3, 3]))
    if hand.is_dexterous:
        _plan_fingers(hand, digits, plan)
        plan.thumb_scale = _length_m(hand, 2) / AVERAGE_FINGER_M
    else:
        plan.thumb_scale = _length_m(hand, 0) / AVERAGE_THUMB_M
    plan.holds[:count] = hand.closed != hand.opened
    _plan_grips(hand, packed, plan)
    _plan_thumb(hand, digits[0], plan, state)
    if not hand.is_dexterous:
        plan.ceiling[: plan.fingers] = find_ceilings(hand, packed, plan)

    clear = state.clear
    clear.collision_weight = COLLISION_WEIGHT
    clear.longest_step = LONGEST_STEP_RAD
    clear.iterations = DEXTEROUS_ITERATIONS if hand.is_dexterous else ITERATIONS
    clear.is_bounded = 1
    clear.backtracks = 1
    clear.least_gain = 0.01
    state.is_apart = 1
    state.goal[:count] = hand.opened
    state.hold.floor[:count] = hand.opened / plan.travel[:count]


def _plan_grips(hand: RobotHand, packed: PackedRobot, plan: Plan) -> None:
    """Find the pinches, the tripods and the key pinches, and the pads that they bring together."""

    def store(row: int, pose: Array, fingers: list[int], touches: bool) -> None:
        plan.grip[row, : plan.motors] = pose
        plan.grip_moves[row] = np.isin(plan.finger_of, [THUMB, *fingers])
        plan.grip_pull[row] = 1.0
        if not touches:
            plan.grip_pull[row, plan.finger_of != THUMB] = OUT_OF_REACH_PULL
            plan.grip_pull[row, plan.bend_motor] = 0.0

    pinches = find_pinches(hand, packed)
    for finger, pinch in enumerate(pinches):
        store(finger, pinch.pose, [finger], pinch.touches)
    for finger, (first, second) in enumerate(pairwise(pinches)):
        tripod = find_tripod(hand, packed, 1 + finger, first.pose, second.pose)
        store(FIRST_TRIPOD + finger, tripod, [finger, finger + 1], first.touches or second.touches)
    for row, key in enumerate(find_keys(hand, packed), start=FIRST_KEY):
        store(row, key, [0], touches=True)

    pads = [pad_of(hand, packed, digit) for digit in range(1 + plan.fingers)]
    for digit, pad in enumerate(pads):
        plan.pad_body[digit] = pad.body
        plan.pad_site[digit] = pad.point
    frames = np.zeros((packed.tree.bodies, 4, 3))
    for finger, pinch in enumerate(pinches):
        plan.pinch_allowed[finger] = hand.pinches is None or 1 + finger in hand.pinches
        forward(packed.tree, pinch.pose, frames)
        places = [np.append(pad.point, 1.0) @ frames[pad.body] for pad in pads]
        plan.pinched_m[finger] = np.linalg.norm(places[1 + finger] - places[0])


def _plan_thumb(hand: RobotHand, motors: list[int], plan: Plan, state: State) -> None:
    """Set up the thumb's solve. It has a tree of its own, which is a fraction of the hand's."""
    model = hand.model
    finger = hand.anatomy.fingers[0]
    reach = state.reach
    others = [name for name, motor in zip(model.joint_names, model.driver, strict=True) if motor not in motors]
    packed = PackedRobot(RobotModel(model.robot.with_fixed_joints(others)))
    own = [model.driven_names.index(name) for name in packed.model.driven_names]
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
        reach.last_step = THUMB_LAST_STEP_RAD
        reach.posture_weight[:count] = (THUMB_MAP_M / plan.travel[own]) ** 2
        plan.resting[: plan.motors] = hand.opened


def _fit_thumb_map(hand: RobotHand, motors: list[int], plan: Plan) -> None:
    """Fit a thumb's two joints as a linear function of its swing and its span, over its whole reach.

    Inverse kinematics alone would jump between solutions, since a folded thumb's tip lies on the axis that swings it.
    Held near this map, it has only one.
    """
    model = hand.model
    anatomy = hand.anatomy
    positions = np.linspace(model.lower[motors], model.upper[motors], THUMB_MAP_SAMPLES).T
    grid = list(product(*positions))
    poses = np.tile(hand.opened, (len(grid), 1))
    poses[:, motors] = grid
    tips = np.array([tips_in_palm(model, anatomy, pose)[0] for pose in poses])

    base_in_root = model.posed(hand.opened)[model.link_index(anatomy.fingers[0].links[0]), :3, 3]
    base, little_knuckle = apply(invert(anatomy.root_from_palm), [base_in_root, anatomy.knuckles[-1]])
    plan.thumb_base_m = base[1]
    swings = [thumb_swing(plan, tip) for tip in tips]
    spans_m = np.linalg.norm(tips - little_knuckle, axis=1)
    features = np.column_stack([swings, spans_m, np.ones(len(tips))])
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

    knuckles = apply(invert(anatomy.root_from_palm), anatomy.knuckles)
    fingers = tips_in_palm(model, anatomy, hand.opened)[1:] - knuckles
    lengths_m = np.linalg.norm(fingers, axis=1)
    plan.heading[: plan.fingers] = np.arcsin(fingers[:, 1] / lengths_m)

    half_closed = hand.opened.copy()
    for motor in benders:
        half_closed[motor] = (hand.opened[motor] + hand.closed[motor]) / 2
    for motors in digits[1:]:
        spare = [motor for motor in motors if motor not in benders and motor not in digits[0]]
        if not spare:
            continue
        # Some fingers are spread by rolling them, which moves only a bent one's tip.
        when_open = _sideways_slopes(hand, hand.opened, spare[-1]) / lengths_m
        when_bent = _sideways_slopes(hand, half_closed, spare[-1]) / lengths_m
        gains = max(when_open, when_bent, key=np.linalg.norm)
        plan.spread[spare[-1], : plan.fingers] = gains / max(gains @ gains, 0.5)


def _sideways_slopes(hand: RobotHand, pose: Array, motor: int) -> Array:
    """Return how far each fingertip moves along the palm frame's y, in metres for each radian of a motor."""
    nudge = np.zeros(len(pose))
    nudge[motor] = 1e-4
    after = tips_in_palm(hand.model, hand.anatomy, pose + nudge)
    before = tips_in_palm(hand.model, hand.anatomy, pose - nudge)
    return np.asarray((after - before)[1:, 1] / 2e-4)


def _length_m(hand: RobotHand, digit: int) -> float:
    """Return the length of a digit's last three links, which stand for the human's three bones."""
    model = hand.model
    finger = hand.anatomy.fingers[digit]
    origins = model.posed(hand.opened)[:, :3, 3]
    joints = [origins[model.link_index(link)] for link in (*finger.links[-3:], finger.tip)]
    length_m = float(sum(np.linalg.norm(after - before) for before, after in pairwise(joints)))
    if digit == 0:
        return length_m
    # A finger with more than three joints may be longer than its last three links.
    return max(length_m, float(np.linalg.norm(joints[-1] - hand.anatomy.knuckles[digit - 1])))
