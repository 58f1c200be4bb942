"""Read a message without decoding it, when it differs from its topic's last only in its stamp and its numbers.

Nearly every message does, and this takes a tenth of the time.
"""

from __future__ import annotations

import struct
import sys
from typing import NamedTuple

_NATIVE_CDR = b"\x00\x01" if sys.byteorder == "little" else b"\x00\x00"
_STAMP = struct.Struct("=4xiI")


class Layout(NamedTuple):
    """A message's length, and its bytes on either side of its numbers. Its stamp comes before them all."""

    size: int
    before: bytes
    after: bytes

    @classmethod
    def around(cls, raw: bytes, numbers: bytes) -> Layout | None:
        """Return the layout of a message that has been decoded, unless it is not certain where these bytes of it are.

        With no numbers, only a message that differs in nothing but its stamp fits.
        """
        start = raw.rfind(numbers, _STAMP.size)
        is_repeated = bool(numbers) and raw.find(numbers, _STAMP.size) != start
        if start < 0 or is_repeated or not raw.startswith(_NATIVE_CDR):
            return None
        return cls(len(raw), raw[_STAMP.size : start], raw[start + len(numbers) :])

    def read(self, raw: bytes) -> tuple[float, bytes] | None:
        """Return a message's stamp in seconds and the bytes of its numbers, if it fits."""
        size, before, after = self
        is_alike = len(raw) == size and raw.startswith(before, _STAMP.size) and raw.endswith(after)
        if not (is_alike and raw.startswith(_NATIVE_CDR)):
            return None
        seconds, nanoseconds = _STAMP.unpack_from(raw)
        return seconds + 1e-9 * nanoseconds, raw[_STAMP.size + len(before) : size - len(after)]
