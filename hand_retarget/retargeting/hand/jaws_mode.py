"""What `teleop` mode is for a gripper: the gap between the operator's thumb and index finger sets that of the jaws."""

from __future__ import annotations

from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.vectors import clip
from hand_retarget.retargeting.hand.records import Plan, State
from hand_retarget.retargeting.hand.teleop.following import follow_size
from hand_retarget.retargeting.hand.teleop.intent import pinch_gap_m
from hand_retarget.retargeting.hand.touch_gap import learn

OPEN_GAP_M = 0.085
"""At this gap of an average hand, the jaws are fully open. A hand at rest has it, so nobody need stretch."""
_INDEX = 0


@kernel
def follow_gap(plan: Plan, state: State, dt: float) -> None:
    """Put the jaws in `state.wanted`. They are shut a little before the operator's fingertips touch, and so squeeze."""
    follow_size(state, dt)
    gap_m = pinch_gap_m(state, _INDEX)
    if plan.settings.learn_pinch:
        learn(state.touch, _INDEX, gap_m, dt)
    closed_m = state.touch.closed_m[_INDEX]
    open_m = max(OPEN_GAP_M, plan.pinch_open_m)
    closure = clip((open_m - gap_m) / (open_m - closed_m), 0.0, 1.0)
    for i in range(plan.motors):
        state.wanted[i] = plan.opened[i] + plan.closing[i] * closure
        state.pinching[i] = closure
