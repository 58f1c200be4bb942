"""A recording as its file states it, and the one function that converts its units, axes and times."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hand_retarget.core.errors import InputError, unknown_choice
from hand_retarget.core.sides import SIDES
from hand_retarget.core.transforms import Array
from hand_retarget.episode.episode import HEAD, HELD, Episode, Provenance, Scene
from hand_retarget.episode.tracks import Track
from hand_retarget.formats.recordings.errors import MissingRateError, OtherSideError
from hand_retarget.human.hand_statistics import apparent_side
from hand_retarget.human.keypoints import KEYPOINT_COUNT, LAYOUT_NAMES, LAYOUTS
from hand_retarget.human.source import Source

SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
KEYPOINT_KEYS = ("keypoints", "world_landmarks", "landmarks", "points", "joint_3d")
SIDE_KEYS = ("side", "handedness", "hand")
RATE_KEYS = ("mocap_framerate", "mocap_frame_rate", "fps", "rate_hz", "frame_rate", "framerate")
SMPL_JOINT_COUNTS = (22, 24, 45, 52, 55, 127)
CHOOSE_A_HUMANOID = "Choose a humanoid as the robot, as in --robot g1 --urdf FILE."
CHOOSE_A_HAND = "Choose a hand or an arm as the robot."
TWO_HANDS = 2 * KEYPOINT_COUNT
SLOT = "#"
"""It begins a side that is only a detection's number."""
LONGEST_FRAME = 1 << 20
"""In characters of a text."""
_SPARE_LOST_FRAMES = 100_000
_LOST_FOR_EACH_SEEN = 10
_LINE_END = re.compile(r"[\r\n]")
_TIME = re.compile(r"(?:t|times?|timestamps?|time_stamp|stamps?|seconds|elapsed)(?:_(?:(s)(?:ec|econds)?|([mun]s)))?")


class RawRecording(NamedTuple):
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
    stated_count: int = 0
    """The number of points in the source, if `points` holds only the common 21 of them."""
    head_poses: Array | None = None
    """(frames, 7). The head's own axes are laid out as the points' are."""
    units: str = ""
    """The points' unit, if their file states it."""
    axes: str = ""
    """The points' axes, if their format fixes them."""
    is_in_order: bool = False
    """Whether their format fixes which point is which, so that an odd shape is only the tracker's error."""
    rate_hz: float | None = None
    """The frame rate, if their format fixes it. The user's goes first."""
    has_seconds_as_a_rule: bool = False
    """Whether their format gives times in seconds, so that even slow ones need no unit."""


def as_episode(raw: RawRecording, side: str | None, source: Source, name: str, sha256: str = "") -> Episode:
    """Bring one hand of a recording into the common layout, units and axes, and settle its side and times."""
    raw, side = _one_hand(raw, side)
    if len(raw.points) == 0:
        raise InputError("has no frames. Record it again.")
    if raw.units and "units" not in source.model_fields_set:
        source = source.model_copy(update={"units": raw.units})
    count = raw.stated_count or raw.points.shape[1]
    notes = list(raw.notes)
    keypoints = raw.points if raw.points.shape[1] == KEYPOINT_COUNT else raw.points[:, LAYOUTS[count]]
    if not (raw.decoded_from or np.array_equal(source.keypoints_to_ros, np.eye(3))):
        with np.errstate(all="ignore"):
            keypoints = keypoints @ source.keypoints_to_ros
    if side is None:
        if not np.isfinite(keypoints).all(axis=(1, 2)).any():
            raise InputError("has no frame in which all 21 points are given. Fill in the empty column or point.")
        side = apparent_side(keypoints)
        if side is None:
            raise InputError("has no 'side' entry, and the hand's shape does not show which it is. Give --side.")
        notes.append(f"No side is stated, and it looks like a {side} hand by the way that its fingers bend.")
    t = in_seconds(raw, source)
    tracks = {f"human/{side}": Track(t, keypoints)}
    if raw.object_poses is not None:
        tracks[HELD] = Track(t, source.object_poses_to_ros(raw.object_poses))
    if raw.head_poses is not None:
        tracks[HEAD] = Track(t, source.head_poses_to_ros(raw.head_poses))
    table = None
    if raw.table:
        normal = np.array(raw.table[:3]) @ source.to_ros_axes
        table = [*normal.tolist(), raw.table[3]]
    layout = f"{raw.decoded_from} poses" if raw.decoded_from else f"{count} points ({LAYOUT_NAMES[count]})"
    settings = source.model_dump(exclude_unset=True)
    own_axes = None if "axes" in settings else raw.axes
    provenance = Provenance(name, sha256, settings, layout, tuple(notes), own_axes=own_axes)
    return Episode(tracks, provenance, Scene(table=table).holding(raw.object_mesh))


def in_seconds(raw: RawRecording, source: Source) -> Array:
    """Return a recording's times. Smoothing and speed limits depend on them, so a rate is never assumed."""
    if raw.t is None:
        rate_hz = source.rate_hz or raw.rate_hz
        if rate_hz:
            return np.arange(len(raw.points)) / rate_hz
        if len(raw.points) == 1:
            return np.zeros(1)
        raise MissingRateError(
            "has neither times nor a frame rate, and the robot's speed depends on them. Give --rate-hz: its camera's "
            "or its tracker's rate, or its data set's, such as 20 for HumanML3D. An .npz file may hold it as 'fps'."
        )
    t = raw.t * SECONDS[raw.time_units or source.time_units]
    if len(t) > 1 and not (t[1:] > t[:-1]).any():
        raise InputError("'t' never increases. Save each frame's time, in seconds, as float64.")
    return t


