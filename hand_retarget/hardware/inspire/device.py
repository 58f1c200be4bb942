"""An Inspire hand as a `Device`, and the one that is reached over a wire."""

from __future__ import annotations

import struct
import time
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hand_retarget.control.device import Device, Reading
from hand_retarget.core.errors import LinkError, UnknownHandError
from hand_retarget.core.transforms import Array
from hand_retarget.hardware.inspire import registers
from hand_retarget.hardware.inspire.limits import Limits
from hand_retarget.hardware.inspire.links import Link
from hand_retarget.hardware.inspire.protocols import Eb90, Request, WireProtocol, swapped_bytes
from hand_retarget.hardware.inspire.rest_forces import RestForces

ByteLayout = Literal["auto", "packed", "swapped", "words"]
HEALTH_EVERY = 3
"""One cycle in so many reads a part of the hand's health."""
_MOST_NOISE_BYTES = 4096
_PLAUSIBLE_ANGLES = range(-100, 1101)
_PLAUSIBLE_C = range(3, 121)
_LEAST_WORKING_SENSORS = 5


class Purpose(Enum):
    """What a command is for."""

    START = auto()
    """It sets the hand's speed and force, and then names the measured pose."""
    STEP = auto()
    """It goes a little way from the last command."""
    HALT = auto()
    """It names the measured pose."""


class CountCommand(NamedTuple):
    """What an Inspire hand is sent in one cycle.

    Attributes:
        counts: (6,): where to go. They keep their fractions, so that slow steps add up.
        purpose: Why.
        timed_s: The time for which it was worked out.
        speeds: (6,): new speed settings, if there are any.
        clears_errors: Whether to clear the hand's errors afterward.
    """

    counts: Array
    purpose: Purpose
    timed_s: float
    speeds: Array | None = None
    clears_errors: bool = False

    @property
    def position(self) -> Array:
        """(6,): the whole counts that the hand is sent."""
        return self.counts.round()


@dataclass
class Health:
    """The latest readings, by channel. Each is empty if the hand does not report it, or has not yet."""

    forces_g: Sequence[int] = ()
    errors: Sequence[int] = ()
    statuses: Sequence[int] = ()
    temperatures_c: Sequence[int] = ()
    rest_forces_g: Sequence[int] = (0,) * 6

    @property
    def contact_forces_g(self) -> list[int]:
        """The forces, counted from what each sensor reads at rest."""
        return [force - rest for force, rest in zip(self.forces_g, self.rest_forces_g, strict=False)]

    @property
    def hottest_c(self) -> int:
        """The highest temperature, or -1 if none is known."""
        return max(self.temperatures_c, default=-1)

    def channels_with(self, error_bits: int) -> NDArray[np.bool_]:
        """Return which of the six channels have any of some errors."""
        if not self.errors:
            return np.zeros(6, bool)
        return np.array([error & error_bits != 0 for error in self.errors])


