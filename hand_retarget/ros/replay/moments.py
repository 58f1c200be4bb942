"""The few messages of a bag that together show one moment of it."""

from __future__ import annotations

import bisect
import contextlib
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from rclpy.serialization import deserialize_message

from hand_retarget.core.sides import SIDES
from hand_retarget.core.transforms import Array
from hand_retarget.episode.channels import CHANNELS
from hand_retarget.formats.bags.storage import Stored
from hand_retarget.formats.bags.transforms import edges_in
from hand_retarget.human.source import Source
from hand_retarget.ros.inputs.keypoints import pose_readers
from hand_retarget.ros.recording.topics import message_type

INPUTS = tuple(f"/{channel.topic}" for channel in CHANNELS if channel.role == "input")
"""The endings of the topics of a human's poses."""


class Moments:
    """A stream is a topic, or on `/tf` one publisher's set of frames."""

    def __init__(self, messages: Sequence[Stored], source: Source) -> None:
        self._messages = messages
        self._streams = defaultdict[Hashable, list[int]](list)
        for place, message in enumerate(messages):
            first_edge = next(edges_in(message.raw), None) if message.topic == "/tf" else None
            stream = (first_edge.child, len(message.raw)) if first_edge else message.topic
            self._streams[stream].append(place)
        has_inputs = any(str(stream).endswith(INPUTS) for stream in self._streams)
        self._readers = {side: pose_readers(side, source) for side in SIDES if has_inputs}

    def at(self, place: int) -> list[int]:
        """Return, in order, the place of each stream's last message before this place, or else of its first.

        An input in which the hand is lost is passed over.
        """
        found = []
        for places in self._streams.values():
            count = bisect.bisect_left(places, place)
            nearest_first = chain(reversed(places[:count]), places[count:])
            found.append(next(filter(self._shows_something, nearest_first), places[max(count - 1, 0)]))
        return sorted(found)

    def hands_in(self, message: Stored) -> Iterator[tuple[str, Array, str]]:
        """Yield the side, the keypoints and the frame_id of each hand that an input message has in view."""
        for side, readers in self._readers.items():
            reader = readers.get(message.topic.lstrip("/"))
            if reader is None:
                continue
            content = decoded(message)
            if not isinstance(content, reader.kind):
                continue
            keypoints, _, frame_id = reader.decode(content)
            if keypoints is not None and np.isfinite(keypoints).all() and keypoints.any():
                yield side, keypoints, frame_id

    def _shows_something(self, place: int) -> bool:
        message = self._messages[place]
        is_read = any(message.topic.lstrip("/") in readers for readers in self._readers.values())
        return not is_read or any(self.hands_in(message))


def decoded(message: Stored) -> Any:
    """Return a message as an object, or None if it is damaged."""
    with contextlib.suppress(RuntimeError, ValueError, MemoryError):
        return deserialize_message(bytes(message.raw), message_type(message.kind))
    return None