def chosen_side(side: str | None, present: Sequence[str]) -> str:
    """Return the side that is asked for, or else the only one of those that a file has."""
    if side is not None and side in present:
        return side
    if side is None and len(present) == 1:
        return present[0]
    if not present:
        raise InputError("has no hand in any frame. Record it again.")
    if side is None:
        raise InputError("has entries for the left and right hand. Choose among them with --side.")
    raise OtherSideError(f"has only a {present[0]} hand, but --side is {side}. Leave --side out.")


def check_line_lengths(text: str) -> None:
    """Refuse a text with a line that is longer than any frame, before it is split into cells."""
    for start in range(0, len(text) - LONGEST_FRAME, LONGEST_FRAME):
        if not _LINE_END.search(text, start, start + LONGEST_FRAME):
            raise InputError(f"has a line of over {LONGEST_FRAME >> 20} MiB, which no frame is. Write one frame a row.")


def check_lost_frames(frames: int, seen: int) -> None:
    """Refuse a text of next to nothing but lost frames. Each takes two bytes of it, and 500 of memory."""
    if frames - seen > _SPARE_LOST_FRAMES + _LOST_FOR_EACH_SEEN * seen:
        raise InputError(f"only {seen} of its first {frames} frames have a hand. Cut it to the part that has.")


def _one_hand(raw: RawRecording, side: str | None) -> tuple[RawRecording, str | None]:
    stated = set(raw.sides or ()) - {""}
    if len(stated) == 1 and side not in (None, *stated):
        raise OtherSideError(f"is a {stated.pop()} hand, but --side is {side}. Leave --side out, or correct the file.")
    if len(stated) < 2:
        return raw, side or next(iter(stated), None)
    if side is None:
        raise InputError("has frames of both hands. Choose one with --side.")
    sides = np.array(raw.sides)
    unplaced = (sides == "") & np.isfinite(raw.points).all(axis=(1, 2)) & raw.points.any(axis=(1, 2))
    if unplaced.any():
        raise InputError(f"has frames of both hands, but frame {unplaced.argmax() + 1} names no side. Give it one.")
    rows = sides == side
    t = None if raw.t is None else raw.t[rows]
    return raw._replace(points=raw.points[rows], t=t), side


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """Return a key or a column's name in lower case, its words joined by underscores."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower().replace("µ", "u").replace("\u03bc", "u")
    return "_".join(re.findall(r"[a-z]+|\d+", spaced))


def time_units_of(name: str) -> str | None:
    """Return the unit that a time's plain name gives, empty if it gives none, or None if it is no time's name."""
    match = _TIME.fullmatch(name)
    if match is None:
        return None
    return match[1] or match[2] or ""


def check_time_unit(header: str) -> None:
    """Refuse a time column whose unit, in brackets, is none that is known: its times could be off by any factor."""
    name, bracket, unit = re.sub(r"[\[{]", "(", header).partition("(")
    is_readable = time_units_of(plain(header)) and re.fullmatch(r"[a-zµ\u03bc .]+[)\]}] *", unit.lower())
    if bracket and time_units_of(plain(name)) is not None and not is_readable:
        raise InputError(f"the unit of its column {header.strip()!r} is unknown. Write one of (s), (ms), (us) or (ns).")


def read_time(value: object) -> float:
    """Return a number as it is, or an ISO date and time in seconds. Raise `ValueError` for anything else."""
    try:
        return float(str(value).replace(",", "."))
    except ValueError:
        return datetime.fromisoformat(str(value).strip().replace("Z", "+00:00")).timestamp()


def read_side(value: object) -> str:
    """Return `left` or `right`, nothing for an empty value, or a `SLOT` for a number."""
    number = re.fullmatch(r"\s*(\d)(\.0)?\s*", str(value))
    if number:
        return SLOT + number[1]
    word = plain(str(value or "")).removesuffix("_hand")
    side = {"l": "left", "r": "right"}.get(word, word)
    if side not in (*SIDES, "") or (not side and str(value or "").strip()):
        raise InputError(unknown_choice("side", str(value).strip().lower(), SIDES))
    return side


def as_frames(values: Array, what: str) -> Array:
    """Return (frames, points, 3) from that, one frame, flat rows, rows of x, y and z, or a matrix for each point."""
    shape = [n for n in values.shape if n != 1]
    for count in (*LAYOUTS, TWO_HANDS):
        if {(count, 3), (3 * count,)} & {tuple(shape), tuple(shape[1:])}:
            return values.reshape(-1, count, 3)
        if [3, count] in (shape, shape[1:]):
            return values.reshape(-1, 3, count).swapaxes(1, 2)
        if [count, 4, 4] in (shape, shape[1:]):
            return values.reshape(-1, count, 4, 4)[..., :3, 3]
    if shape[1:] == [2, KEYPOINT_COUNT, 3]:
        return values.reshape(-1, TWO_HANDS, 3)
    if len(shape) == 3 and shape[1] in SMPL_JOINT_COUNTS and shape[2] == 3:
        raise InputError(f"{what} has shape {values.shape}, as a body's joints have. {CHOOSE_A_HUMANOID}")
    raise InputError(
        f"{what} has shape {values.shape}. Save it with shape (frames, 21, 3), or with 25 or 26 points, or flat rows."
    )
