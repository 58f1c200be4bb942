"""`hand-retarget fit-body`, and `run` for a humanoid."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Any

import typer

from hand_retarget.cli.assignments import sorted_assignments
from hand_retarget.cli.outputs import exit_status, pair_with_outputs
from hand_retarget.core.errors import ConfigError, InputError
from hand_retarget.formats.body_motion import write_body_motion
from hand_retarget.formats.recordings.bodies import read_body_recording
from hand_retarget.human.source import Source
from hand_retarget.pipeline.run import retarget_body
from hand_retarget.render.alignment import write_alignment
from hand_retarget.retargeting.body.fitting import BodyFitter
from hand_retarget.retargeting.body.retargeter import BodyRetargeter
from hand_retarget.retargeting.body.setup import BodySettings
from hand_retarget.retargeting.settings import Settings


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


def run_bodies(source: Path, output: Path, assignments: list[str] | None, recipe: dict[str, Any]) -> int:
    """Retarget a file or a folder's files, and return the exit status."""
    of_body, of_hands, of_source = sorted_assignments(assignments, BodySettings, Settings, Source)
    jobs, reading, failed = pair_with_outputs(source, output), Source.parse(of_source), 0
    robot = BodyRetargeter(**recipe, body_settings=of_body, settings=of_hands)
    for path, target in jobs:
        try:
            motion = retarget_body(robot, read_body_recording(path, reading))
            held = Counter(status for status in motion.status if status != "ok")
            causes = "".join(f"; {count} {status}" for status, count in held.items())
            if held.total() == len(motion.status):
                raise InputError(f"{path}: has no usable frame{causes}. Check its --units and --axes.")
        except InputError as error:
            typer.echo(f"error: {error}", err=True)
            failed += 1
            continue
        still = [side for side, status in motion.hand_status.items() if "ok" not in status]
        for note in (
            *motion.recording.notes,
            *(f"It has no usable {side} fingers, so that hand stays open." for side in still),
        ):
            typer.echo(f"warning: {path}: {note}", err=True)
        write_body_motion(target, motion)
        typer.echo(f"{path} -> {target}: {len(motion.status)} frames, {held.total()} held{causes}, on {robot.device}")
    return exit_status(len(jobs) - failed, failed)
