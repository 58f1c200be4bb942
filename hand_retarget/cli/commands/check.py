"""`hand-retarget check`: what an input is, and the settings that it needs, before anything moves."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hand_retarget.cli.assignments import source_of
from hand_retarget.cli.options import (
    Assignments,
    FileOrTopic,
    Side,
    with_source_options,
)

if TYPE_CHECKING:
    from hand_retarget.core.transforms import Array
    from hand_retarget.pipeline.input_diagnosis import Finding

_ONLY_FOR_FILES = ("rate_hz", "time_units", "topic")


@with_source_options
def check(
    place: FileOrTopic,
    side: Side = None,
    duration_s: Annotated[float, typer.Option(min=0.1, metavar="S", help="How long to listen to a topic.")] = 4.0,
    assignments: Assignments = None,
) -> None:
    """Say what an input is, and which settings it needs.

    Exit status: 0 it can be used as it is, 1 it has a fault, 2 it cannot be read.
    """
    from hand_retarget.cli.capture import capture
    from hand_retarget.formats.recordings.errors import DoubtError, MissingRateError
    from hand_retarget.human.source import Source
    from hand_retarget.pipeline.input_diagnosis import Finding, examine

    source = source_of(assignments)
    prompt = f"Listening for {duration_s:g} s. Open and close the hand."
    try:
        recording, of_graph = capture(place, side, source, [(prompt, duration_s)])
        t: Array | None = recording.t
    except MissingRateError:  # Any rate will do for finding what else the file needs.
        recording, of_graph = capture(place, side, source.model_copy(update={"rate_hz": 1.0}), [])
        t = None
    except DoubtError as error:
        _print(Finding("layout", str(error), fault=True))
        raise typer.Exit(1) from None
    findings = [Finding("layout", f"{recording.provenance.layout}, {len(recording.t)} frames.")]
    findings += [Finding("note", note) for note in recording.provenance.notes]
    findings += examine(recording.keypoints, t, recording.side, Source.parse(recording.provenance.source))
    findings += of_graph
    for finding in findings:
        _print(finding)
    changes = dict(finding.setting for finding in findings if finding.fault and finding.setting)
    _print_settings(recording.side, source.model_dump(exclude_unset=True) | changes)
    if any(finding.fault for finding in findings):
        raise typer.Exit(1)


def _print(finding: Finding) -> None:
    verdict = "FAULT" if finding.fault else "ok"
    typer.echo(f"{verdict:<7}{finding.subject:<15}{finding.text}")


def _print_settings(side: str, settings: dict[str, Any]) -> None:
    for_run = [f"--side {side}"]
    for_launch = [f"side:={side}"]
    for name, value in settings.items():
        quoted = shlex.quote(str(value))
        for_run.append(f"--set {name}={quoted}")
        if name not in _ONLY_FOR_FILES:
            for_launch.append(f"{name}:={quoted}")
    typer.echo("\nSettings to use")
    typer.echo(f"  for run:     {' '.join(for_run)}")
    typer.echo(f"  for launch:  {' '.join(for_launch)}")
