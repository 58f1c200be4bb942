"""One body's frame: check the points, scale them to the robot, place the feet and solve inverse kinematics.

It is solved in a *seed* frame: where the robot's root would be if it had moved just as the fitted human's hips did.
"""

from __future__ import annotations

import math

from hand_retarget.core.status import COLLAPSED, NOT_FINITE, OK, WRONG_UNITS
from hand_retarget.human.bodies import ANKLE, HEAD, HIP, RIGHT, SHOULDER
from hand_retarget.human.frame_checks import FRAME_S, check_stamp
from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats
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
    rotate,
    row,
    scale,
    set_frame,
    set_pose,
    set_row,
    sub,
)
from hand_retarget.retargeting.body.records import LEVER_M, MARKED_PARTS, BodyPlan, BodyState
from hand_retarget.retargeting.body.targets import between, fit_human, hips_frame, leg_m, palm_axes, place_foot
from hand_retarget.solver.kinematics import root_frame
from hand_retarget.solver.minimise import minimise
from hand_retarget.solver.records import Work

VECTORS_A_SIDE = 10
"""A side has a vector to each of its six marked points, then two along the foot's axes and two along the hand's."""
ANKLE_VECTOR = MARKED_PARTS.index(ANKLE)
FOOT_VECTORS = 6
HAND_VECTORS = 8
SHORTEST_LEG_M = 0.2
LONGEST_LEG_M = 2.0
LIFTED_SHARE = 0.05
"""The weight left on a lifted foot's orientation, so that a turn the ankle cannot make does not twist the leg."""
FIRST_ITERATIONS = 200
"""The first frame has no warm start."""
ITERATIONS = 12
LAST_STEP = 0.02
"""A step this short ends a solve."""
FOOT_MISS_M = 0.0003
"""A planted foot that is farther than this from its target is put back by a second solve."""
STIFF_WEIGHT = 1.0
"""In that solve, the cost of moving any joint, in square metres per square radian."""


@kernel
def advance_body(plan: BodyPlan, state: BodyState, work: Work, grid: Floats, t: float) -> int:
    """Take `state.points` and `state.hands` at time t, update the pose, and return a status code."""
    tree = plan.tree
    objective = state.objective
    elapsed_s = t - state.last_t
    status = _check_body(state, t)
    if status != OK:
        return status

    dt = elapsed_s if 0.0 < elapsed_s < plan.timeout_s else FRAME_S
    fit_human(plan, state, dt)
    world_from_hips = hips_frame(state.targets, plan.floating == 0)
    world_from_seed = compose(world_from_hips, frame_in(state.hips_from_root))
    _aim(plan, state, inverse(world_from_seed), dt)
    _hold_steady(plan, state, dt)

    objective.iterations = ITERATIONS if state.tracked else FIRST_ITERATIONS
    objective.is_bounded = 0
    objective.backtracks = 0
    objective.last_step = LAST_STEP
    minimise(tree, objective, grid, state.q[:], work)
    _limit_speed(plan, state, dt)
    state.tracked = 1

    if plan.floating:
        seed_from_root = root_frame(tree, state.q[:], work.frames)
        if _feet_miss_m(state, work) > FOOT_MISS_M:
            _put_feet_back(plan, state, grid, work)
            seed_from_root = root_frame(tree, state.q[:], work.frames)
        set_frame(state.hips_from_root, orthonormal(compose(frame_in(state.hips_from_root), seed_from_root)))
        set_pose(state.root_pose, 0, compose(world_from_seed, seed_from_root), state.root_pose)
    else:  # The root is the origin, so the fitted human is given in its frame too.
        for point in range(HEAD + 1):
            set_row(state.targets, point, place(inverse(world_from_seed), row(state.targets, point)))
    return OK


@kernel
def _hold_steady(plan: BodyPlan, state: BodyState, dt: float) -> None:
    """Start the base at the seed, and pull each joint both toward its rest and toward where it is.

    The two pulls are one posture term, at their weighted mean.
    """
    objective = state.objective
    steady = plan.steady_weight * FRAME_S / dt if state.tracked else 0.0
    for i in range(plan.tree.driven):
        is_of_base = i >= plan.motors
        if is_of_base:
            state.q[i] = 0.0
        state.last_q[i] = state.q[i]
        weight = plan.rest_weight[i] + (1e-6 if is_of_base else steady)
        objective.posture[i] = state.q[i] + plan.rest_weight[i] / weight * (plan.rest[i] - state.q[i])
        objective.posture_weight[i] = weight


