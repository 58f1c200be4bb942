"""Blend the pose toward the robot's own grips, as the operator's thumb nears a fingertip or the index's side.

The grips form a chain: the key pinch, the index finger's pinch, its tripod with the middle finger, that finger's pinch,
and so on. Neighbours in it share a contact, so the thumb slides along the fingers and never has to choose one.
"""

from __future__ import annotations

from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.vectors import clip, lerp
from hand_retarget.retargeting.hand.records import FIRST_KEY, FIRST_TRIPOD, KEYS, THUMB, Plan, State
from hand_retarget.retargeting.hand.teleop.following import closure_of

FIRST_KEY_CLOSURE = 0.55
"""The fingers' closure in the first of the key poses. In the last it is 1."""


@kernel
def blend_grips(plan: Plan, state: State) -> None:
    """Move `state.wanted` toward the grip that `state.intent` means, as far as the operator has closed it."""
    intent = state.intent
    if intent.gripping > 0.0:
        _aim_at_fingertips(plan, state)
        _aim_at_side(plan, state)
    for i in range(plan.motors):
        finger = plan.finger_of[i]
        share = intent.gripping if finger == THUMB else intent.closing[finger]
        if i == plan.bend_motor and not plan.dexterous:
            share *= share  # The thumb swings to face the finger first, and so bends as the operator's until the end.
        state.pinching[i] = share * state.aim_pull[i]
        state.wanted[i] = lerp(state.wanted[i], state.aim[i], state.pinching[i])


@kernel
def _aim_at_fingertips(plan: Plan, state: State) -> None:
    """Fill `state.aim` with the mean of the pinches and tripods, weighted by the fingers' claims."""
    claim = state.intent.claim
    for i in range(plan.motors):
        state.aim[i] = plan.opened[i]
        state.aim_weight[i] = 0.0
    for finger in range(plan.fingers):
        before = claim[finger - 1] if finger > 0 else 0.0
        after = claim[finger + 1] if finger + 1 < plan.fingers else 0.0
        _add_grip(plan, state, finger, claim[finger] * (1.0 - before) * (1.0 - after))
        _add_grip(plan, state, FIRST_TRIPOD + finger, claim[finger] * after)


@kernel
def _add_grip(plan: Plan, state: State, grip: int, weight: float) -> None:
    """Take a grip into the running mean of each motor that has a part in it."""
    if weight <= 0.0:
        return
    for i in range(plan.motors):
        if plan.grip_moves[grip, i]:
            state.aim_weight[i] += weight
            share = weight / state.aim_weight[i]
            state.aim[i] = lerp(state.aim[i], plan.grip[grip, i], share)
            state.aim_pull[i] = lerp(state.aim_pull[i], plan.grip_pull[grip, i], share)


@kernel
def _aim_at_side(plan: Plan, state: State) -> None:
    """Turn `state.aim` into the key pinch at the index finger's closure, as far as the thumb is at its side."""
    closure = (closure_of(plan, state, 0) - FIRST_KEY_CLOSURE) / (1.0 - FIRST_KEY_CLOSURE)
    along = (KEYS - 1) * clip(closure, 0.0, 1.0)
    key = min(int(along), KEYS - 2)
    for i in range(plan.motors):
        if plan.grip_moves[FIRST_KEY, i]:
            position = lerp(plan.grip[FIRST_KEY + key, i], plan.grip[FIRST_KEY + key + 1, i], along - key)
            state.aim[i] = lerp(state.aim[i], position, state.intent.keyness)
            state.aim_pull[i] = lerp(state.aim_pull[i], 1.0, state.intent.keyness)
