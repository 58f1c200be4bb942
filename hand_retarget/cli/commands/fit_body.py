"""`hand-retarget fit-body`: a human's shape, fitted to a humanoid."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from hand_retarget.cli.assignments import source_of
from hand_retarget.cli.options import (
    Assignments,
    with_source_options,
)
from hand_retarget.core.errors import ConfigError
from hand_retarget.core.files import followed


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
    from hand_retarget.display.alignment import write_alignment
    from hand_retarget.retargeting.body.fitting import BodyFitter

    source = source_of(assignments)
    if output.suffix.lower() != ".json":
        raise ConfigError(f"{output}: a fit is a .json file. End its name so.")
    fitter = BodyFitter(robot, urdf, source)
    fit = fitter.fit()
    fit.save(followed(output))
    picture = output.with_suffix(".png")
    write_alignment(picture, fitter, fit)
    fitted = "SMPL+H" if fitter.smplh else "the built-in skeleton, as no --smplh-model is given"
    typer.echo(f"{fit.report()}\nFitted {fitted}. Wrote {output} and {picture}.")
    if fit.is_broken:
        raise typer.Exit(1)
