"""A recording of a human hand from ROS messages: a live topic's, or a bag's."""

from __future__ import annotations

import hashlib
from array import array
from collections import Counter
from collections.abc import Callable

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.sides import SIDES
from hand_retarget.core.transforms import Array
from hand_retarget.episode.episode import Episode
from hand_retarget.formats.messages import Message, read_named_values, read_point_cloud, read_pose_array
from hand_retarget.formats.recordings.doubts import settled
from hand_retarget.formats.recordings.raw import RawRecording, as_episode
from hand_retarget.human.keypoints import KEYPOINT_COUNT
from hand_retarget.human.mano import ManoDecoder
from hand_retarget.human.smplh import SmplhDecoder
from hand_retarget.human.source import Source


class HandMessages:
    """Decodes one topic's messages as they come. A side in its name counts as stated, unless one is given."""

    def __init__(self, topic: str, side: str | None, source: Source) -> None:
        self._topic = topic
        self._source = source
        self._given_side = side
        self._side = side or next((name for name in SIDES if name in topic.lower()), "")
        self._read: Callable[[Message], Array] | None = None
        self._model = ""
        self._points = array("d")
        self._problems = Counter[str]()
        self._count = 0

    def add(self, message: Message) -> bool:
        """Keep a message's keypoints, or NaN if it has none. Return whether it has."""
        try:
            if self._read is None:
                self._read, self._model = _reader(message, self._side, self._source)
            self.add_points(self._read(message))
            self._count = max(self._count, KEYPOINT_COUNT if self._model else _count(message))
        except InputError as error:
            self._points.extend([np.nan] * 3 * KEYPOINT_COUNT)
            self._problems[str(error)] += 1
            return False
        return True

    def add_points(self, keypoints: Array) -> None:
        """Keep the (21, 3) keypoints of a message that is like one before it."""
        self._points.frombytes(np.asarray(keypoints, np.float64).tobytes())

    def raw(self, t: Array) -> RawRecording:
        """Return all that was added, as the messages state it."""
        if not self._count:
            problem = next(iter(self._problems), "has no message that can be read. Record it again.")
            raise InputError(f"{self._topic}: {problem}")
        points = np.frombuffer(self._points).reshape(-1, KEYPOINT_COUNT, 3)
        notes = tuple(f"{count} messages could not be read. {text}" for text, count in self._problems.items())
        return RawRecording(points, t, "s", [self._side], self._model, notes, stated_count=self._count)

    def keypoints(self) -> Array:
        """Return (messages, 21, 3) in metres and ROS's axes, with no guess about their order."""
        frames = len(self._points) // (3 * KEYPOINT_COUNT)
        raw = self.raw(np.arange(frames, dtype=np.float64))
        return as_episode(raw, self._side, self._source, self._topic).keypoints

    def recording(self, t: Array) -> Episode:
        """Return all that was added as a recording, checked as a file is."""
        raw = self.raw(t)
        try:
            return settled_episode(raw, self._given_side, self._source, self._topic)
        except InputError as error:
            raise type(error)(f"{self._topic}: {error}") from None


def settled_episode(raw: RawRecording, side: str | None, source: Source, name: str) -> Episode:
    """Return the episode of some messages. They have no file, so its hash is that of their points."""
    raw = settled(raw, side, source)
    return as_episode(raw, side, source, name, hashlib.sha256(raw.points.data).hexdigest())


def _reader(first: Message, side: str, source: Source) -> tuple[Callable[[Message], Array], str]:
    """Return what gives the keypoints of messages like this one, and the name of the model if they are its poses."""
    if hasattr(first, "poses"):
        return read_pose_array, ""
    if hasattr(first, "fields"):
        return read_point_cloud, ""
    if not hasattr(first, "name"):
        raise InputError("holds no hand. Choose a topic of PoseArray, PointCloud2 or JointState.")
    if not side:
        raise InputError("a pose does not show which hand is meant. Give --side.")
    if any(name.startswith("body_pose") for name in first.name):
        body = SmplhDecoder(source)
        return lambda message: body.keypoints(read_named_values(message), side), "SMPL+H"
    hand = ManoDecoder(side, source)
    return lambda message: hand.keypoints(read_named_values(message)), "MANO"


def _count(message: Message) -> int:
    return len(message.poses) if hasattr(message, "poses") else int(message.width * message.height)
