"""Many arms, each with its hand, on the CPU."""

from __future__ import annotations

from typing import Any

import numpy as np

from hand_retarget.core.errors import ConfigError
from hand_retarget.core.status import STATUSES
from hand_retarget.retargeting.arm.records import INPUTS
from hand_retarget.retargeting.arm.retargeter import ArmRetargeter, JointLayout
from hand_retarget.retargeting.arm.solver import ArmSolver, wrists_of
from hand_retarget.retargeting.backends.buffers import Rows
from hand_retarget.retargeting.backends.cpu import CpuHands
from hand_retarget.retargeting.hand.records import JOINTS_OUT

_IS_TRACKING = np.array([status.tracking for status in STATUSES])
_BASE_AT_ORIGIN = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)


class CpuArms:
    """Solves many arms. Their hands come first, since only the frames that those accept may move the arms."""

    float_type = "float64"

    def __init__(self, one: ArmRetargeter, count: int, threads: int | None) -> None:
        if len(one.sides) > 1 or one.arm_settings.from_head:
            raise ConfigError("A batch has one hand's keypoints and no head. For this robot, use ArmRetargeter.")
        (self._hand,) = one.hands.values()
        self._layout = JointLayout(one.robot)
        self._hands = CpuHands(*self._hand.kernel_data, count, threads)
        self._arms = ArmSolver(one.robot, one.arm_settings, one.settings.timeout_s, count)

    def reset(self, chosen: Any) -> None:
        """Put the robots of a mask at home."""
        self._hands.reset(chosen)
        self._arms.reset(chosen)

    def advance(self, rows: Rows) -> None:
        """Fill the rows' outputs, and their statuses with the hands'."""
        fingers = np.zeros((len(rows.t), JOINTS_OUT + len(self._hand.joint_names)))
        self._hands.advance(rows._replace(outputs=fingers))
        poses = np.full((len(rows.t), INPUTS, 7), np.nan)
        is_tracked = _IS_TRACKING[rows.statuses]
        poses[is_tracked, 0] = wrists_of(rows.keypoints[is_tracked], self._hand.side)
        _, driven = self._arms.solve(rows.starts, poses, rows.t)
        rows.outputs[:, :JOINTS_OUT] = _BASE_AT_ORIGIN
        rows.outputs[:, JOINTS_OUT:] = self._layout.joined(driven, [fingers[:, JOINTS_OUT:]])
