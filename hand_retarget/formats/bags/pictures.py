"""Cameras' messages, which rclpy or rosbags may have made."""

from __future__ import annotations

import io
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from hand_retarget.core.errors import InputError
from hand_retarget.core.transforms import Array
from hand_retarget.episode.pictures import Pictures, Reception
from hand_retarget.episode.tracks import Rows
from hand_retarget.formats.bags.codecs import new_message, serialized
from hand_retarget.formats.bags.reading import PICTURE_KINDS, Bag, decode
from hand_retarget.formats.bags.storage import Stored
from hand_retarget.formats.bags.transforms import byte_order

KINDS = PICTURE_KINDS
COMPRESSED = "sensor_msgs/msg/CompressedImage"
JPEG_QUALITY = 92
_LAYOUTS = {"rgb8": "RGB", "bgr8": "BGR", "rgba8": "RGBX", "bgra8": "BGRX", "8UC3": "BGR", "mono8": "L", "8UC1": "L"}
_OWN_TOPIC = re.compile(r"/cameras/(\w+)/compressed")


class BagPictures(Pictures):
    """A camera of a bag. The bag is scanned again as its pictures are read, so that only one is held at a time.

    Args:
        path: The bag.
        name: The camera's.
        t: (pictures,): their times, in seconds.
        numbers: (pictures,): the place of each among the camera's messages.
        reception: How the messages reached the recorder.
    """

    def __init__(self, path: Path, name: str, t: Array, numbers: Rows, reception: Reception) -> None:
        self.t = t
        self.reception = reception
        self._path = path
        self._name = name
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
        pictures = (message for message in Bag(self._path).scan() if message.kind in KINDS)
        return enumerate(message for message in pictures if camera_name(message.topic) == self._name)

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
    words = [word for word in topic.split("/") if word not in ("", "image_raw", "image", "compressed")]
    return re.sub(r"\W", "_", "_".join(words) or "camera")


def stamp_of(raw: bytes) -> float:
    """Return the time in the header that a serialized message begins with."""
    seconds, nanoseconds = struct.unpack_from(f"{byte_order(raw)}iI", raw.ljust(12, b"\0"), 4)
    return float(seconds + 1e-9 * nanoseconds)


def read_picture(message: Stored) -> Image.Image:
    """Return the picture of an Image or a CompressedImage."""
    try:
        content = decode(message)
        if content is None:
            raise ValueError("its message is damaged")
        if message.kind == COMPRESSED:
            return Image.open(io.BytesIO(content.data.data), formats=("JPEG", "PNG")).convert("RGB")
        if content.encoding not in _LAYOUTS:
            raise ValueError(f"its encoding is {content.encoding}, and none of {', '.join(_LAYOUTS)}")
        layout = _LAYOUTS[content.encoding]
        size = (content.width, content.height)
        return Image.frombytes("L" if layout == "L" else "RGB", size, content.data.data, "raw", layout, content.step)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"A picture on {message.topic} cannot be read: {error}.") from None


def compressed(message: Stored) -> bytes:
    """Return a serialized CompressedImage with the same stamp. Raw pictures would fill a disk twenty times as fast."""
    if message.kind == COMPRESSED:
        return message.raw
    jpeg = io.BytesIO()
    read_picture(message).save(jpeg, "JPEG", quality=JPEG_QUALITY)
    original: Any = decode(message)
    return serialized(new_message(COMPRESSED, original.header, "jpeg", np.frombuffer(jpeg.getbuffer(), np.uint8)))
