"""`hand-retarget run`: recordings in, motion files out, for a hand, an arm or a humanoid."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import typer

from hand_retarget.cli.outputs import exit_status, pair_with_outputs
from hand_retarget.cli.physics import planned, warnings_of
from hand_retarget.core.errors import InputError, ModelError
from hand_retarget.core.sides import SIDES
from hand_retarget.core.status import Status
from hand_retarget.episode.episode import Episode
from hand_retarget.episode.tracks import Track
from hand_retarget.formats.bags.summary import is_bag
from hand_retarget.formats.motion import write_motion
from hand_retarget.formats.recordings.hands import SUFFIXES
from hand_retarget.pipeline.job import ArmJob, BodyJob, Job
from hand_retarget.pipeline.run import run
from hand_retarget.pipeline.workers import Workers, each
from hand_retarget.retargeting.arm.records import ArmStatus

_BODY_SUFFIXES = (".npz", ".npy", ".bvh")
_MISLABELLED_SHARE = 0.9  # Not all: the side is voted on, so the first frames of the other hand may pass.
_FILES_A_WORKER = 100
_PLANS_A_WORKER = 3


class _Outcome(NamedTuple):
    warnings: list[str]
    summary: str = ""
    error: str = ""
    is_dropped: bool = False


def run_files(job: Job, output: Path, workers: Workers) -> int:
    """Retarget every file, and return the exit status. A fault of one file is reported, and the rest go on."""
    source, *others = job.sources if isinstance(job, ArmJob) else [job.source]
    for other in others:
        pair_with_outputs(other, output)  # The other side's files must not be lost either.
    pairs = pair_with_outputs(source, output, _BODY_SUFFIXES if isinstance(job, BodyJob) else SUFFIXES)
    workers = workers or (1 if job.recipe.get("device") == "cuda" else None)
    failed = 0
    dropped = 0
    outcomes = each(partial(_run_one, job), pairs, workers, _PLANS_A_WORKER if job.physics else _FILES_A_WORKER)
    for outcome, (path, _) in zip(outcomes, pairs, strict=True):
        for warning in outcome.warnings:
            typer.echo(f"warning: {path}: {warning}", err=True)
        typer.echo(outcome.summary or f"error: {outcome.error}", err=bool(outcome.error))
        failed = failed + bool(outcome.error)
        dropped = dropped + outcome.is_dropped
    if source.is_dir() and not is_bag(source):
        typer.echo(f"{len(pairs) - failed} of {len(pairs)} files written to {output}")
    return exit_status(len(pairs) - failed, failed + dropped)


def _run_one(job: Job, pair: tuple[Path, Path]) -> _Outcome:
    path, target = pair
    warnings: list[str] = []
    try:
        stepper, episode, warnings = job.prepare(path)
        warnings += episode.provenance.notes
        episode = run(stepper, episode)
        humans = [episode.tracks[f"human/{side}"] for side in episode.sides] if episode.root == "arm" else []
        statuses = Counter(map(Status, max(humans or [episode.human], key=_tracked_frames).status or ()))
        held = Counter({status: count for status, count in statuses.items() if not status.tracking})
        _check_usable(path, episode, held)
        episode = planned(episode, job.physics)
    except (InputError, ModelError) as error:
        return _Outcome(warnings, error=str(error) if isinstance(error, InputError) else f"{path}: {error}")
    write_motion(target, episode)
    counts = f"{len(episode.t)} frames, {f'{episode.side} hand, ' * (episode.root in SIDES)}{held.total()} held"
    lines = [f"{path} -> {target}: {counts}, on {stepper.robot.device}{_causes(held)}", *_arms_statuses(episode)]
    warnings += _doubts(episode, statuses[Status.NO_OBJECT_POSE], stepper.robot.settings.timeout_s)
    if record := episode.provenance.physics:
        warnings += warnings_of(record)
        verb = "holds" if record["held"] else "does NOT hold"
        lines.append(f"  It {verb} the object in simulation. {record['reason']}".rstrip())
    return _Outcome(warnings, "\n".join(lines), is_dropped=bool(record and not record["held"]))


def _tracked_frames(track: Track) -> int:
    return int(track.tracked.sum())


def _arms_statuses(episode: Episode) -> Iterator[str]:
    for side in episode.sides if episode.root == "arm" else ():
        for status, count in Counter(map(ArmStatus, episode.tracks[f"{side}/target"].status or ())).most_common():
            yield f"  {side} arm: {count} {status}: {status.message}"


def _check_usable(path: Path, episode: Episode, held: Counter[Status]) -> None:
    if held[Status.WRONG_SIDE] > _MISLABELLED_SHARE * len(episode.t):
        raise InputError(
            f"{path}: is not a {episode.side} hand. Correct its 'side', or give --mirrored.{_causes(held)}"
        )
    if held.total() == len(episode.t):
        remedy = (
            "Check its --units and --axes." if episode.has_human_body else "`hand-retarget check` finds its settings."
        )
        raise InputError(f"{path}: has no usable frame. {remedy}{_causes(held)}")


def _causes(held: Counter[Status]) -> str:
    return "".join(f"\n  {count} {status.value}: {status.message}" for status, count in held.most_common())


def _doubts(episode: Episode, blind_frames: int, timeout_s: float) -> Iterator[str]:
    if blind_frames:
        yield f"{blind_frames} frames have no object pose, and may pierce the object."
    for side in SIDES if episode.has_human_body else ():
        if not episode.tracks[f"human/{side}"].tracked.any():
            yield f"It has no usable {side} fingers, so that hand stays open."
    steps_s = np.diff(episode.t[np.isfinite(episode.t)])
    if len(steps_s) and np.median(steps_s) > timeout_s:  # The times may be milliseconds, or frame numbers.
        yield (
            f"frames are {np.median(steps_s):g} s apart, so each counts as a return from lost tracking. "
            f"Save 't' in seconds, or --set time_units=ms, or raise timeout_s ({timeout_s:g})."
        )
