"""Split JSON into frames, one at a time. Parsed whole, a text can take a hundred times its size in memory."""

from __future__ import annotations

import json
import re
from collections.abc import Generator, Iterator
from typing import Any

from hand_retarget.core.errors import InputError
from hand_retarget.formats.recordings.raw import LONGEST_FRAME, plain

_USUAL_FRAME = 1 << 16
_LONGEST_WORD = 16
"""An error this near the end of an excerpt may be only that the excerpt cuts a value."""
_VALUE_START = re.compile(r"[^\s\ufeff]")
_AFTER_ITEM = re.compile(r"\s*([,\]])\s*")


class _TooLongError(InputError):
    """A value does not end within `LONGEST_FRAME` characters."""


def json_frames(text: str) -> Iterator[tuple[int, Any]]:
    """Yield each frame with its place in the text. Frames may span lines, or be gathered in a list.

    An object's keys are made plain.
    """
    end = 0
    while found := _VALUE_START.search(text, end):
        start = found.start()
        is_first = end == 0
        try:
            value, end = _decoded(text, start)
        except _TooLongError:
            if text[start] != "[":
                raise
            end = yield from _items(text, start)
            continue
        first = value[0] if isinstance(value, list) and value else None
        # Bare sets of points are frames only in a file's one list. In a line of many, they are a frame's hands.
        is_whole_file = is_first and not _VALUE_START.search(text, end)
        lists_objects = isinstance(first, dict) and "x" not in first
        lists_point_sets = is_whole_file and isinstance(first, list) and len(first) > 4
        frames = value if lists_objects or lists_point_sets else [value]
        for frame in frames:
            yield start, frame


def _items(text: str, start: int) -> Generator[tuple[int, Any], None, int]:
    """Yield the items of a list that is too long to be one frame, and return where it ends."""
    found = _VALUE_START.search(text, start + 1)
    place = found.start() if found else len(text)
    while True:
        item, end = _decoded(text, place)
        yield place, item
        after = _AFTER_ITEM.match(text, end)
        if after is None:
            raise _invalid("Expecting ',' or ']'", text, end)
        place = after.end()
        if after[1] == "]":
            return place


def _decoded(text: str, start: int, length: int = _USUAL_FRAME) -> tuple[Any, int]:
    """Return the value that begins at `start`, and where it ends. The parser sees only an excerpt."""
    try:
        value, end = _DECODER.raw_decode(text[start : start + length])
    except json.JSONDecodeError as error:
        is_at_the_cut = error.pos > length - _LONGEST_WORD or error.msg.startswith("Unterminated")
        if start + length >= len(text) or not is_at_the_cut:
            raise _invalid(error.msg, text, start + error.pos) from None
    except (ValueError, RecursionError) as error:
        raise _invalid(str(error), text, start) from None
    else:
        return value, start + end
    if length < LONGEST_FRAME:
        return _decoded(text, start, LONGEST_FRAME)
    raise _TooLongError(
        f"line {_line(text, start)}: a value is over {LONGEST_FRAME >> 20} MiB, which no frame is. "
        "Write one frame a line, or one list of frames."
    )


def _invalid(reason: str, text: str, place: int) -> InputError:
    return InputError(f"is not valid JSON ({reason[:200]}: line {_line(text, place)}). Correct or remove that line.")


def _line(text: str, place: int) -> int:
    return 1 + text.count("\n", 0, place)


def _with_plain_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, value in pairs:
        name = plain(key) or key
        if name in record:
            raise ValueError(f"a frame has the key {key!r} twice")
        record[name] = value
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_with_plain_keys)
