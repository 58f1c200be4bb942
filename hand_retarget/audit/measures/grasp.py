"""What is expected and what is measured of an episode's grasp, frame by frame."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from hand_retarget.audit.measures.contact import Contact
from hand_retarget.audit.measures.posture import Posture
from hand_retarget.audit.measures.windows import expect, runs
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.episode.phases import ExpectedContact, Mask
from hand_retarget.pipeline.loaded import LoadedEpisode
from hand_retarget.robot.transforms import Array, from_poses


def lacks_scene(episode: LoadedEpisode) -> str:
    """Return why an episode's object cannot be measured, or nothing if it can."""
    if episode.object is None:
        return "The episode has no object mesh. Give it with --object-mesh."
    if episode.object_poses is None or not np.isfinite(from_poses(episode.object_poses)).any():
        return "The episode has no object poses. Record object_position and object_quaternion with the input."
    return ""


class Grasp:
    """Of an episode that does not lack its scene. `criteria` say, for each frame, what makes the object `held`."""

    def __init__(
        self, episode: LoadedEpisode, limits: Thresholds, postures: Mapping[str, Posture] | None = None
    ) -> None:
        assert episode.object is not None and episode.object_poses is not None
        self.episode, self.limits, self.mesh, self.poses = episode, limits, episode.object, episode.object_poses
        postures = postures or {side: Posture(track, limits) for side, track in episode.hands.items()}
        self.expected = episode.expected or expect(episode, self.mesh, self.poses, limits)
        self.contacts = {side: Contact(posture, self.mesh, self.poses, limits) for side, posture in postures.items()}
        self.active = [self.contacts[side] for side in self.expected.contact]
        self.known: Mask = np.all([contact.known for contact in self.active], axis=0)
        self.touching: Mask = np.all([contact.touching for contact in self.active], axis=0)
        self.depth_m: Array = np.max([contact.depth_m for contact in self.contacts.values()], axis=0)
        self.criteria: dict[str, Mask] = {
            "touching": self.touching,
            "opposed": self._opposed(pads_only=False),
            "on_pads": self._opposed(pads_only=True),
            "shallow": self.depth_m < limits.penetration_m,
            "possible_pose": np.all([contact.posture.is_possible for contact in self.active], axis=0),
        }
        self.held: Mask = np.all(list(self.criteria.values()), axis=0)

    @cached_property
    def supported(self) -> Mask:
        """Whether the object is on a task's support, or on the table, or else where it rests while nobody holds it."""
        if self.episode.rests is not None:
            gaps_m = np.linalg.norm(self.poses[:, None, :3] - self.episode.rests[:, :3], axis=2)
            return np.asarray((gaps_m < self.limits.support_m).any(axis=1))
        if self.episode.table and not self.episode.body:
            moves, plane = from_poses(self.poses), np.array(self.episode.table)
            lowest = [
                (self.mesh.vertices @ (plane[:3] @ move[:3, :3])).min() + plane[:3] @ move[:3, 3] for move in moves
            ]
            return np.asarray(np.abs(np.array(lowest) - plane[3]) / np.linalg.norm(plane[:3]) < self.limits.support_m)
        places, free = self.poses[:, :3], ~self.expected.mask("carry", "place")
        rests = [places[start] for start, _ in runs(free & np.isfinite(places).all(axis=1))]
        near = [np.linalg.norm(places - rest, axis=1) < self.limits.lifted_m for rest in rests]
        return np.any([np.zeros(len(places), bool), *near], axis=0)

    def labels(self) -> dict[str, dict[str, Mask]]:
        """Return the five labels of each frame, as `expected` and as `measured`."""
        touching = {side: contact.touching for side, contact in self.contacts.items()}
        measured = ExpectedContact([], touching, self.held & ~self.supported, self.supported)
        return {"expected": self.expected.labels(), "measured": measured.labels()}

    def _opposed(self, pads_only: bool) -> Mask:
        """Two hands may press a box between them, which neither could close on."""
        each: Mask = np.all([contact.opposed(pads_only) for contact in self.active], axis=0)
        return each | self.active[0].opposed(pads_only, self.active[1]) if len(self.active) == 2 else each
