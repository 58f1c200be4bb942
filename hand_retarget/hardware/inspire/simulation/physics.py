"""The simulated hand, with a MuJoCo world in place of its fixed obstacles."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hand_retarget.core.transforms import Array
from hand_retarget.hardware.inspire.counts import CountMap
from hand_retarget.hardware.inspire.registers import OPEN
from hand_retarget.hardware.inspire.simulation.hand import SimulatedHand
from hand_retarget.robot.hand.servos import servos_of
from hand_retarget.sim.objects import RigidObject
from hand_retarget.sim.table_top import TableTop

RATED_G = np.array([1000.0, 1000.0, 1000.0, 1000.0, 1500.0, 1500.0])
"""What each channel's sensor reads when its motor gives its whole torque."""
_STEP_S = 0.004
_MOST_BEHIND_S = 0.05
_MOST_SHARE = 0.9


class Snapshot(NamedTuple):
    """The world at one moment."""

    base: Array
    joint_positions: Array
    object_poses: Array
    table: Array


class PhysicsHand(SimulatedHand):
    """The world runs up to the present whenever the driver asks. Any thread may call `aim`, `reset` and `snapshot`.

    The table is laid under the first pose of the wrist, at the height `table_m` if that is given.
    """

    def __init__(
        self,
        count_map: CountMap,
        objects: Sequence[RigidObject],
        table_m: float | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._world = TableTop(count_map.hand, objects)
        self._map = count_map
        self._table_m = table_m
        super().__init__(clock=clock)
        self.model = count_map.hand.model
        self.objects = objects
        self.is_driven = False
        self.robot = count_map.hand
        self.lost_s = 0.0
        self.blow_ups = 0
        """The time that was skipped because the machine was too slow, and how often the world had to be reset."""
        self._lock = threading.Lock()
        self._base: Array | None = None
        self._motors = [count_map.hand.model.driven_names.index(name) for name in count_map.names]
        servos = servos_of(count_map.hand)
        opening = (count_map.to_driven([OPEN] * 6) - count_map.to_driven([0] * 6))[self._motors] / OPEN
        self._g_per_nm = np.sign(opening) * RATED_G / servos.torque[self._motors]
        self._stiffness = RATED_G * np.abs(opening) / servos.saturation[self._motors]
        self.stiffness_g_per_count = self._stiffness.tolist()

    def write(self, address: int, data: bytes) -> None:
        self.is_driven = True
        super().write(address, data)

    def aim(self, base: Array) -> None:
        """Give the wrist a new target."""
        is_first = self._base is None
        self._base = base
        if is_first:
            self.reset()
        with self._lock:
            self._world.aim(base)

    def reset(self) -> bool:
        """Lay the table anew under the wrist's target. Return False if it has none yet."""
        if self._base is not None:
            with self._lock:
                self._world.reset(self._base, self._map.to_driven(self._angles), self._table_m)
        return self._base is not None

    def snapshot(self) -> Snapshot | None:
        """Return the world, once the table is laid."""
        with self._lock:
            now = Snapshot(self._world.base, self._world.joint_positions, self._world.object_poses, self._world.table)
        return None if self._base is None else now

    def _stop(self, channel: int) -> float:
        """A servo cannot overshoot beyond its strength, and would otherwise never stop."""
        deepest = float(_MOST_SHARE * RATED_G[channel] / self._stiffness[channel])
        return max(super()._stop(channel), self.obstacles[channel] - deepest)

    def _run_until(self, end_s: float) -> None:
        skipped_s = max(0.0, end_s - _MOST_BEHIND_S - self._now_s)
        self._now_s = self._now_s + skipped_s
        self.lost_s = self.lost_s + skipped_s * (self._base is not None)
        while self._now_s + _STEP_S <= end_s:
            super()._run_until(self._now_s + _STEP_S)
            with self._lock:
                is_sound = self._world.advance(self._map.to_driven(self._angles), _STEP_S)
                forces_g = self._g_per_nm * self._world.contact_torques[self._motors]
            self.obstacles = np.where(forces_g > 1.0, self._angles + forces_g / self._stiffness, 0.0).tolist()
            if not is_sound:
                self.blow_ups += 1
                self.reset()
