"""`hand-retarget check`: what an input is, and the settings that it needs, before anything moves."""

from __future__ import annotations

import shlex

import typer

from hand_retarget.cli.capture import capture
from hand_retarget.formats.recordings.doubts import DoubtError
from hand_retarget.human.source import Source
from hand_retarget.pipeline.input_diagnosis import Finding, examine


def check_input(place: str, side: str | None, source: Source, duration_s: float) -> bool:
    """Print the report, and return whether the input can be used as it is."""
    prompt = f"Listening for {duration_s:g} s. Open and close the hand."
    try:
        episode, of_graph = capture(place, side, source, [(prompt, duration_s)])
    except DoubtError as error:
        typer.echo(f"{'FAULT':<7}{'layout':<15}{error}")
        return False
    findings = [
        Finding("layout", f"{episode.provenance.layout}, {len(episode.t)} frames."),
        *(Finding("note", note) for note in episode.provenance.notes),
        *examine(episode.human.values, episode.t, episode.side, source),
        *of_graph,
    ]
    for finding in findings:
        typer.echo(f"{'FAULT' if finding.fault else 'ok':<7}{finding.subject:<15}{finding.text}")
    changes = dict(finding.setting for finding in findings if finding.fault and finding.setting)
    settings = {name: shlex.quote(str(value)) for name, value in (episode.provenance.source | changes).items()}
    live = [f"{name}:={value}" for name, value in settings.items() if name not in ("rate_hz", "time_units", "topic")]
    typer.echo("\nSettings to use")
    typer.echo(" ".join([f"  for run:     --side {episode.side}", *(f"--set {n}={v}" for n, v in settings.items())]))
    typer.echo(" ".join([f"  for launch:  side:={episode.side}", *live]))
    return not any(finding.fault for finding in findings)
