"""The commands that follow a human: `run`, `demo`, `view`, `check` and `calibrate`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from hand_retarget.cli.assignments import read_assignments
from hand_retarget.cli.commands.options import (
    Assignments,
    Budget,
    Cluster,
    Device,
    Duration,
    FileOrTopic,
    Friction,
    Jobs,
    MassKg,
    Mode,
    MovedRobot,
    MovedUrdf,
    NoObject,
    Physics,
    Port,
    Robot,
    Seed,
    Side,
    Solver,
    Table,
    Urdf,
    with_source_options,
    workers_of,
)
from hand_retarget.core.errors import ConfigError, check_choice
from hand_retarget.core.sides import SIDES


@with_source_options
def run(
    source: Annotated[
        Path,
        typer.Argument(metavar="INPUT", help="A recording (.npz, .csv, .jsonl, .hdf5, .bvh, a bag), or a folder."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUTPUT", help="The motion file, or a folder.")],
    robot: Robot = "inspire",
    urdf: Urdf = None,
    side: Side = None,
    mode: Annotated[
        str | None, typer.Option(metavar="teleop|grasp|vector", help="teleop by default, and grasp with --physics.")
    ] = None,
    device: Device = "cpu",
    solver: Solver = "compiled",
    calibration: Annotated[Path | None, typer.Option(metavar="FILE", help="An operator's profile.")] = None,
    object_mesh: Annotated[Path | None, typer.Option(metavar="FILE", help="The object, for grasp mode.")] = None,
    table: Table = None,
    no_object: NoObject = False,
    physics: Physics = False,
    mass_kg: MassKg = None,
    friction: Friction = None,
    seed: Seed = None,
    budget_s: Budget = None,
    fit: Annotated[Path | None, typer.Option(metavar="FILE", help="For a humanoid: a fit from fit-body.")] = None,
    assignments: Assignments = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Retarget recordings and write motion files.

    Exit status: 0 done, 1 some inputs failed or do not hold, 2 bad input.
    """
    from hand_retarget.cli.assignments import read_arm_assignments, read_body_assignments
    from hand_retarget.cli.physics import physics_settings
    from hand_retarget.cli.running import run_files
    from hand_retarget.pipeline.job import ArmJob, BodyJob, HandJob
    from hand_retarget.robot.arm.profile import is_arm
    from hand_retarget.robot.humanoid.profile import is_humanoid

    mode = ("grasp" if physics else "teleop") if mode is None else mode
    workers = workers_of(jobs, cluster)
    conflicts = {f"--mode {mode}": mode != "grasp", f"--solver {solver}": solver != "compiled"}
    conflicts |= {"--no-object": no_object, "a humanoid": is_humanoid(robot), "an arm": is_arm(robot)}
    planning = physics_settings(physics, conflicts, mass_kg=mass_kg, friction=friction, seed=seed, budget_s=budget_s)
    if is_arm(robot):
        if any((side, mode != "teleop", solver != "compiled", device == "cuda", object_mesh, table, no_object, fit)):
            raise ConfigError("An arm takes no side, mode, solver, GPU, object, table or fit. Leave those out.")
        settings, reading = read_arm_assignments(assignments)
        recipe: dict[str, Any] = {"robot": robot, "urdf": urdf, "calibration": calibration, **settings}
        raise typer.Exit(run_files(ArmJob(source, reading, recipe), output, workers))
    if is_humanoid(robot):
        if any((side, mode != "teleop", solver != "compiled", calibration, object_mesh, table, no_object)):
            raise ConfigError("A humanoid takes no side, mode, solver, calibration, object or table. Leave those out.")
        settings, reading = read_body_assignments(assignments)
        recipe = {"robot": robot, "urdf": urdf, "device": device, "fit": fit, **settings}
        raise typer.Exit(run_files(BodyJob(source, reading, recipe), output, workers))
    if fit:
        raise ConfigError("--fit is for a humanoid. Choose one with --robot.")
    settings, reading = read_assignments(assignments)
    recipe = {"robot": robot, "urdf": urdf, "mode": mode, "device": device, "solver": solver, **settings}
    check_choice("side", side, SIDES, optional=True)
    if (object_mesh or table) and mode != "grasp":
        raise ConfigError("An object or a table needs --mode grasp.")
    scene: dict[str, Any] = {"object_mesh": object_mesh and str(object_mesh.absolute()), "table": table and list(table)}
    recipe["calibration"] = calibration
    job = HandJob(source, reading, recipe, planning, side=side, heeds_object=not no_object, **scene)
    raise typer.Exit(run_files(job, output, workers))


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

    settings, source = read_assignments(assignments)
    recipe = {"robot": robot, "urdf": urdf, "mode": mode, "device": device, "solver": solver, **settings}
    if source.model_fields_set:
        raise ConfigError(f"The gestures need no {', '.join(source.model_fields_set)}. Leave it out.")
    play_gestures(side, recipe, port, duration_s)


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
    from hand_retarget.cli.tracking.view import view_motion
    from hand_retarget.pipeline.overrides import Overrides

    view_motion(motion, Overrides(robot, urdf, side=side, source=read_assignments(assignments)[1]), port, duration_s)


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
    from hand_retarget.cli.tracking.check import check_input

    if not check_input(place, side, read_assignments(assignments)[1], duration_s):
        raise typer.Exit(1)


@with_source_options
def calibrate(
    place: FileOrTopic,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The profile to write, as .yaml.")],
    side: Side = None,
    assignments: Assignments = None,
) -> None:
    """Measure an operator's open hand, fist and pinch. It is optional."""
    from hand_retarget.cli.tracking.calibrate import calibrate_operator

    calibrate_operator(place, output, side, read_assignments(assignments)[1])
