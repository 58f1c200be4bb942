"""The commands and their options. Each imports its work when called, so that `--help` is quick."""

from __future__ import annotations

import json
import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

from hand_retarget.cli import inspire, quality
from hand_retarget.cli.options import (
    Assignments,
    Device,
    Duration,
    FileOrTopic,
    Jobs,
    Mode,
    MovedRobot,
    MovedUrdf,
    NoObject,
    Port,
    Robot,
    Side,
    Solver,
    Table,
    Urdf,
    read_assignments,
    with_source_options,
)
from hand_retarget.errors import BAD_INPUT, ConfigError, RetargetError

app = typer.Typer(
    help="Turn human hand poses into robot hand motion.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(inspire.app, name="inspire")


@app.command()
@with_source_options
def run(
    source: Annotated[
        Path,
        typer.Argument(metavar="INPUT", help="A recording (.npz, .npy, .csv, .jsonl, a bag), or a folder of them."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUTPUT", help="The motion file, or a folder.")],
    robot: Robot = "inspire",
    urdf: Urdf = None,
    side: Side = None,
    mode: Mode = "teleop",
    device: Device = "cpu",
    solver: Solver = "compiled",
    calibration: Annotated[Path | None, typer.Option(metavar="FILE", help="An operator's profile.")] = None,
    object_mesh: Annotated[Path | None, typer.Option(metavar="FILE", help="The object, for grasp mode.")] = None,
    table: Table = None,
    no_object: NoObject = False,
    fit: Annotated[Path | None, typer.Option(metavar="FILE", help="For a humanoid: a fit from fit-body.")] = None,
    assignments: Assignments = None,
) -> None:
    """Retarget recordings and write motion files.

    Exit status: 0 done, 1 some inputs failed, 2 bad input.
    """
    from hand_retarget.body.profile import is_humanoid

    if is_humanoid(robot):
        from hand_retarget.cli.body import run_bodies

        if any((side, mode != "teleop", solver != "compiled", calibration, object_mesh, table, no_object)):
            raise ConfigError("A humanoid takes no side, mode, solver, calibration, object or table. Leave those out.")
        written, failed = run_bodies(
            source, output, assignments, {"robot": robot, "urdf": urdf, "device": device, "fit": fit}
        )
    elif fit:
        raise ConfigError("--fit is for a humanoid. Choose one with --robot.")
    else:
        from hand_retarget.cli.run import run_files

        settings, reading = read_assignments(assignments)
        recipe = {"robot": robot, "urdf": urdf, "mode": mode, "device": device, "solver": solver, **settings}
        scene = {"object_mesh": object_mesh and str(object_mesh.absolute()), "table": table and list(table)}
        written, failed = run_files(
            source, output, side, reading, recipe | {"calibration": calibration}, scene, not no_object
        )
    if failed:
        raise typer.Exit(1 if written else BAD_INPUT)


@app.command()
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
    from hand_retarget.cli.demo import play_gestures

    settings, source = read_assignments(assignments)
    recipe = {"robot": robot, "urdf": urdf, "mode": mode, "device": device, "solver": solver, **settings}
    if source.model_fields_set:
        raise ConfigError(f"The gestures need no {', '.join(source.model_fields_set)}. Leave it out.")
    play_gestures(side, recipe, port, duration_s)


@app.command()
@with_source_options
def view(
    motion: Annotated[Path, typer.Argument(metavar="MOTION", help="A motion file, as `run` writes it, or a bag.")],
    robot: MovedRobot = None,
    urdf: MovedUrdf = None,
    side: Side = None,
    assignments: Assignments = None,
    port: Port = 8080,
    duration_s: Duration = None,
) -> None:
    """Play a motion file or a bag in the browser, with a time slider.

    Runs until Ctrl-C.
    """
    from hand_retarget.cli.view import view_motion

    view_motion(motion, robot, urdf, port, duration_s, side, read_assignments(assignments)[1])


@app.command()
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
    from hand_retarget.cli.check import check_input

    if not check_input(place, side, read_assignments(assignments)[1], duration_s):
        raise typer.Exit(1)


@app.command()
@with_source_options
def calibrate(
    place: FileOrTopic,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The profile to write, as .yaml.")],
    side: Side = None,
    assignments: Assignments = None,
) -> None:
    """Measure an operator's open hand, fist and pinch. It is optional."""
    from hand_retarget.cli.calibrate import calibrate_operator

    calibrate_operator(place, output, side, read_assignments(assignments)[1])


@app.command()
def dexycb(
    root: Annotated[Path, typer.Argument(metavar="ROOT", help="DexYCB's folder, a part of it, or a packed file.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where the results go.")],
    subject: Annotated[list[str] | None, typer.Option(metavar="N|NAME", help="Only these subjects.")] = None,
    objects: Annotated[list[str] | None, typer.Option("--object", metavar="N|NAME", help="Only these objects.")] = None,
    side: Annotated[str | None, typer.Option(metavar="left|right", help="Only this side's sequences.")] = None,
    shard: Annotated[str | None, typer.Option(metavar="I/N", help="Only every Nth, for a job array.")] = None,
    frame: Annotated[str, typer.Option(metavar="camera|table|object", help="The results' frame.")] = "camera",
    reach_only: Annotated[bool, typer.Option("--reach-only", help="Stop once the object has moved 4 mm.")] = False,
    bags: Annotated[bool, typer.Option("--bags", help="Write a bag beside each motion file.")] = False,
    storage: Annotated[str, typer.Option(metavar="sqlite3|mcap", help="The bags' format.")] = "sqlite3",
    models: Annotated[Path | None, typer.Option(metavar="FOLDER", help="The objects' meshes, if elsewhere.")] = None,
    no_object: NoObject = False,
    no_table: Annotated[bool, typer.Option("--no-table", help="Pay no heed to the table.")] = False,
    mano_dir: Annotated[str, typer.Option(metavar="DIR", help="MANO's files, for sequences without labels.")] = "",
    jobs: Jobs = None,
    robot: Robot = "inspire",
    urdf: Annotated[Path | None, typer.Option(metavar="FILE", help="Another URDF; {side} stands for the side.")] = None,
    mode: Mode = "grasp",
    device: Device = "cpu",
    solver: Solver = "compiled",
    assignments: Assignments = None,
) -> None:
    """Retarget the DexYCB data set. Run it again to resume.

    Exit status: 0 done, 1 some sequences failed, 2 bad input.
    """
    from hand_retarget.cli.dexycb import Choice, convert_dexycb
    from hand_retarget.cli.dexycb_work import Job

    settings, source = read_assignments([f"mano_dir={mano_dir}", *(assignments or ())])
    recipe = json.dumps(
        {"robot": robot, "urdf": urdf and str(urdf), "mode": mode, "device": device, "solver": solver, **settings}
    )
    job = Job(
        root, output, recipe, source, frame, reach_only, models, not no_object, not no_table, storage if bags else None
    )
    done, failed = convert_dexycb(job, Choice(subject or (), objects or (), side, shard), jobs)
    if failed:
        raise typer.Exit(1 if done else BAD_INPUT)


@app.command()
def init(
    urdf: Annotated[Path, typer.Argument(metavar="URDF", help="A hand, or a robot that has one: URDF or xacro.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The profile to write, as .yaml.")],
    side: Annotated[str | None, typer.Option(metavar="left|right", help="Which, of a robot with two hands.")] = None,
    sheet: Annotated[Path | None, typer.Option(metavar="FILE", help="The picture; beside the profile.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing profile.")] = False,
) -> None:
    """Make a profile for any hand from its geometry, and draw its poses."""
    from hand_retarget.cli.init import init_profile

    init_profile(urdf, output, side, sheet, force)


@app.command()
@with_source_options
def fit_body(
    urdf: Annotated[Path, typer.Argument(metavar="URDF", help="The humanoid.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The fit to write, as .json.")],
    robot: Annotated[str, typer.Option(metavar="NAME|FILE", help="Its profile: g1, h1 or your own.")] = "auto",
    assignments: Assignments = None,
) -> None:
    """Fit SMPL+H's shape to a humanoid's skeleton, and draw the two together.

    Exit status: 0 done, 1 the mapping or the URDF is at fault, 2 bad input.
    """
    from hand_retarget.cli.body import fit_to_file

    if not fit_to_file(robot, urdf, output, read_assignments(assignments)[1]):
        raise typer.Exit(1)


app.command()(quality.audit)
app.command()(quality.refine)
app.command()(quality.attach)


def main() -> None:
    """Run the command line. An error that the user can mend is a message, not a traceback."""
    logging.basicConfig(format="%(message)s")
    try:
        app(prog_name="hand-retarget")
    except RetargetError as error:
        typer.echo(f"error: {error}", err=True)
        sys.exit(BAD_INPUT)
