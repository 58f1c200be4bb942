"""`hand-retarget refine`: motion files in, refined ones out."""

from __future__ import annotations

import sys
from functools import partial
from pathlib import Path

import typer
from tqdm import tqdm

from hand_retarget.cli.outputs import pair_with_outputs
from hand_retarget.core.errors import BAD_INPUT, InputError, NoGraspError, RetargetError
from hand_retarget.formats.bags.summary import is_bag
from hand_retarget.grasp.files import RefineOptions, check_device, describe, refine_file
from hand_retarget.pipeline.workers import each

_EPISODES_A_WORKER = 4


def refine_all(source: Path, output: Path, options: RefineOptions, workers: int | None) -> int:
    """Refine the input, and return the exit status."""
    if not source.exists() or is_bag(source):
        raise InputError(f"{source}: is no motion file, nor a folder of them. Make one with `hand-retarget run`.")
    jobs = pair_with_outputs(source, output, [".npz"], "refinement")
    check_device(options.device)
    workers = workers or (1 if options.device == "cuda" else None)
    statuses = []
    outcomes = each(partial(_refine_one, options), jobs, workers, _EPISODES_A_WORKER)
    for status, message in tqdm(outcomes, total=len(jobs), disable=None if source.is_dir() else True):
        statuses.append(status)
        tqdm.write(message, sys.stderr if status else sys.stdout)
    if source.is_dir():
        typer.echo(f"{statuses.count(0)} of {len(jobs)} files written to {output}")
    return BAD_INPUT if set(statuses) == {BAD_INPUT} else int(any(statuses))


def _refine_one(options: RefineOptions, job: tuple[Path, Path]) -> tuple[int, str]:
    path, target = job
    try:
        return 0, f"{path} -> {target}: {describe(refine_file(path, target, options))}"
    except NoGraspError as error:
        return 1, f"error: {path}: {error}"
    except RetargetError as error:
        return BAD_INPUT, f"error: {error}"
