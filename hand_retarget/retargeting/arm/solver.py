"""The arms alone: wrists in, and the arms' joints out. Live topics, files and batches all use it."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np

from hand_retarget.core.sides import handedness_of
from hand_retarget.core.transforms import Array
from hand_retarget.retargeting.arm.frame import STATUS_OUT, TARGET_OUT, advance_rows, palm_poses
from hand_retarget.retargeting.arm.records import ARM_STATUSES, INPUTS, ArmStatus
from hand_retarget.retargeting.arm.setup import make_arm_records, put_target
from hand_retarget.robot.arm.loading import ArmRobot
from hand_retarget.robot.arm.settings import ArmSettings
from hand_retarget.solver.records import NO_GRID, WORK

_log = logging.getLogger(__name__)


class ArmSolver:
    """Solves the arms of one robot or of many copies, each with its own state.

    `solve` moves them all. `step` moves the first, after its caller has filled in `poses`.

    Args:
        robot: The arms.
        settings: An `ArmSettings`, or a mapping of its fields. Those that are given replace the profile's.
        timeout_s: A longer wait between frames counts as lost tracking.
        count: The number of copies.

    Attributes:
        poses: (3, 7): the input of `step`, as positions in metres and xyzw quaternions. There is a row for each
            wrist, in the order of the robot's hands, and the last is the head's. NaN is not tracked.
        targets: (arms, 8): after a step, each flange's target as such a pose, and an index into `ARM_STATUSES`.
        driven: (driven,) radians: after a step, the arms' driven joints.
    """

    def __init__(
        self,
        robot: ArmRobot,
        settings: ArmSettings | Mapping[str, Any] | None = None,
        timeout_s: float = 0.25,
        count: int = 1,
    ) -> None:
        given = ArmSettings.parse(settings or {}).model_dump(exclude_unset=True)
        self.robot = robot
        self.settings = ArmSettings.parse(robot.profile.settings.model_dump() | given)
        plan, state = make_arm_records(robot, self.settings, timeout_s)
        self._plans = np.array([plan])
        self._fresh = np.array([state])
        self._works = np.zeros(1, WORK)
        self._states = self._fresh.repeat(count)
        self._joints_from = TARGET_OUT * len(robot.hands)

        # A step is one row of the first robot. Its arrays and views are made once, so that it allocates nothing.
        self._step_starts = np.array([0, 1])
        self._poses = np.full((1, INPUTS, 7), np.nan)
        self._t = np.zeros(1)
        self._out = np.zeros((1, self._joints_from + len(robot.home)))
        self._first = self._states[:1]
        self._engaged = self._states["engaged"]
        self._share = self._states["speed_share"]
        self.poses = self._poses[0]
        self.targets, self.driven = self.split(self._out[0])
        self.reset()
        for note in robot.notes:
            _log.warning("%s", note)

    @property
    def statuses(self) -> list[ArmStatus]:
        """What each arm made of the last step."""
        return [ARM_STATUSES[int(code)] for code in self.targets[:, STATUS_OUT]]

    def reset(self, chosen: Any = slice(None)) -> None:
        """Put some robots at home."""
        self._states[chosen] = self._fresh
        self.poses[:] = np.nan
        self.step(np.nan)  # This moves nothing, and fills `targets` and `driven`.

    def restart_at(self, driven: Array) -> None:
        """Start every robot afresh, from a pose other than home."""
        states = self._fresh.copy()
        states[0].q[: len(driven)] = driven
        for k, side in enumerate(self.robot.hands):
            put_target(states[0], k, self.robot.flange(side, driven))
        self._states[:] = states

    def drive(self) -> None:
        """Say that the first robot is real. When its operator stops, it then drops the motion that it is behind by."""
        self._states["is_driven"][0] = 1

    def place(self, driven: Array) -> None:
        """Put the first robot's joints where a real one's are."""
        self._states["q"][0, : len(driven)] = driven
        self.driven[:] = driven

    def step(self, t: float, engaged: bool = True, speed_share: float = 1.0) -> None:
        """Solve a frame of the first robot."""
        self._t[0] = t
        self._engaged[0] = engaged
        self._share[0] = speed_share
        advance_rows(self._plans, self._first, self._works, NO_GRID, self._step_starts, self._poses, self._t, self._out)

    def solve(self, starts: Any, poses: Array, t: Array) -> tuple[Array, Array]:
        """Advance robot i through the rows from `starts[i]` to `starts[i + 1]`. Return the targets and joints."""
        out = np.zeros((len(t), self._out.shape[1]))
        advance_rows(self._plans, self._states, self._works, NO_GRID, starts, poses, t, out)
        return self.split(out)

    def split(self, out: Array) -> tuple[Array, Array]:
        """Return views of the targets and of the driven joints in rows of output."""
        targets = out[..., : self._joints_from].reshape(*out.shape[:-1], -1, TARGET_OUT)
        return targets, out[..., self._joints_from :]


def wrists_of(keypoints: Array, side: str) -> Array:
    """Return the (rows, 7) poses of the palms in (rows, 21, 3) keypoints."""
    poses = np.zeros((len(keypoints), 7))
    palm_poses(np.ascontiguousarray(keypoints, np.float64), handedness_of(side), poses)
    return poses
