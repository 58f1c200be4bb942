"""Keypoints in CSV, as programs and spreadsheets save it: one frame a row, or one point a row."""

from __future__ import annotations

import array
import csv
import io
import math
import re
from collections.abc import Iterator
from itertools import chain, groupby, islice

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.formats.archive import listed
from hand_retarget.formats.recordings.columns import (
    FLAT_WIDTHS,
    GIVE_POINTS,
    TableLayout,
    find_columns,
    names_axes,
    stated_units,
)
from hand_retarget.formats.recordings.point_names import in_hand_order
from hand_retarget.formats.recordings.raw import (
    RawRecording,
    check_line_lengths,
    check_lost_frames,
    plain,
    read_side,
    read_time,
)
from hand_retarget.human.keypoints import LAYOUTS
from hand_retarget.human.source import METRES

Row = tuple[int, list[str]]
"""A line's number, and its cells."""

_LOOK_AHEAD_LINES = 200
_MOST_COLUMNS = 5000
_MOST_POINTS = 1000
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A|#{3,}")
_MISSING = frozenset(("", "-", "na", "n/a", "#n/a", "null", "none"))


def read_table(text: str, side: str | None) -> RawRecording:
    """Read a table. Lines above its header, comments and blank rows are passed over; empty cells are a lost frame."""
    rows = _rows(text)
    first = next((row for row in islice(rows, _LOOK_AHEAD_LINES) if _starts_table(row[1])), None)
    if first is None:
        raise InputError(_without_points(text))
    _, cells = first
    if _is_header(cells):
        return _Table(find_columns(cells, side), cells).read(rows)
    is_lost_frame = len(cells) - 1 in FLAT_WIDTHS and not any(cells[1:])
    width = len(cells) if is_lost_frame else _filled_width(cells)
    if width in FLAT_WIDTHS:
        layout = TableLayout(list(range(width)))
    elif width - 1 in FLAT_WIDTHS:
        layout = TableLayout(list(range(1, width)), time=0)
    else:
        raise InputError(f"has no header, and {width} columns. Give 63, 75 or 78 numbers, after a time or alone.")
    raw = _Table(layout, [""] * width).read(chain([first], rows))
    if raw.t is None or len(raw.t) < 2:
        return raw
    steps = np.diff(raw.t)
    if not np.median(steps) > 0.0:
        raise InputError(f"has no header, and the first of its {width} columns is no time. Add a header.")
    counts_frames = (steps == 1.0).all()
    return raw._replace(t=None) if counts_frames else raw


def _without_points(text: str) -> str:
    """Describe a table of something else, such as joint angles, a robot's motion or points in a picture."""
    rows = [cells for _, cells in islice(_rows(text), _LOOK_AHEAD_LINES)]
    widest = max(rows, key=_filled_width, default=[])
    names = [cell.strip() for cell in widest if cell.strip() and not _is_number(cell)]
    found = f"Its columns are {listed(names, 6)}" if names else f"Its rows have {len(widest)} numbers"
    return f"has no header with x, y and z, and no row of 63 numbers. {found}. {GIVE_POINTS}"


def _rows(text: str) -> Iterator[Row]:
    """Split at whatever separates the numbers in the fullest of the first lines."""
    check_line_lengths(text)
    lines = islice(io.StringIO(text, newline=None), _LOOK_AHEAD_LINES)
    sample = max(lines, key=lambda line: len(re.findall(r"\d+", line[:10_000])), default="")
    spaced = len(re.findall(r"\d +-?\d", sample)) > 1
    separator = next((mark for mark in ";\t|" if sample.count(mark) > 1), " " if spaced else ",")
    stripped = (line.strip(" \n") + "\n" for line in io.StringIO(text, newline=None))
    reader = csv.reader(stripped, delimiter=separator, skipinitialspace=True)
    filled_count = 0
    try:
        for cells in reader:
            if len(cells) > _MOST_COLUMNS:
                raise InputError(f"line {reader.line_num}: it has over {_MOST_COLUMNS} columns. Write one frame a row.")
            if separator == " " and cells[:1] == ["#"] and names_axes(cells):  # As numpy.savetxt writes a header.
                del cells[0]
            check_lost_frames(reader.line_num - 1, filled_count)
            if any(map(str.strip, cells)):
                filled_count += 1
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}. Check that it is CSV, with every quote closed.") from error


def _filled_width(cells: list[str]) -> int:
    return max(place for place, cell in enumerate(cells, start=1) if cell.strip())


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"\s*[-+\u2212]?(nan|[\d.,]+(e[-+]?\d+)?)\s*", cell, re.IGNORECASE))


def _starts_table(cells: list[str]) -> bool:
    wide = len(cells) >= min(FLAT_WIDTHS)
    return names_axes(cells) or (wide and (_is_number(cells[0]) or _filled_width(cells) >= min(FLAT_WIDTHS)))


def _is_header(cells: list[str]) -> bool:
    """Names are a header, and so are the columns' own numbers."""
    numbers = [cell.strip() for cell in cells if _is_number(cell)]
    counted = any(numbers == [str(start + i) for i in range(len(numbers))] for start in (0, 1))
    if len(numbers) >= min(FLAT_WIDTHS):
        return counted
    return sum(not _is_number(cell) and cell.strip().lower() not in _MISSING for cell in cells) >= 3


