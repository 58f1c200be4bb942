"""Play an episode's stored commands in a new simulated world. The planner's stored verdict is not read."""

from __future__ import annotations

from dataclasses import replace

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
from hand_retarget.sim.objects import rigid_object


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
        played = world.play(lifts.commands(bases, lifts.rows(track.commands)), lifts.wanted[0])
        self.outcome = lifts.judge(played)
        self.episode = stored
        if not played.blew_up:
            world_from_root = from_poses(lifts.unlevelled(played.bases[1:]))
            moved = replace(track, joint_positions=lifts.frames(played.joints[1:]), world_from_root=world_from_root)
            object_poses = Track(stored.t, lifts.unlevelled(played.objects[1:]))
            self.episode = stored.with_parts(moved).with_tracks({SIMULATED: object_poses})
