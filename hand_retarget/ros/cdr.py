"""Messages kept as their serialized bytes, in which only the stamps and numbers change."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from rclpy.serialization import serialize_message

from hand_retarget.core.transforms import Array

_MARK = Time(sec=0x7A5B3C1D, nanosec=0x1D3C5B7A)
_STAMP = struct.Struct("=iI")
_NO_NUMBERS = np.empty(0)


class Template:
    """`build` makes a message from a stamp and so many float64s. Filling its bytes is thirty times quicker for TF."""

    def __init__(self, build: Callable[[Time, Sequence[float]], Any], count: int) -> None:
        marks = np.pi + np.arange(count)
        message = build(_MARK, marks.tolist())
        raw = serialize_message(message)
        self._bytes = np.frombuffer(bytearray(raw), np.uint8)
        self._stamps = _places(raw, [_STAMP.pack(_MARK.sec, _MARK.nanosec)])
        self._numbers = _places(raw, [mark.tobytes() for mark in marks]).ravel()

    def filled(self, stamp: Time, numbers: Array = _NO_NUMBERS) -> bytes:
        """Return the message's bytes, which a publisher takes as they are."""
        self._bytes[self._stamps] = np.frombuffer(_STAMP.pack(stamp.sec, stamp.nanosec), np.uint8)
        self._bytes[self._numbers] = np.frombuffer(numbers.tobytes(), np.uint8)
        return self._bytes.tobytes()


def _places(raw: bytes, marks: Sequence[bytes]) -> Any:
    """Return the places of each byte of each mark, a row for each time that one occurs."""
    starts = [start for mark in marks for start in range(0, len(raw), 4) if raw.startswith(mark, start)]
    return np.array(starts, dtype=np.intp)[:, None] + np.arange(8)
