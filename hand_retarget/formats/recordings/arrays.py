"""Recordings in NumPy's files: keypoints in an `.npy`, and keypoints or poses in an `.npz`."""

from __future__ import annotations

import io
import os
from pathlib import Path
from typing import Any

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.files import read_file
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.recordings.poses import POSE_KEYS, read_poses
from hand_retarget.formats.take import (
    KEYPOINT_KEYS,
    SIDE_KEYS,
    Take,
    as_frames,
    plain,
    read_side,
    time_units_of,
)
from hand_retarget.human.source import Source
from hand_retarget.robot.transforms import Array, to_poses

_RATE_KEYS = ("mocap_framerate", "mocap_frame_rate", "fps", "rate_hz")


def read_npy(path: Path) -> Take:
    """Read an array of keypoints."""
    content = read_file(path)
    try:
        values = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except Exception as error:  # NumPy's header parser raises many kinds.
        raise InputError(f"is not a whole, plain array ({error}). Save numbers with numpy.save.") from error
    if values.dtype.kind not in "fiu":
        raise InputError(f"holds {values.dtype.name} values. Save it as real numbers.")
    return Take(as_frames(values.astype(np.float64), "the array"))


def read_npz(archive: Archive, side: str | None, source: Source) -> Take:
    """Read keypoints if there are any, and otherwise poses."""
    key, side_key = archive.find(*KEYPOINT_KEYS), archive.find(*SIDE_KEYS)
    stated = read_side(archive.text(side_key)) if side_key else ""
    if key:
        take = Take(as_frames(archive.numbers(key), repr(key)), sides=[stated])
    elif archive.find("joint_positions"):
        raise InputError("is a motion file, not a recording. Give the recording, or open this with `view`.")
    elif not archive.find(*POSE_KEYS):
        raise InputError(f"has no 'keypoints' entry and no pose, only {archive.keys}. See docs/sources.md.")
    elif not (stated or side):
        raise InputError("has no 'side' entry, and a pose does not show which hand is meant. Give --side.")
    else:
        take = read_poses(archive, stated or side or "", source)

    if (key := archive.find("head_pose")) and archive.numbers(key).shape == (len(take.points), 7):
        take = take._replace(head_poses=archive.numbers(key))
    return with_times(archive, take._replace(**read_object_entries(archive, len(take.points))))


def with_times(archive: Archive, take: Take) -> Take:
    """Give a take the times that a file states, as a list or as a frame rate."""
    frames = len(take.points)
    if time_key := next((key for key in archive.keys if time_units_of(plain(key)) is not None), None):
        t = archive.numbers(time_key, (frames,)) if frames > 1 else archive.numbers(time_key).ravel()[:frames]
        return take._replace(t=t, time_units=time_units_of(plain(time_key)) or None)
    if not (key := archive.find(*_RATE_KEYS)):
        return take
    rate_hz = float(archive.numbers(key, ()))
    if not 0.0 < rate_hz < np.inf:
        raise archive.error(f"{key!r} is {rate_hz:g}. Save the number of frames a second.")
    return take._replace(t=np.arange(frames) / rate_hz, time_units="s")


def read_object_entries(archive: Archive, frames: int) -> dict[str, Any]:
    """Return what a file has of `object_mesh`, `object_poses` and `table`. One pose serves every frame."""
    scene: dict[str, Any] = {}
    if key := archive.find("object_mesh"):
        mesh = Path(archive.text(key)).expanduser()
        beside = archive.path.parent / mesh
        scene["object_mesh"] = os.path.abspath(mesh if mesh.is_file() and not beside.is_file() else beside)
    if archive.find("object_position", "object_quaternion"):
        parts = (_rows(archive, "object_position", frames, 3), _rows(archive, "object_quaternion", frames, 4))
        scene["object_poses"] = np.hstack(parts)
    elif archive.find("object_pose") and archive.numbers("object_pose").shape[1:] in ((3, 4), (4, 4)):
        scene["object_poses"] = to_poses(archive.numbers("object_pose", (frames, None, 4)))
    if key := archive.find("table"):
        scene["table"] = archive.numbers(key, (4,)).tolist()
    return scene


def _rows(archive: Archive, name: str, frames: int, width: int) -> Array:
    key = archive.find(name) or name
    shape = (width,) if archive.numbers(key).size == width else (frames, width)
    return np.broadcast_to(archive.numbers(key, shape), (frames, width))
