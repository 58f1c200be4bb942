"""What `hand-retarget run` does to each file, as data that can be sent to another process."""

from __future__ import annotations

import uuid
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from hand_retarget.core.errors import InputError
from hand_retarget.core.sides import for_side
from hand_retarget.episode.episode import HELD, Episode
from hand_retarget.formats.recordings.bodies import read_body_recording
from hand_retarget.formats.recordings.hands import read_recording
from hand_retarget.formats.recordings.operators import read_operator
from hand_retarget.grasp.physics.settings import PhysicsSettings
from hand_retarget.human.source import Source
from hand_retarget.pipeline.run import ArmStepper, BodyStepper, HandStepper, Stepper
from hand_retarget.retargeting.arm.retargeter import ArmRetargeter
from hand_retarget.retargeting.body.retargeter import BodyRetargeter
from hand_retarget.retargeting.retargeter import Retargeter


@dataclass(frozen=True)
class Job(ABC):
    """`recipe` holds the retargeter's arguments. Copies of a job are equal, so a process builds its robot once."""

    source: Path
    reading: Source = field(compare=False)
    recipe: Mapping[str, Any] = field(compare=False)
    physics: PhysicsSettings | None = field(default=None, compare=False)
    identity: uuid.UUID = field(default_factory=uuid.uuid4)

    @abstractmethod
    def prepare(self, path: Path) -> tuple[Stepper, Episode, list[str]]:
        """Return a file's robot, its episode, and any warnings."""


@dataclass(frozen=True, eq=False)
class HandJob(Job):
    side: str | None = None
    object_mesh: str | None = None
    table: list[float] | None = None
    heeds_object: bool = True

    def prepare(self, path: Path) -> tuple[Stepper, Episode, list[str]]:
        episode = read_recording(path, self.side, self.reading)
        warnings = []
        hand = _robot(self, Retargeter, side=episode.side)
        given = episode.scene.holding(self.object_mesh)
        if self.physics and not given.held_mesh:
            raise InputError(f"{path}: has no object to grasp. Give its mesh with --object-mesh.")
        if hand.takes_objects and given.held_mesh:
            self.reading.check_serves_objects()
            if HELD not in episode.tracks:
                raise InputError(f"{path}: has no object poses. Save object_position and object_quaternion in it.")
        elif HELD in episode.tracks:
            remedy = (
                "Give its mesh with --object-mesh." if hand.takes_objects else "Use --mode grasp to keep out of it."
            )
            warnings.append(f"its object is not heeded. {remedy}")
        scene = replace(given, table=self.table or given.table)
        return HandStepper(hand, self.heeds_object), replace(episode, scene=scene), warnings


class BodyJob(Job):
    def prepare(self, path: Path) -> tuple[Stepper, Episode, list[str]]:
        return BodyStepper(_robot(self, BodyRetargeter)), read_body_recording(path, self.reading), []


class ArmJob(Job):
    @property
    def sources(self) -> list[Path]:
        """The input of each arm. In its name, `{side}` stands for each side."""
        return [Path(for_side(self.source, side)) for side in _robot(self, ArmRetargeter).sides]

    def prepare(self, path: Path) -> tuple[Stepper, Episode, list[str]]:
        robot = _robot(self, ArmRetargeter)
        pattern = self.source if path == self.sources[0] else self.source / path.name
        return ArmStepper(robot), read_operator(pattern, robot.sides, self.reading, robot.arm_settings.from_head), []


@lru_cache(maxsize=2)
def _robot(job: Job, kind: type, **side: str) -> Any:
    return kind(**job.recipe, **side)
