"""Score a pick-up's commands by playing them in worlds that differ in friction, mass and the object's place."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hand_retarget.audit.measures.lifts import SETTLE_S, Lifts, Outcome, PickUp
from hand_retarget.core.transforms import Array
from hand_retarget.sim.motions import NOMINAL, Commands, Variation
from hand_retarget.sim.objects import RigidObject
from hand_retarget.sim.open_loop import TRIAL_STEP_S, open_loop
from hand_retarget.sim.world import STEP_S

_SHIFT_M = 0.006
_TILT_RAD = 0.03
_BEARINGS_RAD = np.linspace(0.0, 4.0 * np.pi, 5, endpoint=False)
_MISPLACED = tuple(
    Variation(0.8, 1.0, (_SHIFT_M * np.cos(bearing), _SHIFT_M * np.sin(bearing)), _TILT_RAD, raised_m)
    for bearing, raised_m in zip(_BEARINGS_RAD, (0.003, 0.002, 0.0, 0.003, 0.001), strict=True)
)
"""Five starts around the nominal one. Each lies nearly opposite the one before, so a weak grip fails early."""
_FOLLOWING = 0.25
"""The share of a trial's worth that is earned by following the recorded object, and not just holding it."""
_HALF_EXCESS = 0.3
"""An error that exceeds the leniency by this much loses half of that share."""
_LEAST_GAIN = 0.02
"""A candidate that cannot lower the loss by this much is not worth its remaining trials."""
_BRIEF_HOLD_S = 0.15
_DROPPED_M = 0.12
"""A trial is given up once the object is so far from its recorded path."""


class Trial(NamedTuple):
    """The object must follow within `leniency` times the audit's limits, to earn the whole `worth`."""

    variation: Variation
    step_s: float
    worth: float
    leniency: float
    is_brief: bool = False
    """Whether the still hold after the last frame is cut to `_BRIEF_HOLD_S`."""


TRIALS = (
    Trial(NOMINAL, TRIAL_STEP_S, worth=0.1, leniency=0.6, is_brief=True),
    Trial(Variation(friction=0.4), TRIAL_STEP_S, worth=0.09, leniency=2.0, is_brief=True),
    Trial(Variation(friction=0.65, mass=1.4), TRIAL_STEP_S, worth=0.16, leniency=1.5),
    *[Trial(variation, TRIAL_STEP_S, worth=0.07, leniency=1.5, is_brief=True) for variation in _MISPLACED],
    Trial(NOMINAL, STEP_S, worth=0.3, leniency=0.6),  # The verdict's own world, which is the slowest.
)


class Score(NamedTuple):
    """`losses` has what each trial has lost of its worth, and `held` counts those in which the object was held."""

    losses: Array
    held: int

    @property
    def loss(self) -> float:
        """0 if every trial earns its whole worth, and 1 if none earns any."""
        return float(self.losses.sum())


DROPPED = Score(np.array([trial.worth for trial in TRIALS]), held=0)


class Trials:
    """Scores the commands of one pick-up. `start` is the object's pose at the start of that pick-up's rows."""

    def __init__(self, lifts: Lifts, pick_up: PickUp, held: RigidObject, start: Array) -> None:
        self._lifts = lifts
        self._pick_up = pick_up
        self._held = held
        self._start = start
        self.played = 0

    def score(self, commands: Commands, to_beat: Score) -> Score | None:
        """Return the score if it is the better one. The trials that `to_beat` failed come first, to tell that soon."""
        limits = self._lifts.limits
        losses = np.zeros(len(TRIALS))
        held = 0
        for place in np.argsort(to_beat.losses < DROPPED.losses, kind="stable"):
            trial = TRIALS[place]
            outcome = self._play(commands, trial)
            if outcome.held:
                error = max(outcome.error_m / limits.followed_m, outcome.error_deg / limits.followed_deg)
                excess = max(0.0, error - trial.leniency)
                losses[place] = trial.worth * (_FOLLOWING * excess / (_HALF_EXCESS + excess))
                held += 1
            else:
                losses[place] = trial.worth
            is_hopeless = place == 0 and not outcome.held
            if is_hopeless or losses.sum() >= to_beat.loss - _LEAST_GAIN:
                return None
        return Score(losses, held)

    def _play(self, commands: Commands, trial: Trial) -> Outcome:
        self.played += 1
        lifts = self._lifts
        rows = slice(self._pick_up.start, self._pick_up.stop)
        # The first command is given twice, so that the object has time to settle.
        played_rows = np.append(0, np.arange(len(commands.t)))
        t = np.append(commands.t[0] - SETTLE_S, commands.t)
        if rows.stop == len(lifts.t):  # After the last frame, the hand stands still.
            played_rows[-1] = played_rows[-2]
            t[-1] = t[-2] + (_BRIEF_HOLD_S if trial.is_brief else lifts.limits.hold_s)
        settling = Commands(t, commands.bases[played_rows], commands.joints[played_rows])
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
