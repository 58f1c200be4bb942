"""`hand-retarget run`: recordings in, motion files out, for a hand, an arm or a humanoid."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import typer

from hand_retarget.cli.outputs import exit_status, pair_with_outputs
from hand_retarget.cli.physics import planned, warnings_of
from hand_retarget.core.errors import ConfigError, InputError, ModelError, check_choice
from hand_retarget.core.sides import SIDES, for_side
from hand_retarget.core.status import Status
from hand_retarget.episode.episode import HELD, Episode
from hand_retarget.episode.tracks import Track
from hand_retarget.formats.bags.summary import is_bag
from hand_retarget.formats.motion import write_motion_file
from hand_retarget.formats.recordings.bodies import read_body_recording
from hand_retarget.formats.recordings.hands import SUFFIXES, read_hand
from hand_retarget.formats.recordings.operators import read_operator
from hand_retarget.grasp.physics.settings import PhysicsSettings
from hand_retarget.human.source import Source
from hand_retarget.pipeline.run import ArmStepper, BodyStepper, HandStepper, Stepper, run
from hand_retarget.retargeting.arm.records import ArmStatus
from hand_retarget.retargeting.arm.retargeter import ArmRetargeter
from hand_retarget.retargeting.body.retargeter import BodyRetargeter
from hand_retarget.retargeting.retargeter import Retargeter

_BODY_SUFFIXES = (".npz", ".npy", ".bvh")
_MISLABELLED_SHARE = 0.9  # Not all: the side is voted on, so the first frames of the other hand may pass.


def run_hands(
    source: Path,
    output: Path,
    side: str | None,
    reading: Source,
    recipe: dict[str, Any],
    scene: Mapping[str, Any],
    heeds_object: bool = True,
    physics: PhysicsSettings | None = None,
) -> int:
    """Retarget hands, and return the exit status. `recipe` holds the retargeter's arguments but the side."""
    check_choice("side", side, SIDES, optional=True)
    if any(scene.values()) and recipe["mode"] != "grasp":
        raise ConfigError("An object or a table needs --mode grasp.")
    hand_for = cache(lambda side: Retargeter(side=side, **recipe))

    def prepare(path: Path) -> tuple[Stepper, Episode]:
        episode = read_hand(path, side, reading)
        hand, given = hand_for(episode.side), episode.scene.holding(scene["object_mesh"])
        if physics and not given.held_mesh:
            raise InputError(f"{path}: has no object to grasp. Give its mesh with --object-mesh.")
        if hand.takes_objects and given.held_mesh:
            reading.check_serves_objects()
            if HELD not in episode.tracks:
                raise InputError(f"{path}: has no object poses. Save object_position and object_quaternion in it.")
        elif HELD in episode.tracks:
            remedy = (
                "Give its mesh with --object-mesh." if hand.takes_objects else "Use --mode grasp to keep out of it."
            )
            _warn(path, f"its object is not heeded. {remedy}")
        return HandStepper(hand, heeds_object), replace(
            episode, scene=replace(given, table=scene["table"] or given.table)
        )

    return _run_files(source, output, prepare, physics)


def run_bodies(source: Path, output: Path, reading: Source, recipe: dict[str, Any]) -> int:
    """Retarget bodies, and return the exit status."""
    robot = cache(lambda: BodyRetargeter(**recipe))
    return _run_files(
        source, output, lambda path: (BodyStepper(robot()), read_body_recording(path, reading)), suffixes=_BODY_SUFFIXES
    )


def run_arms(source: Path, output: Path, reading: Source, recipe: dict[str, Any]) -> int:
    """Retarget to an arm or two, and return the exit status. In the input's name, `{side}` stands for each side."""
    robot = ArmRetargeter(**recipe)
    first = Path(for_side(source, robot.sides[0]))

    def prepare(path: Path) -> tuple[Stepper, Episode]:
        pattern = source if path == first else source / path.name
        return ArmStepper(robot), read_operator(pattern, robot.sides, reading, robot.arm_settings.from_head)

    for side in robot.sides[1:]:
        pair_with_outputs(Path(for_side(source, side)), output)  # The other side's files must not be lost either.
    return _run_files(first, output, prepare)


