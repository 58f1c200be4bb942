"""Cameras' messages, which rclpy or rosbags may have made."""

from __future__ import annotations

import io
import re
import struct
from typing import Any

import numpy as np
from PIL import Image

from hand_retarget.core.errors import InputError
from hand_retarget.formats.bags.reading import decode
from hand_retarget.formats.bags.storage import Stored
from hand_retarget.formats.bags.writing import typestore

RAW, COMPRESSED = KINDS = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
JPEG_QUALITY = 92
_LAYOUTS = {"rgb8": "RGB", "bgr8": "BGR", "rgba8": "RGBX", "bgra8": "BGRX", "8UC3": "BGR", "mono8": "L", "8UC1": "L"}
_OWN_TOPIC = re.compile(r"/cameras/(\w+)/compressed")


def camera_topic(name: str) -> str:
    """Return the topic under which a demonstration's bag keeps a camera."""
    return f"/cameras/{name}/compressed"


def camera_name(topic: str) -> str:
    """Return a name for a camera's topic that can be a key in a data set."""
    if own := _OWN_TOPIC.fullmatch(topic):
        return own[1]
    words = [word for word in topic.split("/") if word not in ("", "image_raw", "image", "compressed")]
    return re.sub(r"\W", "_", "_".join(words) or "camera")


def stamp_of(raw: bytes) -> float:
    """Return the time in the header that a serialized message begins with."""
    seconds, nanoseconds = struct.unpack_from("<iI" if raw[1:2] == b"\x01" else ">iI", raw.ljust(12, b"\0"), 4)
    return float(seconds + 1e-9 * nanoseconds)


def read_picture(message: Stored) -> Image.Image:
    """Return the picture of an Image or a CompressedImage."""
    try:
        if (content := decode(message)) is None:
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
    read_picture(message).save(jpeg := io.BytesIO(), "JPEG", quality=JPEG_QUALITY)
    original: Any = decode(message)
    picture = typestore().types[COMPRESSED](original.header, "jpeg", np.frombuffer(jpeg.getbuffer(), np.uint8))
    return bytes(typestore().serialize_cdr(picture, COMPRESSED))
