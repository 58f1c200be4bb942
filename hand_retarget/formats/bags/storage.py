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
from collections.abc import Container, Iterator
from contextlib import closing
from pathlib import Path
from typing import IO, Any, NamedTuple

import lz4.frame

from hand_retarget.formats.bags.summary import PACKED_SUFFIXES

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
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_LZ4_MAGIC = b"\x04\x22\x4d\x18"
_LARGEST_CHUNK_BYTES = 128 << 20
_ALWAYS_UNPACKED_BYTES = 256 << 20
_MOST_COMPRESSION = 1000
"""Of a whole file. Recorded messages shrink about tenfold, and a simulator's pictures some hundredfold."""
_MOST_COMPRESSION_ON_DISK = 100
"""A database must be unpacked onto the disk before it is read."""
_BLOCK_BYTES = 1 << 20


class Stored(NamedTuple):
    """A message as CDR bytes, with the time at which it was recorded."""

    topic: str
    kind: str
    at_ns: int
    raw: bytes


class _Allowance:
    """What one file may unpack to, in all its layers together."""

    def __init__(self, path: Path, most_compression: int) -> None:
        self._left_bytes = max(_ALWAYS_UNPACKED_BYTES, most_compression * path.stat().st_size)

    def spend(self, size_bytes: int) -> None:
        self._left_bytes -= size_bytes
        if self._left_bytes < 0:
            raise ValueError("it unpacks to far more than a recording does; if it is one, give it uncompressed")


def read_storage(path: Path, kinds: Container[str] = (), topic: str | None = None) -> Iterator[Stored]:
    """Yield the messages of a sqlite3 or MCAP file. The file, its chunks or its messages may be zstd or LZ4.

    Args:
        path: The file.
        kinds: The types whose messages are unpacked, if each was compressed. A damaged one is then empty.
        topic: The only topic to yield, if one is given.
    """
    allowance = _Allowance(path, _MOST_COMPRESSION)
    for message in _read_file(path, allowance, topic):
        if topic not in (None, message.topic):
            continue
        # No message in CDR begins as these do, so a bag whose metadata are lost is read too.
        if message.raw.startswith((_ZSTD_MAGIC, _LZ4_MAGIC)) and message.kind in kinds:
            yield message._replace(raw=_unpacked_message(message.raw, allowance))
        else:
            yield message


def _read_file(path: Path, allowance: _Allowance, topic: str | None) -> Iterator[Stored]:
    is_packed = path.suffix in PACKED_SUFFIXES
    opener: Any = open
    if is_packed:
        opener = lz4.frame.open if path.suffix == ".lz4" else zstd.open
    with opener(path, "rb") as stream:
        head = stream.read(len(_MCAP_MAGIC))
        if head == _MCAP_MAGIC:
            yield from _Mcap(allowance).read(stream)
        elif is_packed:
            yield from _read_packed_sqlite(head, stream, _Allowance(path, _MOST_COMPRESSION_ON_DISK))
        else:
            yield from _read_sqlite(path, topic)


def _unpacked_message(raw: bytes, allowance: _Allowance) -> bytes:
    decompressor: Any = zstd.ZstdDecompressor() if raw.startswith(_ZSTD_MAGIC) else lz4.frame.LZ4FrameDecompressor()
    try:
        message: bytes = decompressor.decompress(raw, _LARGEST_CHUNK_BYTES)
    except DAMAGE:
        allowance.spend(_MOST_COMPRESSION * len(raw))  # It is not known how much was unpacked before the damage.
        return b""
    allowance.spend(len(message))
    return message if decompressor.eof else b""


def _read_packed_sqlite(head: bytes, stream: IO[bytes], allowance: _Allowance) -> Iterator[Stored]:
    with tempfile.NamedTemporaryFile() as unpacked:
        unpacked.write(head)
        cut: Exception | None = None
        try:
            while block := stream.read(_BLOCK_BYTES):
                allowance.spend(len(block))
                unpacked.write(block)
        except (EOFError, RuntimeError, zstd.ZstdError) as error:
            cut = error
        unpacked.flush()
        yield from _read_sqlite(Path(unpacked.name))
        if cut:
            raise cut


def _check_tables(database: sqlite3.Connection) -> None:
    """A view or a computed column would let a few bytes stand for any amount of work."""
    for table in ("topics", "messages"):
        kinds = database.execute("SELECT type FROM sqlite_master WHERE lower(name) = ?", [table]).fetchall()
        is_hidden = [column[-1] for column in database.execute(f"PRAGMA table_xinfo({table})")]
        if kinds != [("table",)] or any(is_hidden):
            raise ValueError(f"it has no plain table of {table}")


def _read_sqlite(path: Path, wanted: str | None = None) -> Iterator[Stored]:
    """If one topic is wanted, the others' messages are never fetched. They may be another camera's pictures."""
    with tempfile.TemporaryDirectory() as scratch:
        address = f"{path.absolute().as_uri()}?immutable=1"
        journals = [file for file in (Path(f"{path}-wal"), Path(f"{path}-journal")) if file.exists()]
        if journals:  # A killed recorder's. Settling them writes, so a copy is opened.
            for file in (path, *journals):
                shutil.copyfile(file, Path(scratch, file.name))
            address = Path(scratch, path.name).as_uri()
        with closing(sqlite3.connect(address, uri=True)) as database:
            database.execute("PRAGMA writable_schema = ON")  # Or a file shorter than its header says is refused whole.
            _check_tables(database)
            listed = database.execute("SELECT id, name, type FROM topics")
            topics = {number: (str(topic), str(kind)) for number, topic, kind in listed}
            # Every row is still visited. A scan that skipped some would lose its last message to a damaged end.
            is_wanted = ":wanted IS NULL OR topic_id IN (SELECT id FROM topics WHERE name = :wanted)"
            query = (
                f"SELECT topic_id, timestamp, CASE WHEN {is_wanted} THEN data ELSE x'' END FROM messages ORDER BY id"
            )
            for number, at_ns, raw in database.execute(query, {"wanted": wanted}):
                if number not in topics:
                    raise ValueError("a message is of no topic")
                topic, kind = topics[number]
                yield Stored(topic, kind, int(at_ns), bytes(memoryview(raw)))


class _Mcap:
    """The mcap library's stream reader passes over zeroed and damaged records in silence, so it is not used."""

    def __init__(self, allowance: _Allowance) -> None:
        self._allowance = allowance
        self._kinds: dict[int, str] = {}
        self._channels: dict[int, tuple[str, str]] = {}
        self._ended = False

    def read(self, stream: IO[bytes]) -> Iterator[Stored]:
        yield from self._records(stream)
        if not self._ended:
            raise EOFError("it has no end")

    def _records(self, stream: IO[bytes]) -> Iterator[Stored]:
        while len(head := stream.read(9)) == 9 and not self._ended:
            code, size = struct.unpack("<BQ", head)
            body = stream.read(min(size, _LARGEST_CHUNK_BYTES))
            self._allowance.spend(len(head) + len(body))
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
