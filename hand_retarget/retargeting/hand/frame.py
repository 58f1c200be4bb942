"""The whole of one frame, as a kernel: screen, measure, interpret, smooth, and clear of collision."""

from __future__ import annotations

import math

from hand_retarget.core.status import NO_OBJECT_POSE, OK, RECOVERING
from hand_retarget.human.frame_checks import (
    check_bones,
    check_numbers,
    check_shape,
    check_side,
    check_stamp,
    check_wrist,
    time_step,
)
from hand_retarget.human.hand_features import measure
from hand_retarget.kernels.jit import Floats, Record, kernel
from hand_retarget.kernels.vectors import Frame, clip, compose, frame_in, quaternion_of
from hand_retarget.retargeting.hand.filtering import FIRST_FADE_S, faded, restart_smoothing, smooth, start_fade
from hand_retarget.retargeting.hand.grasp_mode import has_object, solve_grasp
from hand_retarget.retargeting.hand.records import GRASP, JOINTS_OUT, POSE_SIZE, POSITION, QUATERNION, TELEOP
from hand_retarget.retargeting.hand.teleop.extra_joints import free_if_caught
from hand_retarget.retargeting.hand.teleop.targets import aim_thumb, shape_fingers
from hand_retarget.retargeting.hand.vector_mode import aim_vectors, floated
from hand_retarget.solver.minimise import minimise


@kernel
def advance(plan: Record, state: Record, work: Record, grid: Floats, t: float) -> int:
    """Take `state.keypoints` at time t, update `state.output` if they are good, and return a status code."""
    tree, dt = plan.tree, time_step(plan.settings.timeout_s, state, t)
    status = _screen(plan, state, t, dt)
    if status != OK:
        state.holding, state.refused = 1, state.refused + 1
        return status

    if plan.mode == GRASP:
        _want(plan, state, solve_grasp(plan, state, work, grid, dt))
        state.holding &= state.tracked  # There is no earlier grasp to ease from.
    else:
        if plan.mode == TELEOP:
            aim_thumb(plan, state, dt)
        else:
            aim_vectors(plan, state)
        minimise(tree, state.reach, grid, state.reached[:], work)
        world_from_seed = compose(frame_in(state.human.world_from_palm), frame_in(plan.palm_from_root))
        _want(plan, state, floated(plan, state, work, world_from_seed))
    if plan.mode == TELEOP:
        shape_fingers(plan, state, dt)

    _filter(plan, state, dt)
    _command(plan, state)
    if plan.mode == TELEOP:
        cost = minimise(tree, state.clear, grid, state.pose[:], work)
        if plan.dexterous or plan.one_partner:
            free_if_caught(plan, state, work, grid, cost)
    _write_output(tree, state)
    if state.fade < 1.0:
        return RECOVERING
    return NO_OBJECT_POSE if state.scene.cell_m > 0.0 and not has_object(state.scene) else OK


@kernel
def _screen(plan: Record, state: Record, t: float, dt: float) -> int:
    status = check_stamp(state, t)
    if status == OK:
        status = check_numbers(state.keypoints)
    if status == OK:
        measure(state.keypoints, plan.handedness, state.human)
        status = check_shape(state.human)
    if status == OK:
        status = check_bones(state)
    if status == OK:
        status = check_wrist(state, t)
    return check_side(state, dt) if status == OK else status


@kernel
def _want(plan: Record, state: Record, world_from_root: Frame) -> None:
    """Want the solved joints, and this base."""
    for i in range(plan.motors):
        state.wanted[i] = state.reached[i]
    for i in range(3):
        state.wanted[POSITION + i] = world_from_root[3][i]
    # Of a rotation's two quaternions, take the one nearer the last, so that blends go the short way.
    quaternion, agreement = quaternion_of(world_from_root), 0.0
    for i in range(4):
        agreement += quaternion[i] * state.pose[QUATERNION + i]
    for i in range(4):
        state.wanted[QUATERNION + i] = quaternion[i] if agreement >= 0.0 else -quaternion[i]


@kernel
def _filter(plan: Record, state: Record, dt: float) -> None:
    if plan.mode == TELEOP and state.tracked and not state.holding:
        smooth(plan, state, dt)
    else:
        restart_smoothing(state)
    if state.holding:
        start_fade(plan, state, dt)
        dt = min(dt, FIRST_FADE_S)
    state.tracked, state.holding, state.refused = 1, 0, 0
    state.fade = min(state.fade + dt / max(state.fade_s, 1e-9), 1.0)


@kernel
def _command(plan: Record, state: Record) -> None:
    """Take the faded pose. In `teleop` its joints are only a goal, approached as far as collisions allow."""
    tree = plan.tree
    for i in range(POSITION, POSE_SIZE):
        state.pose[i] = faded(state, i)
    for i in range(plan.motors):
        state.clear.posture[i] = clip(faded(state, i), tree.lower[i], tree.upper[i])
        if plan.mode != TELEOP:
            state.pose[i] = state.clear.posture[i]


@kernel
def _write_output(tree: Record, state: Record) -> None:
    squares = 0.0
    for i in range(QUATERNION, POSE_SIZE):
        squares += state.pose[i] ** 2
    for i in range(POSITION, POSE_SIZE):
        state.output[i - POSITION] = state.pose[i] if i < QUATERNION else state.pose[i] / math.sqrt(squares)
    for joint, body in enumerate(range(tree.root + 1, tree.bodies)):
        state.output[JOINTS_OUT + joint] = tree.multiplier[body] * state.pose[tree.driver[body]] + tree.offset[body]