class InspireHand(Device[CountCommand]):
    """A hand, however it is reached. Each exchange raises `LinkError` if it fails. Some hands offer only their angles.

    Attributes:
        health: What it last reported besides its angles.
        health_reads: Each refreshes a part of `health`. They are taken in turn.
        health_read_s: The time that the last `read` spent on those, or on a survey.
        clears: How often its errors have been cleared.
        is_surveyed: If false, the next `read` begins with a `survey`.
        is_in_haste: If true, `read` leaves the health out, as when a halt is owed.
        needs_forces: If true, each `read` has the forces.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.health = Health()
        self.health_reads: Sequence[Callable[[], None]] = ()
        self.health_read_s = 0.0
        self.clears = 0
        self.is_surveyed = False
        self.is_in_haste = False
        self.needs_forces = False
        self._limits = Limits()
        self._clock: Callable[[], float] = time.monotonic
        self._reads = 0
        self._health_turn = 0

    def configure(self, limits: Limits, clock: Callable[[], float]) -> None:
        """Take the speed and the force that each start sets, and the driver's clock."""
        self._limits = limits
        self._clock = clock

    def read(self) -> list[Reading]:
        old_forces_g = self.health.forces_g
        began_s = self._clock()
        self._read_health()
        self.health_read_s = self._clock() - began_s
        if self.needs_forces and self.health.forces_g is old_forces_g:
            self.read_forces()
        angles = self.read_angles()
        if self.health.forces_g is old_forces_g:
            return [Reading(angles)]
        return [Reading(angles, np.array(self.health.contact_forces_g, float))]

    def write(self, command: CountCommand) -> None:
        if command.purpose is Purpose.START:
            self.write_limits(self._limits.speed, self._limits.force_g)
        self.write_angles(_whole(command.position))
        if command.speeds is not None:
            self.write_speeds(_whole(command.speeds))
        if command.clears_errors:
            self.clears += 1
            self.clear_errors()

    def survey(self) -> None:
        """Read all of `health`. Raise `UnknownHandError` if the readings are not those of a hand that may be driven."""

    @abstractmethod
    def read_angles(self) -> Array:
        """Return the (6,) measured counts."""

    def read_forces(self) -> None:
        """Refresh the forces in `health`."""

    @abstractmethod
    def write_angles(self, counts: Sequence[int]) -> None:
        """Move toward six counts."""

    def write_speeds(self, speeds: Sequence[int]) -> None:
        """Set each channel's speed."""

    def write_limits(self, speed: int, force_g: int) -> None:
        """Set the speed, and the contact force at which a closing finger stops."""

    def clear_errors(self) -> None:
        """Clear a stall or an over-current."""

    def _read_health(self) -> None:
        self._reads += 1
        if not self.is_surveyed:
            self.survey()
            self.is_surveyed = True
        elif self.health_reads and self._reads % HEALTH_EVERY == 0 and not self.is_in_haste:
            read = self.health_reads[self._health_turn % len(self.health_reads)]
            self._health_turn += 1
            read()


def _whole(values: Array) -> list[int]:
    return [round(value) for value in values.tolist()]


class Bus:
    """A link that carries one request at a time. Only one thread may use it, however many hands it serves."""

    def __init__(self, link: Link, protocol: WireProtocol, clock: Callable[[], float] = time.monotonic) -> None:
        self.link = link
        self.protocol = protocol
        self._clock = clock

    def exchange(self, request: Request) -> bytes:
        """Send a request, and return its reply's data."""
        received = b""
        try:
            self.link.send(request.frame)
            deadline_s = self._clock() + self.link.timeout_s
            while (left_s := deadline_s - self._clock()) > 0.0:
                received = received[-_MOST_NOISE_BYTES:] + self.link.receive(left_s)
                data = request.find(received)
                if data is not None:
                    return data
        except OSError as error:
            self.link.close()
            raise LinkError(f"{error}.") from error
        self.link.recover()
        if received:
            raise LinkError(f"{len(received)} bytes came, but no reply. Check the protocol, baud rate and wiring.")
        raise LinkError("there is no reply. Check the power, the id and the protocol: `hand-retarget inspire probe`.")


