"""Score a pick-up's commands by playing them in worlds that differ in friction, mass and the object's place."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hand_retarget.audit.measures.lifts import SETTLE_S, Lifts, Outcome, PickUp
from hand_retarget.core.transforms import Array
from hand_retarget.sim.motions import NOMINAL, Commands, Variation
from hand_retarget.sim.objects import RigidObject
from hand_retarget.sim.open_loop import open_loop
from hand_retarget.sim.world import STEP_S

SEARCH_STEP_S = 0.004
_SHIFT_M = 0.006
_TILT_RAD = 0.03
MISPLACED = tuple(
    Variation(friction=0.9, shift_m=(_SHIFT_M * np.cos(bearing), _SHIFT_M * np.sin(bearing)), tilt_rad=_TILT_RAD)
    for bearing in np.linspace(0.0, 4.0 * np.pi, 5, endpoint=False)
)
"""Five starts around the nominal one. Each lies nearly opposite the one before, so a weak grip fails early."""
_FOLLOWING = 0.25
"""The share of a trial's worth that is earned by following the recorded object, and not just holding it."""
_HALF_EXCESS = 0.3
"""An error that exceeds the leniency by this much loses half of that share."""
_BRIEF_HOLD_S = 0.15
_DROPPED_M = 0.12
"""A trial is given up once the object is so far from its recorded path."""


class Trial(NamedTuple):
    """The object must follow within `leniency` times the audit's limits, to earn the whole `worth`."""

    variation: Variation
    step_s: float
    worth: float
    leniency: float
    raised_m: float = 0.0
    """The hand is so much too high, as if the table were lower or the object thinner."""
    is_brief: bool = False
    """Whether the still hold after the last frame is cut to `_BRIEF_HOLD_S`."""


TRIALS = (
    Trial(NOMINAL, SEARCH_STEP_S, worth=0.1, leniency=0.9, is_brief=True),
    Trial(Variation(friction=0.65, mass=1.25), SEARCH_STEP_S, worth=0.2, leniency=1.5),
    *[
        Trial(variation, SEARCH_STEP_S, worth=0.08, leniency=1.5, raised_m=raised_m, is_brief=True)
        for variation, raised_m in zip(MISPLACED, (0.002, 0.002, 0.0, 0.001, 0.0), strict=True)
    ],
    Trial(NOMINAL, STEP_S, worth=0.3, leniency=0.9),  # The verdict's own world, which is the slowest.
)


class Score(NamedTuple):
    """`loss` is 0 if every trial earns its whole worth, and 1 if none earns any. `held` counts trials."""

    loss: float
    held: int


class Trials:
    """Scores the commands of one pick-up. `start` is the object's pose at the start of that pick-up's rows."""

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
            if outcome.held:
                error = max(outcome.error_m / limits.followed_m, outcome.error_deg / limits.followed_deg)
                excess = max(0.0, error - trial.leniency)
                loss += trial.worth * (_FOLLOWING * excess / (_HALF_EXCESS + excess))
                held += 1
            else:
                loss += trial.worth
            if not held or loss >= to_beat:
                return Score(1.0, held)
        return Score(loss, held)

    def _play(self, commands: Commands, trial: Trial) -> Outcome:
        lifts = self._lifts
        rows = slice(self._pick_up.start, self._pick_up.stop)
        # The first command is given twice, so that the object has time to settle.
        played_rows = np.append(0, np.arange(len(commands.t)))
        t = np.append(commands.t[0] - SETTLE_S, commands.t)
        if rows.stop == len(lifts.t):
            played_rows[-1] = played_rows[-2]
            t[-1] = t[-2] + (_BRIEF_HOLD_S if trial.is_brief else lifts.limits.hold_s)
        bases = commands.bases[played_rows]
        bases[:, 2] += trial.raised_m
        settling = Commands(t, bases, commands.joints[played_rows])
        wanted = lifts.wanted[rows][played_rows]

        def is_dropped(row: int, pose: Array) -> bool:
            return bool(np.linalg.norm(pose[:3] - wanted[row, :3]) > _DROPPED_M)

        world = open_loop(lifts.track.hand, self._held, trial.step_s)
        played = world.play(settling, self._start, trial.variation, gives_up=is_dropped)
        poses = lifts.wanted.copy()
        poses[rows] = played.objects[1:]
        depths_m = np.zeros(len(lifts.t))
        depths_m[rows] = played.depths_m[1:]
        return lifts.judge_one(self._pick_up, poses, depths_m)
