"""A recording of one human hand: an `.npz` file with `keypoints`, `t` and `side`."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hand_retarget.errors import InputError, unknown_choice
from hand_retarget.formats.archive import Archive
from hand_retarget.human.keypoints import KEYPOINT_COUNT

_SIDES = ("left", "right")


@dataclass(frozen=True, eq=False)
class Recording:
    """`keypoints` is (frames, 21, 3) in metres and `t` is in seconds. `name` and `sha256` are the file's."""

    keypoints: NDArray[np.float64]
    t: NDArray[np.float64]
    side: str
    name: str
    sha256: str


def read_recording(path: str | os.PathLike[str], side: str | None = None) -> Recording:
    """Read a recording. `side` serves a file that names none, and must agree with one that does.

    Bad frames are kept: the retargeter gives each its status.
    """
    archive = Archive(Path(path))
    if "joint_positions" in archive.keys and "keypoints" not in archive.keys:
        raise archive.error("is a motion file, not a recording. Give the recording, or open this with `view`.")
    keypoints = archive.numbers("keypoints", (None, KEYPOINT_COUNT, 3))
    if len(keypoints) == 0:
        raise archive.error("has no frames. Record it again.")
    t = archive.numbers("t", (len(keypoints),))
    if len(t) > 1 and not (t[1:] > t[:-1]).any():
        raise archive.error("'t' never increases. Save each frame's time, in seconds, as float64.")
    return Recording(keypoints, t, _side(archive, side), archive.path.name, archive.sha256)


def holds_keypoints(path: Path) -> bool:
    """Return whether a file is somebody's recording, even a faulty one."""
    try:
        return path.is_file() and "keypoints" in Archive(path).keys
    except InputError:
        return False


def _side(archive: Archive, expected: str | None) -> str:
    if "side" not in archive.keys:
        if expected is None:
            raise archive.error("has no 'side' entry. Save it with side='left' or side='right', or give --side.")
        return expected
    stated = archive.text("side").strip().lower()
    if stated not in _SIDES:
        raise archive.error(unknown_choice("side", stated, _SIDES))
    if expected not in (None, stated):
        raise archive.error(f"is a {stated} hand, but --side is {expected}. Leave --side out, or correct the file.")
    return stated
