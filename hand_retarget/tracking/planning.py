"""Build the records with which a hand starts."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from hand_retarget.errors import ConfigError
from hand_retarget.robot.hand import RobotHand
from hand_retarget.robot.transforms import invert
from hand_retarget.solver.jit import Record
from hand_retarget.solver.packing import PackedRobot, Site, add_vector, frame_rows
from hand_retarget.solver.records import new_record
from hand_retarget.tracking.calibration import Calibration
from hand_retarget.tracking.contacts import find_pairs, find_pinch
from hand_retarget.tracking.filtering import FIRST_NOISE
from hand_retarget.tracking.measure import AVERAGE_THUMB_M
from hand_retarget.tracking.records import (
    FINGERS,
    GRASP,
    JOINTS_OUT,
    PALM_POINTS,
    PLAN,
    POSE_SIZE,
    STATE,
    TELEOP,
    THUMB,
    VECTOR,
    GraspTuning,
)
from hand_retarget.tracking.settings import Settings

GRASP_TUNING = GraspTuning()
STEADYING_WEIGHT = 1e-6
"""In square metres per square radian: holds a joint that no vector sees, and moves no other noticeably."""
THUMB_STEADYING_WEIGHT = 1e-4
"""More, since a folded thumb's tip lies on the axis that swings it."""
THUMB_YIELD = 0.1
"""What it costs to push the thumb aside, where a finger costs one."""
COLLISION_WEIGHT = 3e4
"""Against those costs, this leaves overlaps of a few tenths of a millimetre."""
LAST_STEP_RAD, LAST_CLEARING_STEP_RAD = 4e-3, 2e-2
"""Near the minimum, a step leaves an error of about its own square."""
LONGEST_STEP_RAD = 0.1
"""Among obstacles: about a finger's width at the tip, so that no step passes through one."""


def make_records(
    hand: RobotHand, mode: int, vector_scale: float, settings: Settings, operator: Calibration
) -> tuple[Record, Record]:
    """Return the plan, and the state before the first frame."""
    packed = PackedRobot(hand.model, hand.anatomy.knuckles.mean(0) if mode == GRASP else None)
    plan, state = new_record(PLAN), new_record(STATE)
    count = len(hand.opened)
    plan.settings = tuple(settings.model_dump().values())
    plan.open_curl, plan.closed_curl = np.radians([operator.open_curl_deg, operator.closed_curl_deg])
    plan.pinch_closed_m, plan.pinch_open_m = operator.pinch_closed_m, operator.pinch_open_m
    plan.motors, plan.fingers = count, len(hand.anatomy.fingers) - 1
    plan.mode, plan.handedness, plan.vector_scale = mode, 1.0 if hand.side == "right" else -1.0, vector_scale
    plan.root_from_palm = frame_rows(hand.anatomy.root_from_palm)
    plan.palm_from_root = frame_rows(invert(hand.anatomy.root_from_palm))
    plan.opened[:count], plan.travel[:count] = hand.opened, hand.closed - hand.opened

    state.last_t, state.fade, state.noise = -np.inf, 1.0, FIRST_NOISE
    state.pose[:count] = state.reached[:count] = hand.opened
    state.pose[POSE_SIZE - 1] = state.output[JOINTS_OUT - 1] = 1.0
    state.output[JOINTS_OUT : JOINTS_OUT + len(hand.model.joint_names)] = hand.model.expand(hand.opened)
    state.reach.posture[:count] = (hand.opened + hand.closed) / 2
    state.reach.longest_step, state.reach.iterations = 0.5, 30
    state.reach.last_step, state.clear.last_step = LAST_STEP_RAD, LAST_CLEARING_STEP_RAD
    state.reach.exact_hessian, state.scene.object_pose = mode != GRASP, np.nan
    {TELEOP: _plan_teleop, VECTOR: _plan_vectors, GRASP: _plan_grasp}[mode](hand, packed, plan, state)
    plan.tree = packed.tree
    return plan, state


