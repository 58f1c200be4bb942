"""A recording of one human hand, from any kind of file. docs/sources.md describes each."""

from __future__ import annotations

import hashlib
import os
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.files import as_text, read_file
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.bags.summary import is_bag
from hand_retarget.formats.recordings.arrays import read_npy, read_npz
from hand_retarget.formats.recordings.json_lines import read_json_lines
from hand_retarget.formats.recordings.poses import POSE_KEYS
from hand_retarget.formats.recordings.table import read_table
from hand_retarget.formats.take import KEYPOINT_KEYS, SECONDS, Take
from hand_retarget.human.hand_statistics import apparent_side
from hand_retarget.human.keypoints import LAYOUT_NAMES, LAYOUTS
from hand_retarget.human.source import Source
from hand_retarget.robot.transforms import Array

SUFFIXES = (".npz", ".npy", ".csv", ".tsv", ".jsonl", ".ndjson", ".db3", ".mcap")
"""Those that a folder is searched for. A `.txt` or a `.json` is read only when it is named."""
ASSUMED_RATE_HZ = 30.0
BODY_KEYS = ("positions", "joints", "posed_joints")


@dataclass(frozen=True, eq=False)
class Recording:
    """`keypoints` is (frames, 21, 3) in metres and `t` is in seconds. `name` and `sha256` are the file's."""

    keypoints: Array
    t: Array
    side: str
    name: str
    sha256: str
    source: dict[str, Any] = field(default_factory=dict)
    """The fields of `Source` that were set."""
    layout: str = ""
    notes: tuple[str, ...] = ()
    """What had to be assumed."""
    object_mesh: str | None = None
    object_poses: Array | None = None
    """(frames, 7): position and xyzw quaternion, NaN where unknown."""
    table: list[float] | None = None
    """A plane, as `Retargeter` takes it."""


def read_recording(path: str | os.PathLike[str], side: str | None = None, source: Source | None = None) -> Recording:
    """Read a recording. `side` chooses in a file of both hands, and must agree with a file of one.

    Bad frames are kept: the retargeter gives each its status.
    """
    path, source = Path(path), source or Source()
    try:
        if is_bag(path):
            from hand_retarget.formats.bags.poses import read_bag_poses
            from hand_retarget.formats.bags.reading import POSE_KINDS, Bag

            take = read_bag_poses(Bag(path, kinds=POSE_KINDS), side, source)
            content = take.points.tobytes()
        else:
            content = read_file(path)
            take = _read_take(path, content, side, source)
        return as_recording(take, side, source, path.name, hashlib.sha256(content).hexdigest())
    except InputError as error:
        raise InputError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None


def as_recording(take: Take, side: str | None, source: Source, name: str, sha256: str = "") -> Recording:
    """Bring a take into the common layout, units and axes, and settle its side and times."""
    take, side = _one_hand(take, side)
    if len(take.points) == 0:
        raise InputError("has no frames. Record it again.")
    count, notes = take.points.shape[1], list(take.notes)
    keypoints, layout = take.points[:, LAYOUTS[count]], f"{take.decoded_from} poses"
    if not take.decoded_from:
        with np.errstate(all="ignore"):
            keypoints, layout = keypoints @ source.keypoints_to_ros, f"{count} points ({LAYOUT_NAMES[count]})"
    if side is None:
        side = apparent_side(keypoints)
        if side is None:
            raise InputError("has no 'side' entry, and the hand's shape does not show which it is. Give --side.")
        notes.append(f"No side is stated, and it looks like a {side} hand. Give --side to be sure.")
    if take.t is None:
        t, assumed = steady_times(len(keypoints), source.rate_hz)
        notes += assumed
    else:
        t = take.t * SECONDS[take.time_units or source.time_units]
        if len(t) > 1 and not (t[1:] > t[:-1]).any():
            raise InputError("'t' never increases. Save each frame's time, in seconds, as float64.")
    poses, table = take.object_poses, take.table
    if poses is not None:
        poses = source.object_poses_to_ros(poses)
    if table is not None:
        table = [*(table[:3] @ source.to_ros_axes).tolist(), table[3]]
    given = source.model_dump(exclude_unset=True)
    return Recording(keypoints, t, side, name, sha256, given, layout, tuple(notes), take.object_mesh, poses, table)


def is_recording(path: Path, own_key: str = "") -> bool:
    """Return whether an `.npz` file is somebody's recording, even a faulty or an oversized one.

    One that has the entry `own_key` is a command's earlier output instead.
    """
    if not path.is_file():
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            keys = {name.lower().removesuffix(".npy") for name in archive.namelist()}
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        return False
    return own_key not in keys and not keys.isdisjoint((*KEYPOINT_KEYS, *POSE_KEYS, *BODY_KEYS))


def steady_times(frames: int, rate_hz: float | None) -> tuple[Array, list[str]]:
    """Return the times of a file that states none, and a note if its rate had to be assumed."""
    note = f"No times are stated, so {ASSUMED_RATE_HZ:g} Hz is assumed. Give the true one with --rate-hz."
    return np.arange(frames) / (rate_hz or ASSUMED_RATE_HZ), [] if rate_hz else [note]


def _read_take(path: Path, content: bytes, side: str | None, source: Source) -> Take:
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return read_npy(content)
    if suffix in (".csv", ".tsv", ".txt"):
        return read_table(as_text(content), side)
    if suffix in (".jsonl", ".ndjson", ".json"):
        return read_json_lines(as_text(content))
    if suffix == ".npz" or content.startswith(b"PK"):
        return read_npz(Archive(path, content), side, source)
    raise InputError(f"is of no known kind. End its name in one of: {', '.join(SUFFIXES)}.")


def _one_hand(take: Take, side: str | None) -> tuple[Take, str | None]:
    stated = set(take.sides or ()) - {""}
    if len(stated) == 1 and side not in (None, *stated):
        raise InputError(f"is a {stated.pop()} hand, but --side is {side}. Leave --side out, or correct the file.")
    if len(stated) < 2:
        return take, side or next(iter(stated), None)
    if side is None:
        raise InputError("has frames of both hands. Choose one with --side.")
    sides = np.array(take.sides)
    unplaced = (sides == "") & np.isfinite(take.points).all(axis=(1, 2)) & take.points.any(axis=(1, 2))
    if unplaced.any():
        raise InputError(f"has frames of both hands, but frame {unplaced.argmax() + 1} names no side. Give it one.")
    return take._replace(points=take.points[sides == side], t=None if take.t is None else take.t[sides == side]), side
