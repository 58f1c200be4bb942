"""The motion file: a robot's pose for each input frame, with the input and the settings that made it."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.documents import parse_json
from hand_retarget.core.sides import SIDES
from hand_retarget.core.status import TRACKING
from hand_retarget.formats.archive import Archive, write_archive
from hand_retarget.formats.recordings.arrays import read_object_entries
from hand_retarget.formats.recordings.hands import Recording
from hand_retarget.human.keypoints import KEYPOINT_COUNT
from hand_retarget.robot.model import RobotModel
from hand_retarget.robot.transforms import Array, from_poses

FORMAT_VERSION = 1
BODY_KEY = "input_points"
"""Only a humanoid's motion has this entry."""


@dataclass(frozen=True, eq=False)
class Motion:
    """One row for each frame of `recording`. `Retargeter(**recipe)` builds the retargeter that made them.

    That would run a `torch_loss` that the recipe names, so this package never does it with a stored one.
    """

    recording: Recording
    recipe: dict[str, Any]
    joint_names: list[str]
    joint_positions: NDArray[np.float64]
    base_position: NDArray[np.float64]
    base_quaternion: NDArray[np.float64]
    status: list[str]
    refinement: dict[str, Any] | None = None
    """What `refine` did, if it made this motion."""

    @property
    def tracked(self) -> NDArray[np.bool_]:
        """Which frames were used."""
        return np.isin(self.status, TRACKING)

    def link_transforms(self, model: RobotModel) -> NDArray[np.float64]:
        """Return (frames, links, 4, 4): each of a model's links in the input's frame."""
        positions = self.joint_positions[:, [self.joint_names.index(name) for name in model.joint_names]]
        bases = from_poses(np.hstack([self.base_position, self.base_quaternion]))
        return bases[:, None] @ model.link_transforms(positions)


def write_motion(path: str | os.PathLike[str], motion: Motion) -> None:
    """Write a motion file, whole or not at all."""
    entries = {
        "format_version": FORMAT_VERSION,
        "t": motion.recording.t,
        "joint_names": np.array(motion.joint_names, dtype=str),
        "joint_positions": motion.joint_positions,
        "base_position": motion.base_position,
        "base_quaternion": motion.base_quaternion,
        "status": np.array(motion.status, dtype=str),
        "side": motion.recording.side,
        "input_name": motion.recording.name,
        "input_sha256": motion.recording.sha256,
        "input_keypoints": motion.recording.keypoints,
        "source": json.dumps(motion.recording.source),
        "settings": json.dumps(motion.recipe),
    }
    scene = {"object_mesh": motion.recording.object_mesh, "table": motion.recording.table}
    if motion.refinement is not None:
        entries["refinement"] = json.dumps(motion.refinement)
    if (poses := motion.recording.object_poses) is not None:
        entries |= {"object_position": poses[:, :3], "object_quaternion": poses[:, 3:]}
    write_archive(Path(path), entries | {key: value for key, value in scene.items() if value})


def read_motion(path: str | os.PathLike[str]) -> Motion:
    """Read a motion file of this version or an earlier one."""
    return motion_in(Archive(Path(path)))


def motion_in(archive: Archive) -> Motion:
    """Return the motion of a file that is open already."""
    check_version(archive)
    if BODY_KEY in archive.keys:
        raise archive.error("is a humanoid's motion, and a hand's is needed here.")
    (t, names, poses), recipe = read_robot_poses(archive), _recipe(archive)
    keypoints = archive.numbers("input_keypoints", (len(t), KEYPOINT_COUNT, 3))
    origin = archive.text("input_name"), archive.text("input_sha256"), read_json(archive, "source") or {}
    recording = Recording(keypoints, t, recipe["side"], *origin, **read_object_entries(archive, len(t)))
    return Motion(recording, recipe, names, *poses, archive.texts("status", (len(t),)), read_refinement(archive))


def read_robot_poses(archive: Archive) -> tuple[Array, list[str], tuple[Array, Array, Array]]:
    """Return any motion file's times, its joints' names, and its joint positions, base positions and quaternions."""
    t, names = archive.numbers("t", (None,)), archive.texts("joint_names", (None,))
    if len(t) == 0:
        raise archive.error("has no frames. Make it again with `hand-retarget run`.")
    widths = {"joint_positions": len(names), "base_position": 3, "base_quaternion": 4}
    joints, positions, quaternions = (archive.numbers(key, (len(t), width)) for key, width in widths.items())
    valid = np.isfinite(np.hstack([joints, positions, quaternions])).all(axis=1) & quaternions.any(axis=1)
    if not valid.all():
        raise archive.error(f"row {valid.argmin()} is not a valid pose. Make the file again with `hand-retarget run`.")
    return t, names, (joints, positions, quaternions)


def read_refinement(archive: Archive) -> dict[str, Any] | None:
    """Return the record of a file's refinement, if it has had one."""
    record = read_json(archive, "refinement")
    if "refinement" in archive.keys and not isinstance(record, dict):
        raise archive.error("'refinement' is damaged. Make the file again with `hand-retarget refine`.")
    return record if isinstance(record, dict) else None


def check_version(archive: Archive) -> None:
    """Refuse what is no motion file, or one of a later release."""
    if "format_version" not in archive.keys:
        raise archive.error("is not a motion file. Make one from a recording with `hand-retarget run`.")
    version = float(archive.numbers("format_version", ()))
    if version > FORMAT_VERSION:
        raise archive.error(
            f"has format_version {version:g}, and this release reads up to {FORMAT_VERSION}. Upgrade hand_retarget."
        )
    if version != FORMAT_VERSION:
        raise archive.error(f"format_version {version:g} does not exist. Make the file again with `hand-retarget run`.")


def read_json(archive: Archive, key: str) -> Any:
    """Return an entry of JSON, or None if it is missing or damaged."""
    try:
        return parse_json(archive.text(key)) if key in archive.keys else None
    except ValueError:
        return None


def _recipe(archive: Archive) -> dict[str, Any]:
    recipe = read_json(archive, "settings")
    if not (
        isinstance(recipe, dict)
        and isinstance(recipe.get("robot"), str)
        and isinstance(recipe.get("urdf"), str | None)
        and recipe.get("side") in SIDES
    ):
        raise archive.error("'settings' is not JSON with a robot and a side. Make it again with `hand-retarget run`.")
    return recipe
