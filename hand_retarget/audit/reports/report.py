"""Write HTML reports. Each is a single file with its pictures embedded, so it can be sent or opened anywhere."""

from __future__ import annotations

import base64
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from hand_retarget.audit.gates.result import GateResult, plain
from hand_retarget.audit.measurements import Measurements
from hand_retarget.audit.reports.outputs import STRIP, VIDEO
from hand_retarget.audit.reports.plots import plot
from hand_retarget.core.files import writing

_PAGES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "pages"), autoescape=True, undefined=jinja2.StrictUndefined
)
_ORDER = ("fail", "not_computed", "pass")


def write_report(path: Path, findings: Measurements, gates: list[GateResult], sha256: str) -> None:
    """Write an episode's page, embedding the video and the review strip if they are in the same folder."""
    media = {name: path.with_name(name) for name in (VIDEO, STRIP)}
    encoded = {name: base64.b64encode(file.read_bytes()).decode() for name, file in media.items() if file.is_file()}
    counted = sorted((gate for gate in gates if gate.outcome in _ORDER), key=lambda gate: _ORDER.index(gate.outcome))
    write_page(
        path,
        "report.html",
        episode=findings.episode,
        sha256=sha256,
        failed=[gate for gate in gates if gate.fails],
        gates=[(gate, "; ".join(_worded(gate.figures))) for gate in counted],
        skipped=[gate for gate in gates if gate.outcome not in _ORDER],
        contacts=plain(findings.closest_contacts()),
        video=encoded.get(VIDEO),
        strip=encoded.get(STRIP),
        plots=base64.b64encode(plot(findings)).decode(),
    )


def write_page(path: Path, template: str, **values: Any) -> None:
    """Write a page from a template. Every value is escaped, so that a file's name cannot inject HTML."""
    with writing(path) as stream:
        stream.write(_PAGES.get_template(template).render(values).encode(errors="replace"))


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