class WiredHand(InspireHand):
    """One hand on a bus. Every write passes `_write_block` or `clear_errors`, so no other register can be reached."""

    def __init__(self, bus: Bus, hand_id: int, byte_layout: ByteLayout = "auto") -> None:
        super().__init__(f"{bus.link.name}, id {hand_id}")
        self.health_reads = (
            self._read_temperatures,
            self._read_errors,
            self.read_forces,
            self._read_statuses,
            self._read_errors,
            self.read_forces,
        )
        self._bus = bus
        self._id = hand_id
        self.byte_layout = "packed" if isinstance(bus.protocol, Eb90) else byte_layout
        self._detects_layout = self.byte_layout == "auto"
        self._in_step = False
        self._rest = RestForces()
        self._angles: Sequence[int] = ()

    def survey(self) -> None:
        """No register names the model, so it is told by whether an RH56's registers hold an RH56's values."""
        self.read_angles()
        for read in self.health_reads:
            read()
        working_sensors = sum(temperature in _PLAUSIBLE_C for temperature in self.health.temperatures_c)
        if working_sensors < _LEAST_WORKING_SENSORS or not all(angle in _PLAUSIBLE_ANGLES for angle in self._angles):
            raise UnknownHandError(
                f"its angles {list(self._angles)} and temperatures {list(self.health.temperatures_c)} are not those of "
                "an RH56DFX, BFX, DFTP or E2, so nothing is written to it. Check the model, and byte_layout. "
                "The RH56F1 and RH5DG2 have other registers, and cannot be driven."
            )

    def read_angles(self) -> Array:
        self._angles = struct.unpack("<6h", self._read(registers.ANGLE_ACT, 12))
        return np.array(self._angles, dtype=np.float64)

    def write_angles(self, counts: Sequence[int]) -> None:
        self._write_block(registers.ANGLE_SET, counts)

    def write_speeds(self, speeds: Sequence[int]) -> None:
        self._write_block(registers.SPEED_SET, speeds)

    def write_limits(self, speed: int, force_g: int) -> None:
        self.write_speeds([speed] * 6)
        most_g = next(most_g for most_g in registers.MOST_FORCE_G if force_g <= most_g)
        self._write_block(registers.FORCE_SET, [max(1, min(force_g + rest, most_g)) for rest in self._rest.grams])

    def clear_errors(self) -> None:
        self._exchange(lambda: self._bus.protocol.write(self._id, registers.CLEAR_ERROR, b"\x01"))

    def _write_block(self, address: int, values: Sequence[int]) -> None:
        if len(values) != 6 or not all(value in registers.WRITABLE.get(address, ()) for value in values):
            raise ValueError(f"{list(values)} may not be written to register {address}.")
        self._exchange(lambda: self._bus.protocol.write(self._id, address, struct.pack("<6h", *values)))

    def _read(self, address: int, size: int) -> bytes:
        return self._exchange(lambda: self._bus.protocol.read(self._id, address, size))

    def _exchange(self, request: Callable[[], Request]) -> bytes:
        """A Modbus reply does not name its register, so late forces could pass for angles.

        After any failure, a read of a size that no other has therefore goes first: replies come in order.
        """
        was_in_step = self._in_step
        self._in_step = False
        if not was_in_step:
            self._bus.exchange(self._bus.protocol.read(self._id, registers.ANGLE_ACT, 2))
        data = self._bus.exchange(request())
        self._in_step = True
        return data

    def read_forces(self) -> None:
        self.health.forces_g = struct.unpack("<6h", self._read(registers.FORCE_ACT, 12))
        self._rest.observe(self.health.forces_g, self._angles, self.health.statuses)
        self.health.rest_forces_g = self._rest.grams

    def _read_errors(self) -> None:
        self.health.errors = self._read_bytes(registers.ERROR)

    def _read_statuses(self) -> None:
        self.health.statuses = self._read_bytes(registers.STATUS)

    def _read_temperatures(self) -> None:
        if self._detects_layout:  # Each time, so that one damaged reply cannot hide faults for good.
            data = self._read(registers.TEMP, 6)
            has_empty_high_bytes = any(data) and not any(data[1::2])
            self.byte_layout = "words" if has_empty_high_bytes else "packed"
            if self.byte_layout == "packed":
                self.health.temperatures_c = tuple(data)
                return
        self.health.temperatures_c = self._read_bytes(registers.TEMP)

    def _read_bytes(self, address: int) -> tuple[int, ...]:
        if self.byte_layout == "auto":
            self._read_temperatures()
        if self.byte_layout == "words":
            return tuple(self._read(address, 12)[::2])
        data = self._read(address, 6)
        return tuple(swapped_bytes(data) if self.byte_layout == "swapped" else data)
