"""The *free* pose of `teleop` mode, in which each digit follows the operator's and no other."""

from __future__ import annotations

import math

from hand_retarget.human.hand_features import bone, knuckles_centre
from hand_retarget.human.keypoints import BASES, TIPS
from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats
from hand_retarget.kernels.vectors import (
    Frame,
    Vector,
    add,
    clip,
    dot,
    frame_in,
    lerp,
    norm,
    place,
    rotate,
    row,
    scale,
    set_row,
    smoothstep,
    sub,
    unit,
)
from hand_retarget.retargeting.hand.records import THUMB, Plan, State
from hand_retarget.robot.hand.grip_point import HUMAN_GRIP_M
from hand_retarget.solver.minimise import minimise
from hand_retarget.solver.records import Work

SIZE_WINDOW_S = 2.0
"""The time over which the size of the operator's hand is averaged."""
NEAREST_SWING_M = 0.045
"""A thumb's tip that is nearer the palm counts as this far from it, since its angle would be mostly noise."""
PALM_DEPTH_M = 0.01
"""The thumb swings about an axis this far behind the palm's plane."""
UNSPREAD_FROM = 0.35
"""From this closure on, a finger follows the human's spread less. In a fist, that would only cause collisions."""
UNSPREAD = 0.85
"""At this closure it does not follow it at all."""


@kernel
def closure_of(plan: Plan, state: State, finger: int) -> float:
    """Return a finger's *closure*: its curl within the operator's calibrated range, where 0 is open and 1 closed."""
    opened = plan.open_curl[finger]
    return float((state.human.curl[finger] - opened) / (plan.closed_curl[finger] - opened))


@kernel
def thumb_span_m(state: State) -> float:
    """Return the distance from the thumb's tip to the little finger's knuckle, which falls as the thumb closes."""
    return float(norm(sub(row(state.human.points, TIPS[0]), row(state.human.points, BASES[-1]))) / state.hand_size)


@kernel
def thumb_swing(plan: Plan, tip: Vector) -> float:
    """Return the angle by which a thumb's tip, in the palm frame, has swung across the palm."""
    return math.atan2(max(tip[0], NEAREST_SWING_M) + PALM_DEPTH_M, plan.handedness * (tip[1] - plan.thumb_base_m))


@kernel
def follow_size(state: State, dt: float) -> None:
    """Update the estimate of the operator's hand size."""
    state.size_age_s = min(state.size_age_s + dt, SIZE_WINDOW_S)
    state.hand_size = lerp(state.hand_size, state.human.hand_size, min(dt / state.size_age_s, 1.0))


@kernel
def follow_digits(plan: Plan, state: State, work: Work, grid: Floats, dt: float) -> None:
    """Put the free pose in `state.free` and `state.wanted`."""
    follow_size(state, dt)
    _follow_thumb(plan, state, work, grid)
    if plan.dexterous:
        _follow_bends_and_spread(plan, state)
    else:
        _follow_curls(plan, state)
    for i in range(plan.motors):
        state.free[i] = state.wanted[i]


@kernel
def palm_at_grip(plan: Plan, state: State) -> Frame:
    """Return the robot's palm frame in the world: turned as the operator's, and with its grip point on theirs."""
    x, y, z = HUMAN_GRIP_M
    grip = add(knuckles_centre(state.human.points), (x, plan.handedness * y, z))
    palm = frame_in(state.human.world_from_palm)
    return palm[0], palm[1], palm[2], place(palm, sub(grip, row(plan.grip_point, 0)))


@kernel
def _follow_thumb(plan: Plan, state: State, work: Work, grid: Floats) -> None:
    """Put the thumb's joints in `state.wanted`.

    The tip's target is relative to the knuckles, because trackers agree on those better than on the wrist.
    """
    points = state.human.points
    reach = state.reach
    root_from_palm = frame_in(plan.root_from_palm)
    offset = scale(sub(row(points, TIPS[0]), knuckles_centre(points)), plan.thumb_scale / state.hand_size)
    tip = add(offset, (0.0, 0.0, plan.knuckles_m))
    set_row(reach.vector_target, 0, place(root_from_palm, tip))
    if reach.vectors > 1:  # A thumb with motors to spare also follows the direction of the last bone.
        way = scale(unit(bone(points, TIPS[0] - 1)), plan.end_link_m[0])
        set_row(reach.vector_target, 1, rotate(root_from_palm, way))
    else:
        features = (thumb_swing(plan, tip), plan.thumb_scale * thumb_span_m(state), 1.0)
        for i in range(plan.thumb.driven):
            reach.posture[i] = dot(row(plan.thumb_map, i), features)
    minimise(plan.thumb, reach, grid, state.reached[:], work)
    for i in range(plan.motors):
        state.wanted[i] = plan.resting[i]
    for i in range(plan.thumb.driven):
        state.wanted[plan.thumb_motor[i]] = state.reached[i]


@kernel
def _follow_curls(plan: Plan, state: State) -> None:
    """Close each finger as far as the human's is curled."""
    for i in range(plan.motors):
        if plan.finger_of[i] != THUMB:
            closure = clip(closure_of(plan, state, plan.finger_of[i]), 0.0, 1.0)
            state.wanted[i] = plan.opened[i] + plan.closing[i] * closure


@kernel
def _follow_bends_and_spread(plan: Plan, state: State) -> None:
    """Bend each joint as the matching human joint is bent, and spread the fingers as the human's are spread."""
    for i in range(plan.motors):
        finger = plan.finger_of[i]
        share = plan.bend_share[i]
        if share > 0.0:
            bend = 0.0
            for k in range(3):
                bend += plan.bends[i, k] * state.human.bends[finger, k]
            closure = (bend / share - plan.open_curl[finger]) / (plan.closed_curl[finger] - plan.open_curl[finger])
            state.wanted[i] = plan.opened[i] + plan.closing[i] * max(closure, 0.0)
        elif not plan.of_thumb[i]:
            state.wanted[i] = plan.opened[i]
            for other in range(plan.fingers):
                if plan.spread[i, other] != 0.0:
                    heading = math.asin(clip(unit(bone(state.human.points, BASES[1 + other]))[1], -1.0, 1.0))
                    freedom = smoothstep(closure_of(plan, state, other), UNSPREAD, UNSPREAD_FROM)
                    state.wanted[i] += plan.spread[i, other] * freedom * (heading - plan.heading[other])
        state.wanted[i] = clip(state.wanted[i], plan.tree.lower[i], plan.tree.upper[i])
