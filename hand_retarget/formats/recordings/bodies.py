"""A recording of a human body: joint positions, BVH, poses of the SMPL family, or Kimodo's output."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.files import sha256_of
from hand_retarget.core.sides import SIDES, handedness_of
from hand_retarget.core.transforms import Array
from hand_retarget.episode.episode import Episode, Provenance
from hand_retarget.episode.tracks import Track
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.recordings.arrays import read_array, with_times
from hand_retarget.formats.recordings.bvh import UNITS_M, read_bvh
from hand_retarget.formats.recordings.hands import BODY_KEYS
from hand_retarget.formats.recordings.poses import POSE_KEYS, read_body_poses
from hand_retarget.formats.recordings.raw import RawRecording, in_seconds
from hand_retarget.human import skeleton
from hand_retarget.human.bodies import ANKLE, HEAD, HIP, RIGHT, SHOULDER, WRIST, Body, Skeleton
from hand_retarget.human.smplh import JOINT_NAMES
from hand_retarget.human.source import Source
from hand_retarget.robot.parts import BODY

_LEG_M = 0.83
_SMPL_COUNTS = (22, 24, 45, 52, 55, 127)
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


def read_body_recording(path: Path, source: Source) -> Episode:
    """Read a body from an `.npz`, a BVH file, or a bare array of SMPL's joints."""
    if path.suffix.lower() not in (".bvh", ".npy"):
        return read_body(Archive(path), source)
    try:
        names = None
        t = None
        if path.suffix.lower() == ".bvh":
            names, joints, t = read_bvh(path)
        else:
            joints = read_array(path)
        if joints.ndim != 3 or joints.shape[2] != 3:
            raise InputError(f"has shape {joints.shape}. Save the joints' positions as (frames, joints, 3).")
        named = Skeleton(names or _smpl_names(joints.shape[1]))
        notes: list[str] = []
        with np.errstate(all="ignore"):
            unit_m, source = _unit_and_axes(named.body(joints).points, source, notes)
            body = named.body(unit_m * joints @ source.keypoints_to_ros)
        return _episode(path, body, RawRecording(body.points, None if source.rate_hz else t, "s"), source, notes)
    except InputError as error:
        raise InputError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None


def read_body(archive: Archive, source: Source | None = None) -> Episode:
    """Read a body, in metres and with z up. Bad frames are kept: the retargeter gives each its status."""
    source = source or Source()
    key = archive.find(*BODY_KEYS)
    if key == "posed_joints" and "axes" not in source.model_fields_set:
        source = Source.parse(source.model_dump(exclude_unset=True) | {"axes": "y_up"})
    if key:
        body = _named_body(archive, key, source)
    elif archive.find(*POSE_KEYS, "body_pose"):
        body = read_body_poses(archive, source)
    else:
        raise archive.error(f"holds no body, only {archive.keys}. Save joint_names and positions, or SMPL+H poses.")
    raw = RawRecording(body.points)
    if archive.find("t") or not source.rate_hz:  # A rate that the user gives goes before the file's.
        raw = with_times(archive, raw)
    try:
        return _episode(archive.path, body, raw, source, [])
    except InputError as error:
        raise archive.error(str(error)) from None


def _episode(path: Path, body: Body, raw: RawRecording, source: Source, notes: list[str]) -> Episode:
    if np.abs(_spine(body.points)).argmax() != 2 and "axes" not in source.model_fields_set:
        notes.append("The body is not upright along z. Unless it lies down, give --axes y_up.")
    t = in_seconds(raw, source, notes)
    tracks = {f"human/{BODY}": Track(t, body.points)}
    tracks |= {f"human/{side}": Track(t, body.hands[:, place]) for place, side in enumerate(SIDES)}
    return Episode(tracks, Provenance(path.name, sha256_of(path), notes=tuple(notes), to_ros_axes=source.to_ros_axes))


def _spine(points: Array) -> Array:
    spines = (points[:, SHOULDER] - points[:, HIP])[np.isfinite(points[:, :HEAD]).all(axis=(1, 2))]
    if len(spines) == 0:
        raise InputError("has no frame with a whole body. Record it again.")
    return np.asarray(np.median(spines, axis=0))


def _unit_and_axes(points: Array, source: Source, notes: list[str]) -> tuple[float, Source]:
    """Judge what the user has not stated: the unit by the legs' length, and the way up by the spine."""
    if _spine(points).argmax() == 1 and "axes" not in source.model_fields_set:
        source = source.model_copy(update={"axes": "y_up"})
        notes.append("The body is upright along y, so y is taken to be up.")
    if "units" in source.model_fields_set:
        return 1.0, source
    leg = np.nanmedian(np.linalg.norm(np.diff(points[:, HIP : ANKLE + 1], axis=1), axis=2).sum(axis=1))
    return min(UNITS_M, key=lambda unit_m: abs(np.log(leg * unit_m / _LEG_M))), source


def _smpl_names(count: int) -> list[str]:
    """Every model of the SMPL family begins with the same 22 joints."""
    if count not in _SMPL_COUNTS:
        raise InputError(f"does not name its {count} joints. Save joint_names too, in an .npz file.")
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
    try:
        return _smpl_names(count)
    except InputError as error:
        raise archive.error(str(error)) from None


def _named_body(archive: Archive, key: str, source: Source) -> Body:
    joints = archive.numbers(key, (None, None, 3))
    names = _joint_names(archive)
    try:
        with np.errstate(all="ignore"):
            return Skeleton(names).body(joints @ source.keypoints_to_ros)
    except InputError as error:
        raise archive.error(str(error)) from None
