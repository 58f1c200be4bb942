"""`hand-retarget audit`: one episode's verdict, or a folder's."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from hand_retarget.cli.assignments import source_of
from hand_retarget.cli.options import (
    Assignments,
    Cluster,
    Friction,
    Jobs,
    MassKg,
    MovedRobot,
    MovedUrdf,
    ObjectMesh,
    Side,
    Table,
    ThresholdsFile,
    with_source_options,
    workers_of,
)


@with_source_options
def audit(
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="A motion file, bag, demonstration or folder.")],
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
    overrides = Overrides(
        robot=robot,
        urdf=urdf,
        object_mesh=object_mesh,
        table=table,
        side=side,
        mode=mode,
        source=source_of(assignments),
        physics=physics,
        material=Material.parse({"mass_kg": mass_kg, "friction": friction}),
    )
    options = AuditOptions(load_thresholds(thresholds), overrides, unrefined, render)
    raise typer.Exit(audit_all(source, output, options, workers_of(jobs, cluster)))
