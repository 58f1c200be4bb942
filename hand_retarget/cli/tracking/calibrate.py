"""`hand-retarget calibrate`: an operator's profile, from ten guided seconds or from a file."""

from __future__ import annotations

from pathlib import Path

import typer
import yaml

from hand_retarget.cli.capture import capture
from hand_retarget.core.errors import ConfigError, InputError
from hand_retarget.core.files import writing
from hand_retarget.human.source import Source
from hand_retarget.retargeting.calibration import Calibration, calibrate

_PROMPTS = (
    ("1 of 4: Open the hand flat, and hold it.", 2.5),
    ("2 of 4: Make a tight fist, and hold it.", 2.5),
    ("3 of 4: Pinch thumb and index finger, and hold it.", 3.0),
    ("4 of 4: Open the hand, and pinch once more.", 3.0),
)


def calibrate_operator(place: str, output: Path, side: str | None, source: Source) -> None:
    """Measure, and write the profile. Only an earlier profile is replaced."""
    if output.suffix.lower() not in (".yaml", ".yml"):
        raise ConfigError(f"{output}: an operator profile is a YAML file. End its name in .yaml.")
    if output.exists():
        try:
            Calibration.load(output)
        except ConfigError:
            raise ConfigError(f"{output}: is no operator profile, and would be lost. Choose another output.") from None
    episode, _ = capture(place, side, source, _PROMPTS)
    for note in episode.provenance.notes:
        typer.echo(f"warning: {place}: {note}", err=True)
    try:
        calibration = calibrate(episode.human.values, episode.t, episode.side)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    text = yaml.safe_dump(calibration.model_dump(), sort_keys=False, default_flow_style=None)
    with writing(output) as stream:
        stream.write(
            f"# An operator's profile for hand_retarget. Curls go from index to little finger.\n{text}".encode()
        )
    typer.echo(f"{text}Written to {output}. Give it to run as --calibration, or to the launch file as calibration:=.")
