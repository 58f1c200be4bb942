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
"""A stamp whose bytes occur in no message by chance."""
_STAMP = struct.Struct("=iI")
_NO_NUMBERS = np.empty(0)


class Template:
    """A serialized message that is filled in anew. For TF, that is thirty times quicker than serializing it.

    The message is built once with marks for its values, which are then looked for in its bytes.

    Args:
        build: Makes the message from a stamp and some float64s.
        count: How many float64s it takes.
    """

    def __init__(self, build: Callable[[Time, Sequence[float]], Any], count: int) -> None:
        marks = np.pi + np.arange(count)
        raw = serialize_message(build(_MARK, marks.tolist()))
        self._bytes = np.frombuffer(bytearray(raw), np.uint8)
        self._stamp_places = _places(raw, [_STAMP.pack(_MARK.sec, _MARK.nanosec)])
        self._number_places = _places(raw, [mark.tobytes() for mark in marks]).ravel()

    def filled(self, stamp: Time, numbers: Array = _NO_NUMBERS) -> bytes:
        """Return the message's bytes, which a publisher takes as they are."""
        self._bytes[self._stamp_places] = np.frombuffer(_STAMP.pack(stamp.sec, stamp.nanosec), np.uint8)
        self._bytes[self._number_places] = np.frombuffer(numbers.tobytes(), np.uint8)
        return self._bytes.tobytes()


def _places(raw: bytes, marks: Sequence[bytes]) -> Any:
    """Return the indices in `raw` of some eight-byte marks: shape (occurrences, 8), in the order of the marks."""
    starts = []
    for mark in marks:
        starts += [start for start in range(0, len(raw), 4) if raw.startswith(mark, start)]
    return np.array(starts, dtype=np.intp)[:, None] + np.arange(8)
