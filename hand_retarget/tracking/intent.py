"""Turn a measured human hand into the joint positions that its owner means."""

from __future__ import annotations

import math

from hand_retarget.human.keypoints import TIPS
from hand_retarget.solver.jit import Record, kernel
from hand_retarget.solver.minimise import minimise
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
from hand_retarget.tracking.records import FINGERS, THUMB

SIZE_WINDOW_S = 2.0
RIVAL_M = 0.015
"""A finger this much farther from the thumb than the nearest takes no part in a pinch."""
FIST_FROM_RAD, FIST_RAD = math.radians(170.0), math.radians(215.0)
"""A finger curled this far is in a fist, however near the thumb lies."""
GIVE_WAY = 0.3
"""The share of a finger's travel, before its pinch pose, over which the thumb leaves its path."""


@kernel
def follow_vectors(plan: Record, state: Record) -> None:
    """`vector` mode: match the five scaled vectors from wrist to fingertip."""
    for k in range(len(TIPS)):
        vector = scale(row(state.human.points, TIPS[k]), plan.vector_scale)
        set_row(state.reach.vector_target, k, rotate(frame_in(plan.root_from_palm), vector))
    _reach(plan, state)


@kernel
def follow_intent(plan: Record, state: Record, dt: float) -> None:
    """`teleop` mode: the thumb goes where the human's is, fingers curl as far, and a near pinch becomes a true one."""
    state.size_age_s = min(state.size_age_s + dt, SIZE_WINDOW_S)
    state.size = lerp(state.size, state.human.size, min(dt / state.size_age_s, 1.0))
    _follow_thumb(plan, state)
    _follow_curls(plan, state)
    _share_out_pinches(plan.settings, state)
    _blend_pinches(plan, state)
    _give_way(plan, state)


@kernel
def _reach(plan: Record, state: Record) -> None:
    minimise(plan.tree, state.reach, state.reached, state.work)
    for i in range(plan.tree.driven):
        state.wanted[i] = state.reached[i]


@kernel
def _follow_thumb(plan: Record, state: Record) -> None:
    """Place the thumb's tip relative to the knuckles, which trackers agree on better than on the wrist."""
    points = state.human.points
    offset = scale(sub(row(points, TIPS[0]), knuckles_centre(points)), plan.thumb_scale / state.size)
    set_row(
        state.reach.vector_target, 0, place(frame_in(plan.root_from_palm), add(offset, (0.0, 0.0, plan.knuckles_m)))
    )
    _reach(plan, state)


@kernel
def _follow_curls(plan: Record, state: Record) -> None:
    opened, closed = plan.settings.open_curl_deg, plan.settings.closed_curl_deg
    for i in range(plan.tree.driven):
        if plan.finger_of[i] != THUMB:
            curl_deg = math.degrees(state.human.curl[plan.finger_of[i]])
            state.wanted[i] = plan.opened[i] + plan.travel[i] * clip((curl_deg - opened) / (closed - opened), 0.0, 1.0)


@kernel
def _gap_m(state: Record, finger: int) -> float:
    points = state.human.points
    return float(norm(sub(row(points, TIPS[1 + finger]), row(points, TIPS[0]))) / state.size)


@kernel
def _share_out_pinches(settings: Record, state: Record) -> None:
    """Give each finger its share of the thumb, at most one in all. Where two are as near, the first has it."""
    nearest_m, unclaimed = math.inf, 1.0
    for finger in range(FINGERS):
        nearest_m = min(nearest_m, _gap_m(state, finger))
    for finger in range(FINGERS):
        gap_m = _gap_m(state, finger)
        claim = unclaimed * smoothstep(gap_m - nearest_m, RIVAL_M, 0.0)
        unclaimed -= claim
        closeness = smoothstep(gap_m, settings.pinch_open_m, settings.pinch_closed_m)
        state.pinch_share[finger] = claim * closeness * smoothstep(state.human.curl[finger], FIST_RAD, FIST_FROM_RAD)


@kernel
def _blend_pinches(plan: Record, state: Record) -> None:
    for i in range(plan.tree.driven):
        free = state.wanted[i]
        for finger in range(FINGERS):
            if plan.finger_of[i] == THUMB or plan.finger_of[i] == finger:
                state.wanted[i] += state.pinch_share[finger] * (plan.pinch[finger, i] - free)


@kernel
def _give_way(plan: Record, state: Record) -> None:
    """Draw the thumb back to its pinch pose as a finger closes, so that it ends outside a fist and never under it."""
    for finger in range(FINGERS):
        if not plan.pinch_touches[finger]:
            continue
        to_go = -math.inf
        for i in range(plan.tree.driven):
            if plan.finger_of[i] == finger:
                to_go = max(to_go, (plan.pinch[finger, i] - state.wanted[i]) / plan.travel[i])
        for i in range(plan.tree.driven):
            if plan.finger_of[i] == THUMB and (state.wanted[i] - plan.pinch[finger, i]) / plan.travel[i] > 0.0:
                state.wanted[i] = lerp(state.wanted[i], plan.pinch[finger, i], smoothstep(to_go, GIVE_WAY, 0.0))
