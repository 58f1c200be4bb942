"""A recording of a human body: joint positions, BVH, poses of the SMPL family, or Kimodo's output."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.files import sha256_of
from hand_retarget.core.sides import SIDES, handedness_of
from hand_retarget.core.transforms import Array
from hand_retarget.episode.episode import Episode, Provenance
from hand_retarget.episode.tracks import Track
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.recordings import body_axes
from hand_retarget.formats.recordings.arrays import BODY_KEYS, read_array, with_times
from hand_retarget.formats.recordings.bvh import begins_with_a_rest_pose, read_bvh
from hand_retarget.formats.recordings.doubts import with_time_unit
from hand_retarget.formats.recordings.foreign import lacking, refuse_foreign
from hand_retarget.formats.recordings.hands import READERS
from hand_retarget.formats.recordings.poses import POSE_KEYS, read_body_poses
from hand_retarget.formats.recordings.raw import (
    CHOOSE_A_HAND,
    KEYPOINT_KEYS,
    SMPL_JOINT_COUNTS,
    RawRecording,
    in_seconds,
)
from hand_retarget.formats.recordings.vision_pro import stream_prefix
from hand_retarget.human import skeleton
from hand_retarget.human.bodies import RIGHT, WRIST, Body, Skeleton
from hand_retarget.human.keypoints import LAYOUTS
from hand_retarget.human.smplh import JOINT_NAMES
from hand_retarget.human.source import METRES, Source
from hand_retarget.robot.parts import BODY

SUFFIXES = (".npz", ".npy", ".bvh")
_GIVE_A_BODY = "A humanoid needs BVH, or an .npz file with 'joint_names', 'positions' and 't', or SMPL's poses."
_KIMODO_RATE_HZ = 30.0
_KIMODO_G1_JOINTS = 34
_HUMANML3D_FEATURES = 263
_SIDES = ("Left", "Right")
_SOMA_SPINE = ("Hips", "Spine1", "Spine2", "Chest", "Neck1", "Neck2", "Head")
_SOMA_ARM = ("Shoulder", "Arm", "ForeArm", "Hand")
_SOMA_LEG = ("Leg", "Shin", "Foot", "ToeBase")
_SOMA_FINGERS = [f"HandThumb{n}" for n in (1, 2, 3, "End")]
_SOMA_FINGERS += [f"Hand{digit}{n}" for digit in ("Index", "Middle", "Ring", "Pinky") for n in (1, 2, 3, 4, "End")]
_SOMA_FACE = ("Jaw", "LeftEye", "RightEye")


def _on_both_sides(*parts: str) -> list[str]:
    return [side + part for side in _SIDES for part in parts]


KIMODO_NAMES = {
    22: list(skeleton.BODY),
    30: [
        *_SOMA_SPINE,
        *_SOMA_FACE,
        *_on_both_sides(*_SOMA_ARM, "HandThumbEnd", "HandMiddleEnd"),
        *_on_both_sides(*_SOMA_LEG),
    ],
    77: [
        *_SOMA_SPINE,
        "HeadEnd",
        *_SOMA_FACE,
        *_on_both_sides(*_SOMA_ARM, *_SOMA_FINGERS),
        *_on_both_sides(*_SOMA_LEG, "ToeEnd"),
    ],
}
"""Kimodo's files name no joint, so its skeletons are known by their sizes."""


class _Stated(NamedTuple):
    """A body as its file states it.

    Attributes:
        body: Its points, in the file's unit and axes.
        timing: Its times or its rate, and any notes so far.
        usual_axes: The axes that files of its format have as a rule, if there are any.
        is_decoded: Whether it comes from a model's poses, which are in metres and right-handed.
    """

    body: Body
    timing: RawRecording
    usual_axes: str = ""
    is_decoded: bool = False


def read_body_recording(path: Path, source: Source) -> Episode:
    """Read a body from an `.npz`, a BVH file, or a bare array of SMPL's joints."""
    suffix = path.suffix.lower()
    with _naming(path):
        refuse_foreign(path)
        if suffix == ".bvh":
            return _episode(path, _bvh_body(path), source)
        if suffix == ".npy":
            body = _bare_body(read_array(path))
            return _episode(path, _Stated(body, RawRecording(body.points)), source)
        if suffix != ".npz" and any(suffix in endings for endings in READERS):
            raise InputError(f"is a {suffix} file, which is read only for hands. {CHOOSE_A_HAND} {_GIVE_A_BODY}")
        return read_body(Archive(path), source)


