"""What a table's header says: which columns hold the coordinates, the time and the side."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hand_retarget.core.errors import InputError
from hand_retarget.formats.archive import listed
from hand_retarget.formats.recordings.point_names import in_hand_order, of_side
from hand_retarget.formats.recordings.raw import SIDE_KEYS, TWO_HANDS, check_time_unit, plain, time_units_of
from hand_retarget.human.keypoints import LAYOUTS
from hand_retarget.human.source import METRES

FLAT_WIDTHS = tuple(3 * count for count in (*LAYOUTS, TWO_HANDS))
GIVE_POINTS = (
    "Give x, y and z of a hand's 21 points, named x0, y0, z0, x1 and so on, or as in docs/sources.md. Joint angles "
    "and places in a picture will not do."
)
_FRAME_NAMES = re.compile(r"unnamed_0|index|idx|i|n|frames?(_(id|idx|index|no|num|number))?")
_POINT_NAMES = re.compile(r"id|name|(landmark|keypoint|point|joint|kp|lm)(_(id|idx|index|name))?")
_NANOSECONDS = re.compile(r"(\w*_)?(nanosec|nsec)s?")


class TableLayout(NamedTuple):
    """Places in a row. `coordinates` go x, y, z, point after point; in a table of one point a row there are three."""

    coordinates: list[int]
    time: int | None = None
    time_units: str | None = None
    side: int | None = None
    frame: int | None = None
    point: int | None = None
    stated_side: str = ""
    nanoseconds: int | None = None


def names_axes(header: Sequence[str]) -> bool:
    """Return whether a row names x, y and z columns."""
    return any(axes.keys() >= set("xyz") for axes in _points([plain(cell) for cell in header]).values())


def find_columns(header: Sequence[str], side: str | None) -> TableLayout:
    """Read a header. Where it has columns for both hands, `side` chooses."""
    names = [plain(cell) for cell in header]
    for cell in header:
        check_time_unit(cell)
    for name, count in Counter(filter(None, names)).items():
        if count > 1 and (name in SIDE_KEYS or _points([name]) or time_units_of(name) is not None):
            raise InputError(f"has two columns named {name!r}. Give each its own name.")
    time = next((place for place, name in enumerate(names) if time_units_of(name) is not None), None)
    columns = TableLayout(
        coordinates=[],
        time=time,
        side=next((names.index(key) for key in SIDE_KEYS if key in names), None),
        frame=next((place for place, name in enumerate(names) if _counts_frames(name, place)), None),
        point=next((place for place, name in enumerate(names) if _POINT_NAMES.fullmatch(name)), None),
    )
    stamp = _split_stamp(names)
    if stamp:
        columns = columns._replace(time=stamp[0], time_units="s", nanoseconds=stamp[1])
    elif time is not None:
        columns = columns._replace(time_units=time_units_of(names[time]) or None)
    if not names_axes(header):
        known = columns.time, columns.nanoseconds, columns.side, columns.frame
        others = [i for i, name in enumerate(names) if name and i not in known]
        if len(others) not in FLAT_WIDTHS:
            examples = listed([header[place] for place in others], 6)
            raise InputError(f"has {len(others)} columns whose names give no axis: {examples}. {GIVE_POINTS}")
        return columns._replace(coordinates=others)

    points = {label: axes for label, axes in _points(names).items() if "w" not in axes}  # Those are quaternions.
    labels, stated = of_side(points, side)
    if not labels:
        raise InputError(f"has rotations, and no positions. {GIVE_POINTS}")
    if len(labels) > 1:
        labels = in_hand_order(labels)
    for label in labels:
        axes = points[label]
        if len(axes) < 3:
            raise InputError(f"has only {' and '.join(axes)} for the point {label!r}. Give each point x, y and z.")
    return columns._replace(coordinates=[points[label][axis] for label in labels for axis in "xyz"], stated_side=stated)


def stated_units(cells: Iterable[str]) -> str:
    """Return the unit of length that the coordinates' headings give, if they give one."""
    units = {word for cell in cells for word in plain(cell).split("_") if word in METRES}
    if len(units) > 1:
        raise InputError(f"has coordinates in {' and in '.join(sorted(units))}. Save them all in one unit.")
    return "".join(units)


def _counts_frames(name: str, place: int) -> bool:
    """pandas writes its index as a first column without a name."""
    return bool(_FRAME_NAMES.fullmatch(name)) if name else place == 0


def _split_stamp(names: list[str]) -> tuple[int, int] | None:
    """Return the columns of a ROS stamp's seconds and nanoseconds."""
    for place, name in enumerate(names):
        match = _NANOSECONDS.fullmatch(name)
        if not match:
            continue
        prefix = match[1] or ""
        for seconds in (f"{prefix}sec", f"{prefix}secs"):
            if seconds in names:
                return names.index(seconds), place
    return None


def _points(names: Sequence[str]) -> dict[str, dict[str, int]]:
    """Group the columns that name an axis by the rest of their names."""
    points: dict[str, dict[str, int]] = {}
    for place, name in enumerate(names):
        words = [word for word in name.split("_") if word not in METRES]
        axes = [word for word in words if word in ("x", "y", "z", "w")]
        if len(axes) == 1:
            words.remove(axes[0])
            points.setdefault("_".join(words), {})[axes[0]] = place
    return points
