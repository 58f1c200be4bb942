"""Score a pick-up's commands by playing them in worlds that differ in friction, mass and the object's place."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hand_retarget.audit.measures.lifts import SETTLE_S, Lifts, Outcome, PickUp
from hand_retarget.core.transforms import Array
from hand_retarget.sim.motions import NOMINAL, Commands, Variation
from hand_retarget.sim.objects import RigidObject
from hand_retarget.sim.world import STEP_S, world_of

SEARCH_STEP_S = 0.004
_SHIFT_M = 0.006
_TILT_RAD = 0.03
MISPLACED = tuple(
    Variation(0.9, 1.0, (_SHIFT_M * np.cos(bearing), _SHIFT_M * np.sin(bearing)), _TILT_RAD)
    for bearing in np.linspace(0.0, 4.0 * np.pi, 5, endpoint=False)
)
_FOLLOWING = 0.25
"""The share of a trial's worth that is earned by following the recorded object, and not just holding it."""
_DROPPED_M = 0.12


class Trial(NamedTuple):
    """The object must follow within `leniency` times the audit's limits, to earn the whole `worth`."""

    variation: Variation
    step_s: float
    worth: float
    leniency: float


TRIALS = (
    Trial(NOMINAL, SEARCH_STEP_S, 0.2, 0.7),
    Trial(Variation(friction=0.65, mass=1.25), SEARCH_STEP_S, 0.15, 1.5),
    *(Trial(variation, SEARCH_STEP_S, 0.06, 1.5) for variation in MISPLACED),
    Trial(NOMINAL, STEP_S, 0.35, 0.8),  # The verdict's own world, which is the slowest.
)


class Score(NamedTuple):
    """`loss` is 0 if every trial earns its whole worth, and 1 if none earns any. `held` counts trials."""

    loss: float
    held: int


class Trials:
    """`start` is the object's pose at the start of the pick-up's rows."""

    def __init__(self, lifts: Lifts, pick_up: PickUp, held: RigidObject, start: Array) -> None:
        self._lifts = lifts
        self._pick_up = pick_up
        self._held = held
        self._start = start

    def score(self, commands: Commands, to_beat: float) -> Score:
        """Run the trials, for as long as the loss could end below `to_beat`."""
        limits = self._lifts.limits
        loss = 0.0
        held = 0
        for trial in TRIALS:
            outcome = self._play(commands, trial)
            error = max(outcome.error_m / limits.followed_m, outcome.error_deg / limits.followed_deg)
            excess = max(0.0, error - trial.leniency)
            loss += trial.worth * (_FOLLOWING * excess / (0.3 + excess) if outcome.held else 1.0)
            held += outcome.held
            if not held or loss >= to_beat:
                return Score(1.0, held)
        return Score(loss, held)

    def _play(self, commands: Commands, trial: Trial) -> Outcome:
        lifts = self._lifts
        rows = slice(self._pick_up.start, self._pick_up.stop)
        settling = np.r_[0, : len(commands.t)]
        t = np.r_[commands.t[0] - SETTLE_S, commands.t]
        wanted = lifts.wanted[rows][settling, :3]
        played = world_of(lifts.track.hand, self._held, trial.step_s).play(
            Commands(t, commands.bases[settling], commands.joints[settling]),
            self._start,
            trial.variation,
            lambda row, pose: bool(np.linalg.norm(pose[:3] - wanted[row]) > _DROPPED_M),
        )
        got = lifts.wanted.copy()
        depths_m = np.zeros(len(lifts.t))
        got[rows] = played.objects[1:]
        depths_m[rows] = played.depths_m[1:]
        return lifts.judge_one(self._pick_up, got, depths_m)