def _run_files(
    source: Path,
    output: Path,
    prepare: Callable[[Path], tuple[Stepper, Episode]],
    physics: PhysicsSettings | None = None,
    suffixes: Sequence[str] = SUFFIXES,
) -> int:
    """A fault of one file is reported, and the rest go on."""
    jobs, failed, dropped = pair_with_outputs(source, output, suffixes), 0, 0
    for path, target in jobs:
        try:
            stepper, episode = prepare(path)
            for note in episode.provenance.notes:
                _warn(path, note)
            episode = run(stepper, episode)
            humans = [episode.tracks[f"human/{side}"] for side in episode.sides] if episode.has_arms else []
            statuses = Counter(map(Status, max(humans or [episode.human], key=_tracked_frames).status or ()))
            held = Counter({status: count for status, count in statuses.items() if not status.tracking})
            _check_usable(path, episode, held)
            episode = planned(episode, physics)
        except (InputError, ModelError) as error:
            typer.echo(f"error: {error}" if isinstance(error, InputError) else f"error: {path}: {error}", err=True)
            failed += 1
            continue
        write_motion_file(target, episode)
        counts = f"{len(episode.t)} frames, {f'{episode.side} hand, ' * (episode.robot in SIDES)}{held.total()} held"
        typer.echo(f"{path} -> {target}: {counts}, on {stepper.robot.device}{_causes(held)}")
        _tell_of_arms(episode)
        _warn_of_doubts(path, episode, statuses[Status.NO_OBJECT_POSE], stepper.robot.settings.timeout_s)
        if record := episode.provenance.physics:
            _tell_verdict(path, record)
            dropped += not record["held"]
    if source.is_dir() and not is_bag(source):
        typer.echo(f"{len(jobs) - failed} of {len(jobs)} files written to {output}")
    return exit_status(len(jobs) - failed, failed + dropped)


def _tracked_frames(track: Track) -> int:
    return int(track.tracked.sum())


def _tell_of_arms(episode: Episode) -> None:
    for side in episode.sides if episode.has_arms else ():
        for status, count in Counter(map(ArmStatus, episode.tracks[f"{side}/target"].status or ())).most_common():
            typer.echo(f"  {side} arm: {count} {status}: {status.message}")


def _tell_verdict(path: Path, record: dict[str, Any]) -> None:
    for warning in warnings_of(record):
        _warn(path, warning)
    verdict = "holds the object in simulation." if record["held"] else "does NOT hold the object in simulation."
    typer.echo(f"  It {verdict} {record['reason']}".rstrip())


def _check_usable(path: Path, episode: Episode, held: Counter[Status]) -> None:
    if held[Status.WRONG_SIDE] > _MISLABELLED_SHARE * len(episode.t):
        raise InputError(
            f"{path}: is not a {episode.side} hand. Correct its 'side', or give --mirrored.{_causes(held)}"
        )
    if held.total() == len(episode.t):
        remedy = "Check its --units and --axes." if episode.has_body else "`hand-retarget check` finds its settings."
        raise InputError(f"{path}: has no usable frame. {remedy}{_causes(held)}")


def _causes(held: Counter[Status]) -> str:
    return "".join(f"\n  {count} {status.value}: {status.message}" for status, count in held.most_common())


def _warn_of_doubts(path: Path, episode: Episode, blind_frames: int, timeout_s: float) -> None:
    if blind_frames:
        _warn(path, f"{blind_frames} frames have no object pose, and may pierce the object.")
    for side in SIDES if episode.has_body else ():
        if not episode.tracks[f"human/{side}"].tracked.any():
            _warn(path, f"It has no usable {side} fingers, so that hand stays open.")
    steps_s = np.diff(episode.t[np.isfinite(episode.t)])
    if len(steps_s) and np.median(steps_s) > timeout_s:  # The times may be milliseconds, or frame numbers.
        _warn(
            path,
            f"frames are {np.median(steps_s):g} s apart, so each counts as a return from lost tracking. "
            f"Save 't' in seconds, or --set time_units=ms, or raise timeout_s ({timeout_s:g}).",
        )


def _warn(path: Path, text: str) -> None:
    typer.echo(f"warning: {path}: {text}", err=True)
