"""Frames into an MP4 video, a GIF or a captioned sheet."""

from __future__ import annotations

import io
import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from hand_retarget.core.files import writing
from hand_retarget.display.raster import BACKGROUND

_CAPTION_ROWS = 20
_ENCODING = {"preset": "ultrafast", "qp": "28", "threads": "1"}
"""As faithful as the preset `veryfast` at its usual quality, in a quarter of the time and twice the bytes."""


def captioned(rgb: NDArray[np.uint8], caption: str, shrink: int = 1) -> Image.Image:
    """Return a picture with words in its corner. Shrinking smooths its edges."""
    image = Image.fromarray(rgb)
    if shrink > 1:
        image = image.reduce(shrink)
    ImageDraw.Draw(image).text((6, 4), caption, fill=(30, 30, 30), font=_font())
    return image


def add_caption(rgb: NDArray[np.uint8], caption: str) -> None:
    """Write words into the corner of a (height, width, 3) picture."""
    rgb[:_CAPTION_ROWS] = np.asarray(captioned(rgb[:_CAPTION_ROWS], caption))


@cache
def _font() -> Any:
    return ImageFont.load_default()


def encode_video(frames: Iterable[NDArray[np.uint8]], size: tuple[int, int], rate_hz: float) -> bytes:
    """Return (height, width, 3) pictures as an MP4 file of H.264, which every browser plays."""
    import av

    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        picture: dict[str, Any] = {"width": size[0], "height": size[1], "pix_fmt": "yuv420p"}
        rate = Fraction(rate_hz).limit_denominator(100)
        stream = container.add_stream("h264", rate, options=_ENCODING, **picture)
        for rgb in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")))
        container.mux(stream.encode())
    return file.getvalue()


def write_gif(path: Path, images: Sequence[Image.Image], rate_hz: float, colours: int) -> None:
    """Write a GIF that loops. Every frame has the middle one's palette, so that none flickers."""
    palette = images[len(images) // 2].quantize(colours)
    frames = [image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images]
    with writing(path) as file:
        frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=1e3 / rate_hz, loop=0)


def count_frames(path: Path) -> int:
    """Return how many frames of a video can be decoded."""
    import av

    with av.open(str(path)) as container:
        return sum(1 for _ in container.decode(video=0))


def write_sheet(path: Path, images: Sequence[Image.Image], columns: int) -> None:
    """Write pictures of one size, in rows, as a PNG."""
    width, height = images[0].size
    rows = math.ceil(len(images) / columns)
    sheet = Image.new("RGB", (width * min(columns, len(images)), height * rows), BACKGROUND)
    for place, image in enumerate(images):
        row, column = divmod(place, columns)
        sheet.paste(image, (width * column, height * row))
    with writing(path) as file:
        sheet.save(file, "PNG")
