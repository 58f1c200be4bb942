"""What every reader of poses returns, and the words that files have for time and side."""

from __future__ import annotations

import re
from datetime import datetime
from typing import NamedTuple

from hand_retarget.core.errors import InputError, unknown_choice
from hand_retarget.core.sides import SIDES
from hand_retarget.human.keypoints import LAYOUTS
from hand_retarget.robot.transforms import Array

SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
KEYPOINT_KEYS = ("keypoints", "world_landmarks", "landmarks", "points", "joint_3d")
SIDE_KEYS = ("side", "hand", "handedness")
_TIME = re.compile(r"(?:t|times?|timestamps?|time_stamp|stamps?|seconds|elapsed)(?:_(?:(s)(?:ec|econds)?|([mun]s)))?")


class Take(NamedTuple):
    """Frames as their source states them. Anything but `points` may be unknown."""

    points: Array
    """(frames, points, 3)."""
    t: Array | None = None
    time_units: str | None = None
    sides: list[str] | None = None
    """One for each frame, or one for all."""
    decoded_from: str = ""
    """The model whose poses these were. Such points are in metres and ROS's axes already."""
    notes: tuple[str, ...] = ()
    object_mesh: str | None = None
    object_poses: Array | None = None
    table: list[float] | None = None


def plain(name: object) -> str:
    """Return a key or a column's name in lower case, its words joined by underscores."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(name)).lower().replace("µ", "u")
    return "_".join(re.findall(r"[a-z]+|\d+", spaced))


def time_units_of(name: str) -> str | None:
    """Return the unit that a time's plain name gives, empty if it gives none, or None if it is no time's name."""
    match = _TIME.fullmatch(name)
    return match and (match[1] or match[2] or "")


def read_time(value: object) -> float:
    """Return a number as it is, or an ISO date and time in seconds. Raise `ValueError` for anything else."""
    try:
        return float(str(value).replace(",", "."))
    except ValueError:
        return datetime.fromisoformat(str(value).strip().replace("Z", "+00:00")).timestamp()


def read_side(value: object) -> str:
    """Return `left` or `right`, or nothing for an empty value."""
    word = plain(value or "").removesuffix("_hand")
    side = {"l": "left", "r": "right"}.get(word, word)
    if side not in (*SIDES, "") or (not side and str(value or "").strip()):
        raise InputError(unknown_choice("side", str(value).strip().lower(), SIDES))
    return side


def as_frames(values: Array, what: str) -> Array:
    """Return (frames, points, 3) from that, from one frame, or from flat rows of x, y, z, x, y, z and so on."""
    shape = [n for n in values.shape if n != 1]
    for count in LAYOUTS:
        for frame in ([count, 3], [3 * count]):
            if frame in (shape, shape[1:]):
                return values.reshape(-1, count, 3)
    raise InputError(
        f"{what} has shape {values.shape}. Save it with shape (frames, 21, 3), or with 25 or 26 points, or flat rows."
    )
