"""`hand-retarget refine`: motion files in, refined ones out."""

from __future__ import annotations

import sys
from functools import partial
from pathlib import Path

import typer
from tqdm import tqdm

from hand_retarget.cli.workers import each
from hand_retarget.errors import BAD_INPUT, ConfigError, InputError, NoGraspError, RetargetError
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.bags.summary import is_bag
from hand_retarget.formats.recording import is_recording
from hand_retarget.grasp.files import RefineOptions, check_device, describe, refine_file

_EPISODES_A_WORKER = 4


def refine_all(source: Path, output: Path, options: RefineOptions, workers: int | None) -> int:
    """Refine the input, and return the exit status."""
    jobs = _jobs(source, output)
    check_device(options.device)
    workers, statuses = workers or (1 if options.device == "cuda" else None), []
    outcomes = each(partial(_refine_one, options), jobs, workers, _EPISODES_A_WORKER)
    for status, message in tqdm(outcomes, total=len(jobs), disable=None if source.is_dir() else True):
        statuses.append(status)
        tqdm.write(message, sys.stderr if status else sys.stdout)
    if source.is_dir():
        typer.echo(f"{statuses.count(0)} of {len(jobs)} files written to {output}")
    return BAD_INPUT if set(statuses) == {BAD_INPUT} else int(any(statuses))


def _jobs(source: Path, output: Path) -> list[tuple[Path, Path]]:
    if not source.exists() or is_bag(source):
        raise InputError(f"{source}: is no motion file, nor a folder of them. Make one with `hand-retarget run`.")
    paths = sorted(source.glob("[!.]*.npz")) if source.is_dir() else [source]
    if not paths:
        raise InputError(f"{source}: holds no .npz file. Give the folder that they are directly in.")
    if source.is_dir() and output.is_file():
        raise ConfigError(f"{output}: is a file, but the input is a folder. Give a folder as the output.")
    is_folder = source.is_dir() or output.is_dir()
    if not is_folder and output.suffix.lower() != ".npz":
        raise ConfigError(f"{output}: a motion file is an .npz. End its name so, or give an existing folder.")
    jobs, inputs = (
        [(path, output / path.name if is_folder else output) for path in paths],
        set(map(Path.resolve, paths)),
    )
    for _, target in jobs:
        if target.resolve() in inputs or (is_recording(target) and "refinement" not in Archive(target).keys):
            raise ConfigError(f"{target}: is an input or a recording, and would be lost. Choose another output.")
    return jobs


def _refine_one(options: RefineOptions, job: tuple[Path, Path]) -> tuple[int, str]:
    path, target = job
    try:
        return 0, f"{path} -> {target}: {describe(refine_file(path, target, options))}"
    except NoGraspError as error:
        return 1, f"error: {path}: {error}"
    except RetargetError as error:
        return BAD_INPUT, f"error: {error}"
