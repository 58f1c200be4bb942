"""Turn the bytes of a camera's message into a picture, and back. What cannot be read raises `ValueError`."""

from __future__ import annotations

import io
import struct
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from hand_retarget.episode.pictures import DEPTH_UNIT

MOST_PIXELS = 20_000_000
"""A few kilobytes of PNG can unpack to gigabytes, so the size is checked first."""
_JPEG_QUALITY = 92
_BY_DIFFERENCES = {317: 2}
"""TIFF's horizontal predictor. The file is then as small as a PNG, and takes half as long, which a recorder needs."""
_COLOURS = {
    # The type of a sample, the samples of a pixel, and where red, green and blue are among them.
    "rgb8": ("u1", 3, slice(0, 3)),
    "rgba8": ("u1", 4, slice(0, 3)),
    "bgr8": ("u1", 3, slice(2, None, -1)),
    "bgra8": ("u1", 4, slice(2, None, -1)),
    "8uc3": ("u1", 3, slice(2, None, -1)),  # OpenCV's types have OpenCV's order.
    "8uc4": ("u1", 4, slice(2, None, -1)),
    "rgb16": ("u2", 3, slice(0, 3)),
    "rgba16": ("u2", 4, slice(0, 3)),
    "bgr16": ("u2", 3, slice(2, None, -1)),
    "bgra16": ("u2", 4, slice(2, None, -1)),
}
_ONE_CHANNEL = {"mono8": "u1", "8uc1": "u1", "mono16": "u2", "16uc1": "u2", "32fc1": "f4"}
_DEPTH_UNITS = {"16uc1": "mm", "32fc1": "m"}
"""As REP 118 fixes them."""
_PACKED_YUV = {"yuv422": "uyvy422", "uyvy": "uyvy422", "yuv422_yuy2": "yuyv422", "yuyv": "yuyv422"}
"""FFmpeg's names for them."""
_PLANAR_YUV = {"nv12": 2, "nv21": 2, "nv24": 1}
"""How many pixels, across and down, share a colour."""
_BAYER = {
    f"bayer_{pattern}{bits}": (f"bayer_{pattern}8", sample)
    for pattern in ("rggb", "bggr", "gbrg", "grbg")
    for bits, sample in ((8, "u1"), (16, "u2"))
}
_DEPTH_HEADER = struct.Struct("<iff")
"""Before the PNG of a `compressedDepth`: its format, and the two constants that turn its levels into metres."""
_JPEG_SCAN = b"\xff\xda"
_JPEG_END = b"\xff\xd9"

Samples = NDArray[Any]


def raw_picture(message: Any) -> Image.Image:
    """Return the picture of a sensor_msgs/Image."""
    _check_size(message.width, message.height)
    encoding = message.encoding.lower()
    shape = (message.height, message.width)
    if encoding in _COLOURS:
        sample, count, colours = _COLOURS[encoding]
        pixels = _rows(message, sample, count * message.width).reshape(*shape, count)
        return Image.fromarray(_eight_bits(pixels[..., colours]))
    if encoding in _ONE_CHANNEL:
        return _one_channel(_rows(message, _ONE_CHANNEL[encoding], message.width), encoding)
    if encoding in _BAYER:
        return _demosaiced(_rows(message, _BAYER[encoding][1], message.width), encoding)
    if encoding in _PACKED_YUV:
        return _converted(_PACKED_YUV[encoding], shape, [_rows(message, "u1", 2 * message.width)])
    if encoding in _PLANAR_YUV:
        return _converted(encoding, shape, _yuv_planes(message, _PLANAR_YUV[encoding]))
    known = "RGB, BGR, mono, Bayer, YUV 4:2:2, NV12, 16UC1 or 32FC1"
    raise ValueError(f"its encoding is {message.encoding!r}. Have the camera send {known}")


def compressed_picture(message: Any) -> Image.Image:
    """Return the picture of a sensor_msgs/CompressedImage, whose format reads like `rgb8; jpeg compressed bgr8`."""
    stated = message.format.lower()
    encoding = stated.partition(";")[0].strip()
    content = message.data.tobytes()
    if "compresseddepth" in stated:
        return _compressed_depth(content, encoding, message.format)
    picture = _opened(content, message.format)
    if picture.mode in ("L", "I;16", "F"):
        samples = np.asarray(picture)
        return _demosaiced(samples, encoding) if encoding in _BAYER else _one_channel(samples, encoding)
    if picture.mode != "RGB":
        picture = picture.convert("RGB")
    if "compressed rgb" in stated:  # OpenCV was given red first, and wrote it as blue.
        return Image.merge("RGB", picture.split()[::-1])
    return picture


