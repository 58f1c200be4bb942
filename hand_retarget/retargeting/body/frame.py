"""The whole of one frame of a body, as a kernel.

Each is solved in a *seed* frame: where the robot's root would be, had it moved just as the fitted human's hips did.
"""

from __future__ import annotations

import math

from hand_retarget.core.status import BACKWARD_STAMP, COLLAPSED, NOT_FINITE, OK, WRONG_UNITS
from hand_retarget.human.bodies import ANKLE, HEAD, HIP, RIGHT, SHOULDER
from hand_retarget.human.frame_checks import FRAME_S, STRAYS_TO_RESTART
from hand_retarget.kernels.jit import Floats, Record, kernel
from hand_retarget.kernels.vectors import (
    Frame,
    clip,
    compose,
    cross,
    dot,
    frame_in,
    inverse,
    lerp,
    norm,
    orthonormal,
    place,
    quaternion_of,
    rotate,
    row,
    scale,
    set_frame,
    set_row,
    sub,
)
from hand_retarget.retargeting.body.records import FOOT_VECTORS, HAND_VECTORS, LEVER_M, MARKED_PARTS, VECTORS_A_SIDE
from hand_retarget.retargeting.body.targets import between, fit_human, hips_frame, leg_m, palm_axes, place_foot
from hand_retarget.solver.kinematics import forward
from hand_retarget.solver.minimise import minimise

SHORTEST_LEG_M, LONGEST_LEG_M = 0.2, 2.0
LIFTED_SHARE = 0.05
"""Of a foot's weight. In the air, a turn that the ankle cannot make must not twist the whole leg."""
FIRST_ITERATIONS, ITERATIONS = 200, 12


@kernel
def advance_body(plan: Record, state: Record, work: Record, grid: Floats, t: float) -> int:
    """Take `state.points` and `state.hands` at time t, update the pose, and return a status code."""
    status = _screen(state, t)
    if status != OK:
        return status
    tree, objective, dt = plan.tree, state.objective, t - state.last_t
    dt, state.last_t = dt if 0.0 < dt < plan.timeout_s else FRAME_S, t
    fit_human(plan, state, dt)
    world_from_hips = hips_frame(state.targets, plan.floating == 0)
    world_from_seed = compose(world_from_hips, frame_in(state.hips_from_root))
    _aim(plan, state, inverse(world_from_seed), dt)

    steady = plan.steady_weight * FRAME_S / dt if state.tracked else 0.0
    for i in range(tree.driven):
        if i >= plan.motors:
            state.q[i] = 0.0
        state.last_q[i], weight = state.q[i], plan.rest_weight[i] + (steady if i < plan.motors else 1e-6)
        objective.posture[i] = state.q[i] + plan.rest_weight[i] / weight * (plan.rest[i] - state.q[i])
        objective.posture_weight[i] = weight
    objective.iterations = ITERATIONS if state.tracked else FIRST_ITERATIONS
    minimise(tree, objective, grid, state.q[:], work)
    if state.tracked:
        most = plan.most_per_s * min(dt, FRAME_S)
        for i in range(plan.motors):
            state.q[i] = clip(state.q[i], state.last_q[i] - most, state.last_q[i] + most)
    state.tracked = 1
    if plan.floating:
        forward(tree, state.q[:], work.frames)
        seed_from_root = compose(frame_in(work.frames[tree.root]), frame_in(tree.body_from_root))
        set_frame(state.hips_from_root, orthonormal(compose(frame_in(state.hips_from_root), seed_from_root)))
        _set_base(state, compose(world_from_seed, seed_from_root))
    else:  # The root is the origin, so the fitted human is given in its frame too.
        for point in range(HEAD + 1):
            set_row(state.targets, point, place(inverse(world_from_seed), row(state.targets, point)))
    return OK


@kernel
def _screen(state: Record, t: float) -> int:
    total = abs(t)
    for point in range(HEAD + 1):
        total += norm(row(state.points, point))
    if not math.isfinite(total):
        return NOT_FINITE
    if leg_m(state.points) > LONGEST_LEG_M:
        return WRONG_UNITS
    spine, hips = (
        sub(between(state.points, SHOULDER), between(state.points, HIP)),
        sub(row(state.points, HIP), row(state.points, HIP + RIGHT)),
    )
    if leg_m(state.points) < SHORTEST_LEG_M or norm(cross(spine, hips)) < 1e-3:
        return COLLAPSED
    state.strays = state.strays + 1 if t <= state.last_t else 0
    return BACKWARD_STAMP if 0 < state.strays < STRAYS_TO_RESTART else OK


@kernel
def _aim(plan: Record, state: Record, seed_from_world: Frame, dt: float) -> None:
    objective = state.objective
    for side in range(2):
        first, palm = side * VECTORS_A_SIDE, palm_axes(state.hands[side])
        ahead, left, lifted = place_foot(plan, state, side, dt)
        foot = ahead, left
        for k in range(len(MARKED_PARTS)):
            part = MARKED_PARTS[k]
            point = (
                row(state.foot, side) if part == ANKLE and plan.floating else row(state.targets, part + side * RIGHT)
            )
            set_row(objective.vector_target, first + k, place(seed_from_world, point))
        is_seen = dot(palm[0], palm[0]) + dot(palm[1], palm[1]) > 1.9
        for k in range(2):
            set_row(objective.vector_target, first + FOOT_VECTORS + k, rotate(seed_from_world, scale(foot[k], LEVER_M)))
            objective.vector_weight[first + FOOT_VECTORS + k] = plan.foot_weight * lerp(1.0, LIFTED_SHARE, lifted)
            objective.vector_weight[first + HAND_VECTORS + k] = plan.hand_weight if is_seen else 0.0
            if is_seen:
                set_row(
                    objective.vector_target, first + HAND_VECTORS + k, rotate(seed_from_world, scale(palm[k], LEVER_M))
                )
    set_row(objective.table_up, 0, seed_from_world[2])
    objective.table_height = dot(seed_from_world[2], seed_from_world[3])


@kernel
def _set_base(state: Record, world_from_root: Frame) -> None:
    quaternion, agreement = quaternion_of(world_from_root), 0.0
    for i in range(4):
        agreement += quaternion[i] * state.root_pose[3 + i]
    for i in range(4):
        state.root_pose[3 + i] = quaternion[i] if agreement >= 0.0 else -quaternion[i]
    for i in range(3):
        state.root_pose[i] = world_from_root[3][i]
