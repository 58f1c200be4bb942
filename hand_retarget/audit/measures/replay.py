"""Play an episode's stored commands in a new simulated world. The planner's stored verdict is not read."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np

from hand_retarget.audit.measures.lifts import Lifts
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.errors import NoGraspError
from hand_retarget.core.transforms import from_poses
from hand_retarget.episode.episode import SIMULATED
from hand_retarget.episode.posed import PosedEpisode
from hand_retarget.episode.tracks import Track
from hand_retarget.robot.hand.servos import servos_of
from hand_retarget.sim.extra import require_physics
from hand_retarget.sim.motions import Variation
from hand_retarget.sim.objects import rigid_object

DISTURBED = (
    Variation(friction=0.5),
    Variation(mass=2.0),
    Variation(friction=0.7, raised_m=0.004),
    *[Variation(0.7, 1.25, (x, y), tilt_rad=0.05) for x in (0.006, -0.006) for y in (0.006, -0.006)],
)
"""Worlds in which a plan is also played. The planner tries none of them, so it cannot have been fitted to them."""
MARGINAL_DROPS = 3
"""A grasp that drops in so many of them is marginal: it may owe its hold to this one simulator."""


class Replay:
    """`episode` is the simulated one, and `notes` say what had to be guessed. It raises if it cannot be simulated."""

    def __init__(self, stored: PosedEpisode, limits: Thresholds) -> None:
        require_physics()
        from hand_retarget.sim.open_loop import open_loop
        from hand_retarget.sim.world import STEP_S

        lifts = Lifts(stored, limits)
        assert stored.object is not None and lifts.track.commands is not None
        self.lifts = lifts
        track = lifts.track
        bases = lifts.levelled(lifts.track.world_from_root)
        is_known = np.isfinite(np.hstack([bases, lifts.rows(track.commands)])).all(axis=1)
        if not is_known.all():
            raise NoGraspError(f"Frame {lifts.first + is_known.argmin()} lacks its commands, or the pose of its base.")
        self.held = rigid_object(stored.object, stored.material.mass_kg, stored.material.friction)
        self.notes = servos_of(track.hand).notes
        world = open_loop(track.hand, self.held, STEP_S)
        self._commands = lifts.commands(bases, lifts.rows(track.commands))
        played = world.play(self._commands, lifts.wanted[0])
        self.outcome = lifts.judge(played)
        self.episode = stored
        if not played.blew_up:
            world_from_root = from_poses(lifts.unlevelled(played.bases[1:]))
            moved = replace(track, joint_positions=lifts.frames(played.joints[1:]), world_from_root=world_from_root)
            object_poses = Track(stored.t, lifts.unlevelled(played.objects[1:]))
            self.episode = stored.with_parts(moved).with_tracks({SIMULATED: object_poses})

    @cached_property
    def is_marginal(self) -> bool:
        """Whether the object is held, but drops in `MARGINAL_DROPS` of the `DISTURBED` worlds."""
        from hand_retarget.sim.open_loop import TRIAL_STEP_S, open_loop

        if not self.outcome.held:
            return False
        lifts = self.lifts
        world = open_loop(lifts.track.hand, self.held, TRIAL_STEP_S)
        drops = 0
        for played, variation in enumerate(DISTURBED):
            if not drops < MARGINAL_DROPS <= drops + len(DISTURBED) - played:  # The rest cannot change the answer.
                break
            drops += not lifts.judge(world.play(self._commands, lifts.wanted[0], variation)).held
        return drops >= MARGINAL_DROPS
