"""A recording of a human body: named joint positions, AMASS or other SMPL+H poses, or Kimodo's output."""

from __future__ import annotations

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.files import read_file
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.recordings.arrays import stated_rate_hz
from hand_retarget.formats.recordings.hands import BODY_KEYS, steady_times
from hand_retarget.formats.recordings.poses import POSE_KEYS, read_body_poses
from hand_retarget.human.bodies import ANKLE, HEAD, HIP, RIGHT, SHOULDER, Body, Skeleton
from hand_retarget.human.skeleton import BODY
from hand_retarget.human.source import Source
from hand_retarget.robot.transforms import Array

_SIDES = ("Left", "Right")
_SOMA_SPINE = ("Hips", "Spine1", "Spine2", "Chest", "Neck1", "Neck2", "Head")
_SOMA_ARM, _SOMA_LEG = ("Shoulder", "Arm", "ForeArm", "Hand"), ("Leg", "Shin", "Foot", "ToeBase")
_SOMA_FINGERS = [f"HandThumb{n}" for n in (1, 2, 3, "End")]
_SOMA_FINGERS += [f"Hand{digit}{n}" for digit in ("Index", "Middle", "Ring", "Pinky") for n in (1, 2, 3, 4, "End")]
KIMODO_NAMES = {
    22: tuple(BODY),
    30: (
        *(*_SOMA_SPINE, "Jaw", "LeftEye", "RightEye"),
        *(side + part for side in _SIDES for part in (*_SOMA_ARM, "HandThumbEnd", "HandMiddleEnd")),
        *(side + part for side in _SIDES for part in _SOMA_LEG),
    ),
    77: (
        *(*_SOMA_SPINE, "HeadEnd", "Jaw", "LeftEye", "RightEye"),
        *(side + part for side in _SIDES for part in (*_SOMA_ARM, *_SOMA_FINGERS)),
        *(side + part for side in _SIDES for part in (*_SOMA_LEG, "ToeEnd")),
    ),
}
"""Kimodo's files name no joint, so its skeletons are known by their sizes."""
_STILL_M_PER_S = 0.15


@dataclass(frozen=True, eq=False)
class BodyRecording:
    """In metres, with z up. `name` and `sha256` are the file's."""

    body: Body
    t: Array
    name: str
    sha256: str
    notes: tuple[str, ...] = ()
    to_ros_axes: Array = field(default_factory=lambda: np.eye(3))
    """What turned the file's rows of points."""

    @property
    def standing_ankle_m(self) -> float | None:
        """The height of an ankle that stands on the floor: a low one among those that are still."""
        ankles = self.body.points[:, (ANKLE, ANKLE + RIGHT)]
        with np.errstate(all="ignore"):
            is_still = np.linalg.norm(np.diff(ankles, axis=0), axis=2) < _STILL_M_PER_S * np.diff(self.t)[:, None]
        heights = ankles[1:, :, 2][is_still]
        return float(np.median(heights[heights < np.percentile(heights, 5) + 0.03])) if len(heights) else None


def read_body_recording(path: str | os.PathLike[str], source: Source | None = None) -> BodyRecording:
    """Read an `.npz` file. Bad frames are kept: the retargeter gives each its status."""
    path, source = Path(path), source or Source()
    content = read_file(path)
    archive, notes = Archive(path, content), list[str]()
    if archive.find(*BODY_KEYS) == "posed_joints" and "axes" not in source.model_fields_set:
        source = Source.parse(source.model_dump(exclude_unset=True) | {"axes": "y_up"})
    if key := archive.find(*BODY_KEYS):
        body = _named_body(archive, key, source)
    elif archive.find(*POSE_KEYS):
        body = read_body_poses(archive, source)
    else:
        raise archive.error(f"holds no body, only {archive.keys}. Save joint_names and positions, or SMPL+H poses.")
    spine = (body.points[:, SHOULDER] - body.points[:, HIP])[np.isfinite(body.points[:, :HEAD]).all(axis=(1, 2))]
    if len(spine) == 0:
        raise archive.error("has no frame with a whole body. Record it again.")
    if np.abs(np.median(spine, axis=0)).argmax() != 2 and "axes" not in source.model_fields_set:
        notes.append("The body is not upright along z. Unless it lies down, give --axes y_up.")
    if key := archive.find("t"):
        t = archive.numbers(key, (len(body.points),))
    else:
        t, assumed = steady_times(len(body.points), source.rate_hz or stated_rate_hz(archive))
        notes += assumed
    return BodyRecording(body, t, path.name, hashlib.sha256(content).hexdigest(), tuple(notes), source.to_ros_axes)


def joint_names_of(archive: Archive) -> list[str]:
    """Return the names of the joints whose positions a file holds."""
    key = archive.find(*BODY_KEYS) or BODY_KEYS[0]
    count = archive.numbers(key, (None, None, 3)).shape[1]
    if names_key := archive.find("joint_names"):
        return archive.texts(names_key, (count,))
    if key == "posed_joints" and count in KIMODO_NAMES:
        return list(KIMODO_NAMES[count])
    raise archive.error(f"does not name its {count} joints. Save joint_names too.")


def _named_body(archive: Archive, key: str, source: Source) -> Body:
    joints = archive.numbers(key, (None, None, 3))
    names = joint_names_of(archive)
    try:
        with np.errstate(all="ignore"):
            return Skeleton(names).body(joints @ source.keypoints_to_ros)
    except InputError as error:
        raise archive.error(str(error)) from None
