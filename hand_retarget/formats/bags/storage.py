"""The messages of one storage file, from its start for as long as it is sound.

rosbags reads by the index, and refuses a file that lacks its end: just the one that a killed recorder leaves.
"""

from __future__ import annotations

import io
import shutil
import sqlite3
import struct
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import BinaryIO, NamedTuple

import lz4.frame

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    LookupError,
    TypeError,
    RuntimeError,
    struct.error,
    sqlite3.Error,
    zstd.ZstdError,
)
"""What `read_storage` may raise, after the last message that it could read."""
_MCAP_MAGIC = b"\x89MCAP0\r\n"
_FOOTER = 2
_SCHEMA = 3
_CHANNEL = 4
_MESSAGE = 5
_CHUNK = 6
_MESSAGE_HEAD_BYTES = 22
_CHUNK_HEAD_BYTES = 28
_LARGEST_CHUNK_BYTES = 256 << 20
_MOST_COMPRESSION = 1000
"""Of a whole file. Recorded messages shrink about tenfold."""


class Stored(NamedTuple):
    """A message as CDR bytes, with the time at which it was recorded."""

    topic: str
    kind: str
    at_ns: int
    raw: bytes


def read_storage(path: Path) -> Iterator[Stored]:
    """Yield the messages of a sqlite3 or MCAP file, which may be compressed whole."""
    if path.suffix == ".zstd":
        with tempfile.NamedTemporaryFile() as unpacked, zstd.open(path) as packed:
            try:
                while block := packed.read(1 << 20):
                    unpacked.write(block)
                    if unpacked.tell() > max(_LARGEST_CHUNK_BYTES, _MOST_COMPRESSION * path.stat().st_size):
                        raise ValueError("it unpacks to far more than any recording does")
            finally:
                unpacked.flush()
                yield from read_storage(Path(unpacked.name))
        return
    with path.open("rb") as stream:
        if stream.read(len(_MCAP_MAGIC)) != _MCAP_MAGIC:
            yield from _read_sqlite(path)
            return
        yield from _Mcap().read(stream)


def unpack_message(raw: bytes) -> bytes:
    """Return a message of a bag that compresses each."""
    decompressor = zstd.ZstdDecompressor()
    message = decompressor.decompress(raw, _LARGEST_CHUNK_BYTES)
    if not decompressor.eof:
        raise EOFError("a message is cut short, or far too large")
    return bytes(message)


def _read_sqlite(path: Path) -> Iterator[Stored]:
    with tempfile.TemporaryDirectory() as scratch:
        address = f"{path.absolute().as_uri()}?immutable=1"
        journals = [file for file in (Path(f"{path}-wal"), Path(f"{path}-journal")) if file.exists()]
        if journals:  # A killed recorder's. Settling them writes, so a copy is opened.
            for file in (path, *journals):
                shutil.copyfile(file, Path(scratch, file.name))
            address = Path(scratch, path.name).as_uri()
        with closing(sqlite3.connect(address, uri=True)) as database:
            database.execute("PRAGMA writable_schema = ON")  # Or a file shorter than its header says is refused whole.
            listed = database.execute("SELECT id, name, type FROM topics")
            topics = {number: (str(topic), str(kind)) for number, topic, kind in listed}
            for number, at_ns, raw in database.execute("SELECT topic_id, timestamp, data FROM messages ORDER BY id"):
                topic, kind = topics[number]
                yield Stored(topic, kind, int(at_ns), bytes(memoryview(raw)))


class _Mcap:
    """The mcap library's stream reader passes over zeroed and damaged records in silence, so it is not used."""

    def __init__(self) -> None:
        self._kinds: dict[int, str] = {}
        self._channels: dict[int, tuple[str, str]] = {}
        self._ended = False

    def read(self, stream: BinaryIO) -> Iterator[Stored]:
        yield from self._records(stream)
        if not self._ended:
            raise EOFError("it has no end")

    def _records(self, stream: BinaryIO) -> Iterator[Stored]:
        while len(head := stream.read(9)) == 9 and not self._ended:
            code, size = struct.unpack("<BQ", head)
            body = stream.read(min(size, _LARGEST_CHUNK_BYTES))
            if code == 0 or (code == _CHUNK and isinstance(stream, io.BytesIO)):  # Chunks hold no chunks.
                raise ValueError("a record is of no valid kind")
            if code == _CHUNK:
                yield from self._records(io.BytesIO(_unpacked(body)))
            elif len(body) < size:
                raise EOFError("it ends within a record")
            elif code == _MESSAGE:
                channel, _, at_ns = struct.unpack_from("<HIQ", body)
                topic, kind = self._channels[channel]
                yield Stored(topic, kind, at_ns, body[_MESSAGE_HEAD_BYTES:])
            elif code == _SCHEMA:
                self._kinds[struct.unpack_from("<H", body)[0]] = _text(body, 2)
            elif code == _CHANNEL:
                channel, schema = struct.unpack_from("<HH", body)
                self._channels[channel] = _text(body, 4), self._kinds.get(schema, "")
            elif code == _FOOTER:
                self._ended = True


def _text(body: bytes, place: int) -> str:
    (size,) = struct.unpack_from("<I", body, place)
    return body[place + 4 : place + 4 + size].decode()


def _unpacked(chunk: bytes) -> bytes:
    """Return a chunk's records, or as many as are there."""
    compression = _text(chunk, _CHUNK_HEAD_BYTES)
    records = chunk[_CHUNK_HEAD_BYTES + 4 + len(compression) + 8 :]
    if not compression:
        return records
    decompressor = {"zstd": zstd.ZstdDecompressor, "lz4": lz4.frame.LZ4FrameDecompressor}[compression]()
    return bytes(decompressor.decompress(records, _LARGEST_CHUNK_BYTES))
