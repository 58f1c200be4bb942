"""What the driver needs of a hand, and the hand that it reaches over a wire."""

from __future__ import annotations

import struct
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from hand_retarget.core.errors import LinkError, UnknownHandError
from hand_retarget.core.transforms import Array
from hand_retarget.hardware.inspire import registers
from hand_retarget.hardware.inspire.links import Link
from hand_retarget.hardware.inspire.protocols import Eb90, Request, WireProtocol
from hand_retarget.hardware.inspire.rest_forces import RestForces

ByteLayout = Literal["auto", "packed", "swapped", "words"]
_MOST_NOISE_BYTES = 4096
_PLAUSIBLE_ANGLES = range(-100, 1101)
_PLAUSIBLE_C = range(3, 121)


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


@dataclass
class Device:
    """A hand. Each call raises `LinkError` if it fails. Some hands offer only the angles."""

    name: str
    health: Health = field(default_factory=Health)
    health_reads: Sequence[Callable[[], None]] = ()
    """Each refreshes part of `health`; the driver takes them in turn."""

    def survey(self) -> None:
        """Read all of `health`. Raise `UnknownHandError` if the readings are not those of a hand that may be driven."""

    def read_angles(self) -> Array:
        """Return the measured counts."""
        raise NotImplementedError

    def refusal(self) -> str:
        """Return why nothing may be written now, though the hand can be read. It is empty if nothing forbids it."""
        return ""

    def read_forces(self) -> None:
        """Refresh the forces in `health`."""

    def write_speeds(self, speeds: Sequence[int]) -> None:
        """Set each channel's speed."""

    def write_angles(self, counts: Sequence[int]) -> None:
        """Move toward these counts."""
        raise NotImplementedError

    def write_limits(self, speed: int, force_g: int) -> None:
        """Set the speed, and the contact force at which a closing finger stops."""

    def clear_errors(self) -> None:
        """Clear a stall or an over-current."""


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
                if (data := request.find(received)) is not None:
                    return data
        except OSError as error:
            self.link.close()
            raise LinkError(f"{error}.") from error
        self.link.recover()
        if received:
            raise LinkError(f"{len(received)} bytes came, but no reply. Check the protocol, baud rate and wiring.")
        raise LinkError("there is no reply. Check the power, the id and the protocol: `hand-retarget inspire probe`.")


class WiredHand(Device):
    """One hand on a bus. Every write passes `_write_block` or `clear_errors`, so no other register can be reached."""

    def __init__(self, bus: Bus, hand_id: int, byte_layout: ByteLayout = "auto") -> None:
        super().__init__(f"{bus.link.name}, id {hand_id}")
        self.health_reads = (
            *(self._read_temperatures, self._read_errors, self.read_forces),
            *(self._read_statuses, self._read_errors, self.read_forces),
        )
        self._bus = bus
        self._id = hand_id
        self._stated_layout = self.byte_layout = "packed" if isinstance(bus.protocol, Eb90) else byte_layout
        self._in_step = False
        self._rest = RestForces()
        self._angles: Sequence[int] = ()

    def survey(self) -> None:
        """No register names the model, so it is told by whether an RH56's registers hold an RH56's values."""
        self.read_angles()
        for read in self.health_reads:
            read()
        working_sensors = sum(temperature in _PLAUSIBLE_C for temperature in self.health.temperatures_c)
        if working_sensors < 5 or not all(angle in _PLAUSIBLE_ANGLES for angle in self._angles):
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
        if self._stated_layout == "auto":  # Each time, so that one damaged reply cannot hide faults for good.
            first_words = self._read(registers.TEMP, 6)
            self.byte_layout = "words" if any(first_words) and not any(first_words[1::2]) else "packed"
            if self.byte_layout == "packed":
                self.health.temperatures_c = tuple(first_words)
                return
        self.health.temperatures_c = self._read_bytes(registers.TEMP)

    def _read_bytes(self, address: int) -> tuple[int, ...]:
        if self.byte_layout == "auto":
            self._read_temperatures()
        if self.byte_layout == "words":
            return tuple(self._read(address, 12)[::2])
        data = self._read(address, 6)
        return tuple(data[channel ^ (self.byte_layout == "swapped")] for channel in range(6))
