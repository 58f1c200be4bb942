"""`hand-retarget dexycb`: the DexYCB data set in, a motion file for each sequence out."""

from __future__ import annotations

import json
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
    Mode,
    NoObject,
    Physics,
    Robot,
    Seed,
    Solver,
    workers_of,
)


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
    no_table: Annotated[bool, typer.Option("--no-table", help="Ignore the table.")] = False,
    mano_dir: Annotated[str, typer.Option(metavar="DIR", help="MANO's files, for sequences without labels.")] = "",
    jobs: Jobs = None,
    cluster: Cluster = None,
    robot: Robot = "inspire",
    urdf: Annotated[Path | None, typer.Option(metavar="FILE", help="Another URDF; {side} stands for the side.")] = None,
    mode: Mode = "grasp",
    device: Device = "cpu",
    solver: Solver = "compiled",
    physics: Physics = False,
    mass_kg: MassKg = None,
    friction: Friction = None,
    seed: Seed = None,
    budget_s: Budget = None,
    assignments: Assignments = None,
) -> None:
    """Retarget the DexYCB data set. Run it again to resume.

    Exit status: 0 done, 1 some sequences failed or do not hold, 2 bad input.
    """
    from hand_retarget.cli.converting import Choice, convert_dexycb
    from hand_retarget.cli.physics import physics_settings
    from hand_retarget.grasp.dexycb import Conversion

    conflicts = {
        f"--mode {mode}": mode != "grasp",
        f"--solver {solver}": solver != "compiled",
        "--no-object": no_object,
        "--no-table": no_table,
        "--reach-only": reach_only,
        "--frame object, in which gravity turns": frame == "object",
    }
    planning = physics_settings(physics, conflicts, mass_kg=mass_kg, friction=friction, seed=seed, budget_s=budget_s)
    settings, source = settings_and_source([f"mano_dir={mano_dir}", *(assignments or ())])
    arguments = {"robot": robot, "urdf": str(urdf) if urdf else None, "mode": mode, "device": device, "solver": solver}
    conversion = Conversion(
        root=root,
        output=output,
        arguments=json.dumps(arguments | settings),
        source=source,
        frame=frame,
        reach_only=reach_only,
        models=models,
        uses_object=not no_object,
        uses_table=not no_table,
        storage=storage if bags else None,
        physics=planning,
    )
    choice = Choice(subject or (), objects or (), side, shard)
    raise typer.Exit(convert_dexycb(conversion, choice, workers_of(jobs, cluster)))
