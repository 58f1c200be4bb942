"""`hand-retarget attach`: add a carried object to a motion, and perhaps refine and audit it too."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from hand_retarget.cli.assignments import source_of
from hand_retarget.cli.options import (
    Assignments,
    MovedRobot,
    MovedUrdf,
    with_source_options,
)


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
    from hand_retarget.cli.attaching import attach_object
    from hand_retarget.pipeline.overrides import Overrides

    overrides = Overrides(robot, urdf, source=source_of(assignments))
    raise typer.Exit(attach_object(source, task, output, device if chain else None, overrides))
