"""What is done to each file of a run: which reader and which retargeter its robot's profile calls for."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from hand_retarget.core.errors import ConfigError, InputError, unknown_choice
from hand_retarget.core.schema import Schema
from hand_retarget.core.sides import for_side
from hand_retarget.episode.episode import HELD, Episode
from hand_retarget.formats.recordings.bodies import SUFFIXES as BODY_SUFFIXES
from hand_retarget.formats.recordings.bodies import read_body_recording
from hand_retarget.formats.recordings.hands import SUFFIXES, read_recording
from hand_retarget.formats.recordings.operators import read_operator
from hand_retarget.human.source import Source
from hand_retarget.pipeline.steppers import AnyRetargeter
from hand_retarget.retargeting.arm.retargeter import ArmRetargeter
from hand_retarget.retargeting.body.retargeter import BodyRetargeter
from hand_retarget.retargeting.body.setup import BodySettings
from hand_retarget.retargeting.retargeter import Retargeter
from hand_retarget.retargeting.settings import Settings, TorchSettings
from hand_retarget.robot.arm.profile import shipped_arms
from hand_retarget.robot.arm.settings import ArmSettings
from hand_retarget.robot.hand.profile import shipped_profiles
from hand_retarget.robot.humanoid.profile import AUTO, shipped_humanoids
from hand_retarget.robot.robot import ProfileKind, profile_kind


class Prepared(NamedTuple):
    """A file that is ready to be solved."""

    retargeter: AnyRetargeter
    recording: Episode
    warnings: list[str]


@dataclass(frozen=True)
class Job:
    """A run, as data that can be sent to another process. Copies are equal, so a process builds its robot once.

    Attributes:
        source: The file or the folder. For two arms, `{side}` in its name stands for each side.
        reading: Its units, axes and conventions.
        arguments: The retargeter's.
        side: Which hand of the input, for a hand alone.
        object_mesh: The object, in place of the one that a file names.
        table: Likewise the table.
        uses_object: Whether the hand keeps out of the object.
    """

    source: Path
    reading: Source = field(compare=False)
    arguments: Mapping[str, Any] = field(compare=False)
    side: str | None = None
    object_mesh: str | None = None
    table: tuple[float, ...] | None = None
    uses_object: bool = True
    identity: uuid.UUID = field(default_factory=uuid.uuid4)

    @property
    def setup(self) -> SolverSetup:
        """What its kind of robot needs."""
        return solver_setup(self.arguments["robot"])

    @property
    def sources(self) -> list[Path]:
        """The input, or that of each arm."""
        return self.setup.sources(self)

    def prepare(self, path: Path) -> Prepared:
        """Read one file of the first source."""
        return self.setup.prepare(self, path)


class SolverSetup(NamedTuple):
    """What sets one of the three solvers apart.

    Attributes:
        noun: What messages call its robot.
        arguments: Those of its retargeter that the command line offers.
        settings: The schema of each argument that `--set` fills.
        takes_objects: Whether it is a hand alone, which has a side and may grasp an object.
        suffixes: The files that a folder is searched for.
        sources: Returns a job's inputs.
        prepare: Reads a file, and finds its retargeter.
    """

    noun: str
    arguments: tuple[str, ...]
    settings: dict[str, type[Schema]]
    takes_objects: bool
    suffixes: tuple[str, ...]
    sources: Callable[[Job], list[Path]]
    prepare: Callable[[Job, Path], Prepared]


def solver_setup(profile: str) -> SolverSetup:
    """Return the set-up for a shipped profile's name or a profile's path."""
    shipped = [*shipped_profiles(), *shipped_arms(), *shipped_humanoids(), AUTO]
    path = Path(profile).expanduser()
    if profile not in shipped and not path.is_file():
        if path.suffix or len(path.parts) > 1:
            raise ConfigError(f"{profile}: this profile does not exist. Check --robot, or make one with `init`.")
        raise ConfigError(f"{unknown_choice('robot', profile, shipped)} Or give the path of a profile.")
    return SETUPS[profile_kind(profile)]


def _one_source(job: Job) -> list[Path]:
    return [job.source]


def _source_of_each_arm(job: Job) -> list[Path]:
    return [Path(for_side(job.source, side)) for side in _retargeter(job, ArmRetargeter).sides]


def _prepare_hand(job: Job, path: Path) -> Prepared:
    recording = read_recording(path, job.side, job.reading)
    hand = _retargeter(job, Retargeter, side=recording.side)
    scene = recording.scene.holding(job.object_mesh)
    if job.table:
        scene = replace(scene, table=list(job.table))
    warnings = []
    if hand.takes_objects and scene.held_mesh:
        job.reading.check_serves_objects()
        if HELD not in recording.tracks:
            raise InputError(f"{path}: has no object poses. Save object_position and object_quaternion in it.")
    elif HELD in recording.tracks:
        remedy = "Give its mesh with --object-mesh." if hand.takes_objects else "Use --mode grasp to keep out of it."
        warnings.append(f"its object is not used. {remedy}")
    return Prepared(hand, replace(recording, scene=scene), warnings)


def _prepare_arms(job: Job, path: Path) -> Prepared:
    arms = _retargeter(job, ArmRetargeter)
    pattern = job.source if path == job.sources[0] else job.source / path.name
    return Prepared(arms, read_operator(pattern, arms.sides, job.reading, arms.arm_settings.from_head), [])


def _prepare_body(job: Job, path: Path) -> Prepared:
    return Prepared(_retargeter(job, BodyRetargeter), read_body_recording(path, job.reading), [])


@lru_cache(maxsize=2)
def _retargeter(job: Job, kind: type, **side: str) -> Any:
    return kind(**job.arguments, **side)


SETUPS: dict[ProfileKind, SolverSetup] = {
    "hand": SolverSetup(
        noun="a hand",
        arguments=("robot", "urdf", "mode", "device", "solver", "calibration"),
        settings={"settings": Settings, "torch_settings": TorchSettings},
        takes_objects=True,
        suffixes=SUFFIXES,
        sources=_one_source,
        prepare=_prepare_hand,
    ),
    "arm": SolverSetup(
        noun="an arm",
        arguments=("robot", "urdf", "calibration"),
        settings={"arm_settings": ArmSettings, "settings": Settings},
        takes_objects=False,
        suffixes=SUFFIXES,
        sources=_source_of_each_arm,
        prepare=_prepare_arms,
    ),
    "humanoid": SolverSetup(
        noun="a humanoid",
        arguments=("robot", "urdf", "device", "fit"),
        settings={"body_settings": BodySettings, "settings": Settings},
        takes_objects=False,
        suffixes=BODY_SUFFIXES,
        sources=_one_source,
        prepare=_prepare_body,
    ),
}
