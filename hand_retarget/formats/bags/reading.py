"""A bag's messages about hands. What is missing is always said, and a bag never reads as empty without a reason."""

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
from hand_retarget.formats.bags.storage import DAMAGE, Stored, read_storage, unpack_message
from hand_retarget.formats.bags.summary import STORAGE_SUFFIXES, Summary, read_summary
from hand_retarget.formats.bags.writing import typestore

POSE_KINDS = (
    *("geometry_msgs/msg/PoseArray", "geometry_msgs/msg/PoseStamped"),
    *("sensor_msgs/msg/JointState", "sensor_msgs/msg/PointCloud2"),
)
KINDS = (
    *POSE_KINDS,
    *("std_msgs/msg/String", "tf2_msgs/msg/TFMessage"),
    *("visualization_msgs/msg/Marker", "visualization_msgs/msg/MarkerArray"),
)
STATUS_KIND = "diagnostic_msgs/msg/DiagnosticArray"
_LARGEST_CLOUD_BYTES = 8192  # A hand's; a camera's is passed over.


class Bag:
    """Given `heard` messages, it holds those, and `path` is only its name."""

    def __init__(self, path: Path, heard: list[Stored] | None = None) -> None:
        if heard is None and not path.exists():
            raise InputError(f"{path}: does not exist. Give a bag's folder, or its .db3 or .mcap file.")
        self.path = path
        self._heard = heard
        self.summary = read_summary(path) if heard is None else Summary([], {}, False, {}, {})
        self.counts = Counter[str]()
        self.notes: list[str] = []
        """Of every topic, and of what is missing. Both are filled in as the bag is scanned."""

    def scan(self) -> Iterator[Stored]:
        """Yield the messages as they are stored, one at a time, but for point clouds too large to be a hand's."""
        self.counts = Counter()
        self.notes = []
        for messages in [iter(self._heard)] if self._heard is not None else map(self._read, self._files()):
            for message in messages:
                self.counts[message.topic] += 1
                if len(message.raw) <= _LARGEST_CLOUD_BYTES or not message.kind.endswith("PointCloud2"):
                    yield message
        if lacking := Counter(self.summary.counts) - self.counts:
            parts = (f"{count} of {self.summary.counts[topic]} on {topic}" for topic, count in lacking.items())
            self.notes.append(f"Messages are missing: {', '.join(parts)}.")
        if not self.counts:
            raise InputError(
                " ".join([f"{self.path}: has no message that can be read.", *self.notes, "Record it again."])
            )

    def load(self) -> list[Stored]:
        """Return the messages of `KINDS`, in the order of their times."""
        messages = []
        size_bytes = 0
        for message in self.scan():
            if message.kind in KINDS:
                messages.append(message)
                check_size(self.path, size_bytes := size_bytes + len(message.raw))
        return sorted(messages, key=lambda message: message.at_ns)

    def _files(self) -> list[Path]:
        if not self.path.is_dir():
            return [self.path]
        present = {file.name for file in self.path.iterdir() if file.suffix in STORAGE_SUFFIXES}
        self.notes += [f"{name} is missing." for name in self.summary.files if name not in present]
        if not self.summary.files:
            self.notes.append("metadata.yaml is missing or damaged, so the recording may have been cut short.")
        names = present.intersection(self.summary.files) or present
        return [self.path / name for name in sorted(names, key=lambda name: [int(n) for n in re.findall(r"\d+", name)])]

    def _read(self, file: Path) -> Iterator[Stored]:
        before = self.counts.total()
        try:
            for message in read_storage(file):
                is_packed = self.summary.compresses_messages and message.kind in (*KINDS, STATUS_KIND)
                yield message._replace(raw=unpack_message(message.raw)) if is_packed else message
        except DAMAGE as error:
            self.notes.append(
                f"{file.name} is truncated or damaged after {self.counts.total() - before} messages ({error})."
            )


def decode(message: Stored) -> Any:
    """Return a message as an object with its fields, or None if it is damaged."""
    for surplus in (0, 4, 8):  # rclpy's serialize_message pads some messages, which rosbags refuses.
        with contextlib.suppress(SerdeError, AssertionError, *DAMAGE):
            return typestore().deserialize_cdr(message.raw[: len(message.raw) - surplus], message.kind)
    return None
