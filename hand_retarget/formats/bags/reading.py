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
from hand_retarget.episode.channels import (
    DIAGNOSTICS,
    MARKER,
    NO_PART,
    POINT_CLOUD,
    STRING,
    TF,
    UNSTAMPED,
    channel_on,
)
from hand_retarget.formats.bags.codecs import CODECS, typestore
from hand_retarget.formats.bags.layouts import Layout
from hand_retarget.formats.bags.storage import DAMAGE, Stored, read_storage
from hand_retarget.formats.bags.summary import PACKED_SUFFIXES, STORAGE_SUFFIXES, Summary, read_summary

PICTURE_KINDS = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_PLAYED_KINDS = (*CODECS, POINT_CLOUD, STRING, TF, MARKER, "visualization_msgs/msg/MarkerArray")
_READ_KINDS = (*_PLAYED_KINDS, *PICTURE_KINDS, DIAGNOSTICS, *UNSTAMPED)
_LARGEST_CLOUD_BYTES = 8192  # A hand's; a camera's is passed over.
_LARGEST_MESSAGE_BYTES = 8 << 20  # Of any but a picture. Decoded, it can take twenty times as much.


class Bag:
    """A bag's folder or storage file.

    Args:
        path: Where it is.
        heard: Messages that it holds in place of any file's. `path` is then only its name.

    Attributes:
        summary: What its metadata say.
        counts: How many messages each topic has, as far as it has been scanned.
        damage: Which messages were lost, likewise.
    """

    def __init__(self, path: Path, heard: list[Stored] | None = None) -> None:
        if heard is None and not path.exists():
            raise InputError(f"{path}: does not exist. Give a bag's folder, or its .db3 or .mcap file.")
        self.path = path
        self._heard = heard
        self.summary = read_summary(path) if heard is None else Summary([], {}, {}, {})
        self.counts = Counter[str]()
        self.damage: list[str] = []
        self._lacks_metadata = heard is None and path.is_dir() and not self.summary.files
        self._damaged = Counter[str]()
        self._decoded_bytes = 0

    @property
    def notes(self) -> list[str]:
        """What is missing or damaged, as far as it has been scanned."""
        if self._lacks_metadata:
            return ["metadata.yaml is missing or damaged, so the recording may have been cut short.", *self.damage]
        return list(self.damage)

    @property
    def table(self) -> list[float] | None:
        """The plane of the table, if the bag was written from a motion that had one."""
        table = self.summary.input.get("table") or self.summary.retargeting.get("table")
        return read_plane(table).tolist() if table else None

    def scan(self, topic: str | None = None) -> Iterator[Stored]:
        """Yield all messages or one topic's, as they are stored, but for point clouds too large to be a hand's."""
        self.counts = Counter()
        self.damage = []
        self._damaged = Counter()
        self._decoded_bytes = 0
        for message in self._messages(topic):
            self.counts[message.topic] += 1
            if message.kind != POINT_CLOUD or len(message.raw) <= _LARGEST_CLOUD_BYTES:
                yield message
        lacking = Counter(self.summary.counts) - self.counts
        if lacking and topic is None:
            parts = (f"{count} of {self.summary.counts[name]} on {name}" for name, count in lacking.items())
            self.damage.append(f"Messages are missing: {', '.join(parts)}.")
        self.damage += [f"{count} messages on {name} are damaged." for name, count in self._damaged.items()]
        if not self.counts:
            cause = " ".join([f"{self.path}: has no message that can be read.", *self.notes])
            raise InputError(f"{cause} Record it again.")

    def decode(self, message: Stored) -> Any:
        """Decode a message whose numbers are to be kept. If it is damaged, note that and return None."""
        self._count_as_kept(message)
        content = decode(message)
        if content is None:
            self._damaged[message.topic] += 1
        return content

    def read_by(self, layout: Layout, message: Stored) -> tuple[float, bytes] | None:
        """Return the stamp and the numbers of a message that is to be kept, if it fits a layout."""
        found = layout.read(message.raw)
        if found:
            self._count_as_kept(message)
        return found

    def load(self) -> list[Stored]:
        """Return the messages that a replay plays, in the order of their times."""
        messages = []
        size_bytes = 0
        for message in self.scan():
            if _is_played(message):
                messages.append(message)
                size_bytes += len(message.raw)
                check_size(self.path, size_bytes)
        return sorted(messages, key=lambda message: message.at_ns)

    def _count_as_kept(self, message: Stored) -> None:
        self._decoded_bytes += len(message.raw)
        check_size(self.path, self._decoded_bytes)

    def _messages(self, topic: str | None) -> Iterator[Stored]:
        if self._heard is not None:
            yield from (message for message in self._heard if topic in (None, message.topic))
            return
        for file in self._files():
            yield from self._read(file, topic)

    def _files(self) -> list[Path]:
        if not self.path.is_dir():
            return [self.path]
        present = {file.name for file in self.path.iterdir() if file.suffix in STORAGE_SUFFIXES}
        listed = self.summary.files
        if present.intersection(listed) or not present:
            self.damage += [f"{name} is missing." for name in listed if name not in present]
        # Playing a compressed file leaves its unpacked copy beside it.
        unpacked = {Path(name).stem for name in present if name.endswith(PACKED_SUFFIXES)}
        names = present.intersection(listed) or present - unpacked
        return [self.path / name for name in sorted(names, key=_numbers_in)]

    def _read(self, file: Path, topic: str | None) -> Iterator[Stored]:
        before = self.counts.total()
        try:
            yield from read_storage(file, _READ_KINDS, topic)
        except DAMAGE as error:
            count = self.counts.total() - before
            self.damage.append(f"{file.name} is truncated or damaged after {count} messages ({error}).")


def _is_played(message: Stored) -> bool:
    """Only the scene's and a policy's flags and numbers are played. A clutch's or a driver's would mislead nodes."""
    if message.kind not in UNSTAMPED:
        return message.kind in _PLAYED_KINDS
    found = channel_on(message.topic)
    return found is not None and found[1] == NO_PART


def _numbers_in(name: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", name)]


def decode(message: Stored) -> Any:
    """Return a message as an object with its fields, or None if it is damaged."""
    if len(message.raw) > _LARGEST_MESSAGE_BYTES and message.kind not in PICTURE_KINDS:
        return None
    for surplus in (0, 4, 8):  # rclpy's serialize_message pads some messages, which rosbags refuses.
        with contextlib.suppress(SerdeError, AssertionError, *DAMAGE):
            return typestore().deserialize_cdr(message.raw[: len(message.raw) - surplus], message.kind)
    return None
