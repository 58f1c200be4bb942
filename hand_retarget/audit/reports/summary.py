"""Summarise a folder's verdicts as a sortable page, a CSV file and a list of the episodes that pass."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from hand_retarget.audit.gates.result import UNREADABLE, Verdict
from hand_retarget.audit.reports.outputs import PAGE, PASSING, REPORT, TABLE
from hand_retarget.audit.reports.report import write_page
from hand_retarget.core.files import write_table, writing

_FIGURES = {
    "held_share": ("carry.grasp", "held_share"),
    "deepest_m": ("carry.grasp", "deepest_m"),
    "slip_m": ("slip", "slip_m"),
    "pinch_hit_share": ("pinch_hits", "share"),
    "collision_share": ("self_collision", "share_of_frames"),
    "lag_s": ("lag", "lag_s"),
}


class Entry(NamedTuple):
    """An input, the name of the folder of its reports, and its verdict."""

    path: Path
    folder: str
    verdict: Verdict


def write_summary(folder: Path, entries: list[Entry]) -> None:
    """Write the three files. The list comes last, so that it exists only if the audit has finished."""
    rows = [_row(entry) for entry in entries]
    gates = list(dict.fromkeys(gate.name for entry in entries for gate in entry.verdict.gates))
    shown = [key for key in _FIGURES if any(row[key] != "" for row in rows)]
    outcomes = [{gate.name: gate.outcome for gate in entry.verdict.gates} for entry in entries]
    write_table(folder / TABLE, [*rows[0], *gates], (row | found for row, found in zip(rows, outcomes, strict=True)))
    links = [
        "" if UNREADABLE in found else f"{quote(entry.folder, errors='surrogateescape')}/{REPORT}"
        for entry, found in zip(entries, outcomes, strict=True)
    ]
    write_page(
        folder / PAGE,
        PAGE,
        rows=list(zip(rows, links, strict=True)),
        figures=shown,
        passed=sum(entry.verdict.passed for entry in entries),
        failures=Counter(gate.name for entry in entries for gate in entry.verdict.gates if gate.fails).most_common(),
    )
    with writing(folder / PASSING) as stream:
        stream.writelines(bytes(entry.path.absolute()) + b"\n" for entry in entries if entry.verdict.passed)


def _row(entry: Entry) -> dict[str, Any]:
    figures = {gate.name: gate.figures for gate in entry.verdict.gates}
    return {
        "episode": entry.path.name,
        "verdict": "pass" if entry.verdict.passed else "fail",
        **{column: figures.get(gate, {}).get(key, "") for column, (gate, key) in _FIGURES.items()},
        "reasons": " ".join(entry.verdict.reasons),
    }
