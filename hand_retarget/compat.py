"""The public forms of a recording and of a motion. Each is a plain view of an `Episode`, which does the work."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.errors import InputError
from hand_retarget.core.sides import SIDES
from hand_retarget.core.status import TRACKING
from hand_retarget.core.transforms import Array, from_poses
from hand_retarget.episode.episode import BODY, HELD, SIMULATED, Episode, Provenance, Scene
from hand_retarget.episode.tracks import Track
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.motion import BODY_KEY, read_motion_file, write_motion_file
from hand_retarget.formats.recordings.hands import read_hand
from hand_retarget.grasp.physics.settings import PhysicsSettings
from hand_retarget.human.bodies import Body
from hand_retarget.human.source import Source
from hand_retarget.pipeline.floor import standing_ankle_m
from hand_retarget.pipeline.run import HandStepper, run
from hand_retarget.retargeting.retargeter import Retargeter
from hand_retarget.robot.model import RobotModel
from hand_retarget.sim.extra import require_physics


@dataclass(frozen=True, eq=False)
class Recording:
    """`keypoints` is (frames, 21, 3) in metres and `t` is in seconds. `name` and `sha256` are the file's."""

    keypoints: Array
    t: Array
    side: str
    name: str
    sha256: str
    source: dict[str, Any] = field(default_factory=dict)
    """The fields of `Source` that were set."""
    layout: str = ""
    notes: tuple[str, ...] = ()
    """What had to be assumed."""
    object_mesh: str | None = None
    object_poses: Array | None = None
    """(frames, 7): position and xyzw quaternion, NaN where unknown."""
    table: list[float] | None = None
    """A plane, as `Retargeter` takes it."""


@dataclass(frozen=True, eq=False)
class Motion:
    """One row for each frame of `recording`. `Retargeter(**recipe)` builds the retargeter that made them.

    That would run a `torch_loss` that the recipe names, so this package never does it with a stored one.
    """

    recording: Recording
    recipe: dict[str, Any]
    joint_names: list[str]
    joint_positions: Array
    base_position: Array
    base_quaternion: Array
    status: list[str]
    refinement: dict[str, Any] | None = None
    """What `refine` did, if it made this motion."""
    physics: dict[str, Any] | None = None
    """The settings and the verdict of `plan_physics`, which adds the next two unless nothing could be simulated."""
    joint_commands: Array | None = None
    simulated_object_poses: Array | None = None

    @property
    def tracked(self) -> NDArray[np.bool_]:
        """Which frames were used."""
        return np.isin(self.status, TRACKING)

    def link_transforms(self, model: RobotModel) -> Array:
        """Return (frames, links, 4, 4): each of a model's links in the input's frame."""
        positions = self.joint_positions[:, [self.joint_names.index(name) for name in model.joint_names]]
        bases = from_poses(np.hstack([self.base_position, self.base_quaternion]))
        return bases[:, None] @ model.link_transforms(positions)


@dataclass(frozen=True, eq=False)
class BodyRecording:
    """A human body, in metres and with z up. `name` and `sha256` are the file's."""

    body: Body
    t: Array
    name: str
    sha256: str
    notes: tuple[str, ...] = ()
    to_ros_axes: Array = field(default_factory=lambda: np.eye(3))

    @property
    def standing_ankle_m(self) -> float | None:
        """The height of an ankle that stands on the floor."""
        return standing_ankle_m(self.body.points, self.t)


@dataclass(frozen=True, eq=False)
class BodyMotion:
    """One row for each frame of `recording`. `BodyRetargeter(**recipe)` builds the retargeter that made them."""

    recording: BodyRecording
    recipe: dict[str, Any]
    joint_names: list[str]
    joint_positions: Array
    base_position: Array
    base_quaternion: Array
    status: list[str]
    hand_status: dict[str, list[str]]
    fitted_human: Array
    planted: NDArray[np.bool_]


def read_recording(path: str | os.PathLike[str], side: str | None = None, source: Source | None = None) -> Recording:
    """Read a recording. `side` chooses in a file of both hands, and must agree with a file of one."""
    return recording_of(read_hand(Path(path), side, source))


def retarget(hand: Retargeter, recording: Recording, heeds_object: bool = True) -> Motion:
    """Solve every frame from a fresh state. In `grasp` mode, the recording's object and table become the hand's."""
    solved = run(HandStepper(hand, heeds_object), _input_of(recording, hand.side))
    return Motion(recording, *_robot_of(solved, hand.side))


