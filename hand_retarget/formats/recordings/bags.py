"""A bag as a recording: its topic of a human hand's poses, with the object that the hand picks up."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hand_retarget.core.errors import InputError, unknown_choice
from hand_retarget.episode.channels import JOINT_STATE, POINT_CLOUD, POSE, POSE_ARRAY, channel_on
from hand_retarget.episode.episode import Episode
from hand_retarget.episode.tracks import Rows, take_rows
from hand_retarget.formats.bags.layouts import Layout
from hand_retarget.formats.bags.reading import Bag
from hand_retarget.formats.bags.storage import Stored
from hand_retarget.formats.bags.streams import Stream
from hand_retarget.formats.messages import Message, point_table, pose_values, seconds
from hand_retarget.formats.recordings.messages import HandMessages, settled_episode
from hand_retarget.human.keypoints import LAYOUTS
from hand_retarget.human.source import Source

_POINT_KINDS = (POSE_ARRAY, POINT_CLOUD)
_POSE_KINDS = (*_POINT_KINDS, JOINT_STATE, POSE)
_OTHER_SIDE = {"left": "right", "right": "left"}


class _Repeat(NamedTuple):
    """What a topic's next message is likely to look like, and the (21, 3) places of its keypoints in its numbers."""

    layout: Layout
    dtype: np.dtype
    places: Rows


class InputTopics:
    """A bag's topics that may hold a human hand, gathered message by message.

    Args:
        bag: The bag that is being scanned.
        sides: The hands to decode. None stands for whichever hand a topic holds.
        source: The poses' conventions. Its `topic` chooses one topic.

    Attributes:
        streams: Each topic's stamps.
        hands: Each topic's keypoints, by topic and side.
    """

    def __init__(self, bag: Bag, sides: Sequence[str | None], source: Source) -> None:
        self.streams = defaultdict[str, Stream](Stream)
        self.hands: dict[tuple[str, str | None], HandMessages] = {}
        self._bag = bag
        self._sides = sides
        self._source = source
        self._chosen = "/" + source.topic.lstrip("/") if source.topic else ""
        self._sides_on: dict[tuple[str, str], list[str | None]] = {}
        self._repeats: dict[tuple[str, str], _Repeat] = {}

    def add(self, message: Stored) -> None:
        """Keep a message, if it may be one of the hands."""
        topic = message.topic
        key = (topic, message.kind)
        if key not in self._sides_on:
            self._sides_on[key] = [side for side in self._sides if self._may_hold(message, side)]
        sides = self._sides_on[key]
        if not sides or self._add_repeat(message, sides):
            return
        content = self._bag.decode(message)
        if content is None:
            return
        self.streams[topic].add(seconds(content.header.stamp), message.at_ns)
        for side in sides:
            if (topic, side) not in self.hands:
                self.hands[topic, side] = HandMessages(topic, side, self._source)
        were_read = [self.hands[topic, side].add(content) for side in sides]
        if all(were_read):
            self._expect_more_like(message, content)

    def topic_of(self, side: str | None) -> str:
        """Return the topic of a hand's poses, or nothing if the bag has none. This package's own topics come first."""
        topics = sorted(topic for topic, of_side in self.hands if of_side == side)
        if self._chosen and self._chosen not in self._bag.counts:
            raise InputError(unknown_choice("topic", self._chosen, self._bag.counts))
        if self._chosen and not topics:
            raise InputError(f"{self._chosen} holds no pose that can be read. Choose another with --topic.")
        topics = [topic for topic in topics if channel_on(topic)] or topics
        if len(topics) > 1:
            raise InputError(f"has poses on {' and '.join(topics)}. Choose with --side, or with --topic.")
        return topics[0] if topics else ""

    def _add_repeat(self, message: Stored, sides: list[str | None]) -> bool:
        """Keep a message without decoding it, if it is like an earlier one. Return whether it is."""
        repeat = self._repeats.get((message.topic, message.kind))
        found = self._bag.read_by(repeat.layout, message) if repeat else None
        if not (repeat and found):
            return False
        stamp_s, numbers = found
        self.streams[message.topic].add_row(stamp_s, message.at_ns)
        keypoints = np.frombuffer(numbers, repeat.dtype).take(repeat.places)
        for side in sides:
            self.hands[message.topic, side].add_points(keypoints)
        return True

    def _expect_more_like(self, message: Stored, content: Message) -> None:
        table = point_table(content)
        if table is None:
            return
        layout = Layout.around(message.raw, table.tobytes())
        if layout:
            places = np.arange(table.size).reshape(table.shape)[LAYOUTS[len(table)], :3]
            self._repeats[message.topic, message.kind] = _Repeat(layout, table.dtype, places)

    def _may_hold(self, message: Stored, side: str | None) -> bool:
        if self._chosen:
            return message.topic == self._chosen and message.kind in _POSE_KINDS
        if side and _OTHER_SIDE.get(side, "?") in message.topic.lower():
            return False
        found = channel_on(message.topic)
        if found:
            return found[0].role == "input" and message.kind in _POSE_KINDS
        return message.kind in _POINT_KINDS


def read_bag_recording(path: Path, side: str | None, source: Source) -> Episode:
    """Read the input topic of a side, with the object's poses beside it and any scene that the bag states."""
    bag = Bag(path)
    inputs = InputTopics(bag, [side], source)
    objects = defaultdict[str, Stream](lambda: Stream((7,)))
    for message in bag.scan():
        inputs.add(message)
        if message.kind == POSE and message.topic.endswith("/object_pose"):
            content = bag.decode(message)
            if content:
                pose = {"pose": pose_values(content.pose)}
                objects[message.topic].add(seconds(content.header.stamp), message.at_ns, pose)

    topic = inputs.topic_of(side)
    if not topic:
        hand = f"{side} hand" if side else "hand"
        found = " ".join([f"has no {hand}'s poses, only: {', '.join(bag.counts)}.", *bag.notes])
        raise InputError(f"{found} Record an input topic too, or name one with --topic.")
    frames = inputs.streams[topic]
    raw = inputs.hands[topic, side].raw(frames.t)
    raw = raw._replace(notes=(*bag.notes, *raw.notes), table=bag.table, axes="ros" if channel_on(topic) else "")
    poses = objects.get(f"{topic.rpartition('/')[0]}/object_pose")
    if poses:
        rows = poses.rows_for(frames.t, frames.arrivals_ns, np.inf)
        mesh = bag.summary.retargeting.get("object_mesh")
        raw = raw._replace(object_poses=take_rows(poses.values, rows), object_mesh=mesh)
    return settled_episode(raw, side, source, path.name)
