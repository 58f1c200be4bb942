"""Scale a human's pose to the fitted bone lengths, and decide where the robot's feet should be."""

from __future__ import annotations

import math

from hand_retarget.human.bodies import ANKLE, ELBOW, HEAD, HIP, KNEE, NECK, PELVIS, RIGHT, SHOULDER, TOE, WRIST
from hand_retarget.human.keypoints import BASES
from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats
from hand_retarget.kernels.vectors import (
    Frame,
    Vector,
    add,
    clip,
    cross,
    dot,
    lerp,
    norm,
    row,
    scale,
    set_row,
    smoothstep,
    sub,
    unit,
)
from hand_retarget.retargeting.body.records import BodyPlan, BodyState

PLANTED_M_PER_S = 0.32
"""An ankle slower than this is planted, and is held in place."""
FARTHEST_HOLD_M = 0.12
"""A planted foot is dragged along once it is this far from the fitted human's."""
FARTHEST_HOLD_RAD = 0.5
"""It is turned along once its heading is this far from the human's."""
CREEP_M_PER_S = 0.015
"""Until then, it creeps toward the human's at this speed."""
CREEP_RAD_PER_S = 0.05
"""Its heading creeps at this rate."""
RELEASE_S = 0.06
"""The time constant with which a foot catches up once it is lifted."""
FLAT_BELOW_M = 0.015
"""A foot that is lifted by less lies flat."""
TILTED_FROM_M = 0.05
"""A foot that is lifted by more is pitched as the human's is."""
APART_M = 0.35
"""Wrists that are farther apart than this each follow their own arm."""
TOGETHER_M = 0.15
"""Wrists that are nearer than this are exactly as far apart as the human's."""
LEARNING_S = 0.5
"""The time constant with which the human's size and flat foot are learned."""
HIPS_SHARE = 0.15
"""How much the hips count in a foot's heading, beside the ankle's hinge."""


@kernel
def between(points: Floats, left: int) -> Vector:
    """Return the middle of a left point and its right one."""
    return scale(add(row(points, left), row(points, left + RIGHT)), 0.5)


@kernel
def _way(points: Floats, start: int, end: int) -> Vector:
    """Return the direction from one point to another."""
    return unit(sub(row(points, end), row(points, start)))


@kernel
def leg_m(points: Floats) -> float:
    """Return the mean length from hip to knee to ankle."""
    total = 0.0
    for side in range(0, 2 * RIGHT, RIGHT):
        for joint in range(side + HIP, side + ANKLE):
            total += norm(sub(row(points, joint + 1), row(points, joint)))
    return 0.5 * total


@kernel
def hips_frame(points: Floats, upright: bool) -> Frame:
    """Return the frame between the hips: y to the left, and z along the spine, or else straight up."""
    left = _way(points, HIP + RIGHT, HIP)
    up = (0.0, 0.0, 1.0) if upright else sub(between(points, SHOULDER), between(points, HIP))
    x = unit(cross(left, up))
    z = up if upright else cross(x, left)
    return x, cross(z, x), z, between(points, HIP)


@kernel
def fit_human(plan: BodyPlan, state: BodyState, dt: float) -> None:
    """Fill `state.targets` with the human's pose on the fitted bones, scaled by leg length, with the floor at z = 0."""
    points = state.points
    share = dt / (dt + LEARNING_S) if state.tracked else 1.0
    state.scale = lerp(state.scale, plan.leg_m / leg_m(points), share)
    lowest = min(points[ANKLE, 2], points[ANKLE + RIGHT, 2])
    if math.isfinite(plan.standing_ankle_m):
        state.ground_m = plan.standing_ankle_m
    elif not state.tracked or lowest < state.ground_m:
        state.ground_m = lowest
    _rebuild_with_fitted_bones(plan, state)
    _stand_on_floor(plan, state, lowest)


@kernel
def _rebuild_with_fitted_bones(plan: BodyPlan, state: BodyState) -> None:
    """From the hips outward, give each bone the human's direction and the fitted length."""
    points = state.points
    targets = state.targets
    hips = between(points, HIP)
    shoulders = add(hips, scale(unit(sub(between(points, SHOULDER), hips)), plan.torso_m))
    for side in range(0, 2 * RIGHT, RIGHT):
        for first, centre, last in ((HIP, hips, TOE), (SHOULDER, shoulders, WRIST)):
            outward = _way(points, first + RIGHT - side, first + side)
            set_row(targets, first + side, add(centre, scale(outward, plan.bone_m[first + side])))
            for joint in range(first + side + 1, last + side + 1):
                bone = scale(_way(points, joint - 1, joint), plan.bone_m[joint])
                set_row(targets, joint, add(row(targets, joint - 1), bone))
    _join_hands(points, targets)
    set_row(targets, PELVIS, hips)
    set_row(targets, NECK, shoulders)
    set_row(targets, HEAD, add(shoulders, scale(sub(row(points, HEAD), between(points, SHOULDER)), state.scale)))


