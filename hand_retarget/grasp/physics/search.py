"""Choose a pick-up's commands: propose grips, ever farther from the human's, until one holds in every trial."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hand_retarget.core.errors import NoGraspError
from hand_retarget.core.transforms import Array
from hand_retarget.grasp.physics.path import commands_for
from hand_retarget.grasp.physics.strategies import Strategy
from hand_retarget.grasp.physics.trials import DROPPED, TRIALS, Score, Trials
from hand_retarget.grasp.physics.wrist import MOST_TURN_RAD
from hand_retarget.sim.motions import Commands

_MOST_ROUNDS = 80
_MOST_WORK = 260
"""Work is counted in rounds and in trials, beyond those of one candidate."""
_GOOD = 0.035
"""The loss at which the search ends at once."""
_PATIENCE = 0.003
"""The loss that is accepted rises by this with each unit of work."""
_POOR = 0.45
"""It never rises above this."""
_HOPELESS_EFFORT = 24.0
"""A grip that takes more effort is not worth simulating."""

_BOLDER = 0.12
"""Boldness runs from 0 to 1, and rises by this after each round."""
_MUCH_BOLDER = 0.2
"""It rises by this instead while nothing has held."""
_FIRST_LEEWAY_M = 0.007
"""How readily the fingertips leave the human's places, with no boldness. See `evaluation`."""
_LAST_LEEWAY_M = 0.08
"""The same, at full boldness."""
_SAFE_FRICTION = 0.45
"""Grips are sought for so low a friction, which leaves a margin for errors in the contacts' normals."""
_BOLD_FRICTION = 0.9
"""While the best is poor, they may count on up to this. A sloping side can be held in no other way."""

_NUDGE_SAMPLES = 16
_NUDGE_SIZE = 0.3
_LEAST_SQUEEZE = 0.5
_MOST_SQUEEZE = 3.0


class Proposal(NamedTuple):
    """A grip, by its parameters among `strategy.grips`, and how hard to squeeze with it."""

    strategy: Strategy
    parameters: Array
    squeeze: float


class Candidate(NamedTuple):
    """A proposal that has been simulated."""

    proposal: Proposal
    commands: Commands
    score: Score


class Search:
    """The rounds take the strategies in turn. The same seed gives the same result, unless the time runs out."""

    def __init__(self, strategies: Sequence[Strategy], trials: Trials, random: np.random.Generator) -> None:
        self._strategies = strategies
        self._trials = trials
        self._random = random
        self._best: Candidate | None = None
        self.tried = 0
        self.is_out_of_time = False

    def run(self, budget_s: float) -> Candidate:
        """Return the best candidate. The first is tried however little CPU time there is."""
        until_s = time.process_time() + budget_s
        for turn, proposal in self._proposals():
            self._try(proposal)
            work = turn + self._trials.played - len(TRIALS)
            accepted_loss = min(_GOOD + _PATIENCE * work, _POOR)
            if work > _MOST_WORK or (self._best and self._best.score.loss <= accepted_loss):
                break
            if time.process_time() > until_s:
                self.is_out_of_time = True
                break
        if self._best is None:
            raise NoGraspError(
                f"No grip was found that keeps the palm within {np.degrees(MOST_TURN_RAD):.0f} degrees of the human's."
            )
        return self._best

    def _try(self, proposal: Proposal) -> None:
        """Simulate a proposal unless it is hopeless or twisted, and keep it if it is the best so far."""
        strategy = proposal.strategy
        grip = strategy.grips.at(proposal.parameters)
        if self._best and not grip["effort"] < _HOPELESS_EFFORT:
            return
        commands = commands_for(strategy.carry, strategy.grips, grip, proposal.squeeze)
        if strategy.carry.bounds.widest_turn_rad(commands.bases) > MOST_TURN_RAD:
            return
        self.tried += 1
        self._best = self._best or Candidate(proposal, commands, DROPPED)
        if score := self._trials.score(commands, to_beat=self._best.score):
            self._best = Candidate(proposal, commands, score)

    def _proposals(self) -> Iterator[tuple[int, Proposal]]:
        """Yield proposals, each after the number of its round.

        Each round proposes a new grip, and then a small change to the best, which often mends a near miss.
        """
        random = self._random
        boldness = 0.0
        for turn in range(_MOST_ROUNDS):
            strategy = self._strategies[turn % len(self._strategies)]
            daring = boldness * random.uniform(0.5, 1.0)
            leeway_m = _FIRST_LEEWAY_M * (_LAST_LEEWAY_M / _FIRST_LEEWAY_M) ** daring
            is_poor = self._best is None or self._best.score.loss > _POOR
            friction = _SAFE_FRICTION + is_poor * boldness * random.uniform(0.0, _BOLD_FRICTION - _SAFE_FRICTION)
            found = strategy.grips.search(strategy.grips.elsewhere(daring, random), leeway_m, friction, random)
            yield turn, Proposal(strategy, found, squeeze=1.0)

            if self._best and self._best.score.held:
                yield turn, self._nudged(self._best.proposal, leeway_m)
                boldness = min(1.0, boldness + _BOLDER)
            else:
                boldness = min(1.0, boldness + _MUCH_BOLDER)

    def _nudged(self, proposal: Proposal, leeway_m: float) -> Proposal:
        """Return the best of some grips near a proposal's, with another squeeze, which is usually a harder one."""
        steps = self._random.standard_normal((_NUDGE_SAMPLES, len(proposal.parameters)))
        nearby = proposal.parameters + _NUDGE_SIZE * steps
        (best,), _ = proposal.strategy.grips.cheapest(nearby, leeway_m, wanted=1)
        squeeze = proposal.squeeze * 1.5 ** self._random.normal(loc=0.3)
        return Proposal(proposal.strategy, nearby[best], float(np.clip(squeeze, _LEAST_SQUEEZE, _MOST_SQUEEZE)))