def read_body(archive: Archive, source: Source | None = None, rate_hz: float | None = None) -> Episode:
    """Read a body, in metres and with z up. Bad frames are kept: the retargeter gives each its status.

    Args:
        archive: The file.
        source: Its units, axes and conventions, where it does not show them.
        rate_hz: The frame rate if neither the file nor `source` gives one.
    """
    source = source or Source()
    with _naming(archive.path):
        key = archive.find(*BODY_KEYS)
        if key == "posed_joints":
            source = Source.parse({"axes": "y_up", "units": "m"} | source.model_dump(exclude_unset=True))
            rate_hz = _KIMODO_RATE_HZ
        if key:
            body = Skeleton(_joint_names(archive)).body(archive.numbers(key, (None, None, 3)))
        elif archive.find(*POSE_KEYS, "body_pose"):
            body = read_body_poses(archive, source.model_copy(update={"axes": "ros"}))
        else:
            raise InputError(_without_a_body(archive))
        timing = RawRecording(body.points, rate_hz=rate_hz)
        if archive.find("t") or not source.rate_hz:  # A rate that the user gives goes before the file's.
            timing = with_times(archive, timing)
        is_amass = archive.find("mocap_framerate", "mocap_frame_rate")
        return _episode(archive.path, _Stated(body, timing, "ros" if is_amass else "", is_decoded=not key), source)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Begin any refusal with the file's name. Numbers that overflow make bad frames, and need no warning."""
    try:
        with np.errstate(all="ignore"):
            yield
    except InputError as error:
        raise type(error)(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None


def _without_a_body(archive: Archive) -> str:
    if archive.find("joint_positions"):
        return "is a motion file, not a recording. Give the recording, or open this with `view`."
    if archive.find(*KEYPOINT_KEYS) or stream_prefix(archive) is not None:
        return f"holds hands, and no body. {CHOOSE_A_HAND} `init --arm` sets up a humanoid's arms for them."
    return lacking("holds no body", archive.keys, _GIVE_A_BODY)


def _episode(path: Path, stated: _Stated, source: Source) -> Episode:
    notes: list[str] = []
    sample = body_axes.whole_frames(stated.body.points)
    given = source.model_fields_set
    if stated.is_decoded:
        scale = 1.0
    elif "units" in given:
        scale = METRES[source.units]
    else:
        scale = body_axes.unit_m(sample, notes)
    if "axes" not in given:
        source = source.model_copy(update={"axes": body_axes.shown_axes(scale * sample, stated.usual_axes, notes)})
    elif not source.left_handed:
        notes += body_axes.doubts_of_axes(scale * sample, source.axes)

    to_ros = source.to_ros_axes
    if not stated.is_decoded:
        to_ros = source.keypoints_to_ros * (scale / METRES[source.units])
        body_axes.check_not_mirrored(sample @ to_ros)
    timing = with_time_unit(stated.timing, source)
    t = in_seconds(timing, source)
    hands = stated.body.hands @ to_ros
    tracks = {f"human/{BODY}": Track(t, stated.body.points @ to_ros)}
    tracks |= {f"human/{side}": Track(t, hands[:, place]) for place, side in enumerate(SIDES)}
    origin = Provenance(path.name, sha256_of(path), notes=(*notes, *timing.notes), to_ros_axes=source.to_ros_axes)
    return Episode(tracks, origin)


def _bvh_body(path: Path) -> _Stated:
    names, joints, rate_hz = read_bvh(path)
    notes: tuple[str, ...] = ()
    if begins_with_a_rest_pose(joints):
        joints[0] = joints[1]
        notes = ("Its first frame is a pose apart from the motion, so the second takes its place.",)
    body = Skeleton(names).body(joints)
    return _Stated(body, RawRecording(body.points, notes=notes, rate_hz=rate_hz), "y_up")


def _bare_body(joints: Array) -> Body:
    if joints.shape[1:] == (_HUMANML3D_FEATURES,):
        raise InputError("holds HumanML3D's features, which are not positions. Give its namesake in new_joints.")
    if joints.ndim != 3 or joints.shape[2] != 3:
        raise InputError(f"has shape {joints.shape}. Save the joints' positions as (frames, joints, 3).")
    return Skeleton(_smpl_names(joints.shape[1])).body(joints)


def _smpl_names(count: int) -> list[str]:
    """Every model of the SMPL family begins with the same 22 joints."""
    if count not in SMPL_JOINT_COUNTS:
        if_a_hand = f" Is it a hand? {CHOOSE_A_HAND}" if count in LAYOUTS else ""
        raise InputError(f"does not name its {count} joints. Save joint_names too, in an .npz file.{if_a_hand}")
    return list(JOINT_NAMES) if count == len(JOINT_NAMES) else [*skeleton.BODY, *map(str, range(22, count))]


def wrist_axes(archive: Archive, side: str, to_ros_axes: Array) -> Array | None:
    """Return (frames, 2, 3): the ways that a hand's fingers and thumb point, if the file has its wrist's rotation."""
    key = archive.find("global_rot_mats")
    if not key:
        return None
    names = _joint_names(archive)
    wrist = WRIST + RIGHT if side == "right" else WRIST
    turns = archive.numbers(key, (None, len(names), 3, 3))[:, Skeleton(names).rows[wrist]]
    fingers = -handedness_of(side) * turns[..., 0]  # In a T-pose, the left hand points along x.
    return np.stack([fingers, turns[..., 2]], axis=1) @ to_ros_axes


def _joint_names(archive: Archive) -> list[str]:
    """Return the names of the joints whose positions a file holds."""
    key = archive.find(*BODY_KEYS) or BODY_KEYS[0]
    count = archive.numbers(key, (None, None, 3)).shape[1]
    names_key = archive.find("joint_names")
    if names_key:
        return archive.texts(names_key, (count,))
    if key == "posed_joints" and count in KIMODO_NAMES:
        return list(KIMODO_NAMES[count])
    if key == "posed_joints" and count == _KIMODO_G1_JOINTS:
        raise InputError("holds a G1's joints from Kimodo, and not a human's. Generate with its SOMA or SMPL-X model.")
    return _smpl_names(count)
