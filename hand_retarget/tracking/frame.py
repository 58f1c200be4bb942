"""The whole of one frame, as a kernel: screen, measure, interpret, smooth, and clear of collision."""

from __future__ import annotations

import math

from hand_retarget.solver.jit import Record, big_kernel, kernel
from hand_retarget.solver.minimise import minimise
from hand_retarget.solver.vectors import Frame, clip, compose, frame_in, quaternion_of
from hand_retarget.tracking.filtering import faded, restart_smoothing, smooth, start_fade
from hand_retarget.tracking.intent import follow_intent, follow_vectors
from hand_retarget.tracking.measure import measure
from hand_retarget.tracking.records import JOINTS_OUT, POSE_SIZE, POSITION, QUATERNION
from hand_retarget.tracking.screening import FRAME_S, check_numbers, check_shape, check_side, check_stamp
from hand_retarget.tracking.status import OK, RECOVERING


@big_kernel
def advance(plan: Record, state: Record, t: float) -> int:
    """Take `state.keypoints` at time t, update `state.output` if they are good, and return a status code."""
    dt = t - state.last_t
    if not 0.0 < dt <= plan.settings.timeout_s:
        state.holding |= state.tracked
        dt = FRAME_S
    status = _screen(plan, state, t, dt)
    if status != OK:
        state.holding = 1
        return status

    _want_base(compose(frame_in(state.human.world_from_palm), frame_in(plan.palm_from_root)), state)
    if plan.teleop:
        follow_intent(plan, state, dt)
    else:
        follow_vectors(plan, state)
    if plan.teleop and state.tracked and not state.holding:
        smooth(plan, state, dt)
    else:
        restart_smoothing(state)
    if state.holding:
        start_fade(plan, state)
    state.tracked, state.holding = 1, 0
    state.fade = min(state.fade + min(dt, FRAME_S) / max(state.fade_s, 1e-9), 1.0)
    _settle(plan, state)
    _write_output(plan.tree, state)
    return OK if state.fade >= 1.0 else RECOVERING


@kernel
def _screen(plan: Record, state: Record, t: float, dt: float) -> int:
    status = check_stamp(state, t)
    if status == OK:
        status = check_numbers(state.keypoints)
    if status == OK:
        measure(state.keypoints, plan.handedness, state.human)
        status = check_shape(state.human)
    return check_side(state, dt) if status == OK else status


@kernel
def _want_base(world_from_root: Frame, state: Record) -> None:
    """Of a rotation's two quaternions, take the one nearer the last, so that blends go the short way."""
    quaternion, agreement = quaternion_of(world_from_root), 0.0
    for i in range(4):
        agreement += quaternion[i] * state.pose[QUATERNION + i]
    for i in range(4):
        state.wanted[QUATERNION + i] = quaternion[i] if agreement >= 0.0 else -quaternion[i]
    for i in range(3):
        state.wanted[POSITION + i] = world_from_root[3][i]


@kernel
def _settle(plan: Record, state: Record) -> None:
    """Make the faded pose the hand's. In `teleop`, move from the last pose as near to it as collisions allow."""
    tree = plan.tree
    for i in range(POSITION, POSE_SIZE):
        state.pose[i] = faded(state, i)
    for i in range(tree.driven):
        state.clear.posture[i] = clip(faded(state, i), tree.lower[i], tree.upper[i])
        if not plan.teleop:
            state.pose[i] = state.clear.posture[i]
    if plan.teleop:
        minimise(tree, state.clear, state.pose, state.work)


@kernel
def _write_output(tree: Record, state: Record) -> None:
    squares = 0.0
    for i in range(QUATERNION, POSE_SIZE):
        squares += state.pose[i] ** 2
    for i in range(POSITION, POSE_SIZE):
        state.output[i - POSITION] = state.pose[i] if i < QUATERNION else state.pose[i] / math.sqrt(squares)
    for body in range(1, tree.bodies):
        state.output[JOINTS_OUT + body - 1] = tree.multiplier[body] * state.pose[tree.driver[body]] + tree.offset[body]
