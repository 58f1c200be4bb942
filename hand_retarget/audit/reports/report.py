"""Write HTML reports. Each is a single file with its pictures embedded, so it can be sent or opened anywhere."""

from __future__ import annotations

import base64
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from hand_retarget.audit.gates.result import GateResult, Verdict
from hand_retarget.audit.reports.plots import LEFT, RIGHT
from hand_retarget.audit.reports.sections import Section
from hand_retarget.core.files import writing

_ORDER = ("fail", "not_computed", "pass")
_MOST_WORDED = 3


class Heading(NamedTuple):
    """What a page is of. `side` is empty unless it is of only one of an episode's hands."""

    name: str
    task: str
    side: str
    sha256: str
    notes: list[str]


def write_report(path: Path, heading: Heading, verdict: Verdict, sections: list[Section]) -> None:
    """Write an episode's page."""
    counted = [gate for outcome in _ORDER for gate in verdict.gates if gate.outcome == outcome]
    write_page(
        path,
        "report.html",
        heading=heading,
        sections=sections,
        failed=[gate for gate in verdict.gates if gate.fails],
        gates=[(gate, "; ".join(_worded(gate.figures))) for gate in counted],
        skipped=[gate for gate in verdict.gates if gate.outcome not in _ORDER],
        left=LEFT,
        right=RIGHT,
    )


def write_page(path: Path, template: str, **values: Any) -> None:
    """Write a page from a template. Every value is escaped, so that a file's name cannot inject HTML."""
    with writing(path) as stream:
        stream.write(_PAGES.get_template(template).render(values).encode(errors="replace"))


def timed_reasons(verdict: Verdict) -> list[str]:
    """Return the name and the reason of each gate that fails, with the seconds of its first stretches."""
    return [f"{gate.name}: {gate.reason}{_when(gate)}" for gate in verdict.gates if gate.fails]


def _when(gate: GateResult) -> str:
    words = [_seconds(stretch_s) for stretch_s in gate.stretches_s[:_MOST_WORDED]]
    if len(gate.stretches_s) > _MOST_WORDED:
        words.append(f"and {len(gate.stretches_s) - _MOST_WORDED} more")
    return f" ({', '.join(words)})" if words else ""


def _seconds(stretch_s: tuple[float, float]) -> str:
    return f"{stretch_s[0]:.2f} to {stretch_s[1]:.2f} s"


def _worded(figures: Mapping[str, Any], within: Sequence[str] = ()) -> Iterator[str]:
    for key, value in figures.items():
        name = " ".join((*within, key))
        if isinstance(value, Mapping):
            yield from _worded(value, (*within, key))
        elif isinstance(value, float) and key.endswith("_m"):
            yield f"{name.removesuffix('_m')} {1e3 * value:.1f} mm"
        elif isinstance(value, float):
            yield f"{name} {value:.3g}"
        elif value is not None:
            yield f"{name} {str(value)[:12]}"


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


_PAGES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "pages"), autoescape=True, undefined=jinja2.StrictUndefined
)
_PAGES.filters |= {"base64": _base64, "seconds": _seconds}
