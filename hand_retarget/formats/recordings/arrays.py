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
from hand_retarget.formats.archive import Archive, check_array
from hand_retarget.formats.recordings.foreign import SAVE_ARRAYS, lacking
from hand_retarget.formats.recordings.point_names import in_hand_order, of_side
from hand_retarget.formats.recordings.poses import POSE_KEYS, read_poses, read_prefixed_poses
from hand_retarget.formats.recordings.raw import (
    CHOOSE_A_HUMANOID,
    KEYPOINT_KEYS,
    RATE_KEYS,
    SIDE_KEYS,
    RawRecording,
    as_frames,
    chosen_side,
    plain,
    read_side,
    time_units_of,
)
from hand_retarget.formats.recordings.vision_pro import read_stream, stream_prefix
from hand_retarget.human.source import Source

BODY_KEYS = ("positions", "joints", "posed_joints")
_NAME_KEYS = ("names", "joint_names", "keypoint_names", "landmark_names")
_DEXYCB_RATE_HZ = 30.0


def read_array(path: Path) -> Array:
    """Read the numbers of an `.npy` file."""
    content = read_file(path)
    try:
        values = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except Exception as error:  # NumPy's header parser raises many kinds.
        if "allow_pickle" in str(error):
            raise InputError(f"holds pickled Python objects, and not a plain array. {SAVE_ARRAYS}") from error
        raise InputError(f"is not a whole, plain array ({error}). Save numbers with numpy.save.") from error
    if values.dtype.kind not in "fiu":
        raise InputError(f"holds {values.dtype.name} values. Save it as real numbers.")
    check_array(path, values)
    return values.astype(np.float64)


def read_npy(path: Path) -> RawRecording:
    """Read an array of keypoints."""
    return RawRecording(as_frames(read_array(path), "the array"))


def read_npz(archive: Archive, side: str | None, source: Source) -> RawRecording:
    """Read keypoints if there are any, and otherwise poses."""
    key = archive.find(*KEYPOINT_KEYS)
    side_key = archive.find(*SIDE_KEYS)
    stated = read_side(archive.text(side_key)) if side_key else ""
    prefix = stream_prefix(archive)
    if key:
        raw = RawRecording(_named_points(archive, key, side), sides=[stated])
    elif archive.find("joint_positions"):
        raise InputError("is a motion file, not a recording. Give the recording, or open this with `view`.")
    elif prefix is not None:
        raw = read_stream(archive, prefix, side or stated or None)
    elif _prefixed_keys(archive):
        raw = _read_prefixed(archive, side or stated or None, source)
    elif not archive.find(*POSE_KEYS):
        raise InputError(_without_a_hand(archive))
    elif not (stated or side):
        raise InputError("has no 'side' entry, and a pose does not show which hand is meant. Give --side.")
    else:
        raw = read_poses(archive, stated or side or "", source)

    head_key = archive.find("head_pose")
    if head_key and archive.numbers(head_key).shape == (len(raw.points), 7):
        raw = raw._replace(head_poses=archive.numbers(head_key))
    if archive.find("pose_m"):
        raw = raw._replace(rate_hz=_DEXYCB_RATE_HZ)
    return with_times(archive, raw._replace(**read_object_entries(archive, len(raw.points))))


def _without_a_hand(archive: Archive) -> str:
    remedy = "Save a hand's points as 'keypoints', with shape (frames, 21, 3)."
    if archive.find(*BODY_KEYS, "body_pose"):
        remedy += f" Is it a body? {CHOOSE_A_HUMANOID}"
    return lacking("has no 'keypoints' entry and no pose", archive.keys, remedy)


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
    """Read entries such as `right_joints`, or else HaWoR's poses, which need a model."""
    keys = _prefixed_keys(archive)
    side = chosen_side(side, list(keys))
    key = keys[side]
    if key.lower().endswith("hand_pose"):
        raw = read_prefixed_poses(archive, side, source)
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
        time_units = time_units_of(plain(time_key)) or None
        return raw._replace(t=t, time_units=time_units, has_seconds_as_a_rule=time_key == "t")
    key = archive.find(*RATE_KEYS)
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
