"""Build the plan and the initial state of a robot's arms."""

from __future__ import annotations

import math

import numpy as np

from hand_retarget.core.errors import ConfigError
from hand_retarget.core.sides import Side
from hand_retarget.kernels.records import new_record
from hand_retarget.retargeting.arm.clearance import TABLE_MARGIN_M, PackedArms
from hand_retarget.retargeting.arm.records import SHARED, ArmPlan, ArmState
from hand_retarget.robot.arm.loading import ArmRobot
from hand_retarget.robot.arm.settings import ArmSettings
from hand_retarget.solver.packing import frame_rows

HOME_WEIGHT = 1e-5
WAIST_WEIGHT = 3e-2
TURN_WEIGHT = 1e-2
SHORT_ARM_TURN_WEIGHT = 3e-4
"""In square metres per square radian. An arm of under six joints cannot turn every way, so its position leads."""
COLLISION_WEIGHT = 2000.0
LEAST_BEND_RAD = 0.2
"""An elbow stays this far from straight. That costs half a percent of the reach, and the elbow can never flip."""


def make_arm_records(robot: ArmRobot, settings: ArmSettings, timeout_s: float) -> tuple[ArmPlan, ArmState]:
    """Return the plan, and the state at home with the clutch engaged."""
    plan = new_record(ArmPlan)
    state = new_record(ArmState)
    packed = PackedArms(robot)
    count = len(robot.home)
    objective = state.objective
    table_m = robot.profile.table_m
    if overlaps := packed.overlaps(robot.home):
        pairs = "; ".join(map(" and ".join, overlaps))
        remedy = "Change home, or list them in ignore_collisions."
        raise ConfigError(f"{robot.name}: at home, these are too close: {pairs}. {remedy}")
    if table_m is not None:
        if any(name.endswith(" hand") for name in packed.add_table(table_m)):
            raise ConfigError(f"{robot.name}: at home, the hand could touch the table. Raise it, or lower table_m.")
        objective.has_table = 1
        objective.table_up = (0, 0, 1)
        objective.table_height = table_m + TABLE_MARGIN_M
    plan.workspace = np.reshape(settings.workspace or np.repeat([-np.inf, np.inf], 3), (2, 3))
    plan.arm_of = SHARED
    plan.home_weight = WAIST_WEIGHT
    plan.home[:count] = robot.home
    plan.speed[:count] = robot.speeds
    packed.tree.lower[:count] = robot.limits.lower
    packed.tree.upper[:count] = robot.limits.upper
    for k, (side, carried) in enumerate(robot.hands.items()):
        own = robot.own_motors(side)
        link = packed.model.link_index(carried.flange)
        flange = robot.flange(side, robot.home)
        if (flange[:3, 3] != np.clip(flange[:3, 3], *plan.workspace)).any():
            raise ConfigError(
                f"At home, {carried.flange} is at {flange[:3, 3].round(3).tolist()}, outside the workspace. Widen it."
            )
        plan.arm_of[own] = k
        plan.home_weight[own] = HOME_WEIGHT
        plan.flange_from_palm[k] = frame_rows(carried.flange_from_palm)
        objective.pose_body[k] = packed.body_of[link]
        objective.body_from_pose[k] = frame_rows(packed.body_from_link[link])
        objective.pose_target[k] = state.goal[k] = state.anchor[k] = frame_rows(flange)
        objective.turn_weight[k] = TURN_WEIGHT if len(own) >= 6 else SHORT_ARM_TURN_WEIGHT
        elbow, low, high = elbow_range(robot, side)
        packed.tree.lower[elbow] = max(low, robot.limits.lower[elbow])
        packed.tree.upper[elbow] = min(high, robot.limits.upper[elbow])
    if settings.from_head:
        plan.shoulders = np.mean(
            [robot.joint_origins(robot.own_motors(side)[1:2], robot.home) for side in robot.hands], axis=0
        )
    plan.from_head = settings.from_head
    plan.scale = settings.scale
    plan.heading = math.radians(settings.heading_deg)
    plan.smoothing_s = settings.wrist_smoothing_s
    plan.jitter_m = settings.wrist_jitter_m
    plan.timeout_s = timeout_s
    plan.speed_m_per_s = settings.wrist_speed_m_per_s
    plan.turn_per_s = math.radians(settings.wrist_turn_deg_per_s)
    objective.poses = len(robot.hands)
    objective.is_bounded = 1
    objective.collision_weight = COLLISION_WEIGHT
    objective.iterations = 12
    objective.longest_step = 0.2
    objective.last_step = 1e-3
    objective.least_gain = 0.01
    state.q[:count] = robot.home
    state.last_t = np.nan
    state.engaged = 1
    state.speed_share = 1.0
    plan.tree = packed.tree
    state.lost_s = np.inf
    state.preferred[:count] = robot.home
    return plan, state


def elbow_range(robot: ArmRobot, side: Side, least_bend_rad: float = LEAST_BEND_RAD) -> tuple[int, float, float]:
    """Return the joint that most changes an arm's length, and the range in which it stays bent as it is at home."""
    own = robot.own_motors(side)
    turns = np.radians(np.arange(-180.0, 180.0, 0.5))

    def lengths(motor: int) -> np.ndarray:
        poses = robot.home + np.outer(turns, np.arange(len(robot.home)) == motor)
        shoulder, wrist = robot.joint_origins([own[1], own[-2]], poses).swapaxes(0, 1)
        palm = (robot.flange(side, poses) @ robot.hands[side].flange_from_palm)[:, :3, 3]
        return np.asarray(np.linalg.norm((wrist if len(own) >= 6 else palm) - shoulder, axis=1))

    elbow = max(own[2:], key=lambda motor: np.ptp(lengths(motor)))
    straight = turns[lengths(elbow).argmax()]
    home = robot.home[elbow]
    bent = sorted(home + straight - np.sign(straight) * np.array([min(least_bend_rad, abs(straight)), np.pi]))
    return elbow, max(bent[0], robot.arms.lower[elbow]), min(bent[1], robot.arms.upper[elbow])
