"""Turn a measured human hand into the joint positions that its owner means."""

from __future__ import annotations

import math

from hand_retarget.human.hand_features import knuckles_centre
from hand_retarget.human.keypoints import TIPS
from hand_retarget.kernels.jit import Record, kernel
from hand_retarget.kernels.vectors import (
    add,
    clip,
    frame_in,
    lerp,
    norm,
    place,
    row,
    scale,
    set_row,
    smoothstep,
    sub,
)
from hand_retarget.retargeting.hand.records import THUMB
from hand_retarget.retargeting.hand.teleop.extra_joints import aim_thumb_bone, closure_of, follow_bends_and_spread

SIZE_WINDOW_S = 2.0
RIVAL_M = 0.015
"""A finger this much farther from the thumb than the nearest takes no part in a pinch."""
LOYALTY_M, HANDOVER_S = 0.002, 0.06
"""A thumb that must choose leaves its finger for one so much nearer, and takes so long to do it."""
THUMB_YIELD, PINCH_FIRMNESS = 0.1, 30.0
"""What it costs to push the thumb aside, and a pinching digit, where a finger costs one."""
FIST_FROM, FIST = 0.82, 1.05
"""A finger with this closure is in a fist, however near the thumb lies."""
STRAIGHT, BENT = 0.0, 0.205
"""Nor does a straight finger pinch a thumb that lies alongside it."""
GIVE_WAY = 0.3
"""The share of a joint's travel over which the thumb leaves a closing finger's path."""
STAND_OFF = 0.08
"""The share of its travel by which the thumb then keeps back from a pinch that is not meant."""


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
    if state.reach.vectors > 1:
        aim_thumb_bone(plan, state)


@kernel
def shape_fingers(plan: Record, state: Record, dt: float) -> None:
    """`teleop` mode, with the thumb placed: curl the fingers as the human's, and make a near pinch a true one."""
    if plan.dexterous:
        follow_bends_and_spread(plan, state)
    else:
        _follow_curls(plan, state)
    if plan.one_partner:
        _choose_partner(plan, state, dt)
    else:
        _share_out_thumb(plan, state)
    for finger in range(plan.fingers):
        closeness = smoothstep(_gap_m(state, finger), plan.pinch_open_m, plan.pinch_closed_m)
        closure = closure_of(plan, state, finger)
        poised = smoothstep(closure, STRAIGHT, BENT) * smoothstep(closure, FIST, FIST_FROM)
        state.pinch_share[finger] = state.claim[finger] * closeness * poised * plan.pinch_allowed[finger]
    _blend_pinches(plan, state)
    for finger in range(plan.fingers):
        if plan.pinch_touches[finger] and not plan.dexterous:
            _give_way(plan, state, finger)
    _rank_joints(plan, state)


@kernel
def _follow_curls(plan: Record, state: Record) -> None:
    for i in range(plan.motors):
        if plan.finger_of[i] != THUMB:
            state.wanted[i] = plan.opened[i] + plan.closing[i] * clip(
                closure_of(plan, state, plan.finger_of[i]), 0.0, 1.0
            )


@kernel
def _gap_m(state: Record, finger: int) -> float:
    points = state.human.points
    return float(norm(sub(row(points, TIPS[1 + finger]), row(points, TIPS[0]))) / state.hand_size)


@kernel
def _share_out_thumb(plan: Record, state: Record) -> None:
    """Give each finger its share of the thumb, at most one in all. Where two are as near, the first has it."""
    nearest_m, unclaimed = math.inf, 1.0
    for finger in range(plan.fingers):
        nearest_m = min(nearest_m, _gap_m(state, finger))
    for finger in range(plan.fingers):
        state.claim[finger] = unclaimed * smoothstep(_gap_m(state, finger) - nearest_m, RIVAL_M, 0.0)
        unclaimed -= state.claim[finger]


@kernel
def _choose_partner(plan: Record, state: Record, dt: float) -> None:
    """Give the whole thumb to the nearest finger. Shared between two, it would touch neither."""
    for finger in range(plan.fingers):
        if _gap_m(state, finger) < _gap_m(state, state.partner) - LOYALTY_M:
            state.partner = finger
    step, others = dt / HANDOVER_S if state.tracked and not state.holding else 1.0, 0.0
    for finger in range(plan.fingers):
        if finger != state.partner:
            nearness = smoothstep(_gap_m(state, finger), plan.pinch_open_m, plan.pinch_closed_m)
            state.claim[finger] = clip(state.claim[finger] - step, 0.0, nearness)
            others += state.claim[finger]
    state.claim[state.partner] = 1.0 - others


@kernel
def _rank_joints(plan: Record, state: Record) -> None:
    """Set what it costs to push each joint aside. A free thumb yields first, and a pinch last."""
    for i in range(plan.motors):
        cost = THUMB_YIELD if plan.finger_of[i] == THUMB else 1.0
        if plan.one_partner or plan.dexterous:
            cost = lerp(cost, PINCH_FIRMNESS, smoothstep(state.pinching[i], 0.7, 1.0))
        state.clear.posture_weight[i] = cost / plan.travel[i] ** 2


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
    for other in range(plan.fingers):
        if other != finger and plan.pinch_touches[other]:  # That pinch lies beyond this finger's path.
            need *= 1.0 - state.pinch_share[other]
    for i in range(plan.motors):
        if plan.finger_of[i] == THUMB:
            excess = _past_pinch(plan, state, finger, i) + STAND_OFF * (1.0 - state.pinch_share[finger])
            state.wanted[i] -= need * max(excess, 0.0) * plan.travel[i]
