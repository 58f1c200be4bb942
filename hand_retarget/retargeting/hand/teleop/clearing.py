"""The last step of `teleop` mode: find the pose nearest the filtered one that has no self-collision."""

from __future__ import annotations

from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats
from hand_retarget.kernels.vectors import clip, lerp, smoothstep
from hand_retarget.retargeting.hand.records import THUMB, Plan, State
from hand_retarget.retargeting.hand.teleop.hold import bound_joints
from hand_retarget.solver.collision import measure_pairs
from hand_retarget.solver.minimise import minimise
from hand_retarget.solver.records import Work

THUMB_YIELD = 0.1
"""The cost of pushing the thumb aside, relative to a free finger's."""
PINCH_FIRMNESS = 30.0
"""The cost of pushing a pinching digit aside, relative to the same."""
MOST_SPEED = 40.0
"""A dexterous hand's top speed, in ranges a second."""
UNASKED_SPEED = 5.0
"""How much faster than the operator it may change its grip, in ranges a second."""
CAUGHT_COST = 0.004
"""Above this cost the digits may be caught. It is about that of one joint a tenth of its range from its target."""
MOST_OVERLAP_M = 0.001
"""`_free_digits` keeps no result with a deeper overlap."""
ITERATIONS = 24
"""The most iterations in one frame."""
SPARE_ITERATIONS = 8
"""A frame that needs fewer iterations than this gives the rest to `_free_digits`."""
HOPELESS_ITERATIONS = 40
"""After this many in all, `_free_digits` starts again."""


@kernel
def clear_collisions(plan: Plan, state: State, work: Work, grid: Floats, dt: float) -> None:
    """Move `state.pose` toward `state.clear.posture`. A free thumb gives way first, and a pinch last."""
    has_choices = plan.dexterous or plan.one_partner  # Such a hand can make one shape in several ways.
    for i in range(plan.motors):
        weight = THUMB_YIELD if plan.finger_of[i] == THUMB else 1.0
        if has_choices:
            weight = lerp(weight, PINCH_FIRMNESS, smoothstep(state.pinching[i], 0.7, 1.0))
        state.clear.posture_weight[i] = weight / plan.travel[i] ** 2
    bound_joints(plan, state, dt)

    state.clear.iterations = ITERATIONS
    cost = 0.0
    if not (state.is_apart and _goes_straight(plan, state, work)):
        cost = minimise(plan.tree, state.clear, grid, state.cleared[:], work)
        state.is_apart = work.contacts == 0
    if not has_choices or cost <= CAUGHT_COST:
        state.spare_iterations = 0
    elif work.iterations < SPARE_ITERATIONS:
        _free_digits(plan, state, work, grid, cost)

    share = 1.0
    if has_choices:  # The result may have changed from one way to another, so the speed is limited.
        way = 1e-9
        for i in range(plan.motors):
            way = max(way, abs((state.cleared[i] - state.pose[i]) / plan.travel[i]))
        share = min(1.0, min(MOST_SPEED * dt, UNASKED_SPEED * dt + state.stir) / way)
    for i in range(plan.motors):
        state.pose[i] = lerp(state.cleared[i], state.pose[i], 1.0 - share)


@kernel
def _goes_straight(plan: Plan, state: State, work: Work) -> bool:
    """Take the target as the result if it is one step away and nothing touches there, as in most frames."""
    clear = state.clear
    target = work.trial[:]
    for i in range(plan.motors):
        target[i] = clip(clear.posture[i], clear.lower[i], clear.upper[i])
        if abs(target[i] - state.cleared[i]) > clear.longest_step:
            return False
    if measure_pairs(plan.tree, clear, target, False, work) < 0.0:
        return False
    for i in range(plan.motors):
        state.cleared[i] = target[i]
    return True


@kernel
def _free_digits(plan: Plan, state: State, work: Work, grid: Floats, cost: float) -> None:
    """Solve again from the target, and keep a much better result if nothing overlaps in it.

    Digits with many joints can hook each other, which is a local minimum that a warm start never leaves. This solve is
    long and seldom wins, so it gets only what a frame has to spare, and goes on in the next.
    """
    clear = state.clear
    for i in range(plan.motors):
        start = state.spare[i] if state.spare_iterations else clear.posture[i]
        state.spare[i] = clip(start, clear.lower[i], clear.upper[i])
    clear.iterations = SPARE_ITERATIONS - work.iterations
    has_won = minimise(plan.tree, clear, grid, state.spare[:], work) < 0.5 * cost
    has_won = has_won and measure_pairs(plan.tree, clear, state.spare[:], False, work) > -MOST_OVERLAP_M
    state.spare_iterations += work.iterations
    if has_won or work.iterations < clear.iterations or state.spare_iterations > HOPELESS_ITERATIONS:
        state.spare_iterations = 0
    if has_won:
        for i in range(plan.motors):
            state.cleared[i] = state.spare[i]
