"""Gather a bag's channels, the frames that TF places and its cameras, message by message."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from hand_retarget.core.errors import InputError
from hand_retarget.core.sides import SIDES
from hand_retarget.core.status import STATUSES, Status
from hand_retarget.episode.channels import JOINTS, NO_PART, PARTS, STATUS, UNSTAMPED, Channel, channel_on
from hand_retarget.formats.bags import pictures
from hand_retarget.formats.bags.codecs import CODECS
from hand_retarget.formats.bags.layouts import Layout
from hand_retarget.formats.bags.reading import Bag
from hand_retarget.formats.bags.storage import Stored
from hand_retarget.formats.bags.streams import Stream
from hand_retarget.formats.bags.transforms import edges_in
from hand_retarget.formats.messages import Message, seconds

_STATUS_CODES = {status.value: code for code, status in enumerate(STATUSES)}
_INSIDE_A_ROBOT = tuple(f"{part}/" for part in PARTS)
_NOT_LINKS = ("", "object", "table", "target")
_MOST_PADDING_BYTES = 128 << 20


class _Repeat(NamedTuple):
    """What a topic's next message is likely to look like, and where it then goes."""

    layout: Layout
    stream: Stream
    row: bytes
    """Its row, if it holds no numbers of its own."""


class Topics:
    """All that a bag holds about some parts, but for the human's poses.

    Args:
        bag: The bag that is being scanned.
        parts: The parts to keep.
        input_topic: The topic of the human's poses, if one was chosen. It also chooses the robot in its namespace.

    Attributes:
        streams: Each channel's messages, by channel and part. A status is its place in `STATUSES`.
        latched: Each latched channel's last message, likewise. Of an unstamped value it is the first.
        frames: The poses of the frames that TF places from outside a robot, by their names.
        cameras: Each camera's stamps, by its topic.
    """

    def __init__(self, bag: Bag, parts: Collection[str], input_topic: str = "") -> None:
        self.streams: dict[tuple[Channel, str], Stream] = {}
        self.latched: dict[tuple[Channel, str], Message] = {}
        self.frames = defaultdict[str, Stream](lambda: Stream((7,)))
        self.cameras = defaultdict[str, Stream](Stream)
        self._bag = bag
        self._parts = {*parts, NO_PART}
        self._channels: dict[tuple[str, str], tuple[Channel, str] | None] = {}
        self._repeats: dict[tuple[str, str], _Repeat] = {}
        self._namespaces: dict[str, str] = {}
        self._padding_bytes = 0
        self._is_chosen = False
        chosen = "/" + input_topic.lstrip("/")
        found = channel_on(chosen)
        if found:
            namespace = chosen.removesuffix(found[0].topic_of(found[1]))
            self._is_chosen = any(namespace + JOINTS.topic_of(part) in bag.summary.counts for part in parts)
            if self._is_chosen:
                self._namespaces = dict.fromkeys((*parts, "scene", "policy"), namespace)

    def add(self, message: Stored) -> None:
        """Keep a message, if it is of any use."""
        if message.topic == "/tf":
            self._add_frames(message)
            return
        if message.kind in pictures.KINDS:
            self.cameras[message.topic].add(pictures.stamp_of(message.raw), message.at_ns)
            return
        key = (message.topic, message.kind)
        if key in self._repeats:
            layout, stream, row = self._repeats[key]
            if repeated := self._bag.read_by(layout, message):
                stamp_s, numbers = repeated
                stream.add_row(stamp_s, message.at_ns, numbers or row)
                return
        if key not in self._channels:
            self._channels[key] = self._channel_of(message)
        found = self._channels[key]
        if found:
            self._add_to_channel(message, *found)

    def wrist(self, side: str) -> Stream | None:
        """Return the poses of a hand's root link: of its links that TF places from outside, that with the most."""
        if f"{side}/base" in self.frames:
            return self.frames[f"{side}/base"]
        placed = []
        for name, stream in self.frames.items():
            owner, _, link = name.partition("/")
            if owner == side and link not in _NOT_LINKS and not link.startswith("physics/"):
                placed.append(stream)
        return max(placed, key=len, default=None)

    def _channel_of(self, message: Stored) -> tuple[Channel, str] | None:
        found = channel_on(message.topic)
        if found is None:
            return None
        channel, part = found
        if part not in self._parts or channel.kind != message.kind or channel.role == "input":
            return None
        if not (channel.track or channel.role == "latched" or channel == STATUS):
            return None
        namespace = message.topic.removesuffix(channel.topic_of(part))
        publisher = part or channel.topic.partition("/")[0]
        first = self._namespaces.setdefault(publisher, namespace)
        if first == namespace:
            return found
        if channel == JOINTS and not self._is_chosen:
            raise InputError(
                f"{self._bag.path}: has two robots, under {first} and {namespace}. Choose one by its input with "
                "--topic. To export it, give it a bag of its own with `ros2 bag convert`."
            )
        return None

    def _add_to_channel(self, message: Stored, channel: Channel, part: str) -> None:
        content = self._bag.decode(message)
        if content is None:
            return
        if channel.kind in UNSTAMPED:
            stream = self.streams.setdefault((channel, part), Stream())
            stream.add(1e-9 * message.at_ns, message.at_ns, {"value": float(content.data)})
            self.latched.setdefault((channel, part), content)
            return
        if channel.role == "latched":
            self.latched[channel, part] = content
            return
        if channel == STATUS:
            word = content.status[0].message if content.status else ""
            items = {"code": _STATUS_CODES.get(word, _STATUS_CODES[Status.SILENT])}
            row_shape: tuple[int, ...] = (-1,)
        else:
            items = CODECS[channel.kind].read(content, channel)
            row_shape = CODECS[channel.kind].row_shape
        if (channel, part) not in self.streams:
            self.streams[channel, part] = Stream(row_shape)
        stream = self.streams[channel, part]
        # Every row is as wide as the first that has items, however small its own message is.
        rows = 1 if stream.names else len(stream) + 1
        self._padding_bytes += max(rows * stream.row_bytes(items) - len(message.raw), 0)
        if self._padding_bytes > _MOST_PADDING_BYTES:
            cause = f"the messages on {message.topic} differ far too much in length"
            raise InputError(f"{self._bag.path}: {cause}. Record it again.")
        stream.add(seconds(content.header.stamp), message.at_ns, items)
        is_in_order = tuple(getattr(content, "name", items)) == stream.names
        if items and is_in_order:
            self._expect_more_like(message, stream, holds_row=channel != STATUS)

    def _expect_more_like(self, message: Stored, stream: Stream, holds_row: bool) -> None:
        row = stream.last_row
        layout = Layout.around(message.raw, row if holds_row else b"")
        if layout:
            self._repeats[message.topic, message.kind] = _Repeat(layout, stream, row)

    def _add_frames(self, message: Stored) -> None:
        """The frames that are placed from outside a robot come first in a message, so the rest of it is not read."""
        for edge in edges_in(message.raw, until_parent=_INSIDE_A_ROBOT):
            if edge.child.partition("/")[0] in SIDES:
                self.frames[edge.child].add(1e-9 * edge.stamp_ns, message.at_ns, {"pose": edge.pose})
