"""The commands and their options. Each imports its work when called, so that `--help` is quick."""

from __future__ import annotations

import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

from hand_retarget.errors import BAD_INPUT, ConfigError, RetargetError

app = typer.Typer(
    help="Turn human hand poses into robot hand motion.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Robot = Annotated[str, typer.Option(metavar="NAME|FILE", help="A shipped profile's name, or a profile's path.")]
Urdf = Annotated[Path | None, typer.Option(metavar="FILE", help="A URDF to use in place of the profile's own.")]
Mode = Annotated[str, typer.Option(metavar="teleop|vector", help="Follow the intent, or plain wrist-to-tip vectors.")]
Device = Annotated[str, typer.Option(metavar="cpu|auto", help="Where the solver runs.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a setting, such as smoothing_s=0.1. May be repeated."),
]
Port = Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="The viewer's port; 0 takes any free one.")]
Duration = Annotated[float | None, typer.Option("--duration-s", min=0, metavar="S", help="Stop after this time.")]


@app.command()
def run(
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="An .npz recording, or a folder of them.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUTPUT", help="The motion file, or a folder.")],
    robot: Robot = "inspire",
    urdf: Urdf = None,
    side: Annotated[str | None, typer.Option(metavar="left|right", help="Each file's own side by default.")] = None,
    mode: Mode = "teleop",
    device: Device = "cpu",
    assignments: Assignments = None,
) -> None:
    """Retarget recordings and write motion files.

    Exit status: 0 done, 1 some inputs failed, 2 bad input.
    """
    from hand_retarget.cli.run import run_files

    recipe = {"robot": robot, "urdf": urdf, "mode": mode, "device": device, "settings": _settings(assignments)}
    written, failed = run_files(source, output, side, recipe)
    if failed:
        raise typer.Exit(1 if written else BAD_INPUT)


@app.command()
def demo(
    robot: Robot = "inspire",
    urdf: Urdf = None,
    side: Annotated[str, typer.Option(metavar="left|right|both", help="The hands to show.")] = "right",
    mode: Mode = "teleop",
    device: Device = "cpu",
    assignments: Assignments = None,
    port: Port = 8080,
    duration_s: Duration = None,
) -> None:
    """Retarget built-in gestures live in the browser.

    Runs until Ctrl-C; with no terminal, through the gestures once.
    """
    from hand_retarget.cli.demo import play_gestures

    recipe = {"robot": robot, "urdf": urdf, "mode": mode, "device": device, "settings": _settings(assignments)}
    play_gestures(side, recipe, port, duration_s)


@app.command()
def view(
    motion: Annotated[Path, typer.Argument(metavar="MOTION", help="A motion file, as `run` writes it.")],
    robot: Annotated[str | None, typer.Option(metavar="NAME|FILE", help="The profile, if it has moved.")] = None,
    urdf: Annotated[Path | None, typer.Option(metavar="FILE", help="The URDF, if it has moved.")] = None,
    port: Port = 8080,
    duration_s: Duration = None,
) -> None:
    """Play a motion file in the browser, with a time slider.

    Runs until Ctrl-C.
    """
    from hand_retarget.cli.view import view_motion

    view_motion(motion, robot, urdf, port, duration_s)


def main() -> None:
    """Run the command line. An error that the user can mend is a message, not a traceback."""
    logging.basicConfig(format="%(message)s")
    try:
        app(prog_name="hand-retarget")
    except RetargetError as error:
        typer.echo(f"error: {error}", err=True)
        sys.exit(BAD_INPUT)


def _settings(assignments: list[str] | None) -> dict[str, str]:
    settings = {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not equals:
            raise ConfigError(f"--set {assignment!r} has no value. Write NAME=VALUE, as in --set smoothing_s=0.1.")
        settings[name.strip()] = value.strip()
    return settings