def compress(picture: Image.Image) -> tuple[str, bytes]:
    """Return a CompressedImage's format and data: JPEG for 8 bits, and for more a TIFF, which loses nothing."""
    file = io.BytesIO()
    if picture.mode == "F":
        picture.save(file, "TIFF", compression="tiff_lzw")
        return "32FC1; tiff compressed 32FC1", file.getvalue()
    if picture.mode == "I;16":
        picture.save(file, "TIFF", compression="tiff_lzw", tiffinfo=_BY_DIFFERENCES)
        encoding = "16UC1" if DEPTH_UNIT in picture.info else "mono16"
        return f"{encoding}; tiff compressed {encoding}", file.getvalue()
    picture.save(file, "JPEG", quality=_JPEG_QUALITY)
    return "jpeg", file.getvalue()


def _check_size(width: int, height: int) -> None:
    if not 0 < width * height <= MOST_PIXELS:
        raise ValueError(f"it has {width} by {height} pixels, and up to {MOST_PIXELS // 10**6} million are read")


def _rows(message: Any, sample: str, count: int) -> Samples:
    """Return (height, count) samples in this machine's byte order, without the padding at each row's end."""
    stored = np.dtype(sample).newbyteorder(">" if message.is_bigendian else "<")
    rows = _plane(message.data, message.height, message.step, count * stored.itemsize)
    return np.ascontiguousarray(rows).view(stored).astype(sample, copy=False)


def _plane(data: Samples, height: int, step: int, row_bytes: int) -> Samples:
    if step < row_bytes or len(data) < height * step:
        raise ValueError("its data are too short for its size and encoding")
    return data[: height * step].reshape(height, step)[:, :row_bytes]


def _yuv_planes(message: Any, shared: int) -> list[Samples]:
    """Return the plane of brightness, and that of the colours' pairs."""
    width = message.width
    height = message.height
    total_rows = height + 2 * height // shared**2
    step = min(message.step, len(message.data) // total_rows)  # Some drivers count the colours into the step.
    brightness = _plane(message.data, height, step, width)
    colours = _plane(message.data[height * step :], height // shared, 2 * step // shared, 2 * width // shared)
    return [brightness, colours]


def _eight_bits(samples: Samples) -> Samples:
    return samples if samples.itemsize == 1 else (samples >> 8).astype(np.uint8)


def _one_channel(samples: Samples, encoding: str) -> Image.Image:
    picture = Image.fromarray(samples)
    if encoding in _DEPTH_UNITS:
        if samples.dtype != _ONE_CHANNEL[encoding]:
            raise ValueError("its depth was compressed with loss. Record the raw topic, or compressedDepth")
        picture.info[DEPTH_UNIT] = _DEPTH_UNITS[encoding]
    return picture


def _demosaiced(mosaic: Samples, encoding: str) -> Image.Image:
    return _converted(_BAYER[encoding][0], mosaic.shape, [_eight_bits(mosaic)])


def _converted(layout: str, shape: tuple[int, ...], planes: list[Samples]) -> Image.Image:
    """Return the RGB picture of planes of bytes, whose layout is named as FFmpeg names it."""
    import av  # Most cameras need none of it.

    height, width = shape
    if width % 2 or height % 2:
        raise ValueError(f"it has {width} by {height} pixels, and its encoding needs even numbers")
    frame = av.VideoFrame(width, height, layout)
    for plane, rows in zip(frame.planes, planes, strict=True):
        target = np.frombuffer(memoryview(plane), np.uint8).reshape(len(rows), -1)
        target[:, : rows.shape[1]] = rows
    return Image.fromarray(frame.to_ndarray(format="rgb24"))


def _opened(content: bytes, stated: str) -> Image.Image:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns of sizes and damage that are refused here.
            picture: Image.Image = Image.open(io.BytesIO(content), formats=("JPEG", "PNG", "TIFF"))
            _check_size(*picture.size)
            if picture.format == "JPEG" and content.rfind(_JPEG_END) < content.find(_JPEG_SCAN):
                raise ValueError("its JPEG is cut short")
            picture.load()
    except UnidentifiedImageError:
        raise ValueError(f"it is no JPEG or PNG, and its format is {stated!r}. Have the camera send those") from None
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"it is cut short or damaged ({error})") from None
    if picture.mode in ("I", "I;16B"):  # Pillow before 10.3 opens a 16-bit PNG as 32 bits.
        return Image.fromarray(np.asarray(picture).astype(np.uint16))
    return picture


def _compressed_depth(content: bytes, encoding: str, stated: str) -> Image.Image:
    if encoding not in _DEPTH_UNITS or "rvl" in stated.lower():
        raise ValueError(f"its format is {stated!r}. Have the camera send compressedDepth as PNG, or raw depth")
    levels = np.asarray(_opened(content[_DEPTH_HEADER.size :], stated))
    if encoding == "16uc1":
        return _one_channel(levels, encoding)
    _, scale_m, offset = _DEPTH_HEADER.unpack_from(content)
    if levels.ndim != 2:
        raise ValueError("its depth has colours")
    with np.errstate(all="ignore"):
        depth_m = np.float32(scale_m) / (levels.astype(np.float32) - np.float32(offset))
    depth_m[levels == 0] = np.nan
    return _one_channel(depth_m, encoding)
