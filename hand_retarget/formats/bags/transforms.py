"""Serialized TFMessages, read without decoding them whole. Most of a recording is TF, of which little is needed."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator
from typing import NamedTuple

_HEADER_BYTES = 4
_FIELDS = {order: [struct.Struct(order + field) for field in ("I", "iI", "7d")] for order in "<>"}
"""A count, a stamp and a transform, in each byte order."""


class Edge(NamedTuple):
    """One transform of a serialized TFMessage. Its stamp's bytes begin at `place`."""

    parent: str
    child: str
    stamp_ns: int
    place: int
    pose: tuple[float, ...]


def edges_in(raw: bytes, until_parent: tuple[str, ...] = ()) -> Iterator[Edge]:
    """Yield a serialized TFMessage's transforms, until a parent's name has one of some beginnings, or any damage."""
    count, stamp, transform = _FIELDS[byte_order(raw)]
    place = _HEADER_BYTES + count.size
    try:
        for _ in range(count.unpack_from(raw, _HEADER_BYTES)[0]):
            start = place
            parent, place = _name_at(raw, start + stamp.size, count)
            if parent.startswith(until_parent):
                return
            child, place = _name_at(raw, place, count)
            place += -(place - _HEADER_BYTES) % 8  # CDR aligns each number to its size.
            seconds, nanoseconds = stamp.unpack_from(raw, start)
            yield Edge(parent, child, seconds * 10**9 + nanoseconds, start, transform.unpack_from(raw, place))
            place += transform.size
    except (struct.error, UnicodeDecodeError):
        return


def _name_at(raw: bytes, place: int, count: struct.Struct) -> tuple[str, int]:
    """Return a frame's name, and the place after it."""
    (size,) = count.unpack_from(raw, place)
    return raw[place + 4 : place + 3 + size].decode().lstrip("/"), place + 4 + size + -size % 4


def restamped(raw: bytes, new_stamp_ns: Callable[[int], int]) -> bytes:
    """Return a serialized TFMessage with each stamp changed."""
    changed = bytearray(raw)
    for edge in edges_in(raw):
        struct.pack_into(f"{byte_order(raw)}iI", changed, edge.place, *divmod(new_stamp_ns(edge.stamp_ns), 10**9))
    return bytes(changed)


def byte_order(raw: bytes) -> str:
    """Return a serialized message's byte order, as `struct` writes it."""
    return "<" if raw[1:2] == b"\x01" else ">"
