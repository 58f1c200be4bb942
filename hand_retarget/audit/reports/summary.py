"""Summarise a folder's verdicts as a sortable page, a CSV file and a list of the episodes that pass."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from hand_retarget.audit.gates.result import UNREADABLE, Verdict
from hand_retarget.audit.reports.outputs import PAGE, PASSING, REPORT, TABLE
from hand_retarget.audit.reports.report import timed_reasons, write_page
from hand_retarget.core.files import write_table, writing
from hand_retarget.core.sides import SIDES


class _Figure(NamedTuple):
    gate: str
    key: str
    worse: Callable[..., Any]


_FIGURES = {
    "held_share": _Figure("carry.grasp", "held_share", min),
    "deepest_m": _Figure("carry.grasp", "deepest_m", max),
    "slip_m": _Figure("slip", "slip_m", max),
    "pinch_hit_share": _Figure("pinch_hits", "share", min),
    "collision_share": _Figure("self_collision", "share_of_frames", max),
    "lag_s": _Figure("lag", "lag_s", max),
}


class Entry(NamedTuple):
    """An input, what reports call it, its task, the folder of its reports, and its verdict."""

    path: Path
    name: str
    task: str
    folder: Path
    verdict: Verdict

    @property
    def is_unreadable(self) -> bool:
        """Whether nothing of it could be judged, so that it has no reports."""
        return [gate.name for gate in self.verdict.gates] == [UNREADABLE]


def write_summary(folder: Path, name: str, entries: list[Entry]) -> None:
    """Write the three files of the collection `name`. The list comes last, so only a finished audit has one."""
    rows = [_row(entry) for entry in entries]
    gates = list(dict.fromkeys(gate.name for entry in entries for gate in entry.verdict.gates))
    shown = [key for key in _FIGURES if any(row[key] != "" for row in rows)]
    outcomes = [{gate.name: gate.outcome for gate in entry.verdict.gates} for entry in entries]
    write_table(folder / TABLE, [*rows[0], *gates], (row | found for row, found in zip(rows, outcomes, strict=True)))
    write_page(
        folder / PAGE,
        PAGE,
        name=name,
        rows=[(row, _link(entry, folder)) for row, entry in zip(rows, entries, strict=True)],
        has_tasks=any(entry.task for entry in entries),
        figures=shown,
        passed=sum(entry.verdict.passed for entry in entries),
        failures=Counter(gate.name for entry in entries for gate in entry.verdict.gates if gate.fails).most_common(),
    )
    with writing(folder / PASSING) as stream:
        stream.writelines(bytes(entry.path.absolute()) + b"\n" for entry in entries if entry.verdict.passed)


def _link(entry: Entry, folder: Path) -> str:
    """Return the way from the summary to an episode's page, if it has one."""
    if entry.is_unreadable:
        return ""
    way = os.path.relpath(entry.folder / REPORT, folder)
    return quote(Path(way).as_posix(), errors="surrogateescape")


def _row(entry: Entry) -> dict[str, Any]:
    return {
        "episode": entry.name,
        "verdict": "pass" if entry.verdict.passed else "fail",
        **{column: _worst(entry.verdict, figure) for column, figure in _FIGURES.items()},
        "reasons": " ".join(timed_reasons(entry.verdict)),
        "task": entry.task,
    }


def _worst(verdict: Verdict, figure: _Figure) -> Any:
    """Return the worse of two hands' figures, or an empty cell if no gate measured it."""
    names = (figure.gate, *(f"{side}.{figure.gate}" for side in SIDES))
    values = [gate.figures.get(figure.key) for gate in verdict.gates if gate.name in names]
    return figure.worse((value for value in values if value is not None), default="")