def _plan_vectors(hand: RobotHand, packed: PackedRobot, plan: Record, state: Record) -> None:
    state.reach.posture_weight = STEADYING_WEIGHT
    for finger in hand.anatomy.fingers:
        add_vector(state.reach, packed.site(hand.anatomy.palm), packed.site(finger.tip))


def _plan_teleop(hand: RobotHand, packed: PackedRobot, plan: Record, state: Record) -> None:
    anatomy, count = hand.anatomy, len(hand.opened)
    packed.add_capsules()
    packed.set_pairs(find_pairs(hand, packed))
    plan.finger_of = THUMB
    for finger in range(plan.fingers):
        plan.finger_of[hand.driven_joints(1 + finger)] = finger
        plan.pinch[finger, :count], plan.pinch_touches[finger] = find_pinch(hand, packed, 1 + finger)
    plan.knuckles_m = np.linalg.norm(anatomy.knuckles.mean(0) - anatomy.root_from_palm[:3, 3])
    plan.thumb_scale = _thumb_length_m(hand) / AVERAGE_THUMB_M

    state.reach.posture_weight = THUMB_STEADYING_WEIGHT
    add_vector(state.reach, Site(0, np.zeros(3)), packed.site(anatomy.fingers[0].tip))
    state.clear.posture_weight[:count] = (
        np.where(plan.finger_of == THUMB, THUMB_YIELD, 1.0)[:count] / plan.travel[:count] ** 2
    )
    state.clear.collision_weight, state.clear.longest_step, state.clear.iterations = (
        COLLISION_WEIGHT,
        LONGEST_STEP_RAD,
        60,
    )
    state.clear.least_gain = 0.01


def _plan_grasp(hand: RobotHand, packed: PackedRobot, plan: Record, state: Record) -> None:
    if plan.fingers != FINGERS:
        raise ConfigError("grasp mode needs a hand with five digits. Choose another mode.")
    anatomy, reach, tuning, world = hand.anatomy, state.reach, GRASP_TUNING, Site(0, np.zeros(3))
    packed.add_capsules()
    packed.add_spheres()
    packed.set_pairs(find_pairs(hand, packed))
    tips = [packed.site(finger.tip) for finger in anatomy.fingers]
    middles = [packed.site(finger.links[-1]) for finger in anatomy.fingers]
    in_root = anatomy.knuckles.mean(0) + np.array(PALM_POINTS) @ anatomy.root_from_palm[:3, :3].T
    palm = [packed.site(hand.model.link_names[0], point) for point in in_root]
    for sites, weight in ((tips, 1.0), (middles, tuning.middle_joint), (tips, 0.0), (palm, tuning.palm)):
        for site in sites:
            add_vector(reach, world, site, weight, 1.0 if sites is palm else tuning.knee_m)
    plan.grasp = tuning
    plan.end_link_m = [np.linalg.norm(tip.point - middle.point) for tip, middle in zip(tips, middles, strict=True)]
    plan.inertia[: packed.tree.driven] = np.repeat(
        (tuning.steady_joint_m2, 0.0, tuning.steady_turn_m2), (plan.motors, 3, 3)
    )
    reach.touch_knee_m, reach.collision_weight, reach.least_gain = tuning.knee_m, tuning.collision, tuning.least_gain
    reach.longest_step, reach.last_step = 0.3, 1e-5  # Its steps are metres too.


def _thumb_length_m(hand: RobotHand) -> float:
    """Return the length of the thumb's last three links, which stand for the human's three bones."""
    model, thumb = hand.model, hand.anatomy.fingers[0]
    origins = model.link_transforms(model.expand(hand.opened))[:, :3, 3]
    joints = [origins[model.link_index(link)] for link in (*thumb.links[-3:], thumb.tip)]
    return float(sum(np.linalg.norm(after - before) for before, after in pairwise(joints)))
