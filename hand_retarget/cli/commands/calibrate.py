"""`hand-retarget calibrate`: an operator's profile, from ten guided seconds or from a file."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from hand_retarget.cli.assignments import source_of
from hand_retarget.cli.options import (
    Assignments,
    FileOrTopic,
    Side,
    with_source_options,
)
from hand_retarget.core.errors import ConfigError, InputError

_HEADING = "# An operator's profile for hand_retarget. Curls go from index to little finger.\n"
_PROMPTS = (
    ("1 of 4: Open the hand flat, and hold it.", 2.5),
    ("2 of 4: Make a tight fist, and hold it.", 2.5),
    ("3 of 4: Pinch thumb and index finger, and hold it.", 3.0),
    ("4 of 4: Open the hand, and pinch once more.", 3.0),
)


@with_source_options
def calibrate(
    place: FileOrTopic,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The profile to write, as .yaml.")],
    side: Side = None,
    assignments: Assignments = None,
) -> None:
    """Measure an operator's open hand, fist and pinch. It is optional."""
    import yaml

    from hand_retarget.cli.capture import capture
    from hand_retarget.core.files import followed, writing
    from hand_retarget.retargeting import calibration

    source = source_of(assignments)
    _check_output(output)
    recording, _ = capture(place, side, source, _PROMPTS)
    for note in recording.provenance.notes:
        typer.echo(f"warning: {place}: {note}", err=True)
    try:
        measured = calibration.calibrate(recording.keypoints, recording.t, recording.side)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    text = yaml.safe_dump(measured.model_dump(), sort_keys=False, default_flow_style=None)
    with writing(followed(output)) as stream:
        stream.write(f"{_HEADING}{text}".encode())
    typer.echo(f"{text}Written to {output}. Give it to run as --calibration, or to the launch file as calibration:=.")


def _check_output(output: Path) -> None:
    """Only an earlier profile may be replaced."""
    from hand_retarget.retargeting.calibration import Calibration

    if output.suffix.lower() not in (".yaml", ".yml"):
        raise ConfigError(f"{output}: an operator profile is a YAML file. End its name in .yaml.")
    if output.exists():
        try:
            Calibration.load(output)
        except ConfigError:
            raise ConfigError(f"{output}: is no operator profile, and would be lost. Choose another output.") from None
