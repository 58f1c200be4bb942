"""Compare the contact that is expected with the contact that is measured, frame by frame."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from hand_retarget.audit.measures.contact import ObjectContact
from hand_retarget.audit.measures.posture import Posture
from hand_retarget.audit.measures.stretches import Clock, blocks, runs
from hand_retarget.audit.measures.windows import expect, fill_gaps, has_pose, human_touch
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.transforms import Array, from_poses
from hand_retarget.episode.phases import ExpectedContact, Mask
from hand_retarget.episode.posed import PosedEpisode


def lacks_scene(episode: PosedEpisode) -> str:
    """Return why an episode's object cannot be measured, or an empty string if it can."""
    if episode.object is None:
        return "The episode has no object mesh. Give it with --object-mesh."
    if episode.object_poses is None or not has_pose(episode.object_poses).any():
        return "The episode has no object poses. Record object_position and object_quaternion with the input."
    return ""


class Grasp:
    """The hands against the object. The episode must have both a mesh and poses: see `lacks_scene`.

    The *active* hands are those that should hold the object. A frame is `known` if they are tracked and both they and
    the object have poses. The object is `held` in the frames that meet all the `criteria`. The robot is measured
    against `poses`, which may be simulated, and the human against `recorded_poses`. `filled_poses` are those
    without their gaps.
    """

    def __init__(
        self, episode: PosedEpisode, limits: Thresholds, postures: Mapping[str, Posture] | None = None
    ) -> None:
        assert episode.object is not None
        assert episode.object_poses is not None
        assert episode.recorded_poses is not None
        self.episode = episode
        self.limits = limits
        self.mesh = episode.object
        self.poses = episode.object_poses
        postures = postures or {side: Posture(track, limits) for side, track in episode.hands.items()}
        self.recorded_poses = episode.recorded_poses
        self.clock = Clock(episode.t)
        self.filled_poses = fill_gaps(self.recorded_poses)
        self.human = {
            side: human_touch(track, self.mesh, self.filled_poses, limits) for side, track in episode.hands.items()
        }
        touches = {side: touch.anywhere for side, touch in self.human.items()}
        self.expected = episode.expected or expect(episode, self.mesh, self.filled_poses, touches, limits)
        is_paired = len(self.expected.contact) == 2
        self.contacts = {
            side: ObjectContact(posture, self.mesh, self.poses, limits, is_paired) for side, posture in postures.items()
        }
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
        if self.episode.stored.scene.table:
            plane = np.array(self.episode.stored.scene.table)
            lowest = np.empty(len(self.poses))
            for rows in blocks(len(lowest), "Finding the object's height"):
                moves = plane[:3] @ from_poses(self.poses[rows])[:, :3]
                lowest[rows] = [(self.mesh.vertices @ move[:3]).min() + move[3] for move in moves]
            return np.asarray(np.abs(lowest - plane[3]) / np.linalg.norm(plane[:3]) < self.limits.support_m)
        places = self.poses[:, :3]
        free = ~self.expected.mask("carry", "place")
        is_placed = np.isfinite(places).all(axis=1)
        near = np.zeros(len(places), bool)
        rests = [places[start] for start, _ in runs(free & is_placed)]
        if rests:
            near[is_placed] = KDTree(rests).query(places[is_placed])[0] < self.limits.lifted_m
        return near

    def labels(self) -> dict[str, dict[str, Mask]]:
        """Return the five labels of each frame, as `expected` and as `measured`."""
        touching = {side: contact.touching for side, contact in self.contacts.items()}
        measured = ExpectedContact([], touching, self.held & ~self.supported, self.supported)
        return {"expected": self.expected.labels(), "measured": measured.labels()}

    def _opposed(self, pads_only: bool) -> Mask:
        """Two hands may press a box between them, which neither could close on."""
        each: Mask = np.all([contact.opposed[pads_only] for contact in self.active], axis=0)
        if len(self.active) == 2:
            return each | self.active[0].opposes(self.active[1], pads_only)
        return each
