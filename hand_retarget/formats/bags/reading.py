"""A bag's messages. What is missing is always said, and a bag never reads as empty without a reason."""

from __future__ import annotations

import contextlib
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rosbags.serde import SerdeError

from hand_retarget.core.errors import InputError
from hand_retarget.core.files import check_size
from hand_retarget.core.transforms import read_plane
from hand_retarget.episode.channels import DIAGNOSTICS, MARKER, POINT_CLOUD, STRING, TF
from hand_retarget.formats.bags.codecs import CODECS, typestore
from hand_retarget.formats.bags.storage import DAMAGE, Stored, read_storage, unpack_message
from hand_retarget.formats.bags.summary import STORAGE_SUFFIXES, Summary, read_summary

PICTURE_KINDS = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_PLAYED_KINDS = (*CODECS, POINT_CLOUD, STRING, TF, MARKER, "visualization_msgs/msg/MarkerArray")
_READ_KINDS = (*_PLAYED_KINDS, *PICTURE_KINDS, DIAGNOSTICS)
_LARGEST_CLOUD_BYTES = 8192  # A hand's; a camera's is passed over.


class Bag:
    """A bag's folder or storage file.

    Args:
        path: Where it is.
        heard: Messages that it holds in place of any file's. `path` is then only its name.

    Attributes:
        summary: What its metadata say.
        counts: How many messages each topic has, as far as it has been scanned.
        notes: What is missing or damaged, likewise.
    """

    def __init__(self, path: Path, heard: list[Stored] | None = None) -> None:
        if heard is None and not path.exists():
            raise InputError(f"{path}: does not exist. Give a bag's folder, or its .db3 or .mcap file.")
        self.path = path
        self._heard = heard
        self.summary = read_summary(path) if heard is None else Summary([], {}, False, {}, {})
        self.counts = Counter[str]()
        self.notes: list[str] = []
        self._damaged = Counter[str]()
        self._decoded_bytes = 0

    @property
    def table(self) -> list[float] | None:
        """The plane of the table, if the bag was written from a motion that had one."""
        table = self.summary.input.get("table") or self.summary.retargeting.get("table")
        return read_plane(table).tolist() if table else None

    def scan(self) -> Iterator[Stored]:
        """Yield the messages as they are stored, one at a time, but for point clouds too large to be a hand's."""
        self.counts = Counter()
        self.notes = []
        self._damaged = Counter()
        self._decoded_bytes = 0
        for message in self._messages():
            self.counts[message.topic] += 1
            if message.kind != POINT_CLOUD or len(message.raw) <= _LARGEST_CLOUD_BYTES:
                yield message
        lacking = Counter(self.summary.counts) - self.counts
        if lacking:
            parts = (f"{count} of {self.summary.counts[topic]} on {topic}" for topic, count in lacking.items())
            self.notes.append(f"Messages are missing: {', '.join(parts)}.")
        self.notes += [f"{count} messages on {topic} are damaged." for topic, count in self._damaged.items()]
        if not self.counts:
            cause = " ".join([f"{self.path}: has no message that can be read.", *self.notes])
            raise InputError(f"{cause} Record it again.")

    def decode(self, message: Stored) -> Any:
        """Decode a message whose numbers are to be kept. If it is damaged, note that and return None."""
        self._decoded_bytes += len(message.raw)
        check_size(self.path, self._decoded_bytes)
        content = decode(message)
        if content is None:
            self._damaged[message.topic] += 1
        return content

    def load(self) -> list[Stored]:
        """Return the messages that a replay plays, in the order of their times."""
        messages = []
        size_bytes = 0
        for message in self.scan():
            if message.kind in _PLAYED_KINDS:
                messages.append(message)
                size_bytes += len(message.raw)
                check_size(self.path, size_bytes)
        return sorted(messages, key=lambda message: message.at_ns)

    def _messages(self) -> Iterator[Stored]:
        if self._heard is not None:
            yield from self._heard
            return
        for file in self._files():
            yield from self._read(file)

    def _files(self) -> list[Path]:
        if not self.path.is_dir():
            return [self.path]
        present = {file.name for file in self.path.iterdir() if file.suffix in STORAGE_SUFFIXES}
        self.notes += [f"{name} is missing." for name in self.summary.files if name not in present]
        if not self.summary.files:
            self.notes.append("metadata.yaml is missing or damaged, so the recording may have been cut short.")
        names = present.intersection(self.summary.files) or present
        return [self.path / name for name in sorted(names, key=_numbers_in)]

    def _read(self, file: Path) -> Iterator[Stored]:
        before = self.counts.total()
        try:
            for message in read_storage(file):
                is_packed = self.summary.compresses_messages and message.kind in _READ_KINDS
                yield message._replace(raw=unpack_message(message.raw)) if is_packed else message
        except DAMAGE as error:
            count = self.counts.total() - before
            self.notes.append(f"{file.name} is truncated or damaged after {count} messages ({error}).")


def _numbers_in(name: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", name)]


def decode(message: Stored) -> Any:
    """Return a message as an object with its fields, or None if it is damaged."""
    for surplus in (0, 4, 8):  # rclpy's serialize_message pads some messages, which rosbags refuses.
        with contextlib.suppress(SerdeError, AssertionError, *DAMAGE):
            return typestore().deserialize_cdr(message.raw[: len(message.raw) - surplus], message.kind)
    return None
