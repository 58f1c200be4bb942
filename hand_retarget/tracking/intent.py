"""Turn a measured human hand into the joint positions that its owner means."""

from __future__ import annotations

import math

from hand_retarget.human.keypoints import TIPS
from hand_retarget.solver.jit import Record, kernel
from hand_retarget.solver.vectors import (
    add,
    clip,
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
)
from hand_retarget.tracking.measure import knuckles_centre
from hand_retarget.tracking.records import THUMB

SIZE_WINDOW_S = 2.0
RIVAL_M = 0.015
"""A finger this much farther from the thumb than the nearest takes no part in a pinch."""
FIST_FROM, FIST = 0.82, 1.05
"""A finger with this closure is in a fist, however near the thumb lies."""
STRAIGHT, BENT = 0.0, 0.205
"""Nor does a straight finger pinch a thumb that lies alongside it."""
GIVE_WAY = 0.3
"""The share of a joint's travel over which the thumb leaves a closing finger's path."""
STAND_OFF = 0.08
"""The share of its travel by which the thumb then keeps back from a pinch that is not meant."""


@kernel
def aim_vectors(plan: Record, state: Record) -> None:
    """`vector` mode: aim at the five scaled vectors from wrist to fingertip."""
    for k in range(1 + plan.fingers):
        vector = scale(row(state.human.points, TIPS[k]), plan.vector_scale)
        set_row(state.reach.vector_target, k, rotate(frame_in(plan.root_from_palm), vector))


@kernel
def aim_thumb(plan: Record, state: Record, dt: float) -> None:
    """`teleop` mode: update the operator's size, and aim the thumb's tip at the human's.

    It is placed relative to the knuckles, which trackers agree on better than on the wrist.
    """
    state.size_age_s = min(state.size_age_s + dt, SIZE_WINDOW_S)
    state.hand_size = lerp(state.hand_size, state.human.hand_size, min(dt / state.size_age_s, 1.0))
    points = state.human.points
    offset = scale(sub(row(points, TIPS[0]), knuckles_centre(points)), plan.thumb_scale / state.hand_size)
    in_palm = add(offset, (0.0, 0.0, plan.knuckles_m))
    set_row(state.reach.vector_target, 0, place(frame_in(plan.root_from_palm), in_palm))


@kernel
def shape_fingers(plan: Record, state: Record) -> None:
    """`teleop` mode, with the thumb placed: curl the fingers as the human's, and make a near pinch a true one."""
    _follow_curls(plan, state)
    _share_out_pinches(plan, state)
    _blend_pinches(plan, state)
    for finger in range(plan.fingers):
        if plan.pinch_touches[finger]:
            _give_way(plan, state, finger)


@kernel
def _closure(plan: Record, state: Record, finger: int) -> float:
    """Return a finger's curl on the operator's scale: 0 is open and 1 closed."""
    opened = plan.open_curl[finger]
    return float((state.human.curl[finger] - opened) / (plan.closed_curl[finger] - opened))


@kernel
def _follow_curls(plan: Record, state: Record) -> None:
    for i in range(plan.motors):
        if plan.finger_of[i] != THUMB:
            state.wanted[i] = plan.opened[i] + plan.travel[i] * clip(_closure(plan, state, plan.finger_of[i]), 0.0, 1.0)


@kernel
def _gap_m(state: Record, finger: int) -> float:
    points = state.human.points
    return float(norm(sub(row(points, TIPS[1 + finger]), row(points, TIPS[0]))) / state.hand_size)


@kernel
def _share_out_pinches(plan: Record, state: Record) -> None:
    """Give each finger its share of the thumb, at most one in all. Where two are as near, the first has it."""
    nearest_m, unclaimed = math.inf, 1.0
    for finger in range(plan.fingers):
        nearest_m = min(nearest_m, _gap_m(state, finger))
    for finger in range(plan.fingers):
        gap_m = _gap_m(state, finger)
        claim = unclaimed * smoothstep(gap_m - nearest_m, RIVAL_M, 0.0)
        unclaimed -= claim
        closeness = smoothstep(gap_m, plan.pinch_open_m, plan.pinch_closed_m)
        closure = _closure(plan, state, finger)
        poised = smoothstep(closure, STRAIGHT, BENT) * smoothstep(closure, FIST, FIST_FROM)
        state.pinch_share[finger] = claim * closeness * poised


@kernel
def _blend_pinches(plan: Record, state: Record) -> None:
    for i in range(plan.motors):
        free, state.pinching[i] = state.wanted[i], 0.0
        for finger in range(plan.fingers):
            if plan.finger_of[i] == THUMB or plan.finger_of[i] == finger:
                state.wanted[i] += state.pinch_share[finger] * (plan.pinch[finger, i] - free)
                state.pinching[i] += state.pinch_share[finger]


@kernel
def _past_pinch(plan: Record, state: Record, finger: int, i: int) -> float:
    """Return how much further a joint is wanted closed than in a finger's pinch, as a share of its travel."""
    return float((state.wanted[i] - plan.pinch[finger, i]) / plan.travel[i])


@kernel
def _give_way(plan: Record, state: Record, finger: int) -> None:
    """Draw back a thumb that lies in a closing finger's path, so that it ends outside a fist and never caught under it.

    The pinch pose marks where their paths cross. Collision handling alone would stop the finger on top of the thumb.
    """
    finger_past, thumb_past = math.inf, math.inf
    for i in range(plan.motors):
        if plan.finger_of[i] == finger:
            finger_past = min(finger_past, _past_pinch(plan, state, finger, i))
        elif plan.finger_of[i] == THUMB:
            thumb_past = min(thumb_past, _past_pinch(plan, state, finger, i))
    need = smoothstep(finger_past, -GIVE_WAY, 0.0) * smoothstep(thumb_past, -1.5 * GIVE_WAY, -0.5 * GIVE_WAY)
    for i in range(plan.motors):
        if plan.finger_of[i] == THUMB:
            excess = _past_pinch(plan, state, finger, i) + STAND_OFF * (1.0 - state.pinch_share[finger])
            state.wanted[i] -= need * max(excess, 0.0) * plan.travel[i]
