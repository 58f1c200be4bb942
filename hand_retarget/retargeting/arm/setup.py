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

HOME_WEIGHT, WAIST_WEIGHT, TURN_WEIGHT, SHORT_ARM_TURN_WEIGHT = 1e-5, 3e-2, 1e-2, 3e-4
"""In square metres per square radian. An arm of under six joints cannot turn every way, so its position leads."""
COLLISION_WEIGHT = 2000.0
LEAST_BEND_RAD = 0.2
"""An elbow stays this far from straight. That costs half a percent of the reach, and the elbow can never flip."""


def make_arm_records(robot: ArmRobot, settings: ArmSettings, timeout_s: float) -> tuple[ArmPlan, ArmState]:
    """Return the plan, and the state at home with the clutch engaged."""
    plan, state, packed, count = new_record(ArmPlan), new_record(ArmState), PackedArms(robot), len(robot.home)
    objective, table_m = state.objective, robot.profile.table_m
    if overlaps := packed.overlaps(robot.home):
        pairs, remedy = "; ".join(map(" and ".join, overlaps)), "Change home, or list them in ignore_collisions."
        raise ConfigError(f"{robot.name}: at home, these are too close: {pairs}. {remedy}")
    if table_m is not None:
        if any(name.endswith(" hand") for name in packed.add_table(table_m)):
            raise ConfigError(f"{robot.name}: at home, the hand could touch the table. Raise it, or lower table_m.")
        objective.has_table, objective.table_up, objective.table_height = 1, (0, 0, 1), table_m + TABLE_MARGIN_M
    plan.workspace = np.reshape(settings.workspace or np.repeat([-np.inf, np.inf], 3), (2, 3))
    plan.arm_of, plan.home_weight, plan.home[:count], plan.speed[:count] = (
        SHARED,
        WAIST_WEIGHT,
        robot.home,
        robot.speeds,
    )
    packed.tree.lower[:count] = robot.limits.lower
    packed.tree.upper[:count] = robot.limits.upper
    for k, (side, carried) in enumerate(robot.hands.items()):
        own, link, flange = (
            robot.own_motors(side),
            packed.model.link_index(carried.flange),
            robot.flange(side, robot.home),
        )
        if (flange[:3, 3] != np.clip(flange[:3, 3], *plan.workspace)).any():
            raise ConfigError(
                f"At home, {carried.flange} is at {flange[:3, 3].round(3).tolist()}, outside the workspace. Widen it."
            )
        plan.arm_of[own], plan.home_weight[own] = k, HOME_WEIGHT
        plan.flange_from_palm[k] = frame_rows(carried.flange_from_palm)
        objective.pose_body[k], objective.body_from_pose[k] = (
            packed.body_of[link],
            frame_rows(packed.body_from_link[link]),
        )
        objective.pose_target[k] = state.goal[k] = state.anchor[k] = frame_rows(flange)
        objective.turn_weight[k] = TURN_WEIGHT if len(own) >= 6 else SHORT_ARM_TURN_WEIGHT
        elbow, low, high = elbow_range(robot, side)
        packed.tree.lower[elbow] = max(low, robot.limits.lower[elbow])
        packed.tree.upper[elbow] = min(high, robot.limits.upper[elbow])
    if settings.from_head:
        plan.shoulders = np.mean(
            [robot.joint_origins(robot.own_motors(side)[1:2], robot.home) for side in robot.hands], axis=0
        )
    plan.from_head, plan.scale, plan.heading = settings.from_head, settings.scale, math.radians(settings.heading_deg)
    plan.smoothing_s, plan.jitter_m, plan.timeout_s = settings.wrist_smoothing_s, settings.wrist_jitter_m, timeout_s
    plan.speed_m_per_s, plan.turn_per_s = settings.wrist_speed_m_per_s, math.radians(settings.wrist_turn_deg_per_s)
    objective.poses, objective.is_bounded, objective.collision_weight = len(robot.hands), 1, COLLISION_WEIGHT
    objective.iterations, objective.longest_step, objective.last_step, objective.least_gain = 12, 0.2, 1e-3, 0.01
    state.q[:count], state.last_t, state.engaged, state.speed_share, plan.tree = robot.home, np.nan, 1, 1.0, packed.tree
    state.lost_s = np.inf
    state.preferred[:count] = robot.home
    return plan, state


def elbow_range(robot: ArmRobot, side: Side, least_bend_rad: float = LEAST_BEND_RAD) -> tuple[int, float, float]:
    """Return the joint that most changes an arm's length, and the range in which it stays bent as it is at home."""
    own, turns = robot.own_motors(side), np.radians(np.arange(-180.0, 180.0, 0.5))

    def lengths(motor: int) -> np.ndarray:
        poses = robot.home + np.outer(turns, np.arange(len(robot.home)) == motor)
        shoulder, wrist = robot.joint_origins([own[1], own[-2]], poses).swapaxes(0, 1)
        palm = (robot.flange(side, poses) @ robot.hands[side].flange_from_palm)[:, :3, 3]
        return np.asarray(np.linalg.norm((wrist if len(own) >= 6 else palm) - shoulder, axis=1))

    elbow = max(own[2:], key=lambda motor: np.ptp(lengths(motor)))
    straight, home = turns[lengths(elbow).argmax()], robot.home[elbow]
    bent = sorted(home + straight - np.sign(straight) * np.array([min(least_bend_rad, abs(straight)), np.pi]))
    return elbow, max(bent[0], robot.arms.lower[elbow]), min(bent[1], robot.arms.upper[elbow])
