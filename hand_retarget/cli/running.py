"""Retarget a file or a folder, and say how each file went."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import typer

from hand_retarget.cli.outputs import exit_status, pair_with_outputs
from hand_retarget.core.errors import InputError, ModelError
from hand_retarget.core.sides import SIDES
from hand_retarget.core.status import Status
from hand_retarget.episode.episode import Episode
from hand_retarget.formats.bags.summary import is_bag
from hand_retarget.formats.motion import write_motion
from hand_retarget.grasp.physics.settings import PhysicsSettings
from hand_retarget.human.hand_statistics import typical_size
from hand_retarget.human.source import Source
from hand_retarget.pipeline.input_diagnosis import fitting_units
from hand_retarget.pipeline.job import Job
from hand_retarget.pipeline.run import retarget
from hand_retarget.pipeline.workers import Workers, each
from hand_retarget.retargeting.arm.records import ArmStatus

_MISLABELLED_SHARE = 0.9
"""Not all: the side is voted on, so the first frames of the other hand may pass."""
_FILES_A_WORKER = 100
_PLANS_A_WORKER = 3


class _Outcome(NamedTuple):
    warnings: list[str]
    summary: str = ""
    error: str = ""
    is_dropped: bool = False
    """Whether the object falls in simulation."""


def run_files(job: Job, output: Path, workers: Workers, physics: PhysicsSettings | None = None) -> int:
    """Retarget every file, and return the exit status. A fault of one file is reported, and the rest go on."""
    source, *others = job.sources
    for other in others:
        pair_with_outputs(other, output)  # The other side's files must not be lost either.
    pairs = pair_with_outputs(source, output, job.setup.suffixes)
    if not workers and job.arguments.get("device") == "cuda":
        workers = 1
    worth = _PLANS_A_WORKER if physics else _FILES_A_WORKER
    failed = 0
    dropped = 0
    for outcome, (path, _) in zip(each(partial(_run_one, job, physics), pairs, workers, worth), pairs, strict=True):
        for warning in outcome.warnings:
            typer.echo(f"warning: {path}: {warning}", err=True)
        if outcome.error:
            typer.echo(f"error: {outcome.error}", err=True)
            failed += 1
        else:
            typer.echo(outcome.summary)
        if outcome.is_dropped:
            dropped += 1
    written = len(pairs) - failed
    if source.is_dir() and not is_bag(source):
        typer.echo(f"{written} of {len(pairs)} files written to {output}")
    return exit_status(written, failed + dropped)


def _run_one(job: Job, physics: PhysicsSettings | None, pair: tuple[Path, Path]) -> _Outcome:
    path, target = pair
    warnings: list[str] = []
    try:
        retargeter, recording, doubts = job.prepare(path)
        if physics and not recording.scene.held_mesh:
            raise InputError(f"{path}: has no object to grasp. Give its mesh with --object-mesh.")
        warnings = [*doubts, *recording.provenance.notes]
        motion = retarget(retargeter, recording, job.uses_object)
        warnings = [*doubts, *motion.provenance.notes]
        held = _held(motion)
        _check_usable(path, motion, held)
        if physics:
            from hand_retarget.grasp.planning import plan_physics, planning_warnings  # It brings the audit and SciPy.

            motion = plan_physics(motion, **physics.model_dump())
    except InputError as error:
        return _Outcome(warnings, error=str(error))
    except ModelError as error:
        return _Outcome(warnings, error=f"{path}: {error}")
    write_motion(target, motion)

    counts = [f"{len(motion.t)} frames", f"{held.total()} held", f"on {retargeter.device}"]
    if motion.root in SIDES:
        counts.insert(1, f"{motion.root} hand")
    causes = held.copy()
    if motion.has_human_body:
        causes[Status.UNREACHABLE] = motion.status.count(Status.UNREACHABLE.value)
        counts.insert(2, f"{causes[Status.UNREACHABLE]} not followed")
    lines = [f"{path} -> {target}: {', '.join(counts)}{_causes(+causes)}", *_target_statuses(motion)]
    warnings += _doubts(motion, retargeter.settings.timeout_s)
    if not (physics and motion.physics):
        return _Outcome(warnings, "\n".join(lines))
    warnings += planning_warnings(motion.physics)
    verb = "holds" if motion.physics["held"] else "does NOT hold"
    lines.append(f"  It {verb} the object in simulation. {motion.physics['reason']}".rstrip())
    return _Outcome(warnings, "\n".join(lines), is_dropped=not motion.physics["held"])


def _held(motion: Episode) -> Counter[Status]:
    """Count the frames that were not used, by cause: the body's, or those of the hand that was tracked best."""
    human = motion.human
    if not motion.has_human_body:
        hands = [motion.tracks[f"human/{side}"] for side in motion.sides]
        human = max(hands, key=lambda hand: hand.tracked.sum())
    statuses = map(Status, human.status or ())
    return Counter(status for status in statuses if not status.tracking)


def _causes(held: Counter[Status]) -> str:
    return "".join(f"\n  {count} {status.value}: {status.message}" for status, count in held.most_common())


def _check_usable(path: Path, motion: Episode, held: Counter[Status]) -> None:
    if held[Status.WRONG_SIDE] > _MISLABELLED_SHARE * len(motion.t):
        raise InputError(f"{path}: is not a {motion.side} hand. Correct its 'side', or give --mirrored.{_causes(held)}")
    if held.total() < len(motion.t):
        return
    raise InputError(f"{path}: has no usable frame. {_remedy(motion)}{_causes(held)}")


def _remedy(motion: Episode) -> str:
    if motion.has_human_body:
        return "Check its --units and --axes."
    source = Source.parse(motion.provenance.source)
    units = fitting_units(typical_size(motion.keypoints), source)
    if units in (None, source.units):
        return "`hand-retarget check` finds its settings."
    return f"If its numbers are lengths, and not pixels, give --units {units}."


def _target_statuses(motion: Episode) -> Iterator[str]:
    for side in motion.sides:
        target = motion.tracks.get(f"{side}/target")
        if target is None:
            continue
        for status, count in Counter(map(ArmStatus, target.status or ())).most_common():
            yield f"  {side} arm: {count} {status}: {status.message}"


def _doubts(motion: Episode, timeout_s: float) -> Iterator[str]:
    blind_frames = motion.status.count(Status.NO_OBJECT_POSE.value)
    if blind_frames:
        yield f"{blind_frames} frames have no object pose, and may pierce the object."
    if motion.has_human_body:
        for side in SIDES:
            if not motion.tracks[f"human/{side}"].tracked.any():
                yield f"It has no usable {side} fingers, so that hand stays open."
    steps_s = np.diff(motion.t[np.isfinite(motion.t)])
    if len(steps_s) and np.median(steps_s) > timeout_s:  # The times may be milliseconds, or frame numbers.
        yield (
            f"frames are {np.median(steps_s):g} s apart, so each counts as a return from lost tracking. "
            f"Save 't' in seconds, or --set time_units=ms, or raise timeout_s ({timeout_s:g})."
        )
