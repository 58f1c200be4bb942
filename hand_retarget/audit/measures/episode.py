"""Everything that a gate may ask about an episode."""

from __future__ import annotations

import numpy as np

from hand_retarget.audit.measures.grasp import Grasp, lacks_scene
from hand_retarget.audit.measures.posture import Posture
from hand_retarget.audit.measures.replay import Replay
from hand_retarget.audit.measures.stretches import Clock
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.errors import RetargetError
from hand_retarget.episode.phases import Mask
from hand_retarget.episode.posed import PosedEpisode

_SETTLING_S = 0.5


class MeasuredEpisode:
    """An episode with its thresholds (`limits`) and its measurements.

    `postures` has each hand, by side. `grasp` is None unless the episode has an object with a mesh and poses. An
    *excerpt* is a few seconds cut out of a longer run, in which the task need not take place. `replay` is the
    simulation of an episode that has commands, or else `replay_fault` says why it could not be made.
    """

    def __init__(self, episode: PosedEpisode, limits: Thresholds, is_excerpt: bool = False) -> None:
        self.episode = episode
        self.limits = limits
        self.is_excerpt = is_excerpt
        self.clock = Clock(episode.t)
        self.postures = {side: Posture(track, limits) for side, track in episode.hands.items()}
        self.grasp = None if lacks_scene(episode) else Grasp(episode, limits, self.postures)
        self.replay = None
        self.replay_fault = ""
        if self.grasp and not is_excerpt and any(track.commands is not None for track in episode.hands.values()):
            try:
                self.replay = Replay(episode, limits)
            except RetargetError as error:
                self.replay_fault = str(error)

    def settled(self, posture: Posture) -> Mask:
        """Return the frames in which a hand should be like the human's. After a start or a dropout, it eases there."""
        rows = np.flatnonzero(posture.seen)
        t = self.clock.edges_s[rows]
        lost_s = np.diff(t, prepend=-np.inf) - self.clock.period_s
        is_resumed = (np.diff(rows, prepend=-2) > 1) | (lost_s > self.limits.dropout_gap_s)
        easing_s = np.minimum(2 * lost_s, _SETTLING_S - self.limits.fault_s / 2)
        is_settled = np.zeros_like(posture.seen)
        is_settled[rows] = t >= np.maximum.accumulate(np.where(is_resumed, t + easing_s, -np.inf))
        return is_settled

    @property
    def is_planned(self) -> bool:
        """Whether the motion is a grasp that was planned in simulation, and is judged by what it does there."""
        return self.episode.stored.physics is not None and bool(self.replay or self.replay_fault)
