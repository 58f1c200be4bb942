"""Turn a measured human hand into joint targets for `teleop` mode, with near pinches closed into true ones."""

from __future__ import annotations

import math

from hand_retarget.human.hand_features import knuckles_centre
from hand_retarget.human.keypoints import TIPS
from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.vectors import add, clip, frame_in, lerp, norm, place, row, scale, set_row, smoothstep, sub
from hand_retarget.retargeting.hand.records import THUMB, Plan, State
from hand_retarget.retargeting.hand.teleop.extra_joints import aim_thumb_bone, closure_of, follow_bends_and_spread

SIZE_WINDOW_S = 2.0
RIVAL_M = 0.015
"""A finger this much farther from the thumb than the nearest takes no part in a pinch."""
LOYALTY_M, HANDOVER_S = 0.002, 0.06
"""The thumb switches to another finger only if that is this much nearer, and the switch takes this long."""
THUMB_YIELD, PINCH_FIRMNESS = 0.1, 30.0
"""The cost of pushing the thumb aside, and of pushing a pinching digit, relative to a free finger's."""
FIST_FROM, FIST = 0.82, 1.05
"""Between these closures a finger becomes part of a fist and stops pinching, however near the thumb is."""
STRAIGHT, BENT = 0.0, 0.205
"""Between these closures a finger starts to pinch. A straight finger does not pinch a thumb that lies beside it."""
GIVE_WAY = 0.3
"""The fraction of a joint's range over which the thumb leaves a closing finger's path."""
STAND_OFF = 0.08
"""The fraction of its range by which the thumb then stays back when no pinch is intended."""


@kernel
def aim_thumb(plan: Plan, state: State, dt: float) -> None:
    """Update the estimate of the operator's hand size, and set the target of the thumb tip.

    The target is relative to the knuckles, because trackers agree on those better than on the wrist.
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
def shape_fingers(plan: Plan, state: State, dt: float) -> None:
    """With the thumb solved, curl the fingers as the human's are curled, and close a near pinch into a true one."""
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
def _follow_curls(plan: Plan, state: State) -> None:
    for i in range(plan.motors):
        if plan.finger_of[i] != THUMB:
            closure = clip(closure_of(plan, state, plan.finger_of[i]), 0.0, 1.0)
            state.wanted[i] = plan.opened[i] + plan.closing[i] * closure


@kernel
def _gap_m(state: State, finger: int) -> float:
    points = state.human.points
    return float(norm(sub(row(points, TIPS[1 + finger]), row(points, TIPS[0]))) / state.hand_size)


@kernel
def _share_out_thumb(plan: Plan, state: State) -> None:
    """Divide the thumb among the fingers by nearness. The shares sum to at most one, and the index has priority."""
    nearest_m, unclaimed = math.inf, 1.0
    for finger in range(plan.fingers):
        nearest_m = min(nearest_m, _gap_m(state, finger))
    for finger in range(plan.fingers):
        state.claim[finger] = unclaimed * smoothstep(_gap_m(state, finger) - nearest_m, RIVAL_M, 0.0)
        unclaimed -= state.claim[finger]


@kernel
def _choose_partner(plan: Plan, state: State, dt: float) -> None:
    """Assign the thumb to the nearest finger alone, because a blend of two pinches would touch neither."""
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
def _rank_joints(plan: Plan, state: State) -> None:
    """Set each joint's weight in the collision solve. A free thumb gives way first, and a pinch last."""
    for i in range(plan.motors):
        cost = THUMB_YIELD if plan.finger_of[i] == THUMB else 1.0
        if plan.one_partner or plan.dexterous:
            cost = lerp(cost, PINCH_FIRMNESS, smoothstep(state.pinching[i], 0.7, 1.0))
        state.clear.posture_weight[i] = cost / plan.travel[i] ** 2


@kernel
def _blend_pinches(plan: Plan, state: State) -> None:
    for i in range(plan.motors):
        free, state.pinching[i] = state.wanted[i], 0.0
        for finger in range(plan.fingers):
            if plan.finger_of[i] == THUMB or plan.finger_of[i] == finger:
                state.wanted[i] += state.pinch_share[finger] * (plan.pinch[finger, i] - free)
                state.pinching[i] += state.pinch_share[finger]


@kernel
def _past_pinch(plan: Plan, state: State, finger: int, i: int) -> float:
    """Return how far a joint's target is closed beyond a finger's pinch pose, as a fraction of its range."""
    return float((state.wanted[i] - plan.pinch[finger, i]) / plan.travel[i])


@kernel
def _give_way(plan: Plan, state: State, finger: int) -> None:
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
