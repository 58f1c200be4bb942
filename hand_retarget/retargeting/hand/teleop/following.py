"""`teleop` mode on a dexterous hand, which also follows each joint's bend, finger spread and the thumb's direction."""

from __future__ import annotations

import math

from hand_retarget.human.hand_features import bone
from hand_retarget.human.keypoints import BASES, TIPS
from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats
from hand_retarget.kernels.vectors import clip, frame_in, rotate, scale, set_row, smoothstep, unit
from hand_retarget.retargeting.hand.records import Plan, State
from hand_retarget.solver.minimise import minimise
from hand_retarget.solver.records import Work

UNSPREAD_FROM, UNSPREAD = 0.35, 0.85
"""Between these closures a finger stops following the human's spread, which in a fist would only cause collisions."""
CAUGHT_COST = 0.004
"""Above this cost the digits may be caught. It is about that of one joint a tenth of its range from its target."""


@kernel
def closure_of(plan: Plan, state: State, finger: int) -> float:
    """Return a finger's *closure*: its curl within the operator's calibrated range, where 0 is open and 1 closed."""
    opened = plan.open_curl[finger]
    return float((state.human.curl[finger] - opened) / (plan.closed_curl[finger] - opened))


@kernel
def aim_thumb_bone(plan: Plan, state: State) -> None:
    """Aim the thumb's last link along the human's."""
    way = scale(unit(bone(state.human.points, TIPS[0] - 1)), plan.end_link_m[0])
    set_row(state.reach.vector_target, 1, rotate(frame_in(plan.root_from_palm), way))


@kernel
def follow_bends_and_spread(plan: Plan, state: State) -> None:
    """Bend each joint as the matching human joint is bent, and spread the fingers as the human's are spread."""
    for i in range(plan.motors):
        finger, share = plan.finger_of[i], plan.bend_share[i]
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


@kernel
def free_if_caught(plan: Plan, state: State, work: Work, grid: Floats, cost: float) -> None:
    """If collisions keep the hand far from its target, solve again from the target, and keep a much better result.

    Digits with many joints can hook each other, which is a local minimum that a warm start never leaves.
    """
    if cost > CAUGHT_COST:
        for i in range(plan.motors):
            state.spare[i] = state.clear.posture[i]
        if minimise(plan.tree, state.clear, grid, state.spare[:], work) < 0.5 * cost:
            for i in range(plan.motors):
                state.pose[i] = state.spare[i]
