"""Choose a pick-up's commands: propose grips, ever farther from the human's, until one holds in every trial."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hand_retarget.core.transforms import Array
from hand_retarget.grasp.physics.path import commands_for
from hand_retarget.grasp.physics.task import Task
from hand_retarget.grasp.physics.trials import Score, Trials
from hand_retarget.sim.motions import Commands

_ROUNDS = 32
_MOST_ROUNDS = 128
_NUDGES = 2
_FIRST_LEEWAY_M = 0.006
_LAST_LEEWAY_M = 0.08
_BOLDER = 0.06
_MUCH_BOLDER = 0.15
"""Boldness runs from 0 to 1. It rises by the first after a round, or by the second while nothing has held."""
_CONTENT = 0.2
_POOR = 0.3
"""The loss that is accepted rises from none to the first over `_ROUNDS`. The search goes on only above the second."""
_HOPELESS_EFFORT = 30.0


class Proposal(NamedTuple):
    task: Task
    parameters: Array
    squeeze: float


class Candidate(NamedTuple):
    proposal: Proposal
    commands: Commands
    score: Score


class Search:
    """The rounds take the `tasks` in turn. The same seed gives the same result, unless the time runs out."""

    def __init__(self, tasks: Sequence[Task], trials: Trials, random: np.random.Generator) -> None:
        self._tasks = tasks
        self._trials = trials
        self._random = random
        self._best: Candidate | None = None
        self.tried = 0
        self.is_out_of_time = False

    def run(self, budget_s: float) -> Candidate:
        """Return the best candidate. The first is tried however little CPU time there is."""
        until_s = time.process_time() + budget_s
        for proposal, accepted_loss in self._proposals():
            task, parameters, squeeze = proposal
            grip = task.grips.at(parameters[None])[0]
            if self._best is None or grip["effort"] < _HOPELESS_EFFORT:
                commands = commands_for(task.carry, task.grips, grip, squeeze)
                score = self._trials.score(commands, self._best.score.loss if self._best else np.inf)
                if self._best is None or score.loss < self._best.score.loss:
                    self._best = Candidate(proposal, commands, score)
                self.tried += 1
            if self._best.score.loss <= accepted_loss:
                break
            if time.process_time() > until_s:
                self.is_out_of_time = True
                break
        assert self._best is not None
        return self._best

    def _proposals(self) -> Iterator[tuple[Proposal, float]]:
        """Each round proposes a new grip, and then small changes to the best, which often mend a near miss."""
        random = self._random
        boldness = 0.0
        for turn in range(_MOST_ROUNDS):
            task = self._tasks[turn % len(self._tasks)]
            accepted_loss = _CONTENT * (turn / (_ROUNDS - 1)) ** 2 if turn < _ROUNDS else _POOR
            daring = boldness * random.uniform(0.5, 1.0)
            leeway_m = _FIRST_LEEWAY_M * (_LAST_LEEWAY_M / _FIRST_LEEWAY_M) ** daring
            found = task.grips.search(task.grips.elsewhere(daring, random), leeway_m, random)
            yield Proposal(task, found, 1.0), accepted_loss
            assert self._best is not None
            has_held = self._best.score.loss < 1.0
            for _ in range(_NUDGES * has_held):
                task, parameters, squeeze = self._best.proposal
                nudged = parameters + 0.3 * random.standard_normal((16, len(parameters)))
                squeeze = float(np.clip(squeeze * 1.5 ** random.normal(0.3), 0.5, 3.0))
                yield Proposal(task, nudged[task.grips.costs(nudged, leeway_m).argmin()], squeeze), accepted_loss
            boldness = min(1.0, boldness + (_BOLDER if has_held else _MUCH_BOLDER))
