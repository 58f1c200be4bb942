"""A body's motion with a carried object: any body file, with entries added and none changed."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hand_retarget.core.schema import Versioned
from hand_retarget.core.sides import SIDES
from hand_retarget.episode.phases import LABELS, ExpectedContact, Window
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.body_motion import body_motion_in
from hand_retarget.formats.motion import BODY_KEY, read_json, read_refinement
from hand_retarget.formats.recordings.bodies import read_body_recording
from hand_retarget.human.source import Source
from hand_retarget.pipeline.human_hands import hands_of
from hand_retarget.pipeline.loaded import LoadedEpisode, PlacedMesh
from hand_retarget.pipeline.of_motions import episode_of_body
from hand_retarget.pipeline.overrides import Overrides
from hand_retarget.robot.geometry.objects import load_object
from hand_retarget.robot.transforms import Array, from_poses, to_poses

RECORD, POSITION, ROTATION, ORIGIN = "attachment", "dynamic_object_pos", "dynamic_object_rot_mat", "scene_origin_xy"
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


class Scene(NamedTuple):
    """A body file and its episode. `to_ros_axes` turns the file's rows of points into the episode's."""

    archive: Archive
    episode: LoadedEpisode
    to_ros_axes: Array


def read_scene(archive: Archive, overrides: Overrides) -> Scene:
    """Read a human's motion or a humanoid's, with its object if it has one."""
    path = archive.path
    record = Attachment.parse(read_json(archive, RECORD), f"{path}: {RECORD}") if RECORD in archive.keys else None
    if BODY_KEY in archive.keys:
        episode, axes = episode_of_body(body_motion_in(archive), path, overrides), np.eye(3)
        assert episode.body
        names = episode.body.humanoid.model.joint_names
        frozen = {
            "body": episode.body.joint_positions[:, list(map(names.index, episode.body.humanoid.body.joint_names))]
        }
        frozen["base"] = episode.body.world_from_root
    else:
        recording = read_body_recording(path, Source.parse(record.source) if record else overrides.source)
        (hands, notes), axes = hands_of(archive, recording), recording.to_ros_axes
        episode = LoadedEpisode(
            path.name, recording.t, hands, notes=[*recording.notes, *notes], human=recording.body.points
        )
        frozen = {
            key: values
            for key, values in archive.numeric_entries().items()
            if not key.endswith("_hand_joint_positions")
        }
    mesh, poses, _ = overrides.scene(
        record.object_mesh if record else None, _object_poses(archive, len(episode.t), axes), None
    )
    origin = archive.numbers(ORIGIN, (2,)).tolist() if ORIGIN in archive.keys else None
    episode = replace(
        episode,
        object=mesh,
        object_poses=poses,
        refinement=read_refinement(archive),
        frozen=frozen,
        scene_origin_xy=origin,
    )
    if record:
        labels = {key: archive.flags(key, (len(episode.t),)) for key in LABELS}
        contact = {str(side): mask for side in SIDES if (mask := labels[f"{side}_hand_object"]).any()}
        if (
            not contact
            or contact.keys() - episode.hands.keys()
            or any(not 0 <= w.start < w.stop <= len(episode.t) for w in record.windows)
        ):
            raise archive.error("its windows or contact labels do not fit it. Run `hand-retarget attach` again.")
        expected = ExpectedContact(record.windows, contact, labels["object_carried"], labels["object_support"])
        clutter = [PlacedMesh(load_object(file), from_poses(pose)) for file, pose in record.clutter]
        episode = replace(episode, expected=expected, rests=np.array(record.rests), clutter=clutter)
    return Scene(archive, episode, axes)


def _object_poses(archive: Archive, frames: int, axes: Array) -> Array | None:
    moves = np.tile(np.eye(4), (frames, 1, 1))
    if POSITION in archive.keys:
        moves[:, :3, 3] = archive.numbers(POSITION, (frames, 3))
        moves[:, :3, :3] = archive.numbers(ROTATION, (frames, 3, 3)) if ROTATION in archive.keys else axes
    elif "object_position" in archive.keys:
        moves = from_poses(
            np.hstack(
                [archive.numbers("object_position", (frames, 3)), archive.numbers("object_quaternion", (frames, 4))]
            )
        )
    else:
        return None
    moves[:, :3] = axes.T @ moves[:, :3]
    return to_poses(moves)


def write_attached(
    path: Path, scene: Scene, moves: Array, expected: ExpectedContact, record: Attachment, origin_xy: Array
) -> None:
    """Add the object, given as (frames, 4, 4) in the episode's frame, to a copy of the file."""
    in_file = scene.to_ros_axes @ moves[:, :3]
    entries = {POSITION: in_file[:, :, 3], ROTATION: in_file[:, :, :3], ORIGIN: origin_xy, **expected.labels()}
    scene.archive.copy_with(path, entries | {RECORD: record.model_dump_json()} | _fingers(scene.archive, scene.episode))


def write_refined(path: Path, scene: Scene, episode: LoadedEpisode) -> None:
    """Put an episode's fingers, and its record of refinement, in a copy of the file."""
    scene.archive.copy_with(path, {**_fingers(scene.archive, episode), "refinement": json.dumps(episode.refinement)})


def _fingers(archive: Archive, episode: LoadedEpisode) -> dict[str, Any]:
    if episode.body is None:
        names = {"hand_joint_names": episode.hands["right"].hand.model.joint_names}
        return {
            **names,
            **{f"{side}_hand_joint_positions": track.joint_positions for side, track in episode.hands.items()},
        }
    positions, columns = archive.numbers("joint_positions"), archive.texts("joint_names", (None,))
    for track in episode.hands.values():
        positions[:, list(map(columns.index, track.hand.model.joint_names))] = track.joint_positions
    return {"joint_positions": positions}
