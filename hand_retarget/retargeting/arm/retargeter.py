"""The retargeter of arms with hands."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hand_retarget.core.errors import ConfigError, check_choice
from hand_retarget.core.status import Status
from hand_retarget.core.transforms import Array
from hand_retarget.retargeting.arm.frame import palm_poses
from hand_retarget.retargeting.arm.records import ARM_STATUSES, HEAD, ArmStatus
from hand_retarget.retargeting.arm.solver import ArmSolver
from hand_retarget.retargeting.retargeter import Retargeter
from hand_retarget.retargeting.settings import Settings
from hand_retarget.robot.arm.loading import ArmRobot, load_arms
from hand_retarget.robot.arm.settings import ArmSettings


class ArmResult(NamedTuple):
    """The robot's pose for one frame. The dictionaries are keyed by side."""

    joint_positions: Array
    """Radians, in the order of `ArmRetargeter.joint_names`: the arms' joints and the hands' together."""
    targets: dict[str, Array]
    """The flange's target in the robot's root frame: a position and an xyzw quaternion."""
    statuses: dict[str, ArmStatus]
    hand_statuses: dict[str, Status]


class Columns:
    """Where the joints of the arms and of each hand are among a whole robot's."""

    def __init__(self, robot: ArmRobot) -> None:
        names = robot.model.joint_names
        self._arms = robot.arms
        self.rest = robot.model.expand(robot.model.neutral)
        self.of_arms = np.array(list(map(names.index, robot.arms.joint_names)))
        self.of_hands = [
            np.array([names.index(carried.prefix + name) for name in carried.hand.model.joint_names])
            for carried in robot.hands.values()
        ]

    def joined(self, driven: Array, hands: list[Array]) -> Array:
        """Return every joint's position, from the arms' driven joints and each hand's joints."""
        positions = np.empty((*driven.shape[:-1], len(self.rest)))
        positions[:] = self.rest
        positions[..., self.of_arms] = self._arms.expand(driven)
        for columns, fingers in zip(self.of_hands, hands, strict=True):
            positions[..., columns] = fingers
        return positions


class ArmRetargeter:
    """Turns an operator's hands into the motion of one arm or two, fingers included. It starts at the profile's home.

    Args:
        robot: A shipped arm's name, or the path of a profile from `hand-retarget init --arm`.
        urdf: A model to use in place of the profile's own.
        arm_settings: An `ArmSettings`, or a mapping of its fields.
        settings: The hands' `Settings`, or a mapping of its fields.
        calibration: For a robot with one hand, an operator's calibration.
    """

    device = "cpu"

    def __init__(
        self,
        robot: str | os.PathLike[str] = "simple_arm",
        urdf: str | os.PathLike[str] | None = None,
        *,
        arm_settings: ArmSettings | Mapping[str, Any] | None = None,
        settings: Settings | Mapping[str, float] | None = None,
        calibration: Any = None,
    ) -> None:
        self.robot = load_arms(robot, urdf)
        self.settings = Settings.parse(settings or {})
        self.model = self.robot.model
        self.sides = list(self.robot.hands)
        self._urdf = urdf and os.path.abspath(urdf)
        self.joint_names = list(self.model.joint_names)
        self._columns = Columns(self.robot)
        self._arms = ArmSolver(self.robot, arm_settings, self.settings.timeout_s)
        self.arm_settings = self._arms.settings
        self.hands = {
            str(side): Retargeter(one.robot, side, one.urdf, settings=self.settings, calibration=calibration)
            for side, one in self.robot.hands.items()
        }
        self.step({}, 0.0)
        self.reset()

    @property
    def recipe(self) -> dict[str, Any]:
        """The arguments that build this retargeter again, as plain data."""
        calibration = self.hands[self.sides[0]].calibration
        return {
            "robot": self.robot.name,
            "urdf": self._urdf,
            "arm_settings": self.arm_settings.model_dump(),
            "settings": self.settings.model_dump(),
            "calibration": calibration and calibration.model_dump(),
        }

    def reset(self) -> None:
        """Go back to the home pose, and forget every frame so far."""
        self._arms.reset()
        for hand in self.hands.values():
            hand.reset()

    def step(
        self,
        keypoints: ArrayLike | Mapping[str, ArrayLike | None] | None,
        t: float,
        head: ArrayLike | None = None,
        engaged: bool = True,
    ) -> ArmResult:
        """Solve one frame: one hand's keypoints, or both hands' by side, in metres in a frame whose z points up.

        `head` is a position and an xyzw quaternion, with x forward. While the clutch is not `engaged`, or a hand is not
        tracked, its arm stands still, and later goes on from there.
        """
        if not isinstance(keypoints, Mapping):
            if len(self.sides) > 1:
                raise ConfigError("This robot has two arms. Give the keypoints as {'left': ..., 'right': ...}.")
            keypoints = {self.sides[0]: keypoints}
        for side in keypoints:
            check_choice("side", side, self.hands)
        arms = self._arms
        results = {side: hand.step(keypoints.get(side), t) for side, hand in self.hands.items()}
        arms.poses[HEAD] = np.nan if head is None else head
        for k, (side, hand) in enumerate(self.hands.items()):
            arms.poses[k] = 0.0
            if results[side].status.tracking:
                palm_poses(hand.keypoints[None], 1.0 if side == "right" else -1.0, arms.poses[k : k + 1])
        arms.step(t, engaged)
        targets = dict(zip(self.hands, arms.targets.copy(), strict=True))
        return ArmResult(
            self._columns.joined(arms.driven, [result.joint_positions for result in results.values()]),
            {side: row[:7] for side, row in targets.items()},
            {side: ARM_STATUSES[int(row[7])] for side, row in targets.items()},
            {side: result.status for side, result in results.items()},
        )
