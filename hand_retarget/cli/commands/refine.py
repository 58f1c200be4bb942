"""`hand-retarget refine`: motion files in, refined ones out."""

from __future__ import annotations

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hand_retarget.cli.assignments import read_assignments
from hand_retarget.cli.options import (
    Jobs,
    MovedRobot,
    MovedUrdf,
    ObjectMesh,
    ThresholdsFile,
)
from hand_retarget.core.errors import BAD_INPUT, InputError, NoGraspError, RetargetError

if TYPE_CHECKING:
    from hand_retarget.grasp.files import RefineOptions

_EPISODES_A_WORKER = 4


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
    from hand_retarget.grasp.files import RefineOptions
    from hand_retarget.grasp.settings import RefineSettings
    from hand_retarget.pipeline.overrides import Overrides

    given = read_assignments(assignments, {"refine": RefineSettings})["refine"]
    settings = RefineSettings.parse({"wrist_m": wrist_m, "wrist_deg": wrist_deg, **given})
    options = RefineOptions(device, settings, load_thresholds(thresholds), Overrides(robot, urdf, object_mesh))
    raise typer.Exit(_refine_all(source, output, options, jobs))


def _refine_all(source: Path, output: Path, options: RefineOptions, workers: int | None) -> int:
    from tqdm import tqdm

    from hand_retarget.cli.outputs import pair_with_outputs
    from hand_retarget.formats.bags.summary import is_bag
    from hand_retarget.grasp.files import check_device
    from hand_retarget.pipeline.workers import each

    if not source.exists() or is_bag(source):
        raise InputError(f"{source}: is no motion file, nor a folder of them. Make one with `hand-retarget run`.")
    pairs = pair_with_outputs(source, output, [".npz"], "refinement")
    check_device(options.device)
    if not workers and options.device == "cuda":
        workers = 1
    statuses = []
    outcomes = each(partial(_refine_one, options), pairs, workers, _EPISODES_A_WORKER)
    for status, message in tqdm(outcomes, total=len(pairs), disable=None if source.is_dir() else True):
        statuses.append(status)
        tqdm.write(message, sys.stderr if status else sys.stdout)
    if source.is_dir():
        typer.echo(f"{statuses.count(0)} of {len(pairs)} files written to {output}")
    return BAD_INPUT if set(statuses) == {BAD_INPUT} else int(any(statuses))


def _refine_one(options: RefineOptions, pair: tuple[Path, Path]) -> tuple[int, str]:
    """Return a file's exit status, and what to say of it."""
    from hand_retarget.grasp.files import describe, refine_file

    path, target = pair
    try:
        record = refine_file(path, target, options)
    except NoGraspError as error:
        return 1, f"error: {path}: {error}"
    except RetargetError as error:
        return BAD_INPUT, f"error: {error}"
    return 0, f"{path} -> {target}: {describe(record)}"
