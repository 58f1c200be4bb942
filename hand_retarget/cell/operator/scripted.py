"""The scripted operator, from what it sees to its keypoints."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hand_retarget.cell.operator.hands import Hands
from hand_retarget.cell.operator.person import TREMOR_HZ, Person, made_up_person
from hand_retarget.cell.operator.practice import Practice
from hand_retarget.cell.operator.sight import Sight, View
from hand_retarget.cell.operator.task import Task
from hand_retarget.cell.teleoperation import Teleoperation, hand_retargeter
from hand_retarget.core.transforms import Array, apply, rotation_about
from hand_retarget.robot.arm.settings import ArmSettings
from hand_retarget.robot.parts import ArmPart, HandPart
from hand_retarget.robot.robot import Robot
from hand_retarget.scenes.description import SceneDescription
from hand_retarget.sim.rows import Row

FRAME_S = 1 / 60
"""The time between two of the tracker's frames in `operate`."""
_LONGEST_FRAME_S = 0.1
"""After a longer gap the hands go on from where they were, and do not leap."""
_STREAM = 1
"""Keeps the operator's random numbers apart from those that lay out the scene with the same seed."""


class Frame(NamedTuple):
    """What an operator gives a robot at one instant.

    Attributes:
        keypoints: By side, (21, 3) metres, in a frame whose z points up.
        engaged: Whether the clutch is engaged.
    """

    keypoints: dict[str, Array]
    engaged: bool


class ScriptedOperator:
    """A model of a person who does a scene's task. It acts only through human keypoints and the clutch.

    It sees the robot's hands and the objects late, trembles, and misjudges each grasp. It follows no timetable: after
    a dropped object, a reset or a robot that stood still, it looks again and starts over.

    Args:
        robots: Arms with their hands, or one or two floating hands.
        scene: A scene that is placed for them.
        person: Whose hands it has. By default, made-up ones.
        seed: It chooses the errors of aim, and where the tremor starts.
    """

    def __init__(
        self, robots: Robot | Sequence[Robot], scene: SceneDescription, person: Person | None = None, seed: int = 0
    ) -> None:
        self._robots = [robots] if isinstance(robots, Robot) else list(robots)
        self._scene = scene
        self._person = person or made_up_person()
        self._random = np.random.default_rng([seed, _STREAM])
        self._practices = {
            part.name: _practice(self._person, robot, part)
            for robot in self._robots
            for part in robot.parts_of(HandPart)
        }
        self._floating = {robot.name for robot in self._robots if robot.floats}
        tremor_s = len(self._person.tremor) / TREMOR_HZ
        self._tremor_starts_s = {side: self._random.uniform(0.0, 2 * tremor_s) for side in self._practices}
        arms = [part.arms.profile.settings for robot in self._robots for part in robot.parts_of(ArmPart)]
        self._settings = arms[0] if arms else ArmSettings()
        self._sight = Sight(self._person.delay_s)
        self._work: _Work | None = None
        self._last_s = math.nan

    @property
    def doing(self) -> str:
        """A phrase for what it does now, such as `reaching` or `holding`."""
        return self._work.task.doing if self._work else "waiting"

    @property
    def attempts(self) -> int:
        """How often it has reached for an object."""
        return self._work.task.attempts if self._work else 0

    def step(self, row: Mapping[str, Array], t_s: float) -> Frame:
        """Take the present state, which it will see a little later, and return the present frame.

        Args:
            row: `<robot>/joints`, a floating hand's `<side>/base`, and `scene/object_poses`, as a `Cell` gives them.
            t_s: The time on any clock.

        Returns:
            The keypoints of a hand for each of the robot's, and the clutch.
        """
        view = View(self._robots, self._scene, row)
        if self._work is None:
            self._sight.take(view, 0.0)
            self._work = self._begin()
        else:
            self._work.hands.now_s += min(max(t_s - self._last_s, 0.0), _LONGEST_FRAME_S)
            self._sight.take(view, self._work.hands.now_s)
        self._last_s = t_s
        next(self._work.moves)
        hands = self._work.hands
        return Frame({side: self._keypoints(hands, side) for side in hands.of}, hands.engaged)

    def _begin(self) -> _Work:
        hands = Hands(self._practices, self._sight, self._person.delay_s)
        task = Task(self._scene, hands, self._sight, self._person, self._random)
        return _Work(hands, task, task.moves())

    def _keypoints(self, hands: Hands, side: str) -> Array:
        """Return a hand in the operator's own frame. They know which way they face, and the robot's scale."""
        palm, closure = hands.of[side].movement.at(hands.now_s)
        points = self._person.hand(side, closure, self._tremor_starts_s[side] + hands.now_s)
        heading = rotation_about((0.0, 0.0, 1.0), math.radians(self._settings.heading_deg))
        wrist = palm[:3, 3] / self._settings.scale
        if side in self._floating:
            wrist = apply(palm, self._practices[side].wrist_m)
        return np.asarray((wrist + points @ palm[:3, :3].T) @ heading.T)


class _Work(NamedTuple):
    hands: Hands
    task: Task
    moves: Iterator[None]


def operate(operator: ScriptedOperator, teleoperation: Teleoperation) -> Iterator[Row]:
    """Let an operator work in a cell that has been reset, until the task has succeeded or its time is up.

    Yields:
        The row after each `FRAME_S`.
    """
    cell = teleoperation.cell
    while not cell.succeeded and cell.now_s < cell.scene.time_limit_s:
        frame = operator.step(cell.row, cell.now_s)
        yield teleoperation.step(frame.keypoints, FRAME_S, frame.engaged)


@lru_cache(maxsize=32)
def _practice(person: Person, robot: Robot, part: HandPart) -> Practice:
    return Practice(person, part.hand, _retargeter(robot, part.name))


_retargeter = lru_cache(maxsize=4)(hand_retargeter)
