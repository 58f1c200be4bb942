"""Build the records with which a hand starts."""

from __future__ import annotations

import numpy as np

from hand_retarget.kernels.jit import Record
from hand_retarget.kernels.records import new_record
from hand_retarget.retargeting.calibration import Calibration
from hand_retarget.retargeting.hand.contacts import add_collisions
from hand_retarget.retargeting.hand.filtering import FIRST_NOISE
from hand_retarget.retargeting.hand.objectives import plan_objective
from hand_retarget.retargeting.hand.records import (
    DIGITS,
    GRASP,
    JOINTS_OUT,
    PALM_POINTS,
    PLAN,
    POSE_SIZE,
    STATE,
    TELEOP,
    VECTOR,
    GraspTuning,
)
from hand_retarget.retargeting.hand.teleop.setup import plan_teleop
from hand_retarget.retargeting.settings import Settings
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.hand.profile import Profile
from hand_retarget.robot.transforms import invert
from hand_retarget.solver.packing import PackedRobot, Site, add_vector, frame_rows

GRASP_TUNING = GraspTuning()
LAST_STEP_RAD, LAST_CLEARING_STEP_RAD = 4e-3, 2e-2
"""Near the minimum, a step leaves an error of about its own square."""


def make_records(
    hand: RobotHand, mode: int, profile: Profile, settings: Settings, operator: Calibration
) -> tuple[Record, Record]:
    """Return the plan, and the state before the first frame."""
    floats = mode == GRASP or (mode == VECTOR and profile.objective.floating)
    packed = PackedRobot(hand.model, hand.anatomy.knuckles.mean(0) if floats else None)
    plan, state = new_record(PLAN), new_record(STATE)
    count = len(hand.opened)
    plan.settings = tuple(settings.model_dump().values())
    plan.open_curl, plan.closed_curl = np.radians([operator.open_curl_deg, operator.closed_curl_deg])
    plan.pinch_closed_m, plan.pinch_open_m = operator.pinch_closed_m, operator.pinch_open_m
    plan.motors, plan.fingers = count, len(hand.anatomy.fingers) - 1
    plan.mode, plan.handedness, plan.vector_scale = mode, 1.0 if hand.side == "right" else -1.0, profile.vector_scale
    plan.root_from_palm = frame_rows(hand.anatomy.root_from_palm)
    plan.palm_from_root = frame_rows(invert(hand.anatomy.root_from_palm))
    plan.opened[:count], plan.closing[:count] = hand.opened, hand.closed - hand.opened
    plan.travel[:count] = np.where(hand.closed >= hand.opened, 1.0, -1.0) * (hand.model.upper - hand.model.lower)

    state.last_t, state.wrist_t, state.fade, state.noise = -np.inf, np.inf, 1.0, FIRST_NOISE
    state.pose[:count] = state.reached[:count] = hand.opened
    state.pose[POSE_SIZE - 1] = state.output[JOINTS_OUT - 1] = 1.0
    state.output[JOINTS_OUT : JOINTS_OUT + len(hand.model.joint_names)] = hand.model.expand(hand.opened)
    state.reach.posture[:count] = (hand.opened + hand.closed) / 2
    state.reach.longest_step, state.reach.iterations = 0.5, 30
    state.reach.last_step, state.clear.last_step = LAST_STEP_RAD, LAST_CLEARING_STEP_RAD
    state.reach.exact_hessian, state.scene.object_pose = mode != GRASP, np.nan
    if mode == VECTOR:
        plan_objective(hand, profile.objective, packed, plan, state)
    else:
        (plan_teleop if mode == TELEOP else _plan_grasp)(hand, packed, plan, state)
    plan.tree = packed.tree
    return plan, state


def _plan_grasp(hand: RobotHand, packed: PackedRobot, plan: Record, state: Record) -> None:
    anatomy, reach, tuning, world = hand.anatomy, state.reach, GRASP_TUNING, Site(0, np.zeros(3))
    add_collisions(hand, packed)
    packed.add_spheres()
    digits = (*anatomy.fingers, anatomy.fingers[-1])[:DIGITS]  # A missing little finger's vectors have no weight.
    tips, middles = [packed.site(digit.tip) for digit in digits], [packed.site(digit.links[-1]) for digit in digits]
    in_root = anatomy.knuckles.mean(0) + np.array(PALM_POINTS) @ anatomy.root_from_palm[:3, :3].T
    palm = [packed.site(hand.model.link_names[0], point) for point in in_root]
    for sites, weight in ((tips, 1.0), (middles, tuning.middle_joint), (tips, 0.0), (palm, tuning.palm)):
        for k, site in enumerate(sites):
            add_vector(reach, world, site, weight * (k <= plan.fingers), 1.0 if sites is palm else tuning.knee_m)
    plan.grasp = tuning
    plan.end_link_m = [np.linalg.norm(tip.point - middle.point) for tip, middle in zip(tips, middles, strict=True)]
    plan.inertia[: packed.tree.driven] = np.repeat(
        (tuning.steady_joint_m2, 0.0, tuning.steady_turn_m2), (plan.motors, 3, 3)
    )
    reach.touch_knee_m, reach.collision_weight, reach.least_gain = tuning.knee_m, tuning.collision, tuning.least_gain
    reach.longest_step, reach.last_step = 0.3, 1e-5  # Its steps are metres too.
