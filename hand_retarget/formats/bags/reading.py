"""A bag's messages about hands. What is missing is always said, and a bag never reads as empty without a reason."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection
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
_LARGEST_CLOUD_BYTES = 8192  # A hand's; a camera's is passed over.


class Bag:
    """`messages` are those of `kinds`, in the order of their times. `counts` has every topic.

    Given `heard` messages, it holds those, and `path` is only its name.
    """

    def __init__(self, path: Path, heard: list[Stored] | None = None, kinds: Collection[str] = KINDS) -> None:
        if heard is None and not path.exists():
            raise InputError(f"{path}: does not exist. Give a bag's folder, or its .db3 or .mcap file.")
        self.path, self.summary = path, read_summary(path) if heard is None else Summary([], {}, False, {})
        self.messages, self.notes = list(heard or ()), list[str]()
        self.counts = Counter(message.topic for message in self.messages)
        self._kinds, self._size_bytes = kinds, 0
        for file in self._files() if heard is None else ():
            self._read(file)
        self.messages.sort(key=lambda message: message.at_ns)
        lacking = Counter(self.summary.counts) - self.counts
        if lacking:
            parts = (f"{count} of {self.summary.counts[topic]} on {topic}" for topic, count in lacking.items())
            self.notes.append(f"Messages are missing: {', '.join(parts)}.")
        if not self.counts:
            raise InputError(" ".join([f"{path}: has no message that can be read.", *self.notes, "Record it again."]))

    def decoded(self, message: Stored) -> Any:
        """Return a message as an object with its fields."""
        for surplus in (0, 4, 8):  # rclpy's serialize_message pads some messages, which rosbags refuses.
            try:
                return typestore().deserialize_cdr(message.raw[: len(message.raw) - surplus], message.kind)
            except (SerdeError, AssertionError, *DAMAGE):
                continue
        raise InputError(f"A message on {message.topic} is damaged.")

    def _files(self) -> list[Path]:
        if not self.path.is_dir():
            return [self.path]
        present = {file.name for file in self.path.iterdir() if file.suffix in STORAGE_SUFFIXES}
        self.notes += [f"{name} is missing." for name in self.summary.files if name not in present]
        if not self.summary.files:
            self.notes.append("metadata.yaml is missing or damaged, so the recording may have been cut short.")
        names = present.intersection(self.summary.files) or present
        return [self.path / name for name in sorted(names, key=lambda name: [int(n) for n in re.findall(r"\d+", name)])]

    def _read(self, file: Path) -> None:
        before = self.counts.total()
        try:
            for message in read_storage(file):
                self.counts[message.topic] += 1
                if message.kind not in self._kinds:
                    continue
                raw = unpack_message(message.raw) if self.summary.compresses_messages else message.raw
                if len(raw) <= _LARGEST_CLOUD_BYTES or not message.kind.endswith("PointCloud2"):
                    self.messages.append(message._replace(raw=raw))
                    self._size_bytes += len(raw)
                    check_size(self.path, self._size_bytes)
        except DAMAGE as error:
            self.notes.append(
                f"{file.name} is truncated or damaged after {self.counts.total() - before} messages ({error})."
            )
