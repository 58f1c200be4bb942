"""The three wire protocols, as requests that each know their reply. Data is little-endian on all of them."""

from __future__ import annotations

import itertools
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from hand_retarget.core.errors import LinkError

_EB90_READ = 0x11
_EB90_WRITE = 0x12
_READ_REGISTERS = 3
_WRITE_REGISTER = 6
_WRITE_REGISTERS = 16
_EXCEPTION = 0x80
"""Modbus sets this bit of the function's code in a refusal."""

_ReplyFinder = Callable[[bytes, bytes, int], Iterator[bytes]]
"""Yields the protocol data units, among the bytes received, that have a given start and size."""


class Request(NamedTuple):
    """`find` returns the reply's data if it is anywhere among the bytes received, and passes over all else."""

    frame: bytes
    find: Callable[[bytes], bytes | None]


class WireProtocol(Protocol):
    """Builds requests for one address and a number of bytes."""

    def read(self, hand_id: int, address: int, size: int) -> Request: ...
    def write(self, hand_id: int, address: int, data: bytes) -> Request: ...


class Eb90:
    """The maker's serial frames: a header, id, length, command, address, data, and their sum."""

    def read(self, hand_id: int, address: int, size: int) -> Request:
        return self._request(hand_id, _EB90_READ, address, bytes([size]), size)

    def write(self, hand_id: int, address: int, data: bytes) -> Request:
        return self._request(hand_id, _EB90_WRITE, address, data, 1)

    def _request(self, hand_id: int, command: int, address: int, data: bytes, reply_size: int) -> Request:
        body = struct.pack("<BBBH", hand_id, len(data) + 3, command, address) + data
        start = b"\x90\xeb" + struct.pack("<BBBH", hand_id, reply_size + 3, command, address)

        def find(received: bytes) -> bytes | None:
            for frame in _frames(received, start, len(start) + reply_size + 1):
                if sum(frame[2:-1]) % 256 == frame[-1]:
                    return frame[len(start) : -1]
            return None

        return Request(b"\xeb\x90" + body + bytes([sum(body) % 256]), find)


class _Modbus(ABC):
    """The hand's addressing is its own: the byte address goes unchanged, with a count of 16-bit words."""

    def read(self, hand_id: int, address: int, size: int) -> Request:
        unit = struct.pack(">BHH", _READ_REGISTERS, address, size // 2)
        return self._request(hand_id, unit, bytes([_READ_REGISTERS, size]), size)

    def write(self, hand_id: int, address: int, data: bytes) -> Request:
        if len(data) <= 2:
            single = struct.pack(">BHH", _WRITE_REGISTER, address, int.from_bytes(data, "little"))
            return self._request(hand_id, single, single, 0)
        start = struct.pack(">BHH", _WRITE_REGISTERS, address, len(data) // 2)
        return self._request(hand_id, start + bytes([len(data)]) + swapped_bytes(data), start, 0)

    def _request(self, hand_id: int, unit: bytes, reply_start: bytes, reply_size: int) -> Request:
        frame, replies = self._framed(hand_id, unit)

        def find(received: bytes) -> bytes | None:
            reply = next(replies(received, reply_start, len(reply_start) + reply_size), None)
            if reply is not None:
                return swapped_bytes(reply[len(reply_start) :])
            refusal = next(replies(received, bytes([unit[0] | _EXCEPTION]), 2), None)
            if refusal is not None:
                raise LinkError(f"the hand refused a request, with Modbus exception {refusal[1]}. Is it an RH56?")
            return None

        return Request(frame, find)

    @abstractmethod
    def _framed(self, hand_id: int, unit: bytes) -> tuple[bytes, _ReplyFinder]:
        """Return a protocol data unit's frame, and what finds the replies to it."""


class ModbusRtu(_Modbus):
    """Modbus on a serial line."""

    def _framed(self, hand_id: int, unit: bytes) -> tuple[bytes, _ReplyFinder]:
        def replies(received: bytes, start: bytes, size: int) -> Iterator[bytes]:
            frames = _frames(received, bytes([hand_id]) + start, size + 3)
            return (frame[1:-2] for frame in frames if _crc(frame[:-2]) == frame[-2:])

        body = bytes([hand_id]) + unit
        return body + _crc(body), replies


class ModbusTcp(_Modbus):
    """Modbus on TCP. Some hands echo a transaction's number off by one, and they ignore the unit's."""

    def __init__(self) -> None:
        self._transactions = itertools.count(1)

    def _framed(self, hand_id: int, unit: bytes) -> tuple[bytes, _ReplyFinder]:
        transaction = next(self._transactions) % 2**16

        def replies(received: bytes, start: bytes, size: int) -> Iterator[bytes]:
            for slip in (0, -1, 1):
                frames = _frames(received, struct.pack(">HHH", (transaction + slip) % 2**16, 0, size + 1), size + 7)
                yield from (frame[7:] for frame in frames if frame.startswith(start, 7))

        return struct.pack(">HHHB", transaction, 0, len(unit) + 1, hand_id) + unit, replies


def _frames(received: bytes, start: bytes, size: int) -> Iterator[bytes]:
    place = received.find(start)
    while 0 <= place <= len(received) - size:
        yield received[place : place + size]
        place = received.find(start, place + 1)


def swapped_bytes(words: bytes) -> bytes:
    """Return 16-bit words in the other byte order."""
    return bytes(words[place ^ 1] for place in range(len(words)))


def _crc(body: bytes) -> bytes:
    crc = 0xFFFF
    for byte in body:
        crc ^= byte
        for _ in range(8):
            carry = crc & 1
            crc >>= 1
            if carry:
                crc ^= 0xA001
    return crc.to_bytes(2, "little")
