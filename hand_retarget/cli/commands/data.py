"""The commands that make training data: `dexycb`, `audit`, `refine` and `attach`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated

import typer

from hand_retarget.cli.assignments import read_assignments, sorted_assignments
from hand_retarget.cli.commands.options import (
    Assignments,
    Budget,
    Cluster,
    Device,
    Friction,
    Jobs,
    MassKg,
    Mode,
    MovedRobot,
    MovedUrdf,
    NoObject,
    Physics,
    Robot,
    Seed,
    Side,
    Solver,
    Table,
    with_source_options,
    workers_of,
)

ObjectMesh = Annotated[Path | None, typer.Option(metavar="FILE", help="The object, if the file names none.")]
ThresholdsFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Thresholds in place of the shipped ones.")]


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
    from hand_retarget.grasp.dexycb import Job

    conflicts = {f"--mode {mode}": mode != "grasp", f"--solver {solver}": solver != "compiled"}
    conflicts |= {"--no-object": no_object, "--no-table": no_table, "--reach-only": reach_only}
    conflicts |= {"--frame object, in which gravity turns": frame == "object"}
    planning = physics_settings(physics, conflicts, mass_kg=mass_kg, friction=friction, seed=seed, budget_s=budget_s)
    settings, source = read_assignments([f"mano_dir={mano_dir}", *(assignments or ())])
    recipe = json.dumps(
        {"robot": robot, "urdf": urdf and str(urdf), "mode": mode, "device": device, "solver": solver, **settings}
    )
    uses = not no_object, not no_table
    job = Job(root, output, recipe, source, frame, reach_only, models, *uses, storage if bags else None, planning)
    raise typer.Exit(convert_dexycb(job, Choice(subject or (), objects or (), side, shard), workers_of(jobs, cluster)))


@with_source_options
def audit(
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="A motion file, bag or manifest, or a folder.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FOLDER", help="For the reports; INPUT_audit by default.")
    ] = None,
    thresholds: ThresholdsFile = None,
    robot: MovedRobot = None,
    urdf: MovedUrdf = None,
    side: Side = None,
    mode: Annotated[str | None, typer.Option(metavar="NAME", help="The mode that made a recorded bag.")] = None,
    object_mesh: ObjectMesh = None,
    table: Table = None,
    unrefined: Annotated[Path | None, typer.Option(metavar="PATH", help="What was refined, if it has moved.")] = None,
    render: Annotated[bool, typer.Option(help="Make the video and the review strip.")] = True,
    physics: Annotated[bool, typer.Option("--physics", help="Simulate even a motion that has no commands.")] = False,
    mass_kg: MassKg = None,
    friction: Friction = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
    assignments: Assignments = None,
) -> None:
    """Measure motions, and decide whether each passes. Nothing is changed.

    Exit status: 0 all pass, 1 some fail, 2 bad input.
    """
    from hand_retarget.audit.reports.outputs import report_folder, withdraw_all

    withdraw_all(source, report_folder(source, output))  # Before the slow imports, and before anything can be refused.

    from hand_retarget.audit.run import AuditOptions
    from hand_retarget.audit.thresholds import load_thresholds
    from hand_retarget.cli.auditing import audit_all
    from hand_retarget.episode.material import Material
    from hand_retarget.pipeline.overrides import Overrides
    from hand_retarget.sim.extra import require_physics

    if physics:
        require_physics()
    reading = read_assignments(assignments)[1]
    material = Material.parse({"mass_kg": mass_kg, "friction": friction})
    overrides = Overrides(robot, urdf, object_mesh, table, side, mode, reading, physics, material)
    raise typer.Exit(
        audit_all(
            source,
            output,
            AuditOptions(load_thresholds(thresholds), overrides, unrefined, render),
            workers_of(jobs, cluster),
        )
    )


def refine(
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="A motion file, or a folder of them.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUTPUT", help="The refined file, or a folder.")],
    device: Annotated[str, typer.Option(metavar="cuda|cpu", help="Where torch runs. There is no fallback.")] = "cuda",
    wrist_m: Annotated[float, typer.Option(metavar="M", help="Let the wrist shift so far.")] = 0.0,
    wrist_deg: Annotated[float, typer.Option(metavar="DEG", help="Let the wrist turn so far.")] = 0.0,
    thresholds: ThresholdsFile = None,
    robot: MovedRobot = None,
    urdf: MovedUrdf = None,
    object_mesh: ObjectMesh = None,
    jobs: Jobs = None,
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A weight or bound, as in force_closure=0.")
    ] = None,
) -> None:
    """Refine the fingers of a grasp, once and within bounds.

    Exit status: 0 done, 1 some motions hold no grasp to refine, 2 bad input.
    """
    from hand_retarget.audit.thresholds import load_thresholds
    from hand_retarget.cli.data.refine import refine_all
    from hand_retarget.grasp.files import RefineOptions
    from hand_retarget.grasp.settings import RefineSettings
    from hand_retarget.pipeline.overrides import Overrides

    values = {"wrist_m": wrist_m, "wrist_deg": wrist_deg} | sorted_assignments(assignments, RefineSettings)[0]
    options = RefineOptions(
        device, RefineSettings.parse(values), load_thresholds(thresholds), Overrides(robot, urdf, object_mesh)
    )
    raise typer.Exit(refine_all(source, output, options, jobs))


@with_source_options
def attach(
    source: Annotated[Path, typer.Argument(metavar="MOTION", help="Kimodo, AMASS, named joints, or a humanoid's.")],
    task: Annotated[Path, typer.Option(metavar="FILE", help="The object, its start and support, and the hand.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUTPUT", help="A folder, or one .npz file.")],
    chain: Annotated[bool, typer.Option("--chain", help="Then refine, audit and render.")] = False,
    device: Annotated[str, typer.Option(metavar="cuda|cpu", help="Where the chain refines.")] = "cuda",
    robot: MovedRobot = None,
    urdf: MovedUrdf = None,
    assignments: Assignments = None,
) -> None:
    """Add a carried object to a body's motion, which stays as it is.

    Exit status: 0 done, 1 the object is out of reach or a gate fails, 2 bad input.
    """
    from hand_retarget.cli.data.attach import attach_object
    from hand_retarget.pipeline.overrides import Overrides

    overrides = Overrides(robot, urdf, source=read_assignments(assignments)[1])
    raise typer.Exit(attach_object(source, task, output, device if chain else None, overrides))


def export(
    source: Annotated[Path, typer.Argument(metavar="FOLDER", help="Recorded episodes, bags or motion files.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="The data set, a new folder.")],
    kind: Annotated[str, typer.Option("--format", metavar="lerobot|hdf5", help="The data set's layout.")] = "lerobot",
    task: Annotated[str, typer.Option(metavar="TEXT", help="What the robot does; by default, as recorded.")] = "",
    fps: Annotated[int, typer.Option(metavar="N", help="Frames a second.")] = 30,
    trim: Annotated[bool, typer.Option("--trim", help="Cut off each episode's idle start and end.")] = False,
    render: Annotated[bool, typer.Option("--render", help="Give motion files a rendered camera.")] = False,
    wrist: Annotated[bool, typer.Option("--wrist", help="Add each wrist's pose to the action and the state.")] = False,
    include_failed: Annotated[bool, typer.Option("--include-failed", help="Also take episodes that failed.")] = False,
    reports: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Where `audit -o` wrote, if it did.")] = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Write episodes as a data set for training.

    Exit status: 0 done, 1 some episodes could not be read, 2 bad input.
    """
    from hand_retarget.cli.data.export import export_all
    from hand_retarget.dataset.export import ExportSettings

    switches = {"trim": trim, "render": render, "wrist": wrist, "include_failed": include_failed}
    settings = ExportSettings.parse(
        {"format": kind, "task": task, "fps": fps, "reports": reports, **switches}, "options"
    )
    raise typer.Exit(export_all(source, output, settings, workers_of(jobs, cluster)))
