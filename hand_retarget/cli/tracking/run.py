"""`hand-retarget run`: recordings in, motion files out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import typer

import hand_retarget
from hand_retarget.cli.outputs import exit_status, pair_with_outputs
from hand_retarget.core.errors import ConfigError, InputError, ModelError, check_choice
from hand_retarget.core.sides import SIDES
from hand_retarget.core.status import Status
from hand_retarget.formats.bags.summary import is_bag
from hand_retarget.formats.motion import write_motion
from hand_retarget.formats.recordings.hands import Recording, read_recording
from hand_retarget.human.source import Source
from hand_retarget.pipeline.run import retarget

_MISLABELLED_SHARE = 0.9  # Not all: the side is voted on, so the first frames of the other hand may pass.


def run_files(
    source: Path,
    output: Path,
    side: str | None,
    reading: Source,
    recipe: dict[str, Any],
    scene: Mapping[str, Any],
    heeds_object: bool = True,
) -> int:
    """Retarget a file or a folder's files, and return the exit status.

    `recipe` holds the retargeter's arguments but the side. A fault of one file is reported, and the rest go on.
    """
    check_choice("side", side, SIDES, optional=True)
    if any(scene.values()) and recipe["mode"] != "grasp":
        raise ConfigError("An object or a table needs --mode grasp.")
    jobs = pair_with_outputs(source, output)
    hand_for = cache(lambda side: hand_retarget.Retargeter(side=side, **recipe))
    failed = 0
    for path, target in jobs:
        try:
            recording = read_recording(path, side, reading)
            for note in recording.notes:
                typer.echo(f"warning: {path}: {note}", err=True)
            hand = hand_for(recording.side)
            motion = retarget(hand, _with_scene(path, recording, scene, hand.takes_objects, reading), heeds_object)
            held = Counter(status for status in map(Status, motion.status) if not status.tracking)
            _check_usable(path, recording, held)
        except (InputError, ModelError) as error:
            typer.echo(f"error: {error}" if isinstance(error, InputError) else f"error: {path}: {error}", err=True)
            failed += 1
            continue
        write_motion(target, motion)
        counts = f"{len(recording.t)} frames, {recording.side} hand, {held.total()} held"
        summary = f"{path} -> {target}: {counts}, on {hand.device}"
        typer.echo("\n".join([summary, *_causes(held)]))
        if blind := motion.status.count(Status.NO_OBJECT_POSE):
            typer.echo(f"warning: {path}: {blind} frames have no object pose, and may pierce the object.", err=True)
        _warn_of_slow_clock(path, recording, hand.settings.timeout_s)
    if source.is_dir() and not is_bag(source):
        typer.echo(f"{len(jobs) - failed} of {len(jobs)} files written to {output}")
    return exit_status(len(jobs) - failed, failed)


def _with_scene(
    path: Path, recording: Recording, scene: Mapping[str, Any], is_heeded: bool, reading: Source
) -> Recording:
    """Put the options' object and table in place of the recording's."""
    recording = replace(recording, **{name: value for name, value in scene.items() if value})
    if is_heeded and recording.object_mesh:
        reading.check_serves_objects()
        if recording.object_poses is None:
            raise InputError(f"{path}: has no object poses. Save object_position and object_quaternion in it.")
    elif recording.object_poses is not None:
        remedy = "Give its mesh with --object-mesh." if is_heeded else "Use --mode grasp to keep out of it."
        typer.echo(f"warning: {path}: its object is not heeded. {remedy}", err=True)
    return recording


def _check_usable(path: Path, recording: Recording, held: Counter[Status]) -> None:
    frames = len(recording.t)
    if held[Status.WRONG_SIDE] > _MISLABELLED_SHARE * frames:
        raise InputError(
            "\n".join(
                [f"{path}: is not a {recording.side} hand. Correct its 'side', or give --mirrored.", *_causes(held)]
            )
        )
    if held.total() == frames:
        raise InputError(
            "\n".join([f"{path}: has no usable frame. `hand-retarget check` finds its settings.", *_causes(held)])
        )


def _causes(held: Counter[Status]) -> list[str]:
    return [f"  {count} {status.value}: {status.message}" for status, count in held.most_common()]


def _warn_of_slow_clock(path: Path, recording: Recording, timeout_s: float) -> None:
    """Times in milliseconds, or frame numbers, make every frame seem the first after a loss of tracking."""
    steps_s = np.diff(recording.t[np.isfinite(recording.t)])
    if len(steps_s) and np.median(steps_s) > timeout_s:
        typer.echo(
            f"warning: {path}: frames are {np.median(steps_s):g} s apart, so each counts as a return from lost "
            f"tracking. Save 't' in seconds, or --set time_units=ms, or raise timeout_s ({timeout_s:g}).",
            err=True,
        )