@kernel
def _stand_on_floor(plan: BodyPlan, state: BodyState, lowest: float) -> None:
    """Shift the targets so that the feet are where the scaled human's are. `lowest` is the human's lower ankle's z."""
    points = state.points
    targets = state.targets
    # The pose is anchored at the feet, not the hips, so that different proportions do not drag a standing foot.
    left_share = smoothstep(points[ANKLE + RIGHT, 2] - points[ANKLE, 2], -0.1, 0.1)
    shift = (0.0, 0.0, plan.ankle_m - state.scale * state.ground_m)
    for side, weight in ((0, left_share), (RIGHT, 1.0 - left_share)):
        error = sub(scale(row(points, ANKLE + side), state.scale), row(targets, ANKLE + side))
        shift = add(shift, scale(error, weight))

    # The lower foot is no higher than the human's, whatever the other does.
    hover_m = min(targets[ANKLE, 2], targets[ANKLE + RIGHT, 2]) + shift[2] - plan.ankle_m
    shift = sub(shift, (0.0, 0.0, max(hover_m - state.scale * (lowest - state.ground_m), 0.0)))
    for point in range(HEAD + 1):
        set_row(targets, point, add(row(targets, point), shift))

    # A foot that the human lifts clears the floor too, although the fitted leg may be long enough to reach it.
    for side in range(0, 2 * RIGHT, RIGHT):
        lifted_m = min(state.scale * (points[ANKLE + side, 2] - state.ground_m), TILTED_FROM_M)
        rise_m = max(plan.ankle_m + lifted_m - targets[ANKLE + side, 2], 0.0)
        targets[ANKLE + side, 2] += rise_m
        targets[TOE + side, 2] += rise_m


@kernel
def _join_hands(points: Floats, targets: Floats) -> None:
    """Keep wrists that are close as close as the human's, which other shoulders and arms would not."""
    apart = sub(row(points, WRIST), row(points, WRIST + RIGHT))
    excess = sub(sub(row(targets, WRIST), row(targets, WRIST + RIGHT)), apart)
    for side in range(0, 2 * RIGHT, RIGHT):
        share = -0.5 if side == 0 else 0.5
        pull = scale(excess, share * smoothstep(norm(apart), APART_M, TOGETHER_M))
        set_row(targets, WRIST + side, add(row(targets, WRIST + side), pull))
        set_row(targets, ELBOW + side, add(row(targets, ELBOW + side), scale(pull, 0.5)))


@kernel
def place_foot(plan: BodyPlan, state: BodyState, side: int, dt: float) -> tuple[Vector, Vector, float]:
    """Update a foot's target. Return its forward and left axes, and how far it is lifted, from 0 to 1.

    A planted foot only creeps toward the fitted human's. One that is near the floor lies flat on it.
    """
    points = state.points
    at = side * RIGHT
    ankle = row(points, ANKLE + at)
    goal = row(state.targets, ANKLE + at)
    toe = _way(points, ANKLE + at, TOE + at)
    # The ankle's hinge gives the heading even when the toe points down or back. For a pointed foot, the hips do.
    left = add(cross(_way(points, ANKLE + at, KNEE + at), toe), scale(_way(points, HIP + RIGHT, HIP), HIPS_SHARE))
    heading = math.atan2(-left[0], left[1])
    moved = sub(ankle, row(state.last_ankle, side))
    behind = sub(goal, row(state.foot, side))
    behind_m = math.hypot(behind[0], behind[1])
    turn = math.atan2(math.sin(heading - state.heading[side]), math.cos(heading - state.heading[side]))

    is_planted = state.tracked != 0 and norm(moved) < PLANTED_M_PER_S * dt
    state.planted[side] = is_planted
    if not state.tracked:
        step = behind
        state.heading[side] = heading
    elif is_planted:
        step_m = max(CREEP_M_PER_S * dt, behind_m - FARTHEST_HOLD_M)
        step = scale(behind, min(step_m / (behind_m + 1e-12), 1.0))
        creep = clip(turn, -CREEP_RAD_PER_S * dt, CREEP_RAD_PER_S * dt)
        held = clip(turn, -FARTHEST_HOLD_RAD, FARTHEST_HOLD_RAD)
        state.heading[side] += creep + turn - held
    else:
        step = scale(moved, state.scale)
        step = add(step, scale(sub(behind, step), dt / (dt + RELEASE_S)))
        state.heading[side] += turn * dt / (dt + RELEASE_S)
    x, y, _ = add(row(state.foot, side), step)
    set_row(state.foot, side, (x, y, max(goal[2], plan.ankle_m)))
    set_row(state.last_ankle, side, ankle)

    flat = (math.cos(state.heading[side]), math.sin(state.heading[side]), 0.0)
    drop = math.atan2(-toe[2], dot(toe, flat))
    tilt = smoothstep(goal[2] - plan.ankle_m, FLAT_BELOW_M, TILTED_FROM_M)
    if is_planted:
        state.toe_drop[side] = lerp(state.toe_drop[side], drop, (1.0 - tilt) * dt / (dt + LEARNING_S))
    pitch = tilt * clip(drop - state.toe_drop[side], -1.5, 2.5)
    ahead = add(scale(flat, math.cos(pitch)), (0.0, 0.0, -math.sin(pitch)))
    return ahead, (-flat[1], flat[0], 0.0), tilt


@kernel
def palm_axes(keypoints: Floats) -> tuple[Vector, Vector]:
    """Return the way that a hand's fingers point, and the way to its thumb's side."""
    forward = _way(keypoints, 0, BASES[2])
    return forward, unit(cross(cross(forward, _way(keypoints, BASES[4], BASES[1])), forward))
