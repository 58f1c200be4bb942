"""Keep a grasp shut: while the operator only closes their hand, no joint may open.

Pinches and collisions both move one digit for another's sake, and would let go of what the hand holds. So each joint
has a *floor*, which rises as the joint closes, and falls only as the operator opens. It bounds the collision solve.
"""

from __future__ import annotations

import math

from hand_retarget.human.keypoints import TIPS
from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats
from hand_retarget.kernels.vectors import add, clip, lerp, norm, row, scale, set_row, smoothstep, sub
from hand_retarget.retargeting.hand.records import GRIPS, OPENINGS, Plan, State
from hand_retarget.retargeting.hand.teleop.following import closure_of, thumb_span_m

YIELD_RAD = 0.015
"""A floor lies this far below the joint, so that digits can still slide along each other."""
PLAY = 0.012
"""An opening counts only beyond this fraction of the range."""
PLAY_PER_NOISE = 8.0
"""That play grows by this many times the tracker's noise."""
JOINT_PLAY = 2.5
"""A single joint is noisier than a whole digit, and gets this many times the play."""
RELEASE_GAIN = 2.0
"""A floor falls this many times as fast as the operator opens."""
RELEASE_TRAVEL = 0.08
"""Over this much opening, it also goes the whole way to the joint's target."""
THUMB_RANGE_M = 0.1
"""The change of the thumb's span that counts as its whole range."""
SWEEP_M = 0.012
"""A thumb sweeps while it is this far from where it has lately been."""
SWEEP_S = 0.25
"""The time constant of that memory."""
EASING_S = 0.1
"""The time constant with which a floor gives way to a grip."""
LEAD = 0.05
"""The fingers are compared over this much closure."""

# They count as closing together as the slowest one's share of that travel rises from UNLIKE to ALIKE.
UNLIKE = 0.2
ALIKE = 0.5
TOGETHER_TRAVEL = 0.03
"""That judgement is averaged over this much closure."""


@kernel
def bound_joints(plan: Plan, state: State, dt: float) -> None:
    """Move the floors, and put them in `state.clear`."""
    hold = state.hold
    clear = state.clear
    tree = plan.tree
    play = PLAY + PLAY_PER_NOISE * state.noise
    opening = 0.0
    gripping = 0.0
    is_settled = _is_thumb_settled(state, dt)
    for digit in range(OPENINGS):
        closure = -thumb_span_m(state) / THUMB_RANGE_M if digit == 0 else closure_of(plan, state, digit - 1)
        opening = max(opening, _fall(hold.human_peak, digit, closure, play))
    for grip in range(GRIPS):
        gripping += state.share[grip]
    # A grip may need a joint to be more open. It gets that, unless the whole hand is closing.
    need = smoothstep(gripping, 0.0, 0.3) + smoothstep(gripping, 0.8, 1.0)
    easing = _leading(plan, state) * need * dt / EASING_S

    # Positions are divided by the travel here, so that each rises as its joint closes.
    for i in range(plan.motors):
        travel = plan.travel[i]
        floor = hold.floor[i]
        wanted = clear.posture[i] / travel
        if is_settled:
            floor = max(floor, state.cleared[i] / travel - YIELD_RAD / abs(travel))
        release = max(opening, _fall(hold.free_peak, i, state.free[i] / travel, JOINT_PLAY * play))
        gripped = (state.free[i] + state.assisted[i] / max(gripping, 1e-9)) / travel  # With the grips complete.
        floor -= release * (RELEASE_GAIN + max(0.0, floor - wanted) / RELEASE_TRAVEL)
        floor -= min(easing, 1.0) * max(0.0, floor - max(wanted, gripped))
        hold.floor[i] = floor if plan.holds[i] and state.fade >= 1.0 else -math.inf

        bound = clip(hold.floor[i] * travel, tree.lower[i], tree.upper[i])
        closes_upward = travel > 0.0
        clear.lower[i] = bound if closes_upward else tree.lower[i]
        clear.upper[i] = tree.upper[i] if closes_upward else bound


@kernel
def _is_thumb_settled(state: State, dt: float) -> bool:
    """Return False while the thumb sweeps across the hand. That is a gesture, and passes through no grasps."""
    lately = row(state.hold.thumb, 0)
    move = sub(scale(row(state.human.points, TIPS[0]), 1.0 / state.hand_size), lately)
    share = dt / (dt + SWEEP_S) if state.fade >= 1.0 else 1.0
    set_row(state.hold.thumb, 0, add(lately, scale(move, share)))
    return norm(move) < SWEEP_M


@kernel
def _fall(peaks: Floats, i: int, value: float, play: float) -> float:
    """Return how far a value has newly fallen, beyond some play below its peak."""
    fall = max(0.0, peaks[i] - value - play)
    peaks[i] = max(peaks[i] - fall, value)
    return float(fall)


@kernel
def _leading(plan: Plan, state: State) -> float:
    """Return 0 if the fingers last closed all together, as in a power grasp, and 1 if some of them led.

    This is averaged over their travel and not over time, so it lasts while they rest.
    """
    hold = state.hold
    least = math.inf
    most = 1e-9
    for finger in range(plan.fingers):
        lead = closure_of(plan, state, finger) - hold.closures[finger]
        least = min(least, lead)
        most = max(most, abs(lead))
    share = max(0.0, 1.0 - LEAD / most)
    for finger in range(plan.fingers):
        hold.closures[finger] = lerp(hold.closures[finger], closure_of(plan, state, finger), share)
    alike = smoothstep(least / most, UNLIKE, ALIKE)
    hold.together = lerp(hold.together, alike, min(1.0, share * most / TOGETHER_TRAVEL))
    return smoothstep(hold.together, 0.6, 0.3)
