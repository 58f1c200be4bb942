"""A humanoid's motion file: its pose for each input frame, with the input and the settings that made it."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.sides import SIDES
from hand_retarget.formats.archive import Archive, write_archive
from hand_retarget.formats.motion import BODY_KEY, FORMAT_VERSION, check_version, read_json, read_robot_poses
from hand_retarget.formats.recordings.bodies import BodyRecording
from hand_retarget.human.bodies import POINTS, Body
from hand_retarget.human.keypoints import KEYPOINT_COUNT
from hand_retarget.robot.transforms import Array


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


def write_body_motion(path: str | os.PathLike[str], motion: BodyMotion) -> None:
    """Write a motion file, whole or not at all."""
    recording = motion.recording
    own = ("joint_names", "joint_positions", "base_position", "base_quaternion", "status", "fitted_human", "planted")
    entries = {"format_version": FORMAT_VERSION, "t": recording.t, **{key: getattr(motion, key) for key in own}}
    entries |= {f"{side}_hand_status": status for side, status in motion.hand_status.items()}
    entries |= {BODY_KEY: recording.body.points, "input_hands": recording.body.hands}
    entries |= {"input_name": recording.name, "input_sha256": recording.sha256, "settings": json.dumps(motion.recipe)}
    write_archive(Path(path), entries)


def read_body_motion(path: str | os.PathLike[str]) -> BodyMotion:
    """Read a humanoid's motion file."""
    return body_motion_in(Archive(Path(path)))


def body_motion_in(archive: Archive) -> BodyMotion:
    """Return the motion of a file that is open already."""
    check_version(archive)
    t, names, poses = read_robot_poses(archive)
    frames, recipe = len(t), read_json(archive, "settings")
    if not (isinstance(recipe, dict) and all(isinstance(recipe.get(key), str) for key in ("robot", "urdf"))):
        raise archive.error("'settings' is not JSON with a robot and a URDF. Make it again with `hand-retarget run`.")
    shape = (frames, len(POINTS), 3)
    body = Body(archive.numbers(BODY_KEY, shape), archive.numbers("input_hands", (frames, 2, KEYPOINT_COUNT, 3)))
    hands = {
        str(side): archive.texts(key, (frames,)) for side in SIDES if (key := f"{side}_hand_status") in archive.keys
    }
    recording = BodyRecording(body, t, archive.text("input_name"), archive.text("input_sha256"))
    rest = archive.numbers("fitted_human", shape), archive.flags("planted", (frames, 2))
    return BodyMotion(recording, recipe, names, *poses, archive.texts("status", (frames,)), hands, *rest)
