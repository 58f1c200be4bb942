"""Choose a pick-up's commands: propose grips, ever farther from the human's, until one holds in every trial."""

from __future__ import annotations

import time
from typing import NamedTuple

import numpy as np

from hand_retarget.audit.measures.lifts import SETTLE_S, Lifts, Outcome, PickUp
from hand_retarget.grasp.physics.grips import Grips
from hand_retarget.grasp.physics.path import Carry, commands_for
from hand_retarget.robot.transforms import Array
from hand_retarget.sim.motions import NOMINAL, Commands, Variation
from hand_retarget.sim.motors import servos_of
from hand_retarget.sim.world import World

SEARCH_STEP_S = 0.004
_SHIFT_M = 0.006
TRIALS = (
    NOMINAL,
    Variation(friction=0.65, mass=1.25),
    *(Variation(0.9, 1.0, (_SHIFT_M * x, _SHIFT_M * y)) for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1))),
)
_WORTH = np.array([4.0, 1.5, 0.5, 0.5, 0.5, 0.5])
_ROUNDS, _NUDGES = 24, 2
_FIRST_LEEWAY_M, _LAST_LEEWAY_M = 0.006, 0.03
_FOLLOWING, _CLOSELY = 0.25, 0.7
"""The share of a trial's worth that following earns, and of the allowed errors within which the nominal one must."""
_DROPPED_M = 0.08


class Candidate(NamedTuple):
    """`score` is 1 if the object is held in every trial, and follows the recorded one closely in the first."""

    parameters: Array
    squeeze: float
    commands: Commands
    score: float
    trials_held: int


class Search:
    """One pick-up's search. `start` is the object's pose at the start of its rows."""

    def __init__(self, lifts: Lifts, pick_up: PickUp, world: World, carry: Carry, grips: Grips, start: Array) -> None:
        self._lifts, self._pick_up, self._world, self._carry, self._grips = lifts, pick_up, world, carry, grips
        self._start, self._servos = start, servos_of(world.hand)
        self.tried, self.is_out_of_time = 0, False

    def run(self, random: np.random.Generator, until_s: float) -> Candidate:
        """Return the best candidate. After the first, the search ends once the process has used `until_s` of CPU."""
        grips, best = self._grips, None
        for progress in np.linspace(0.0, 1.0, _ROUNDS):
            leeway_m = _FIRST_LEEWAY_M * (_LAST_LEEWAY_M / _FIRST_LEEWAY_M) ** progress
            start = 2.0 * progress * random.standard_normal(grips.size) * (np.arange(grips.size) < 6)
            found = self._try(grips.search(start, 1.0 + progress, leeway_m, random)[0], 1.0, best)
            best = found if best is None or found.score > best.score else best
            for _ in range(_NUDGES):  # A near miss is often mended by a small change.
                self.is_out_of_time = best.score < 1.0 and time.process_time() > until_s
                if best.score >= 1.0 or self.is_out_of_time:
                    return best
                if best.trials_held:
                    nudged = best.parameters + 0.3 * random.standard_normal((16, grips.size))
                    parameters = nudged[grips.costs(nudged, leeway_m).argmin()]
                    found = self._try(
                        parameters, float(np.clip(best.squeeze * 1.5 ** random.normal(0.3), 0.5, 3)), best
                    )
                    best = found if found.score > best.score else best
        assert best is not None
        return best

    def _try(self, parameters: Array, squeeze: float, best: Candidate | None) -> Candidate:
        """Run the trials, for as long as the candidate could still beat the best."""
        grip, limits = self._grips.at(parameters[None])[0], self._lifts.limits
        commands = commands_for(self._carry, self._grips, grip, squeeze, self._servos)
        self.tried, lost, held = self.tried + 1, 0.0, 0
        for trial, (variation, worth) in enumerate(zip(TRIALS, _WORTH / _WORTH.sum(), strict=True)):
            outcome = self._play(commands, variation)
            error = max(outcome.error_m / limits.followed_m, outcome.error_deg / limits.followed_deg)
            excess = max(0.0, error - (_CLOSELY if variation is NOMINAL else 1.5))
            lost += worth * (_FOLLOWING * excess / (0.3 + excess) if outcome.held else 1.0)
            held += outcome.held
            if not held or (best is not None and 1.0 - lost <= best.score):
                lost += _WORTH[trial + 1 :].sum() / _WORTH.sum()
                break
        return Candidate(parameters, squeeze, commands, 1.0 - lost, held)

    def _play(self, commands: Commands, variation: Variation) -> Outcome:
        lifts, rows = self._lifts, slice(self._pick_up.start, self._pick_up.stop)
        settling = np.r_[0, : len(commands.t)]
        commands = Commands(
            np.r_[commands.t[0] - SETTLE_S, commands.t], commands.bases[settling], commands.joints[settling]
        )
        wanted = lifts.wanted[rows][settling]

        def is_dropped(row: int, pose: Array) -> bool:
            return bool(
                np.linalg.norm(pose[:3] - wanted[row, :3]) > _DROPPED_M and commands.t[row] > self._carry.lift_s + 1.0
            ) or bool(np.linalg.norm(pose[:3] - wanted[row, :3]) > 2 * _DROPPED_M)

        played = self._world.play(commands, self._start, variation, is_dropped)
        got, depths_m = lifts.wanted.copy(), np.zeros(len(lifts.t))
        got[rows], depths_m[rows] = played.objects[1:], played.depths_m[1:]
        return lifts.judge_one(self._pick_up, got, depths_m)
