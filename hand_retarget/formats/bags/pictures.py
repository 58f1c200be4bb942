"""Cameras' messages, which rclpy or rosbags may have made."""

from __future__ import annotations

import re
import struct
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from hand_retarget.core.errors import InputError
from hand_retarget.core.transforms import Array
from hand_retarget.episode.pictures import Pictures, Reception
from hand_retarget.episode.tracks import Rows
from hand_retarget.formats.bags.codecs import new_message, serialized
from hand_retarget.formats.bags.pixels import compress, compressed_picture, raw_picture
from hand_retarget.formats.bags.reading import PICTURE_KINDS, Bag, decode
from hand_retarget.formats.bags.storage import Stored
from hand_retarget.formats.bags.transforms import byte_order

KINDS = PICTURE_KINDS
COMPRESSED = "sensor_msgs/msg/CompressedImage"
_TRANSPORTS = ("compressed", "compressedDepth")
"""The last words of the topics on which image_transport repeats a camera's pictures."""
_NEARLY_ALL = 0.98
_OWN_TOPIC = re.compile(r"/cameras/(\w+)/compressed")


class BagPictures(Pictures):
    """A camera of a bag. The bag is scanned again as its pictures are read, so that only one is held at a time.

    Args:
        path: The bag.
        topic: The camera's.
        t: (pictures,): their times, in seconds.
        numbers: (pictures,): the place of each among the camera's messages.
        reception: How the messages reached the recorder.
    """

    def __init__(self, path: Path, topic: str, t: Array, numbers: Rows, reception: Reception) -> None:
        self.t = t
        self.reception = reception
        self.topic = topic
        self._path = path
        self._numbers = numbers
        self._scan: Iterator[tuple[int, Stored]] | None = None
        self._last_number = -1

    @property
    def size(self) -> tuple[int, int]:
        return self._find(self._messages(), self._numbers[0]).size

    def read(self, row: int) -> Image.Image:
        number = int(self._numbers[row])
        if self._scan is None or number <= self._last_number:
            self._scan = self._messages()
        self._last_number = number
        return self._find(self._scan, number)

    def _messages(self) -> Iterator[tuple[int, Stored]]:
        messages = Bag(self._path).scan(self.topic)
        return enumerate(message for message in messages if message.kind in KINDS)

    def _find(self, messages: Iterator[tuple[int, Stored]], wanted: int) -> Image.Image:
        for number, message in messages:
            if number == wanted:
                return read_picture(message)
        raise InputError("It has changed since it was opened.")


def camera_topic(name: str) -> str:
    """Return the topic under which a demonstration's bag keeps a camera."""
    return f"/cameras/{name}/compressed"


def camera_name(topic: str) -> str:
    """Return a name for a camera's topic that can be a key in a data set."""
    own = _OWN_TOPIC.fullmatch(topic)
    if own:
        return own[1]
    words = [word for word in topic.split("/") if word not in ("", "image_raw", "image", *_TRANSPORTS)]
    return _as_key("_".join(words) or "camera")


def default_cameras(counts: Mapping[str, int]) -> dict[str, str]:
    """Return the topic of each camera in a plain bag, by its name, given how many pictures each topic has.

    A camera that was recorded both raw and compressed is one camera. Its raw topic is taken, unless that lost more.
    """
    transports: dict[str, list[str]] = {}
    for topic in sorted(counts, key=lambda topic: (topic.endswith("/compressed"), topic)):
        parent, _, last = topic.rpartition("/")
        transports.setdefault(parent if last in _TRANSPORTS else topic, []).append(topic)
    chosen = []
    for topics in transports.values():
        enough = _NEARLY_ALL * max(counts[topic] for topic in topics)
        chosen.append(next(topic for topic in topics if counts[topic] >= enough))
    names = Counter(camera_name(topic) for topic in chosen)
    cameras = {}
    for topic in sorted(chosen):
        name = camera_name(topic)
        cameras[name if names[name] == 1 else _as_key(topic.lstrip("/"))] = topic
    return cameras


def _as_key(text: str) -> str:
    return re.sub(r"\W", "_", text)


def stamp_of(raw: bytes) -> float:
    """Return the time in the header that a serialized message begins with."""
    seconds, nanoseconds = struct.unpack_from(f"{byte_order(raw)}iI", raw.ljust(12, b"\0"), 4)
    return float(seconds + 1e-9 * nanoseconds)


def read_picture(message: Stored) -> Image.Image:
    """Return the picture of an Image or a CompressedImage."""
    return _picture(message, decode(message))


def compressed(message: Stored) -> bytes:
    """Return a serialized CompressedImage with the same stamp. Raw pictures would fill a disk twenty times as fast."""
    if message.kind == COMPRESSED:
        return message.raw
    content = decode(message)
    stated, data = compress(_picture(message, content))
    return serialized(new_message(COMPRESSED, content.header, stated, np.frombuffer(data, np.uint8)))


def _picture(message: Stored, content: Any) -> Image.Image:
    try:
        if content is None:
            raise ValueError("its message is damaged")
        return compressed_picture(content) if message.kind == COMPRESSED else raw_picture(content)
    except ValueError as error:
        raise InputError(f"A picture on {message.topic} cannot be read: {error}.") from None