def plan_physics(motion: Motion, **settings: float) -> Motion:
    """Plan a grasp that holds in simulation, from a motion of `grasp` mode. The settings are `PhysicsSettings`."""
    require_physics()
    if motion.recording.object_mesh is None or motion.recording.object_poses is None:
        raise InputError("The motion has no object to grasp. Give its recording object_mesh and object_poses.")
    from hand_retarget.grasp.physics import planner

    return motion_of(planner.plan_physics(episode_of(motion), PhysicsSettings.parse(settings)))


def read_motion(path: str | os.PathLike[str]) -> Motion:
    """Read a hand's motion file of this version or an earlier one."""
    episode = read_motion_file(archive := Archive(Path(path)))
    if episode.has_body or episode.has_arms:
        raise archive.error(
            f"is {'a humanoid' if episode.has_body else 'an arm'}'s motion, and a hand's is needed here."
        )
    return motion_of(episode)


def write_motion(path: str | os.PathLike[str], motion: Motion) -> None:
    """Write a motion file, whole or not at all."""
    write_motion_file(Path(path), episode_of(motion))


def read_body_motion(path: str | os.PathLike[str]) -> BodyMotion:
    """Read a humanoid's motion file."""
    episode = read_motion_file(archive := Archive(Path(path)))
    if not episode.has_body:
        raise archive.error(f"has no {BODY_KEY!r} entry, so it is no humanoid's motion. A hand's needs read_motion.")
    tracks = episode.tracks
    hands = {str(side): episode.tracks[f"human/{side}"] for side in SIDES}
    body = Body(episode.human.values, np.stack([hand.values for hand in hands.values()], axis=1))
    return BodyMotion(
        BodyRecording(body, episode.t, episode.provenance.name, episode.provenance.sha256),
        *_robot_of(episode, BODY),
        {side: hand.status for side, hand in hands.items() if hand.status},
        tracks["human/fitted"].values,
        tracks[f"{BODY}/planted"].values,
    )


def recording_of(episode: Episode) -> Recording:
    """Return the human hand of an episode."""
    origin = episode.provenance
    scene = episode.scene
    about = origin.name, origin.sha256, origin.source, origin.layout, origin.notes
    return Recording(
        episode.human.values, episode.t, episode.side, *about, scene.held_mesh, episode.values(HELD), scene.table
    )


def motion_of(episode: Episode) -> Motion:
    """Return a hand's episode as a motion."""
    side = episode.side
    origin = episode.provenance
    planned = origin.physics, episode.values(f"{side}/joint_commands"), episode.values(SIMULATED)
    return Motion(recording_of(episode), *_robot_of(episode, side), origin.refinement, *planned)


def episode_of(motion: Motion) -> Episode:
    """Return a motion as an episode."""
    t = motion.recording.t
    side = motion.recording.side
    tracks = {
        f"human/{side}": Track(t, motion.recording.keypoints, status=list(motion.status)),
        f"{side}/joints": Track(t, motion.joint_positions, tuple(motion.joint_names)),
        f"{side}/base": Track(t, np.hstack([motion.base_position, motion.base_quaternion])),
    }
    if motion.joint_commands is not None:
        tracks[f"{side}/joint_commands"] = Track(t, motion.joint_commands, tuple(motion.joint_names))
    if motion.simulated_object_poses is not None:
        tracks[SIMULATED] = Track(t, motion.simulated_object_poses)
    origin = {"recipe": motion.recipe, "refinement": motion.refinement, "physics": motion.physics}
    return _input_of(motion.recording, side).changed(tracks, **origin)


def _input_of(recording: Recording, side: str) -> Episode:
    t = np.asarray(recording.t)
    tracks = {f"human/{side}": Track(t, recording.keypoints)}
    tracks |= {} if recording.object_poses is None else {HELD: Track(t, recording.object_poses)}
    origin = Provenance(recording.name, recording.sha256, recording.source, recording.layout, recording.notes)
    return Episode(tracks, origin, Scene(table=recording.table).holding(recording.object_mesh))


def _robot_of(episode: Episode, robot: str) -> tuple[dict[str, Any], list[str], Array, Array, Array, list[str]]:
    joints = episode.tracks[f"{robot}/joints"]
    bases = episode.tracks[f"{robot}/base"].values
    return (
        episode.provenance.recipe,
        list(joints.names),
        joints.values,
        bases[:, :3],
        bases[:, 3:],
        episode.human.status or [],
    )
