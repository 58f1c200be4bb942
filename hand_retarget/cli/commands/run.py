"""`hand-retarget run`: recordings in, motion files out, for any robot."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from hand_retarget.cli.assignments import settings_and_source
from hand_retarget.cli.options import (
    Assignments,
    Budget,
    Cluster,
    Device,
    Friction,
    Jobs,
    MassKg,
    NoObject,
    Physics,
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

_ALWAYS_TRUE = {"mode": ("teleop",), "solver": ("compiled",), "device": ("cpu", "auto")}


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
    from hand_retarget.cli.physics import physics_settings
    from hand_retarget.cli.running import run_files
    from hand_retarget.pipeline.job import Job, solver_setup

    if mode is None:
        mode = "grasp" if physics else "teleop"
    workers = workers_of(jobs, cluster)
    setup = solver_setup(robot)
    conflicts = {
        f"--mode {mode}": mode != "grasp",
        f"--solver {solver}": solver != "compiled",
        "--no-object": no_object,
        setup.noun: not setup.takes_objects,
    }
    planning = physics_settings(physics, conflicts, mass_kg=mass_kg, friction=friction, seed=seed, budget_s=budget_s)

    offered = {
        "robot": robot,
        "urdf": urdf,
        "mode": mode,
        "device": device,
        "solver": solver,
        "calibration": calibration,
        "fit": fit,
    }
    unused: dict[str, object] = {name: value for name, value in offered.items() if name not in setup.arguments}
    if not setup.takes_objects:
        unused |= {"side": side, "object_mesh": object_mesh, "table": table, "no_object": no_object}
    _refuse_unused(setup.noun, unused)
    check_choice("side", side, SIDES, optional=True)
    if (object_mesh or table) and mode != "grasp":
        raise ConfigError("An object or a table needs --mode grasp.")

    arguments, reading = settings_and_source(assignments, setup.settings)
    arguments |= {name: offered[name] for name in setup.arguments}
    mesh = str(object_mesh.absolute()) if object_mesh else None
    job = Job(source, reading, arguments, side, mesh, table, uses_object=not no_object)
    raise typer.Exit(run_files(job, output, workers, planning))


def _refuse_unused(noun: str, options: dict[str, object]) -> None:
    """An option that this robot's solver would ignore is an error, unless it says what the solver does anyway."""
    given = [name for name, value in options.items() if value and value not in _ALWAYS_TRUE.get(name, ())]
    if given:
        flags = ", ".join(f"--{name.replace('_', '-')}" for name in given)
        raise ConfigError(f"{noun.capitalize()} takes no {flags}. Leave it out, or choose another --robot.")
