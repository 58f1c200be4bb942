"""Serialized TFMessages, read without decoding them whole. Most of a recording is TF, of which little is needed."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator
from typing import NamedTuple

_HEADER_BYTES = 4
_STAMP_BYTES = 8
_TRANSFORM_BYTES = 56


class Edge(NamedTuple):
    """One transform of a serialized TFMessage. Its stamp's bytes begin at `place`."""

    parent: str
    child: str
    stamp_ns: int
    place: int
    pose: tuple[float, ...]


def edges_in(raw: bytes) -> Iterator[Edge]:
    """Yield a serialized TFMessage's transforms. A damaged one ends early."""
    order = byte_order(raw)
    place = _HEADER_BYTES + 4
    try:
        for _ in range(struct.unpack_from(f"{order}I", raw, _HEADER_BYTES)[0]):
            seconds, nanoseconds = struct.unpack_from(f"{order}iI", raw, place)
            start = place
            names = []
            place += _STAMP_BYTES
            for _ in ("parent", "child"):
                (size,) = struct.unpack_from(f"{order}I", raw, place)
                names.append(raw[place + 4 : place + 3 + size].decode().lstrip("/"))
                place += 4 + size + -size % 4
            place += -(place - _HEADER_BYTES) % 8  # CDR aligns each number to its size.
            pose = struct.unpack_from(f"{order}7d", raw, place)
            place += _TRANSFORM_BYTES
            yield Edge(names[0], names[1], seconds * 10**9 + nanoseconds, start, pose)
    except (struct.error, UnicodeDecodeError):
        return


def restamped(raw: bytes, new_stamp_ns: Callable[[int], int]) -> bytes:
    """Return a serialized TFMessage with each stamp changed."""
    changed = bytearray(raw)
    for edge in edges_in(raw):
        struct.pack_into(f"{byte_order(raw)}iI", changed, edge.place, *divmod(new_stamp_ns(edge.stamp_ns), 10**9))
    return bytes(changed)


def byte_order(raw: bytes) -> str:
    """Return a serialized message's byte order, as `struct` writes it."""
    return "<" if raw[1:2] == b"\x01" else ">"
