"""Keypoints in JSON Lines: one frame a line, as an object or as the bare points."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.transforms import Array
from hand_retarget.formats.archive import listed
from hand_retarget.formats.recordings.foreign import lacking
from hand_retarget.formats.recordings.hot3d import read_hot3d
from hand_retarget.formats.recordings.json_values import json_frames
from hand_retarget.formats.recordings.point_names import in_hand_order
from hand_retarget.formats.recordings.raw import (
    KEYPOINT_KEYS,
    RATE_KEYS,
    SIDE_KEYS,
    RawRecording,
    as_frames,
    check_lost_frames,
    plain,
    read_side,
    read_time,
    time_units_of,
)
from hand_retarget.formats.recordings.vision_pro import is_app_line, read_app_lines
from hand_retarget.human.keypoints import KEYPOINT_COUNT
from hand_retarget.human.source import Source

_REMEDY = 'Write each frame as {"t": 0.0, "keypoints": [[x, y, z], ...]}.'


def read_json_lines(text: str, side: str | None, source: Source) -> RawRecording:
    """Read the frames. A first line without keypoints is a header, and may state the side and the rate."""
    first = next((record for _, record in _records(text)), {})
    if "hand_poses" in first:
        return read_hot3d((record for _, record in _records(text)), side, source)
    if is_app_line(first):
        return read_app_lines((record for _, record in _records(text)), side)
    seen = 0
    frames: list[Array | None] = []
    times: list[float] = []
    sides: list[str] = []
    header: dict[str, Any] = {}
    time_key = None
    is_stamp = False
    for count, (start, record) in enumerate(_records(text)):
        try:
            key = next((key for key in KEYPOINT_KEYS if key in record), None)
            own_time_key = next((name for name in record if time_units_of(name) is not None), None)
            if key is None and own_time_key is None:
                if count > 0:
                    raise InputError(f"there is no 'keypoints' entry, only {listed(record)}. {_REMEDY}")
                header = record
                continue
            if frames and own_time_key != time_key:
                raise InputError(f"the time is {own_time_key!r} here and {time_key!r} before. Give every frame one.")
            time_key = own_time_key
            is_stamp = isinstance(record.get(own_time_key or ""), dict)
            frames.append(_points(record.get(key or "")))
            if frames[-1] is not None:
                seen += 1
            check_lost_frames(len(frames), seen)
            if time_key:
                times.append(_time(record[time_key]))
            sides.append(_side(record, header))
        except InputError as error:
            line = 1 + text.count("\n", 0, start)
            raise InputError(f"line {line}: {error}") from None
    counts = sorted({len(frame) for frame in frames if frame is not None})
    if not counts:
        raise InputError(lacking("has no keypoints", first, _REMEDY))
    if len(counts) > 1:
        raise InputError(f"has frames of {counts[0]} and of {counts[1]} points. Give each tracker its own file.")
    points = np.array([np.full((counts[0], 3), np.nan) if frame is None else frame for frame in frames])
    if time_key is None:
        return RawRecording(points, sides=sides, rate_hz=_rate_hz(header))
    time_units = "s" if is_stamp else time_units_of(time_key)
    return RawRecording(points, np.array(times), time_units or None, sides)


def _side(record: dict[str, Any], header: dict[str, Any]) -> str:
    """Return the side that a frame states, or else the header."""
    stated = [held[key] for held in (record, header) for key in SIDE_KEYS if key in held]
    return read_side(stated[0]) if stated else ""


def _rate_hz(header: dict[str, Any]) -> float | None:
    rate_hz = next((header[key] for key in RATE_KEYS if key in header), None)
    if rate_hz is None:
        return None
    if not (isinstance(rate_hz, int | float) and 0.0 < rate_hz < 1e6):
        raise InputError(f"has the frame rate {str(rate_hz)[:40]!r}. Write the number of frames a second.")
    return rate_hz


def _records(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each frame as an object, with its place in the text."""
    for start, frame in json_frames(text):
        yield start, frame if isinstance(frame, dict) else {"keypoints": frame}


def _points(value: Any) -> Array | None:
    if value is None or value == []:
        return None
    try:
        if isinstance(value, list) and all(isinstance(point, dict) and "name" in point for point in value):
            value = {plain(str(point["name"])): point for point in value}
        if isinstance(value, dict):
            value = [value[name] for name in in_hand_order(list(value))]
        rows = [[point[axis] for axis in "xyz"] if isinstance(point, dict) else point for point in value]
        is_flat = len(rows) >= 3 * KEYPOINT_COUNT
        if not is_flat:
            rows = [[None, None, None] if row is None else row for row in rows]
        numbers = np.array(rows, np.float64)
    except (KeyError, TypeError, ValueError, OverflowError):
        raise InputError("the keypoints are not all numbers. Give x, y and z for each point, or null.") from None
    frames = as_frames(numbers, "'keypoints'")
    if len(frames) != 1:
        raise InputError(f"there are {len(frames)} hands or frames. Give one a line.")
    frame: Array = frames[0]
    return frame


def _time(value: object) -> float:
    try:
        if isinstance(value, dict):
            return read_time(value["sec"]) + 1e-9 * read_time(value["nanosec"])
        return read_time(value)
    except (KeyError, ValueError):
        raise InputError(f"the time {str(value)[:40]!r} cannot be read. Give seconds.") from None
