"""Read from the operator's hand which grip they mean, and how far they have closed it. No reading ever switches."""

from __future__ import annotations

import math

from hand_retarget.human.keypoints import BASES, TIPS
from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.vectors import clip, norm, row, smoothstep, sub
from hand_retarget.retargeting.hand.records import Plan, State
from hand_retarget.retargeting.hand.teleop.following import closure_of
from hand_retarget.retargeting.hand.touch_gap import learn
from hand_retarget.solver.kinematics import point_at
from hand_retarget.solver.proximity import gap_between

LEAST_GAIN = 1.4
"""The least ratio of the robot's gap to the operator's. It is greater if the free pose would not otherwise be met."""

# A finger loses its claim to the thumb as it goes from ALIKE_M to RIVAL_M farther from it than the nearest finger.
ALIKE_M = 0.004
RIVAL_M = 0.022
UNUSUAL_TRIPOD = 0.5
"""On a dexterous hand, both shrink to this share for the ring and little fingers, whose tripods touch less surely."""

# From the closure STRAIGHT to BENT, a finger starts to pinch. A straight one does not pinch a thumb beside it.
STRAIGHT = 0.05
BENT = 0.22

# A curled finger often lies near the thumb by chance. From the closure CURLING to CURLED, its pinch's closing gap
# therefore falls to CURLED_GAP_M. From FIST_FROM to FIST it becomes part of a fist, and stops pinching.
CURLING = 0.65
CURLED = 0.85
CURLED_GAP_M = 0.017
FIST_FROM = 0.8
FIST = 1.0

# A pinch turns into a key pinch as the thumb goes from AT_TIP_M to BESIDE_M nearer the index finger's middle bone than
# its tip, and that finger closes from KEY_FROM to KEY.
AT_TIP_M = 0.0
BESIDE_M = 0.019
KEY_FROM = 0.5
KEY = 0.75

# A key pinch closes as the thumb's distance from that bone falls from KEY_OPEN_M to KEY_CLOSED_M.
KEY_OPEN_M = 0.036
KEY_CLOSED_M = 0.018


@kernel
def read_intent(plan: Plan, state: State, dt: float) -> None:
    """Fill `state.intent`, and learn the gaps at which the operator's pinches close."""
    intent = state.intent
    for finger in range(plan.fingers):
        intent.gap_m[finger] = pinch_gap_m(state, finger)
    side_m = _side_gap_m(state)
    is_beside = smoothstep(intent.gap_m[0] - side_m, AT_TIP_M, BESIDE_M)
    intent.keyness = is_beside * smoothstep(closure_of(plan, state, 0), KEY_FROM, KEY)

    for finger in range(plan.fingers):
        closure = closure_of(plan, state, finger)
        poised = smoothstep(closure, STRAIGHT, BENT) * smoothstep(closure, FIST, FIST_FROM) * plan.pinch_allowed[finger]
        if plan.settings.learn_pinch:
            gap_m = intent.gap_m[finger] if poised > 0.5 else math.inf  # A fist or a flat hand teaches nothing.
            learn(state.touch, finger, gap_m, dt)
        intent.claim[finger] = _claim(plan, state, finger)
        intent.closing[finger] = intent.claim[finger] * poised * (1.0 - intent.keyness)
        if intent.closing[finger] > 0.0:
            intent.closing[finger] *= _closeness(plan, state, finger)

    keying = intent.keyness * smoothstep(side_m, KEY_OPEN_M, KEY_CLOSED_M) * plan.pinch_allowed[0]
    pinching = 0.0
    for finger in range(plan.fingers):
        pinching = max(pinching, intent.closing[finger])
    intent.closing[0] += keying
    intent.gripping = pinching + keying


@kernel
def pinch_gap_m(state: State, finger: int) -> float:
    """Return the distance from the thumb's tip to a finger's, scaled to an average hand."""
    points = state.human.points
    return float(norm(sub(row(points, TIPS[1 + finger]), row(points, TIPS[0]))) / state.hand_size)


@kernel
def _claim(plan: Plan, state: State, finger: int) -> float:
    """Return 1 for a finger that is as near to the thumb as any, and 0 for one that is clearly farther."""
    gap_m = state.intent.gap_m
    behind_m = 0.0
    for other in range(plan.fingers):
        are_index_and_middle = finger + other == 1
        leeway = UNUSUAL_TRIPOD if plan.dexterous and not are_index_and_middle else 1.0
        behind_m = max(behind_m, (gap_m[finger] - gap_m[other]) / leeway)
    return smoothstep(behind_m, RIVAL_M, ALIKE_M)


@kernel
def _side_gap_m(state: State) -> float:
    """Return the distance from the thumb's tip to the middle bone of the index finger."""
    points = state.human.points
    tip = row(points, TIPS[0])
    thumb = (tip, tip, 0.0)
    middle_bone = (row(points, BASES[1] + 1), row(points, BASES[1] + 2), 0.0)
    return float(gap_between(thumb, middle_bone) / state.hand_size)


@kernel
def _closeness(plan: Plan, state: State, finger: int) -> float:
    """Return the share of a pinch that makes the robot's gap proportional to the operator's, less the closing gap."""
    closed_m = state.touch.closed_m[finger]
    curled = smoothstep(closure_of(plan, state, finger), CURLING, CURLED)
    gap_m = state.intent.gap_m[finger] + curled * max(closed_m - CURLED_GAP_M, 0.0)
    open_m = plan.pinch_open_m
    if gap_m >= open_m:
        return 0.0
    thumb = point_at(plan.tree, state.wanted, plan.pad_body[0], row(plan.pad_site, 0))
    pad = point_at(plan.tree, state.wanted, plan.pad_body[1 + finger], row(plan.pad_site, 1 + finger))
    # The robot's gap without the pinch, beyond its gap in it, at the human's scale.
    free_m = max((norm(sub(pad, thumb)) - plan.pinched_m[finger]) / plan.thumb_scale, gap_m, 1e-6)
    gain = max(LEAST_GAIN, (free_m + open_m - gap_m) / (open_m - closed_m))
    return clip(1.0 - gain * (gap_m - closed_m) / free_m, 0.0, 1.0)
