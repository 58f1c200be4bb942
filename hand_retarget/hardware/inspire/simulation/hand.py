"""The simulated hand's registers and motors."""

from __future__ import annotations

import struct
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

DELAY_S = 0.065
COUNTS_PER_S = 1250.0
"""A DFX's, as measured by others: from a command to the first motion, and then its rate at speed 1000."""
OVERSHOOT_SPEEDS = (0, 25, 100, 500, 1000)
OVERSHOOTS_G = (0, 25, 500, 750, 1050)
"""How far a DFX's force passed its limit at each speed setting, as Tan, Xie and Correll measured on a rigid object."""
RIGID_G_PER_COUNT = 50.0
"""Not measured: at this stiffness, the overshoot at speed 100 is about what the delay would cause."""


class Write(NamedTuple):
    """One write, as the hand received it."""

    at_s: float
    address: int
    data: bytes


class SimulatedHand:
    """Six motors that move at a constant rate after a delay, and overshoot their force limits.

    Set the attributes to cause faults.
    """

    def __init__(
        self, angles: Sequence[float] = (1000,) * 6, clock: Callable[[], float] = time.monotonic, remembers: int = 0
    ) -> None:
        self.errors = [0] * 6
        """Any bit stops that motor. Clearing leaves over-temperature."""
        self.temperatures_c = [35, 36, 37, 38, 39, 40]
        self.obstacles = [0.0] * 6
        """The count at which each channel meets an object as it closes."""
        self.stiffness_g_per_count = [RIGID_G_PER_COUNT] * 6
        self.rest_forces_g = [10] * 6
        """What each sensor reads in free air. A finger does not close if that reaches its force limit."""
        self.moving_force_g = 0
        """What closing adds to that reading."""
        self.is_rh56 = True
        """If false, it is a model whose registers lie elsewhere, and these read as zero."""
        self.jammed = [False] * 6
        """These stall whenever they are asked to move."""
        self.frozen_angles: Sequence[float] | None = None
        """What is reported in place of the true angles."""
        self.byte_layout = "packed"
        """Over Modbus: `packed`, `swapped` or `words`."""
        self.writes: deque[Write] = deque(maxlen=remembers)
        self._clock = clock
        self._now_s = clock()
        self._angles = [float(angle) for angle in angles]
        self._targets = [float(angle) for angle in angles]
        self._speeds = [1000] * 6
        self._forces_g = [1000] * 6
        self._peaks_g = [1000.0] * 6
        """The force at which each motor will stop."""
        self._delayed: deque[tuple[float, Sequence[int], Sequence[int]]] = deque()

    def angles(self) -> list[float]:
        """Return where the motors truly are."""
        now_s = self._clock()
        while self._delayed and self._delayed[0][0] <= now_s:
            due_s, targets, speeds = self._delayed.popleft()
            self._run_until(due_s)
            self._speeds = [old if new < 0 else new for old, new in zip(self._speeds, speeds, strict=True)]
            self._targets = [
                old if new < 0 else min(new, 1000) for old, new in zip(self._targets, targets, strict=True)
            ]
        self._run_until(now_s)
        return list(self._angles)

    def contact_force_g(self, channel: int) -> float:
        """Return the force with which a channel presses on its obstacle."""
        return max(0.0, self.obstacles[channel] - self._angles[channel]) * self.stiffness_g_per_count[channel]

    def read(self, address: int, size: int) -> bytes:
        """Return bytes of the register map."""
        angles = self.angles()
        statuses = [self._status(channel) for channel in range(6)]
        forces_g = [
            rest + self.moving_force_g * (status == 1) + self.contact_force_g(channel)
            for channel, (rest, status) in enumerate(zip(self.rest_forces_g, statuses, strict=True))
        ]
        memory = bytearray(max(2048, address + size))
        for start, values in ((1486, self._targets), (1498, self._forces_g), (1522, self._speeds), (1582, forces_g)):
            struct.pack_into("<6h", memory, start, *map(round, values))
        struct.pack_into("<6h", memory, 1546, *map(round, angles if self.frozen_angles is None else self.frozen_angles))
        memory[1606:1624] = bytes([*self.errors, *statuses, *self.temperatures_c])
        return bytes(memory[address : address + size]) if self.is_rh56 else bytes(size)

    def write(self, address: int, data: bytes) -> None:
        """Write bytes of the register map."""
        self.angles()
        self.writes.append(Write(self._now_s, address, data))
        if address == 1004 and data[:1] == b"\x01":
            self.errors = [error & 0x02 for error in self.errors]
        targets = [-1] * 6
        speeds = [-1] * 6
        for word, (value,) in enumerate(struct.iter_unpack("<h", data[: len(data) & ~1])):
            for start, values in ((1486, targets), (1498, self._forces_g), (1522, speeds)):
                if 0 <= (channel := (address - start) // 2 + word) < 6:
                    values[channel] = value
        self._delayed.append((self._now_s + DELAY_S, targets, speeds))

    def _run_until(self, end_s: float) -> None:
        elapsed_s = end_s - self._now_s
        self._now_s = end_s
        for channel, (angle, target) in enumerate(zip(self._angles, self._targets, strict=True)):
            if self.jammed[channel] and abs(target - angle) > 30:
                self.errors[channel] |= 0x01
            if not (self.errors[channel] or self.jammed[channel]):
                reach = elapsed_s * COUNTS_PER_S * self._speeds[channel] / 1000
                limit_g = self._forces_g[channel] - self.rest_forces_g[channel]
                if self.contact_force_g(channel) < limit_g:
                    overshoot_g = float(np.interp(self._speeds[channel], OVERSHOOT_SPEEDS, OVERSHOOTS_G))
                    self._peaks_g[channel] = limit_g + overshoot_g
                lowest = min(self._stop(channel), angle)
                self._angles[channel] = max(min(target, angle + reach), angle - reach, lowest)

    def _stop(self, channel: int) -> float:
        """Return the count at which the channel's force limit stops it."""
        is_felt = self.rest_forces_g[channel] + self.moving_force_g >= self._forces_g[channel]
        return (
            1000.0
            if is_felt
            else self.obstacles[channel] - self._peaks_g[channel] / self.stiffness_g_per_count[channel]
        )

    def _status(self, channel: int) -> int:
        angle = self._angles[channel]
        target = self._targets[channel]
        if self.errors[channel]:
            return 6 if self.errors[channel] & 0x01 else 5 if self.errors[channel] & 0x04 else 7
        if target < angle:
            return 3 if angle <= self._stop(channel) else 1
        return 0 if target > angle else 2
