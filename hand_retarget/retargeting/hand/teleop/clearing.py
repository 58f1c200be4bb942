"""The last step of `teleop` mode: find the pose nearest the filtered one that has no self-collision."""

from __future__ import annotations

from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats
from hand_retarget.kernels.vectors import clip, lerp, smoothstep
from hand_retarget.retargeting.hand.records import THUMB, Plan, State
from hand_retarget.retargeting.hand.teleop.hold import bound_joints
from hand_retarget.solver.minimise import minimise
from hand_retarget.solver.records import Work

THUMB_YIELD, PINCH_FIRMNESS = 0.1, 30.0
"""The cost of pushing the thumb aside, and of pushing a pinching digit, relative to a free finger's."""
MOST_SPEED, UNASKED_SPEED = 40.0, 5.0
"""In ranges a second: a dexterous hand's top speed, and how much faster than the operator it may change its grip."""
CAUGHT_COST = 0.004
"""Above this cost the digits may be caught. It is about that of one joint a tenth of its range from its target."""


@kernel
def clear_collisions(plan: Plan, state: State, work: Work, grid: Floats, dt: float) -> None:
    """Move `state.pose` toward `state.clear.posture`. A free thumb gives way first, and a pinch last."""
    has_choices = plan.dexterous or plan.one_partner
    for i in range(plan.motors):
        weight = THUMB_YIELD if plan.finger_of[i] == THUMB else 1.0
        weight = lerp(weight, PINCH_FIRMNESS, has_choices * smoothstep(state.pinching[i], 0.7, 1.0))
        state.clear.posture_weight[i] = weight / plan.travel[i] ** 2
    bound_joints(plan, state, dt)
    cost = minimise(plan.tree, state.clear, grid, state.cleared[:], work)
    if has_choices and cost > CAUGHT_COST:
        _free_digits(plan, state, work, grid, cost)
    way = 1e-9
    for i in range(plan.motors):
        way = max(way, abs((state.cleared[i] - state.pose[i]) / plan.travel[i]))
    share = min(1.0, min(MOST_SPEED * dt, UNASKED_SPEED * dt + state.stir) / way) if has_choices else 1.0
    for i in range(plan.motors):
        state.pose[i] = lerp(state.cleared[i], state.pose[i], 1.0 - share)


@kernel
def _free_digits(plan: Plan, state: State, work: Work, grid: Floats, cost: float) -> None:
    """Solve again from the target, and keep a much better result.

    Digits with many joints can hook each other, which is a local minimum that a warm start never leaves.
    """
    for i in range(plan.motors):
        state.spare[i] = clip(state.clear.posture[i], state.clear.lower[i], state.clear.upper[i])
    if minimise(plan.tree, state.clear, grid, state.spare[:], work) < 0.5 * cost:
        for i in range(plan.motors):
            state.cleared[i] = state.spare[i]