@kernel
def _limit_speed(plan: BodyPlan, state: BodyState, dt: float) -> None:
    """Clip each motor to what it can reach in this frame, and leave those bounds in the objective."""
    tree = plan.tree
    objective = state.objective
    most = plan.most_per_s * min(dt, FRAME_S) if state.tracked else math.inf
    for i in range(tree.driven):
        if i < plan.motors:
            objective.lower[i] = max(tree.lower[i], state.last_q[i] - most)
            objective.upper[i] = min(tree.upper[i], state.last_q[i] + most)
        else:
            objective.lower[i] = -math.inf
            objective.upper[i] = math.inf
        state.q[i] = clip(state.q[i], objective.lower[i], objective.upper[i])


@kernel
def _feet_miss_m(state: BodyState, work: Work) -> float:
    """Return the greatest distance of a planted ankle from its target."""
    objective = state.objective
    miss_m = 0.0
    for side in range(2):
        k = side * VECTORS_A_SIDE + ANKLE_VECTOR
        ankle = place(frame_in(work.frames[objective.vector_body[k, 1]]), row(objective.vector_site[k], 1))
        miss_m = max(miss_m, state.planted[side] * norm(sub(ankle, row(objective.vector_target, k))))
    return miss_m


@kernel
def _put_feet_back(plan: BodyPlan, state: BodyState, grid: Floats, work: Work) -> None:
    """Solve again with every joint held stiffly, so that only the feet's errors are worth a move.

    A long step of the whole body leaves the feet a little off, since their paths curve, and so does the speed limit.
    """
    objective = state.objective
    for i in range(plan.tree.driven):
        objective.posture[i] = state.q[i]
        objective.posture_weight[i] = STIFF_WEIGHT
    objective.is_bounded = 1
    objective.backtracks = 1
    objective.last_step = 0.1 * LAST_STEP
    minimise(plan.tree, objective, grid, state.q[:], work)


@kernel
def _check_body(state: BodyState, t: float) -> int:
    """Refuse points that do not have the size of a body, and a stamp that is not later than the last."""
    total = abs(t)
    for point in range(HEAD + 1):
        total += norm(row(state.points, point))
    if not math.isfinite(total):
        return NOT_FINITE
    if leg_m(state.points) > LONGEST_LEG_M:
        return WRONG_UNITS
    spine = sub(between(state.points, SHOULDER), between(state.points, HIP))
    hips = sub(row(state.points, HIP), row(state.points, HIP + RIGHT))
    if leg_m(state.points) < SHORTEST_LEG_M or norm(cross(spine, hips)) < 1e-3:
        return COLLAPSED
    return check_stamp(state, t)


@kernel
def _aim(plan: BodyPlan, state: BodyState, seed_from_world: Frame, dt: float) -> None:
    """Set the vectors' targets and the floor, in the seed frame."""
    objective = state.objective
    for side in range(2):
        first = side * VECTORS_A_SIDE
        palm = palm_axes(state.hands[side])
        ahead, left, lifted = place_foot(plan, state, side, dt)
        foot = (ahead, left)
        for k in range(len(MARKED_PARTS)):
            part = MARKED_PARTS[k]
            is_held = part == ANKLE and plan.floating != 0
            point = row(state.foot, side) if is_held else row(state.targets, part + side * RIGHT)
            set_row(objective.vector_target, first + k, place(seed_from_world, point))
        is_seen = dot(palm[0], palm[0]) + dot(palm[1], palm[1]) > 1.9  # An unknown hand's axes are NaN or zero.
        for k in range(2):
            set_row(objective.vector_target, first + FOOT_VECTORS + k, rotate(seed_from_world, scale(foot[k], LEVER_M)))
            objective.vector_weight[first + FOOT_VECTORS + k] = plan.foot_weight * lerp(1.0, LIFTED_SHARE, lifted)
            objective.vector_weight[first + HAND_VECTORS + k] = plan.hand_weight if is_seen else 0.0
            if is_seen:
                lever = rotate(seed_from_world, scale(palm[k], LEVER_M))
                set_row(objective.vector_target, first + HAND_VECTORS + k, lever)
    set_row(objective.table_up, 0, seed_from_world[2])
    objective.table_height = dot(seed_from_world[2], seed_from_world[3])
