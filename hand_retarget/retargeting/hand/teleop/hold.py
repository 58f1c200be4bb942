"""Keep a grasp shut: while the operator only closes their hand, no joint may open.

Pinches and collisions both move one digit for another's sake, and would let go of what the hand holds. So each joint
has a *floor*, which rises as the joint closes, and falls only as the operator opens. It bounds the collision solve.
Positions are divided by the travel here, so that each rises as its joint closes.
"""

from __future__ import annotations

import math

from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats
from hand_retarget.kernels.vectors import clip, lerp, smoothstep
from hand_retarget.retargeting.hand.records import OPENINGS, Plan, State
from hand_retarget.retargeting.hand.teleop.following import closure_of, thumb_span_m

YIELD_RAD = 0.015
"""A floor lies this far below the joint, so that digits can still slide along each other."""
RISE_PER_S = 0.8
"""It rises by at most this many ranges a second, so a grip that a quick gesture only passes through is not kept."""
PLAY = 0.012
"""An opening counts only beyond this fraction of the range."""
PLAY_PER_NOISE = 8.0
"""That play grows by this many times the tracker's noise."""
JOINT_PLAY = 1.5
"""A single joint is noisier than a whole digit, and gets this many times the play."""
RELEASE_GAIN = 2.0
"""A floor falls this many times as fast as the operator opens."""
RELEASE_TRAVEL = 0.08
"""Over this much opening, it also goes the whole way to the joint's target."""
THUMB_RANGE_M = 0.1
"""The change of the thumb's span that counts as its whole range."""
EASING_S = 0.05
"""The time constant with which a floor gives way to a grip."""
ROOM = 0.2
"""A digit that has no part in the grip may then be pushed open by this fraction of its range."""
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
    play = PLAY + PLAY_PER_NOISE * state.noise
    opening = 0.0
    for digit in range(OPENINGS):
        closure = -thumb_span_m(state) / THUMB_RANGE_M if digit == 0 else closure_of(plan, state, digit - 1)
        opening = max(opening, _fall(hold.human_peak, digit, closure, play))
    _follow_lead(plan, state)
    # A grip may need a joint to be more open. It gets that, unless the whole hand is closing.
    need = smoothstep(state.intent.gripping, 0.0, 0.3) + smoothstep(state.intent.gripping, 0.8, 1.0)
    easing = min(hold.leading * need * dt / EASING_S, 1.0)

    for i in range(plan.motors):
        travel = plan.travel[i]
        position = state.cleared[i] / travel
        wanted = state.clear.posture[i] / travel
        floor = min(hold.floor[i], position)  # Its digit may have stepped aside.
        floor += clip(position - YIELD_RAD / abs(travel) - floor, 0.0, RISE_PER_S * dt)
        release = max(opening, _fall(hold.free_peak, i, state.free[i] / travel, JOINT_PLAY * play))
        floor -= release * (RELEASE_GAIN + max(0.0, floor - wanted) / RELEASE_TRAVEL)
        gripped = max(state.aim[i] / travel, wanted - ROOM * (1.0 - state.pinching[i]))
        floor -= easing * max(0.0, floor - gripped)
        if state.fade < 1.0:
            floor = min(position, wanted) - ROOM
        _set_floor(plan, state, i, floor)


@kernel
def _set_floor(plan: Plan, state: State, i: int, floor: float) -> None:
    """Keep a floor within the joint's range, and make it the limit at the open end, if the joint closes anything."""
    clear = state.clear
    clear.lower[i] = plan.tree.lower[i]
    clear.upper[i] = plan.tree.upper[i]
    bound = clip(floor * plan.travel[i], clear.lower[i], clear.upper[i])
    state.hold.floor[i] = bound / plan.travel[i]
    if not plan.holds[i]:
        return
    if plan.travel[i] > 0.0:
        clear.lower[i] = bound
    else:
        clear.upper[i] = bound


@kernel
def _fall(peaks: Floats, i: int, value: float, play: float) -> float:
    """Return how far a value has newly fallen, beyond some play below its peak."""
    fall = max(0.0, peaks[i] - value - play)
    peaks[i] = max(peaks[i] - fall, value)
    return float(fall)


@kernel
def _follow_lead(plan: Plan, state: State) -> None:
    """Judge whether the fingers last closed all together, as in a power grasp, or some of them led.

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
    hold.leading = smoothstep(hold.together, 0.6, 0.3)
