"""The app's lines of text."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.transforms import Array, apply, from_poses
from hand_retarget.trackers.bridge import Sample, checked, checked_pose

_LINE = re.compile(
    r"\s*((?:left|right) (?:wrist|landmarks)|head pose)\s*(?:\|[^:]*)?:\s*,?(.*)", re.IGNORECASE | re.ASCII
)
_COUNTS = {"wrist": 7, "landmarks": 63, "pose": 7}
_FRESH_S = 0.2
_LOCAL_SIGNS = str.maketrans({"\N{MINUS SIGN}": "-", "\N{ARABIC DECIMAL SEPARATOR}": "."})


class Line(NamedTuple):
    """`part` is left, right or head, and `kind` is wrist, landmarks or pose."""

    part: str
    kind: str
    numbers: str


def parse_line(content: bytes) -> Line:
    """Split a line at its label."""
    match = _LINE.fullmatch(content.decode("utf-8-sig", errors="replace"))
    if not match:
        raise InputError("A line has none of the labels `Left wrist:`, `Right landmarks:` or `Head pose:`.")
    part, kind = match[1].lower().split()
    return Line(part, kind, match[2])


class Frames:
    """A hand comes as two lines: the wrist in the world, and then the landmarks in the wrist's frame."""

    def __init__(self) -> None:
        self._wrists: dict[str, tuple[Array, float]] = {}

    def read(self, line: Line, now_s: float) -> Sample | None:
        """Return the frame that a line completes, if any."""
        wrist, wrist_s = self._wrists.pop(line.part, (None, -math.inf))
        values = _values(line)
        if line.kind == "pose":
            return Sample({}, checked_pose(values, "A head line"))
        if line.kind == "wrist":
            self._wrists[line.part] = checked_pose(values, "A wrist line"), now_s
            return None
        if wrist is None or now_s - wrist_s > _FRESH_S:
            raise InputError("A landmarks line has no wrist line before it.")
        landmarks = checked(values, "A landmarks line").reshape(-1, 3)
        return Sample({line.part: apply(from_poses(wrist), landmarks)})


def _values(line: Line) -> Array:
    """The app writes numbers as the headset's language does, and always puts a comma and a space between them."""
    text = line.numbers.translate(_LOCAL_SIGNS).strip(", \r")
    has_decimal_commas = ", " in text and "." not in text
    words = [word.replace(",", ".") for word in text.split(", ")] if has_decimal_commas else text.split(",")
    count = _COUNTS[line.kind]
    try:
        return np.array(words, dtype=np.float64).reshape(count)
    except ValueError:
        raise InputError(f"A {line.kind} line does not have {count} numbers.") from None
