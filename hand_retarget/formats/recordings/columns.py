"""What a table's header says: which columns hold the coordinates, the time and the side."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from hand_retarget.core.errors import InputError
from hand_retarget.formats.take import SIDE_KEYS, check_time_unit, plain, time_units_of
from hand_retarget.human.keypoints import LAYOUTS

FLAT_WIDTHS = tuple(3 * count for count in LAYOUTS)
_FRAME_NAMES = re.compile(r"|unnamed_0|index|idx|i|n|frames?(_(id|idx|index|no|num|number))?")
_POINT_NAMES = re.compile(r"id|name|(landmark|keypoint|point|joint|kp|lm)(_(id|idx|index|name))?")
_DIGITS = {"palm": 0, "wrist": 1, "thumb": 2, "index": 3, "middle": 4, "ring": 5, "little": 6, "pinky": 6}
_JOINTS = ("cmc", "metacarpal", "mcp", "knuckle", "proximal", "pip", "intermediate", "ip", "dip", "distal", "tip")


class Columns(NamedTuple):
    """Places in a row. `coordinates` go x, y, z, point after point; in a table of one point a row there are three."""

    coordinates: list[int]
    time: int | None = None
    time_units: str | None = None
    side: int | None = None
    frame: int | None = None
    point: int | None = None
    stated_side: str = ""


def names_axes(header: Sequence[str]) -> bool:
    """Return whether a row names x, y and z columns."""
    return any(axes.keys() >= set("xyz") for axes in _points([plain(cell) for cell in header]).values())


def find_columns(header: Sequence[str], side: str | None) -> Columns:
    """Read a header. Where it has columns for both hands, `side` chooses."""
    names = [plain(cell) for cell in header]
    for cell in header:
        check_time_unit(cell)
    for name, count in Counter(filter(None, names)).items():
        if count > 1 and (name in SIDE_KEYS or _points([name]) or time_units_of(name) is not None):
            raise InputError(f"has two columns named {name!r}. Give each its own name.")
    time = next((i for i, name in enumerate(names) if time_units_of(name) is not None), None)
    columns = Columns(
        [],
        time,
        None if time is None else time_units_of(names[time]) or None,
        next((i for i, name in enumerate(names) if name in SIDE_KEYS), None),
        next((i for i, name in enumerate(names) if _FRAME_NAMES.fullmatch(name) and (name or i == 0)), None),
        next((i for i, name in enumerate(names) if _POINT_NAMES.fullmatch(name)), None),
    )
    if not names_axes(header):
        others = [i for i, name in enumerate(names) if name and i not in (time, columns.side, columns.frame)]
        if len(others) not in FLAT_WIDTHS:
            raise InputError(
                f"has {len(others)} columns whose names give no axis. Name the coordinates x0, y0, z0, x1 and so on."
            )
        return columns._replace(coordinates=others)

    points = {label: axes for label, axes in _points(names).items() if "w" not in axes}  # Those are quaternions.
    sides = {word for label in points for word in label.split("_")} & {"left", "right"}
    if len(sides) == 2:
        if side is None:
            raise InputError("has columns for both hands. Choose one with --side.")
        points, sides = {label: axes for label, axes in points.items() if side in label.split("_")}, {side}
    for label, axes in points.items():
        if len(axes) < 3:
            raise InputError(f"has only {' and '.join(axes)} for the point {label!r}. Give each point x, y and z.")
    if len(points) not in LAYOUTS and len(points) != 1:
        raise InputError(f"has x, y and z for {len(points)} points. Give 21, 25 or 26, and no other such columns.")
    coordinates = [points[label][axis] for label in in_hand_order(list(points)) for axis in "xyz"]
    return columns._replace(coordinates=coordinates, stated_side="".join(sides))


def in_hand_order(labels: list[str]) -> list[str]:
    """Sort plain names of points by finger and joint, or by their numbers. Other names keep their order."""
    words = {label: label.split("_") for label in labels}
    numbers = {label: [int(word) for word in words[label] if word.isdigit()] for label in labels}
    digits = {label: next((_DIGITS[word] for word in words[label] if word in _DIGITS), -1) for label in labels}
    if min(digits.values()) < 0 or len(set(digits.values())) == 1:
        return sorted(labels, key=numbers.__getitem__) if all(numbers.values()) else labels

    def place(label: str) -> tuple[int, int, list[int]]:
        joint = max((_JOINTS.index(word) for word in words[label] if word in _JOINTS), default=0)
        return digits[label], joint, numbers[label]

    return sorted(labels, key=place)


def _points(names: Sequence[str]) -> dict[str, dict[str, int]]:
    """Group the columns that name an axis by the rest of their names."""
    points: dict[str, dict[str, int]] = {}
    for place, name in enumerate(names):
        words = [word for word in name.split("_") if word not in ("m", "cm", "mm")]
        axes = [word for word in words if word in ("x", "y", "z", "w")]
        if len(axes) == 1:
            words.remove(axes[0])
            points.setdefault("_".join(words), {})[axes[0]] = place
    return points
