"""`hand-retarget fit-body`: a human's shape, fitted to a humanoid."""

from __future__ import annotations

from pathlib import Path

import typer

from hand_retarget.core.errors import ConfigError
from hand_retarget.display.alignment import write_alignment
from hand_retarget.human.source import Source
from hand_retarget.retargeting.body.fitting import BodyFitter


def fit_to_file(robot: str, urdf: Path | None, output: Path, source: Source) -> bool:
    """Write a fit and its views, print its report, and return whether it is usable."""
    if output.suffix.lower() != ".json":
        raise ConfigError(f"{output}: a fit is a .json file. End its name so.")
    fitter = BodyFitter(robot, urdf, source)
    fit = fitter.fit()
    fit.save(output)
    write_alignment(output.with_suffix(".png"), fitter, fit)
    fitted = "SMPL+H" if fitter.smplh else "the built-in skeleton, as no --smplh-model is given"
    typer.echo(f"{fit.report()}\nFitted {fitted}. Wrote {output} and {output.with_suffix('.png')}.")
    return not fit.is_broken
