"""Everything that a gate may ask about an episode."""

from __future__ import annotations

from hand_retarget.audit.measures.grasp import Grasp, lacks_scene
from hand_retarget.audit.measures.posture import Posture
from hand_retarget.audit.measures.stretches import Clock
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.pipeline.loaded import LoadedEpisode


class MeasuredEpisode:
    """An episode with its thresholds (`limits`) and its measurements.

    `postures` has each hand, by side. `grasp` is None unless the episode has an object with a mesh and poses. An
    *excerpt* is a few seconds cut out of a longer run, in which the task need not take place.
    """

    def __init__(self, episode: LoadedEpisode, limits: Thresholds, is_excerpt: bool = False) -> None:
        self.episode, self.limits, self.is_excerpt, self.clock = episode, limits, is_excerpt, Clock(episode.t)
        self.postures = {side: Posture(track, limits) for side, track in episode.hands.items()}
        self.grasp = None if lacks_scene(episode) else Grasp(episode, limits, self.postures)
