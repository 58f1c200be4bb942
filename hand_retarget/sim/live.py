"""Keep a world up with a clock, for an operator who moves a floating hand in it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from hand_retarget.core.transforms import Array
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.robot import hand_robot
from hand_retarget.sim.objects import RigidObject
from hand_retarget.sim.props import in_a_row, table_under
from hand_retarget.sim.rows import OBJECT_POSES, Row, base_track, command_track, joints_track, torques_track
from hand_retarget.sim.world import BlowUpError, World

TICK_S = 0.004
"""The motors are asked for their targets once in this much simulated time."""
MOST_BEHIND_S = 0.05
"""Time beyond this is not made up for, so a busy machine slows the simulation."""


class Motors(Protocol):
    """What drives a simulated hand's joints, such as the model of a real hand's electronics."""

    def targets(self, time_s: float) -> Array:
        """Return (driven,): each motor's target at a simulated time, which only rises."""

    def feel(self, contact_torques: Array) -> None:
        """Take (driven,): what contacts exert on each motor."""


class LiveSimulation:
    """A `World` with a compliant wrist. It is told the time, and lays its table under the wrist's first pose.

    Args:
        hand: The floating hand.
        objects: They stand in a row, with the first under the hand.
        motors: What drives the hand's joints.
        table_m: The table's height. By default, the hand has some room above the objects.

    Attributes:
        row: The world's latest row, or None until the table is laid.
        lost_s: The time that was not simulated because the machine was too slow.
        blow_ups: How often the world became unstable, and was reset.
    """

    def __init__(
        self, hand: RobotHand, objects: Sequence[RigidObject], motors: Motors, table_m: float | None = None
    ) -> None:
        self.world = World(hand_robot(hand), objects, compliant=True)
        self.row: Row | None = None
        self.lost_s = 0.0
        self.blow_ups = 0
        self._hand = hand
        self._motors = motors
        self._table_m = table_m
        self._base: Array | None = None
        self._simulated_s = 0.0
        self._reached_s: float | None = None

    def aim(self, base: Array) -> None:
        """Give the wrist a new target, (7,): a position and an xyzw quaternion of any length."""
        self._base = np.append(base[:3], base[3:] / np.linalg.norm(base[3:]))
        if self.row is None:
            self.reset()

    def reset(self) -> bool:
        """Put the wrist at its target, and lay the table anew under it. Return False if it has no target yet."""
        if self._base is None:
            return False
        hand = self._hand
        table = table_under(hand, self._base, self.world.objects)
        if self._table_m is not None:
            table[2] = self._table_m
        start = {
            base_track(hand.side): self._base,
            joints_track(hand.side): hand.model.expand(self._motors.targets(self._simulated_s)),
            OBJECT_POSES: in_a_row(self.world.objects, table),
        }
        self.row = self.world.reset(start, table)
        return True

    def run_until(self, now_s: float) -> None:
        """Simulate the time that has passed on some clock since the last call."""
        if self._reached_s is None:
            self._reached_s = now_s
        skipped_s = max(0.0, now_s - MOST_BEHIND_S - self._reached_s)
        self._reached_s += skipped_s
        if self.row is not None:
            self.lost_s += skipped_s
        while self._reached_s + TICK_S <= now_s:
            self._reached_s += TICK_S
            self._tick()

    def _tick(self) -> None:
        """Until the table is laid, the motors run with nothing to touch."""
        self._simulated_s += TICK_S
        targets = self._motors.targets(self._simulated_s)
        if self._base is None:
            return
        side = self._hand.side
        try:
            self.row = self.world.step({command_track(side): targets, base_track(side): self._base}, TICK_S)
        except BlowUpError:
            self.blow_ups += 1
            self.reset()
        else:
            self._motors.feel(self.row[torques_track(side)])