class _Table:
    """Collects the rows below a header."""

    def __init__(self, columns: TableLayout, header: list[str]) -> None:
        self._columns = columns
        self._header = header
        needed = (*columns.coordinates, columns.time, columns.nanoseconds, columns.side)
        self._width = 1 + max(place for place in needed if place is not None)
        self._values = array.array("d")
        self._times = array.array("d")
        self._sides: list[str] = []
        self._labels: list[tuple[object, str]] = []
        self._units = stated_units(header[place] for place in columns.coordinates)
        self._row_count = 0
        self._seen_count = 0
        self._decimal_marks: dict[str, int] = {}

    def read(self, rows: Iterator[Row]) -> RawRecording:
        for line, cells in rows:
            if self._is_row_of_units(cells):
                self._units = stated_units(cells) or self._units
            elif not self._is_remark(cells):
                try:
                    self._add(line, cells)
                except InputError as error:
                    raise InputError(f"line {line}: {error}") from None
        if len(self._decimal_marks) > 1:
            comma = self._decimal_marks[","]
            point = self._decimal_marks["."]
            raise InputError(
                f"line {comma} has commas in its numbers and line {point} points, so one may mark thousands. "
                "Use one decimal mark, and nothing between thousands."
            )
        columns = self._columns
        raw = RawRecording(
            np.array(self._values).reshape(-1, len(columns.coordinates) // 3, 3),
            None if columns.time is None else np.array(self._times),
            columns.time_units,
            [columns.stated_side] if columns.side is None else self._sides,
            units=self._units,
        )
        return self._gathered(raw) if self._labels else raw

    def _is_row_of_units(self, cells: list[str]) -> bool:
        return not self._values and all(plain(cell) in ("", "s", *METRES) for cell in cells)

    def _is_remark(self, cells: list[str]) -> bool:
        """A comment, or the header again."""
        is_comment = cells[0].startswith("#") and not _SPREADSHEET_ERROR.fullmatch(cells[0])
        return is_comment or cells == self._header

    def _add(self, line: int, cells: list[str]) -> None:
        columns = self._columns
        width = len(self._header)
        is_lost = len(cells) <= min(columns.coordinates)
        if (len(cells) < self._width and not is_lost) or any(map(str.strip, cells[width:])):
            raise InputError(
                f"there are {len(cells)} cells, not {width}. Complete or remove the row; "
                "with decimal commas, separate the cells by semicolons."
            )
        cells += [""] * (width - len(cells))
        numbers = [cells[place] for place in columns.coordinates]
        joined = "".join(numbers)
        self._row_count += 1
        if all(numbers):
            self._seen_count += 1
        check_lost_frames(self._row_count, self._seen_count)
        self._decimal_marks = {mark: line for mark in ",." if mark in joined} | self._decimal_marks
        try:
            self._values.extend([float(cell) for cell in numbers])
        except ValueError:
            self._values.extend([_number(cell) for cell in numbers])
        if columns.time is not None:
            fraction_s = 0.0 if columns.nanoseconds is None else 1e-9 * _time(cells[columns.nanoseconds])
            self._times.append(_time(cells[columns.time]) + fraction_s)
        if columns.side is not None:
            self._sides.append(read_side(cells[columns.side]))
        if len(numbers) == 3:
            frame = columns.frame if columns.time is None else columns.time
            if frame is None:
                raise InputError("each row is one point, but nothing says of which frame. Add a t or frame column.")
            label = "" if columns.point is None else plain(cells[columns.point])
            self._labels.append(((cells[frame], self._times[-1:], self._sides[-1:]), label))
            if len(self._labels) == _MOST_POINTS:  # A table of something else need not be read to its end.
                next(self._frames())

    def _frames(self) -> Iterator[list[int]]:
        """Yield each frame's rows, in the order of a hand's points."""
        count = 0
        groups = groupby(range(len(self._labels)), key=lambda row: self._labels[row][0])
        for number, (_, members) in enumerate(groups, start=1):
            rows = list(members)
            by_label = {self._labels[row][1] or str(row): row for row in rows}
            is_whole = len(by_label) == len(rows) >= min(LAYOUTS)
            order = in_hand_order(list(by_label)) if is_whole else []
            count = count or len(order)
            if not is_whole or len(order) != count:
                raise InputError(
                    f"frame {number} has {len(by_label)} different points in {len(rows)} rows. "
                    "Give each frame the same 21, 25 or 26 points of a hand, one after another."
                )
            yield [by_label[label] for label in order]

    def _gathered(self, raw: RawRecording) -> RawRecording:
        """Turn one point a row into frames."""
        frames = list(self._frames())
        starts = [rows[0] for rows in frames]
        sides = [self._sides[row] for row in starts] if self._sides else raw.sides
        return raw._replace(points=raw.points[frames, 0], t=None if raw.t is None else raw.t[starts], sides=sides)


def _number(cell: str) -> float:
    if cell.strip().lower() in _MISSING:
        return math.nan
    try:
        return float(cell.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        raise InputError(f"{cell[:40]!r} is not a number. Write it plainly, or leave a lost point empty.") from None


def _time(cell: str) -> float:
    try:
        return read_time(cell)
    except ValueError:
        raise InputError(f"the time {cell[:40]!r} cannot be read. Give seconds, or remove the row.") from None
