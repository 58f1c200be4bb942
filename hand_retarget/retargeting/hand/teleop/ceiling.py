"""Keep a simple hand's thumb out of the fingers' paths, so that it ends outside a fist and is never caught under it.

Its *ceiling* is the most that it may bend, given how far it has swung and how far a finger is closed. That is measured
at start-up on the hand's shapes. Each cliff in it is then cut back to a slope, so the thumb gives way early and gently.
All three quantities are fractions of a motor's way from open to closed.
"""

from __future__ import annotations

import numpy as np

from hand_retarget.core.transforms import Array
from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats
from hand_retarget.kernels.vectors import clip, lerp
from hand_retarget.retargeting.hand.records import CEILING_CELLS, THUMB, Plan, State
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.solver.contacts import gaps_in
from hand_retarget.solver.packing import PackedRobot
from hand_retarget.solver.proximity import NEAR_M

BENDS = 48
"""The thumb's bend is tried in this many steps."""
STEEPEST = 1.5
"""The ceiling's greatest slope."""


def find_ceilings(hand: RobotHand, packed: PackedRobot, plan: Plan) -> Array:
    """Return the (fingers, swings, closures) ceilings."""
    places = np.linspace(0.0, 1.0, CEILING_CELLS + 1)
    cells = np.stack(np.meshgrid(places, places, indexing="ij"), axis=-1).reshape(-1, 2)
    rises = STEEPEST * np.linalg.norm(cells[:, None] - cells, axis=-1)
    ceilings = [(_clear_bends(hand, packed, plan, finger, cells) + rises).min(axis=1) for finger in range(plan.fingers)]
    return np.reshape(ceilings, (-1, len(places), len(places)))


def _clear_bends(hand: RobotHand, packed: PackedRobot, plan: Plan, finger: int, cells: Array) -> Array:
    """Return, for rows of a swing and a closure, how far the thumb can bend before it comes near the finger."""
    digit_of = plan.digit_of_body
    all_pairs = packed.tree.pair[: packed.tree.pairs].tolist()
    pairs = [(a, b) for a, b in all_pairs if digit_of[a] == 0 and digit_of[b] == 1 + finger]
    shares = np.zeros((len(cells), plan.motors))
    shares[:, plan.swing_motor] = cells[:, 0]
    shares[:, plan.finger_of[: plan.motors] == finger] = cells[:, 1:]
    bends = np.zeros(len(cells))
    rows = np.arange(len(cells))
    for bend in np.linspace(0.0, 1.0, BENDS + 1):
        shares[:, plan.bend_motor] = bend
        gaps_m = gaps_in(packed, pairs, hand.opened + shares[rows] * (hand.closed - hand.opened))
        rows = rows[(gaps_m >= NEAR_M).all(axis=1)]
        bends[rows] = bend
    return bends


@kernel
def lower_thumb(plan: Plan, state: State) -> None:
    """Bring the thumb in `state.wanted` under its ceiling. It first swings back, where it has more room to bend."""
    if plan.dexterous:
        return
    swing = _share_of(plan, state, plan.swing_motor)
    bend = _share_of(plan, state, plan.bend_motor)
    excess = bend - _ceiling(plan, state, swing)
    if excess <= 0.0:
        return
    swing = max(swing - excess, 0.0)
    bend = min(bend, _ceiling(plan, state, swing))
    state.wanted[plan.swing_motor] = plan.opened[plan.swing_motor] + swing * plan.closing[plan.swing_motor]
    state.wanted[plan.bend_motor] = plan.opened[plan.bend_motor] + bend * plan.closing[plan.bend_motor]


@kernel
def _ceiling(plan: Plan, state: State, swing: float) -> float:
    """Return the lowest of the fingers' ceilings."""
    ceiling = 1.0
    for i in range(plan.motors):
        if plan.finger_of[i] != THUMB:
            ceiling = min(ceiling, _between_cells(plan.ceiling[plan.finger_of[i]], swing, _share_of(plan, state, i)))
    return ceiling


@kernel
def _share_of(plan: Plan, state: State, i: int) -> float:
    """Return how far a motor is to close. One that the profile holds still is open."""
    if plan.closing[i] == 0.0:
        return 0.0
    return clip((state.wanted[i] - plan.opened[i]) / plan.closing[i], 0.0, 1.0)


@kernel
def _between_cells(table: Floats, swing: float, closure: float) -> float:
    """Interpolate a table bilinearly."""
    row = min(int(swing * CEILING_CELLS), CEILING_CELLS - 1)
    column = min(int(closure * CEILING_CELLS), CEILING_CELLS - 1)
    along = closure * CEILING_CELLS - column
    before = lerp(table[row, column], table[row, column + 1], along)
    after = lerp(table[row + 1, column], table[row + 1, column + 1], along)
    return lerp(before, after, swing * CEILING_CELLS - row)
