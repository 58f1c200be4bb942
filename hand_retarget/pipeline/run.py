"""Run a retargeter over an episode, frame by frame."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, Protocol

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.sides import SIDES
from hand_retarget.core.status import Status
from hand_retarget.core.transforms import Array
from hand_retarget.episode.episode import HEAD, HELD, Episode
from hand_retarget.episode.tracks import Track
from hand_retarget.pipeline.floor import drift_m, standing_ankle_m
from hand_retarget.retargeting.arm.retargeter import ArmRetargeter
from hand_retarget.retargeting.body.retargeter import BodyRetargeter
from hand_retarget.retargeting.retargeter import Retargeter
from hand_retarget.robot.parts import ARM, BODY

Row = dict[str, Any]
"""One frame's value of each track, by name."""


class Stepper(Protocol):
    """A retargeter, as the loop below sees it."""

    @property
    def robot(self) -> Retargeter | BodyRetargeter | ArmRetargeter: ...

    def start(self, episode: Episode, /) -> None:
        """Forget every earlier frame, and take what is needed of the episode as a whole."""

    def advance(self, t: float, inputs: Row) -> tuple[Row, Mapping[str, Enum]]:
        """Return the robot's tracks in this frame, and the status of each track that was judged."""


def retarget(
    retargeter: Retargeter | BodyRetargeter | ArmRetargeter, recording: Episode, heeds_object: bool = True
) -> Episode:
    """Reset a retargeter, and solve every frame of a recording.

    Args:
        retargeter: A hand's, an arm's or a humanoid's.
        recording: The human hands or the body that it follows.
        heeds_object: Whether a hand in `grasp` mode takes the recording's object, and keeps out of it.

    Returns:
        The recording, with the robot's tracks and each frame's status added.

    Raises:
        RetargetError: The recording lacks the hand or the body that the retargeter needs.
    """
    recording = _without_robot(recording)
    if isinstance(retargeter, BodyRetargeter):
        return run(BodyStepper(retargeter), recording)
    if isinstance(retargeter, ArmRetargeter):
        return run(ArmStepper(retargeter), recording)
    return run(HandStepper(retargeter, heeds_object), recording)


def _without_robot(episode: Episode) -> Episode:
    """A motion may be retargeted again, and nothing of its first robot would then be true."""
    inputs = {name: track for name, track in episode.tracks.items() if name.startswith("human/") or name == HELD}
    inputs.pop("human/fitted", None)
    return replace(episode, tracks=inputs, phases=[]).changed(refinement=None, physics=None)


def _require(recording: Episode, name: str) -> None:
    if f"human/{name}" not in recording.tracks:
        wanted = "body" if name == BODY else f"{name} hand"
        raise InputError(f"The recording has no {wanted}. Give one that has, or a retargeter of the recording's side.")


def run(stepper: Stepper, episode: Episode) -> Episode:
    """Return the episode with the robot's tracks added, every frame being solved from a fresh state."""
    stepper.start(episode)
    t = episode.t
    outputs: dict[str, Array] = {}
    statuses: dict[str, list[str]] = {}
    inputs = {name: track.values for name, track in episode.tracks.items() if len(track.t) == len(t)}
    for frame, at_s in enumerate(t.tolist()):
        row, verdicts = stepper.advance(at_s, {name: values[frame] for name, values in inputs.items()})
        outputs = outputs or {name: np.empty((len(t), *value.shape), value.dtype) for name, value in row.items()}
        for name, value in row.items():
            outputs[name][frame] = value
        for name, status in verdicts.items():
            statuses.setdefault(name, []).append(status.value)
    names = tuple(stepper.robot.joint_names)
    tracks = {name: Track(t, values, names if name.endswith("/joints") else ()) for name, values in outputs.items()}
    tracks |= {name: replace((episode.tracks | tracks)[name], status=status) for name, status in statuses.items()}
    return episode.changed(tracks, recipe=stepper.robot.recipe)


@dataclass(frozen=True)
class HandStepper:
    """In `grasp` mode, the episode's object and table become the hand's."""

    robot: Retargeter
    heeds_object: bool = True

    def start(self, episode: Episode) -> None:
        _require(episode, self.robot.side)
        self.robot.reset()
        if self.robot.takes_objects:
            self.robot.set_scene(episode.scene.held_mesh if self.heeds_object else None, episode.scene.table)

    def advance(self, t: float, inputs: Row) -> tuple[Row, dict[str, Status]]:
        side = self.robot.side
        pose = inputs.get(HELD) if self.robot.object else None
        joints, position, turn, status = self.robot.step(
            inputs[human := f"human/{side}"], t, None if pose is None else (pose[:3], pose[3:])
        )
        return {f"{side}/joints": joints, f"{side}/base": np.concatenate([position, turn])}, {human: status}


class BodyStepper:
    """The floor is found from the whole episode, unless a setting fixes it."""

    def __init__(self, robot: BodyRetargeter) -> None:
        self.robot = robot
        self._drifts_m = iter(np.empty((0, 3)))

    def start(self, episode: Episode) -> None:
        _require(episode, BODY)
        points = episode.human.values
        settings = self.robot.body_settings
        drifts_m = np.outer(drift_m(points, episode.t) * (settings.standing_ankle_m is None), (0.0, 0.0, 1.0))
        self.robot.reset(standing_ankle_m(points - drifts_m[:, None], episode.t))
        self._drifts_m = iter(drifts_m)

    def advance(self, t: float, inputs: Row) -> tuple[Row, dict[str, Status]]:
        result = self.robot.step(
            inputs[f"human/{BODY}"] - next(self._drifts_m), t, [inputs[f"human/{side}"] for side in SIDES]
        )
        row = {f"{BODY}/joints": result.joint_positions, f"{BODY}/base": np.concatenate(result[1:3])}
        row |= {"human/fitted": result.fitted_human, f"{BODY}/planted": result.planted}
        return row, {f"human/{part}": one for part, one in {BODY: result.status, **result.hand_statuses}.items()}


@dataclass(frozen=True)
class ArmStepper:
    """The clutch is engaged throughout, so each arm leaves its home pose at its first tracked frame."""

    robot: ArmRetargeter

    def start(self, episode: Episode) -> None:
        for side in self.robot.sides:
            _require(episode, side)
        self.robot.reset()

    def advance(self, t: float, inputs: Row) -> tuple[Row, Mapping[str, Enum]]:
        result = self.robot.step({side: inputs[f"human/{side}"] for side in self.robot.sides}, t, inputs.get(HEAD))
        row = {f"{ARM}/joints": result.joint_positions, f"{ARM}/base": np.eye(7)[6]}
        row |= {f"{side}/target": pose for side, pose in result.targets.items()}
        statuses: dict[str, Enum] = {f"human/{side}": one for side, one in result.hand_statuses.items()}
        return row, statuses | {f"{side}/target": one for side, one in result.statuses.items()}
