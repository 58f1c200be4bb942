"""`hand-retarget demo`: the built-in gestures, retargeted live."""

from __future__ import annotations

from typing import Annotated

import typer

from hand_retarget.cli.assignments import settings_and_source
from hand_retarget.cli.options import (
    Assignments,
    Device,
    Duration,
    Mode,
    Port,
    Robot,
    Solver,
    Urdf,
)
from hand_retarget.core.errors import ConfigError


def demo(
    robot: Robot = "inspire",
    urdf: Urdf = None,
    side: Annotated[str, typer.Option(metavar="left|right|both", help="The hands to show.")] = "right",
    mode: Mode = "teleop",
    device: Device = "cpu",
    solver: Solver = "compiled",
    assignments: Assignments = None,
    port: Port = 8080,
    duration_s: Duration = None,
) -> None:
    """Retarget built-in gestures live in the browser.

    Runs until Ctrl-C; with no terminal, through the gestures once.
    """
    from hand_retarget.cli.gestures import play_gestures

    arguments, source = settings_and_source(assignments)
    if source.model_fields_set:
        raise ConfigError(f"The gestures need no {', '.join(source.model_fields_set)}. Leave it out.")
    arguments |= {"robot": robot, "urdf": urdf, "mode": mode, "device": device, "solver": solver}
    play_gestures(side, arguments, port, duration_s)
