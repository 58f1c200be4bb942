"""Recordings in NumPy's files: keypoints in an `.npy`, and keypoints or poses in an `.npz`."""

from __future__ import annotations

import io
import os
from pathlib import Path
from typing import Any

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.files import read_file
from hand_retarget.core.sides import SIDES
from hand_retarget.core.transforms import Array, to_poses
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.recordings.point_names import in_hand_order, of_side
from hand_retarget.formats.recordings.poses import POSE_KEYS, read_poses, read_prefixed_poses
from hand_retarget.formats.recordings.raw import (
    KEYPOINT_KEYS,
    SIDE_KEYS,
    RawRecording,
    as_frames,
    plain,
    read_side,
    time_units_of,
)
from hand_retarget.human.source import Source

_NAME_KEYS = ("names", "joint_names", "keypoint_names", "landmark_names")
_RATE_KEYS = ("mocap_framerate", "mocap_frame_rate", "fps", "rate_hz")


def read_array(path: Path) -> Array:
    """Read the numbers of an `.npy` file."""
    content = read_file(path)
    try:
        values = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except Exception as error:  # NumPy's header parser raises many kinds.
        raise InputError(f"is not a whole, plain array ({error}). Save numbers with numpy.save.") from error
    if values.dtype.kind not in "fiu":
        raise InputError(f"holds {values.dtype.name} values. Save it as real numbers.")
    return values.astype(np.float64)


def read_npy(path: Path) -> RawRecording:
    """Read an array of keypoints."""
    return RawRecording(as_frames(read_array(path), "the array"))


def read_npz(archive: Archive, side: str | None, source: Source) -> RawRecording:
    """Read keypoints if there are any, and otherwise poses."""
    key = archive.find(*KEYPOINT_KEYS)
    side_key = archive.find(*SIDE_KEYS)
    stated = read_side(archive.text(side_key)) if side_key else ""
    if key:
        raw = RawRecording(_named_points(archive, key, side), sides=[stated])
    elif archive.find("joint_positions"):
        raise InputError("is a motion file, not a recording. Give the recording, or open this with `view`.")
    elif _prefixed_keys(archive):
        raw = _read_prefixed(archive, side or stated, source)
    elif not archive.find(*POSE_KEYS):
        raise InputError(f"has no 'keypoints' entry and no pose, only {archive.keys}. See docs/sources.md.")
    elif not (stated or side):
        raise InputError("has no 'side' entry, and a pose does not show which hand is meant. Give --side.")
    else:
        raw = read_poses(archive, stated or side or "", source)

    head_key = archive.find("head_pose")
    if head_key and archive.numbers(head_key).shape == (len(raw.points), 7):
        raw = raw._replace(head_poses=archive.numbers(head_key))
    return with_times(archive, raw._replace(**read_object_entries(archive, len(raw.points))))


def _named_points(archive: Archive, key: str, side: str | None) -> Array:
    """Return an entry's points, in the order of their names if the file gives them any."""
    points = archive.numbers(key)
    names_key = archive.find(*_NAME_KEYS) if points.ndim == 3 else None
    if names_key:
        names = [plain(name) for name in archive.texts(names_key, (points.shape[1],))]
        of_hand, _ = of_side(names, side)
        points = points[:, [names.index(name) for name in in_hand_order(of_hand)]]
    return as_frames(points, repr(key))


def _prefixed_keys(archive: Archive) -> dict[str, str]:
    """Return, by side, the key of each hand's entry whose name begins with its side."""
    kinds = [*KEYPOINT_KEYS, "joints", "fingers"]
    if not archive.find("body_pose", "poses"):  # A body's `left_hand_pose` is not a hand by itself.
        kinds.append("hand_pose")
    keys = {side: archive.find(*(f"{side}_{kind}" for kind in kinds)) for side in SIDES}
    return {side: key for side, key in keys.items() if key}


def _read_prefixed(archive: Archive, side: str | None, source: Source) -> RawRecording:
    """Read entries such as `right_joints`, Vision Pro's matrices, or else HaWoR's poses, which need a model."""
    keys = _prefixed_keys(archive)
    if side not in keys and (side or len(keys) > 1):
        raise InputError(f"has entries for the {' and '.join(keys)} hand. Choose among them with --side.")
    side = side or next(iter(keys))
    key = keys[side]
    wrist_key = archive.find(f"{side}_wrist")
    if key.lower().endswith("hand_pose"):
        raw = read_prefixed_poses(archive, side, source)
    elif key.lower().endswith("fingers") and wrist_key:
        joints = archive.numbers(key, (None, None, 4, 4))[:, :25]
        wrists = archive.numbers(wrist_key, (len(joints), 4, 4))
        raw = RawRecording(as_frames(wrists[:, None] @ joints, repr(key)), sides=[side])
    else:
        raw = RawRecording(_named_points(archive, key, side), sides=[side])
    valid_key = archive.find(f"{side}_valid")
    if not valid_key:
        return raw
    is_valid = archive.flags(valid_key, (len(raw.points),))
    return raw._replace(points=np.where(is_valid[:, None, None], raw.points, np.nan))


def with_times(archive: Archive, raw: RawRecording) -> RawRecording:
    """Give a recording the times that a file states, as a list or as a frame rate."""
    frames = len(raw.points)
    time_key = next((key for key in archive.keys if time_units_of(plain(key)) is not None), None)
    if time_key:
        t = archive.numbers(time_key, (frames,)) if frames > 1 else archive.numbers(time_key).ravel()[:frames]
        return raw._replace(t=t, time_units=time_units_of(plain(time_key)) or None)
    key = archive.find(*_RATE_KEYS)
    if not key:
        return raw
    rate_hz = float(archive.numbers(key, ()))
    if not 0.0 < rate_hz < np.inf:
        raise archive.error(f"{key!r} is {rate_hz:g}. Save the number of frames a second.")
    return raw._replace(t=np.arange(frames) / rate_hz, time_units="s")


def read_object_entries(archive: Archive, frames: int) -> dict[str, Any]:
    """Return what a file has of `object_mesh`, `object_poses` and `table`. One pose serves every frame."""
    scene: dict[str, Any] = {}
    mesh_key = archive.find("object_mesh")
    if mesh_key:
        mesh = Path(archive.text(mesh_key)).expanduser()
        beside = archive.path.parent / mesh
        scene["object_mesh"] = os.path.abspath(mesh if mesh.is_file() and not beside.is_file() else beside)
    if archive.find("object_position", "object_quaternion"):
        parts = (_rows(archive, "object_position", frames, 3), _rows(archive, "object_quaternion", frames, 4))
        scene["object_poses"] = np.hstack(parts)
    elif archive.find("object_pose") and archive.numbers("object_pose").shape[1:] in ((3, 4), (4, 4)):
        scene["object_poses"] = to_poses(archive.numbers("object_pose", (frames, None, 4)))
    table_key = archive.find("table")
    if table_key:
        scene["table"] = archive.numbers(table_key, (4,)).tolist()
    return scene


def _rows(archive: Archive, name: str, frames: int, width: int) -> Array:
    key = archive.find(name) or name
    shape = (width,) if archive.numbers(key).size == width else (frames, width)
    return np.broadcast_to(archive.numbers(key, shape), (frames, width))
