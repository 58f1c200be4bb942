"""Keypoints in JSON Lines: one frame a line, as an object or as the bare points."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.transforms import Array
from hand_retarget.formats.recordings.hot3d import read_hot3d
from hand_retarget.formats.recordings.point_names import in_hand_order
from hand_retarget.formats.recordings.raw import (
    KEYPOINT_KEYS,
    SIDE_KEYS,
    RawRecording,
    as_frames,
    plain,
    read_side,
    read_time,
    time_units_of,
)
from hand_retarget.human.keypoints import KEYPOINT_COUNT
from hand_retarget.human.source import Source

_VALUE_START = re.compile(r"[^\s\ufeff]")
_plain_key = lru_cache(maxsize=256)(plain)


def read_json_lines(text: str, side: str | None, source: Source) -> RawRecording:
    """Read the frames. A first line without keypoints is a header, and may state the side."""
    if "hand_poses" in next((record for _, record in _records(text)), ()):
        return read_hot3d((record for _, record in _records(text)), side, source)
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
                    raise InputError(f"there is no 'keypoints' entry, only {list(record)}. Give each frame one.")
                header = record
                continue
            if frames and own_time_key != time_key:
                raise InputError(f"the time is {own_time_key!r} here and {time_key!r} before. Give every frame one.")
            time_key = own_time_key
            is_stamp = isinstance(record.get(own_time_key or ""), dict)
            frames.append(_points(record.get(key or "")))
            if time_key:
                times.append(_time(record[time_key]))
            sides.append(_side(record, header))
        except InputError as error:
            line = 1 + text.count("\n", 0, start)
            raise InputError(f"line {line}: {error}") from None
    counts = sorted({len(frame) for frame in frames if frame is not None})
    if not counts:
        raise InputError('has no keypoints. Write each frame as {"t": 0.0, "keypoints": [[x, y, z], ...]}.')
    if len(counts) > 1:
        raise InputError(f"has frames of {counts[0]} and of {counts[1]} points. Give each tracker its own file.")
    points = np.array([np.full((counts[0], 3), np.nan) if frame is None else frame for frame in frames])
    if time_key is None:
        return RawRecording(points, sides=sides)
    time_units = "s" if is_stamp else time_units_of(time_key)
    return RawRecording(points, np.array(times), time_units or None, sides)


def _side(record: dict[str, Any], header: dict[str, Any]) -> str:
    """Return the side that a frame states, or else the header."""
    stated = [held[key] for held in (record, header) for key in SIDE_KEYS if key in held]
    return read_side(stated[0]) if stated else ""


def _records(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each frame with its place in the text. Frames may span lines, or be gathered in one list."""
    decoder = json.JSONDecoder(object_pairs_hook=_with_plain_keys)
    end = 0
    while found := _VALUE_START.search(text, end):
        is_first = end == 0
        try:
            value, end = decoder.raw_decode(text, found.start())
        except (ValueError, RecursionError) as error:
            raise InputError(f"is not valid JSON ({error}). Correct or remove that line.") from None
        first = value[0] if isinstance(value, list) and value else None
        # Bare sets of points are frames only in a file's one list. In a line of many, they are a frame's hands.
        is_whole_file = is_first and not _VALUE_START.search(text, end)
        lists_objects = isinstance(first, dict) and "x" not in first
        lists_point_sets = is_whole_file and isinstance(first, list) and len(first) > 4
        frames = value if lists_objects or lists_point_sets else [value]
        for frame in frames:
            yield found.start(), frame if isinstance(frame, dict) else {"keypoints": frame}


def _with_plain_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, value in pairs:
        name = _plain_key(key) or key
        if name in record:
            raise ValueError(f"a frame has the key {key!r} twice")
        record[name] = value
    return record


def _points(value: Any) -> Array | None:
    if value is None or value == []:
        return None
    try:
        if isinstance(value, list) and all(isinstance(point, dict) and "name" in point for point in value):
            value = {plain(point["name"]): point for point in value}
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
