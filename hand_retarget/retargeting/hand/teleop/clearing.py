"""The last step of `teleop` mode: move toward the filtered pose, as far as the digits can without colliding.

The solve starts from the last command and only ever slides downhill from it, so no digit passes through another.
"""

from __future__ import annotations

import math

from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats
from hand_retarget.kernels.vectors import clip, lerp, smoothstep
from hand_retarget.retargeting.hand.records import THUMB, Plan, State
from hand_retarget.retargeting.hand.teleop.freeing import free_digits
from hand_retarget.retargeting.hand.teleop.hold import bound_joints
from hand_retarget.retargeting.hand.teleop.leash import longest_step
from hand_retarget.solver.collision import measure_pairs
from hand_retarget.solver.minimise import minimise
from hand_retarget.solver.records import Work

THUMB_YIELD = 0.1
"""The cost of pushing the thumb aside, relative to a free finger's."""
PINCH_FIRMNESS = 10.0
"""The cost of pushing a pinching digit aside, relative to the same."""
PRESSED_M = 0.00015
"""A target with no deeper overlap is taken as it is. The pads overlap a little less in a pinch."""
CREASE_RAD = 0.03
"""Digits that touch try such a target only if it is this near. A crease between two capsules can stop them short."""


@kernel
def clear_collisions(plan: Plan, state: State, work: Work, grid: Floats, dt: float) -> None:
    """Move `state.pose` toward `state.clear.posture`. A free thumb gives way first, and a pinch last."""
    clear = state.clear
    for i in range(plan.motors):
        weight = THUMB_YIELD if plan.finger_of[i] == THUMB else 1.0
        weight = lerp(weight, PINCH_FIRMNESS, smoothstep(state.pinching[i], 0.7, 1.0))
        clear.posture_weight[i] = weight / plan.travel[i] ** 2
    bound_joints(plan, state, dt)
    free_digits(plan, state, dt)
    _bound_step(plan, state, longest_step(state, dt))

    if not _go_straight(plan, state, work):
        minimise(plan.tree, clear, grid, state.cleared[:], work)
        state.is_apart = 1
        for contact in range(work.contacts):
            state.is_apart &= work.contact_gap[contact] > 0.0
    for i in range(plan.motors):
        state.pose[i] = state.cleared[i]


@kernel
def _bound_step(plan: Plan, state: State, share: float) -> None:
    """Let each joint cross only a share of its range, and let none be pushed shut beyond its goal.

    A digit therefore gives way by opening, and is never dragged under another.
    """
    clear = state.clear
    for i in range(plan.motors):
        position = state.cleared[i]
        state.goal[i] = clip(clear.posture[i], clear.lower[i], clear.upper[i])
        if plan.holds[i] and plan.travel[i] > 0.0:
            clear.upper[i] = max(state.goal[i], position)
        elif plan.holds[i]:
            clear.lower[i] = min(state.goal[i], position)
        step = share * abs(plan.travel[i])
        clear.lower[i] = clip(clear.lower[i], position - step, position + step)
        clear.upper[i] = clip(clear.upper[i], position - step, position + step)


@kernel
def _go_straight(plan: Plan, state: State, work: Work) -> bool:
    """Move `state.cleared` straight to its target, until something is in the way. Most frames get there."""
    clear = state.clear
    target = work.step[:]
    trial = work.trial[:]
    way = 0.0
    for i in range(plan.motors):
        target[i] = clip(clear.posture[i], clear.lower[i], clear.upper[i])
        way = max(way, abs(target[i] - state.cleared[i]))
    if not state.is_apart and way > CREASE_RAD:
        return False
    for steps_left in range(math.ceil(way / clear.longest_step), 0, -1):
        for i in range(plan.motors):
            trial[i] = lerp(target[i], state.cleared[i], 1.0 - 1.0 / steps_left)
        if measure_pairs(plan.tree, clear, trial, False, work) < -PRESSED_M:
            return False
        for i in range(plan.motors):
            state.cleared[i] = trial[i]
    return True
