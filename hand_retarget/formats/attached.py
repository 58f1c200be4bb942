"""A body's motion with a carried object: any body file, with entries added and none changed."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hand_retarget.core.schema import Versioned
from hand_retarget.core.sides import SIDES
from hand_retarget.core.transforms import Array, from_poses, to_poses
from hand_retarget.episode.episode import HELD, Episode, Scene, SceneObject
from hand_retarget.episode.phases import LABELS, Window
from hand_retarget.episode.tracks import Track
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.motion import BODY_KEY, read_motion_file, read_refinement
from hand_retarget.formats.recordings.bodies import read_body, wrist_axes
from hand_retarget.human.source import Source
from hand_retarget.robot.parts import BODY

RECORD = "attachment"
POSITION = "dynamic_object_pos"
ROTATION = "dynamic_object_rot_mat"
ORIGIN = "scene_origin_xy"
_UNSTATED_RATE_HZ = 30.0
"""The rate of a file that was attached with none, in it or in its record."""
Pose = tuple[float, float, float, float, float, float, float]


class Attachment(Versioned):
    """What `attach` recorded. Poses are a position and an xyzw quaternion, in the motion's frame turned z up."""

    source: dict[str, Any]
    object_mesh: str
    windows: list[Window]
    rests: list[Pose]
    clutter: list[tuple[str, Pose]]
    details: dict[str, Any]
    """The task, and every offset and threshold that it came to."""


def read_body_file(archive: Archive, source: Source | None) -> Episode:
    """Read a human's motion or a humanoid's, with its object if it has one."""
    record = Attachment.parse(archive.json(RECORD), f"{archive.path}: {RECORD}") if RECORD in archive.keys else None
    if BODY_KEY in archive.keys:
        episode = read_motion_file(archive)
    else:
        episode = _with_hands(archive, _read_human(archive, record, source))
    t = episode.t
    objects: dict[str, SceneObject] = {}
    tracks: dict[str, Track] = {}
    poses = _object_poses(archive, len(t), episode.provenance.to_ros_axes)
    if poses is not None:
        tracks[HELD] = Track(t, poses)
    if record:
        tracks |= {f"label/{key}": Track(t, archive.flags(key, (len(t),))) for key in LABELS}
        has_contact = any(tracks[f"label/{side}_hand_object"].values.any() for side in SIDES)
        if not has_contact or any(not 0 <= window.start < window.stop <= len(t) for window in record.windows):
            raise archive.error("its windows or contact labels do not fit it. Run `hand-retarget attach` again.")
        objects[HELD] = SceneObject(record.object_mesh, np.array(record.rests))
        for number, (mesh, pose) in enumerate(record.clutter):
            objects[f"clutter/{number}"] = SceneObject(mesh, np.array([pose]))
    scene = Scene(objects, origin_xy=archive.numbers(ORIGIN, (2,)).tolist() if ORIGIN in archive.keys else None)
    episode = episode.changed(tracks, refinement=read_refinement(archive))
    return replace(episode, scene=scene, phases=record.windows if record else [])


def _read_human(archive: Archive, record: Attachment | None, source: Source | None) -> Episode:
    if record is None:
        return read_body(archive, source)
    return read_body(archive, Source.parse(record.source), _UNSTATED_RATE_HZ)


def _with_hands(archive: Archive, episode: Episode) -> Episode:
    """Add what a human's file says of its hands: the wrists' rotations, and the fingers that `attach` gave it."""
    t = episode.t
    tracks = {}
    for side in SIDES:
        axes = wrist_axes(archive, side, episode.provenance.to_ros_axes)
        if axes is not None:
            if len(axes) != len(t):
                raise archive.error(f"has {len(axes)} frames of rotations, and {len(t)} of positions. Save as many.")
            tracks[f"human/{side}_wrist"] = Track(t, axes)
        key = f"{side}_hand_joint_positions"
        if key in archive.keys:
            names = tuple(archive.texts("hand_joint_names", (None,)))
            tracks[f"{side}/joints"] = Track(t, archive.numbers(key, (len(t), len(names))), names)
    entries = archive.numeric_entries().items()
    frozen = {key: values for key, values in entries if not key.endswith("_hand_joint_positions")}
    return episode.changed(tracks, frozen=frozen)


def _object_poses(archive: Archive, frames: int, axes: Array) -> Array | None:
    moves = np.tile(np.eye(4), (frames, 1, 1))
    if POSITION in archive.keys:
        moves[:, :3, 3] = archive.numbers(POSITION, (frames, 3))
        moves[:, :3, :3] = archive.numbers(ROTATION, (frames, 3, 3)) if ROTATION in archive.keys else axes
    elif "object_position" in archive.keys:
        positions = archive.numbers("object_position", (frames, 3))
        quaternions = archive.numbers("object_quaternion", (frames, 4))
        moves = from_poses(np.hstack([positions, quaternions]))
    else:
        return None
    moves[:, :3] = axes.T @ moves[:, :3]
    return to_poses(moves)


def write_body_file(path: Path, archive: Archive, episode: Episode, record: Attachment | None = None) -> None:
    """Copy a body's file with the episode's fingers, and either its object and this record, or its refinement."""
    entries: dict[str, Any] = {"joint_positions": episode.values(f"{BODY}/joints")}
    if BODY_KEY not in archive.keys:
        entries = {f"{side}_hand_joint_positions": episode.values(f"{side}/joints") for side in SIDES}
        entries["hand_joint_names"] = episode.tracks["right/joints"].names
    if record:
        in_file = episode.provenance.to_ros_axes @ from_poses(episode.tracks[HELD].values)[:, :3]
        entries |= {POSITION: in_file[:, :, 3], ROTATION: in_file[:, :, :3], ORIGIN: episode.scene.origin_xy}
        entries |= {key: episode.values(f"label/{key}") for key in LABELS} | {RECORD: record.model_dump_json()}
    else:
        entries["refinement"] = json.dumps(episode.provenance.refinement)
    archive.copy_with(path, entries)
