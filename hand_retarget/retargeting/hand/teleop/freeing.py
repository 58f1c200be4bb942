"""Free a digit that is caught behind others. They step aside, and come back once it has gone round them.

A digit is *caught* when another stops it from opening, from spreading or from completing a pinch. One that only cannot
close is not, so no digit steps aside while the operator squeezes.
"""

from __future__ import annotations

from hand_retarget.kernels.jit import kernel
from hand_retarget.retargeting.hand.records import DIGITS, Plan, State

CAUGHT = 0.25
"""A digit is caught if a joint stops this far short of its goal, as a fraction of its range."""
FREED = 0.2
"""It is free again once no joint is as far."""
SIDEWAYS = 0.5
"""A joint that spreads a finger counts for this much, because its range is small."""
PINCHING = 0.9
"""A joint that is blended this far into a grip is meant to complete it."""
TOUCHING_M = 0.0005
"""Digits with a smaller gap touch."""
PATIENCE_S = 2.0
"""An attempt ends after this long."""
ATTEMPTS = 2
"""There are no more attempts for one target, so that a still operator does not see the digits work back and forth."""
NEW_TARGET = 0.2
"""A target is another once a joint's has moved by this fraction of its range."""


@kernel
def free_digits(plan: Plan, state: State, dt: float) -> None:
    """Change the targets and the bounds in `state.clear`, for any digits that step aside."""
    freeing = state.freeing
    if freeing.left_s <= 0.0 and not state.is_apart:
        _look_for_caught(plan, state)
    if freeing.left_s <= 0.0:
        return
    freeing.left_s -= dt
    if _shortfall(plan, state, freeing.caught) < FREED:
        freeing.left_s = 0.0
        return
    for digit in range(1 + plan.fingers):
        is_in_way = _is_in_way(plan, state, digit, freeing.caught)
        freeing.is_aside[digit] |= is_in_way
        if freeing.is_aside[digit]:
            _step_aside(plan, state, digit, is_in_way)


@kernel
def _look_for_caught(plan: Plan, state: State) -> None:
    """Begin an attempt for the digit that is farthest from its goal, among those that have another in their way."""
    freeing = state.freeing
    for i in range(plan.motors):
        if abs(state.clear.posture[i] - freeing.tried_for[i]) > NEW_TARGET * abs(plan.travel[i]):
            freeing.attempts = 0
    if freeing.attempts >= ATTEMPTS:
        return
    most = CAUGHT
    for digit in range(1 + plan.fingers):
        shortfall = _shortfall(plan, state, digit)
        for other in range(1 + plan.fingers):
            if shortfall > most and _is_in_way(plan, state, other, digit):
                most = shortfall
                freeing.caught = digit
    if most == CAUGHT:
        return
    freeing.left_s = PATIENCE_S
    freeing.attempts += 1
    for digit in range(DIGITS):
        freeing.is_aside[digit] = 0
    for i in range(plan.motors):
        freeing.tried_for[i] = state.clear.posture[i]


@kernel
def _moves(plan: Plan, i: int, digit: int) -> bool:
    """Return whether a motor is a digit's, where 0 is the thumb."""
    return bool(plan.finger_of[i] + 1 == digit)


@kernel
def _shortfall(plan: Plan, state: State, digit: int) -> float:
    """Return the farthest that a digit's joints stayed short of their goals, in the ways that count as caught."""
    most = 0.0
    for i in range(plan.motors):
        if not _moves(plan, i, digit):
            continue
        too_closed = (state.cleared[i] - state.goal[i]) / plan.travel[i]
        if not plan.holds[i]:
            most = max(most, SIDEWAYS * abs(too_closed))
        elif state.pinching[i] > PINCHING:
            most = max(most, too_closed, -too_closed * state.hold.leading)
        else:
            most = max(most, too_closed)
    return most


@kernel
def _is_in_way(plan: Plan, state: State, digit: int, caught: int) -> bool:
    """Return whether a digit touched the caught one in the last solve, and not as its partner in a grip."""
    if _is_pinching(plan, state, digit) and _is_pinching(plan, state, caught):
        return False
    tree = plan.tree
    for k in range(tree.pairs):
        a = plan.digit_of_body[tree.pair[k, 0]]
        b = plan.digit_of_body[tree.pair[k, 1]]
        is_theirs = (a == digit and b == caught) or (a == caught and b == digit)
        if is_theirs and state.clear.pair_gap[k] < TOUCHING_M:
            return True
    return False


@kernel
def _is_pinching(plan: Plan, state: State, digit: int) -> bool:
    most = 0.0
    for i in range(plan.motors):
        if _moves(plan, i, digit):
            most = max(most, state.pinching[i])
    return most > PINCHING


@kernel
def _step_aside(plan: Plan, state: State, digit: int, is_in_way: bool) -> None:
    """Open a digit while it is in the way, and then keep it where it is."""
    clear = state.clear
    for i in range(plan.motors):
        if _moves(plan, i, digit):
            clear.posture[i] = plan.opened[i] if is_in_way else state.cleared[i]
            clear.posture_weight[i] = 1.0 / plan.travel[i] ** 2
            clear.lower[i] = plan.tree.lower[i]
            clear.upper[i] = plan.tree.upper[i]
