"""Measurements of a camera's pictures, and of the robot's motion that they should show."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hand_retarget.audit.measures.stretches import blocks
from hand_retarget.core.errors import InputError
from hand_retarget.core.transforms import Array
from hand_retarget.episode.channels import PARTS
from hand_retarget.episode.episode import Episode
from hand_retarget.episode.phases import Mask
from hand_retarget.episode.pictures import Pictures

BLACK = "black"
WHITE = "white"
FLAT = "all of one shade"
_SAMPLED_PIXELS = 4000
_DARKEST = 16
_BRIGHTEST = 240
_LEAST_CONTRAST = 2
_PATCHES = 12
"""Motion is measured on this many patches each way, whose means hide the noise and grow with the size of a move."""
_DEEP_UNITS_A_LEVEL = 8
"""Of a 16-bit picture, so that 2 m of depth are about 255 levels."""
_FLOAT_UNITS_A_LEVEL = 0.008
"""The same for depth in metres."""
_RIM = 6
"""The rim is the outer sixth of a picture, on each side."""
_VISIBLE_RAD = 0.15
_VISIBLE_M = 0.01


class Footage:
    """Every picture of a camera, decoded once. Each array has a row for each picture.

    A picture is compared with the last one before it that could be read and has the same size.
    """

    def __init__(self, camera: Pictures) -> None:
        count = len(camera.t)
        self.first_error = ""
        self.is_unreadable: Mask = np.zeros(count, bool)
        self.formats: list[str] = [""] * count
        """Each one's size and mode, such as `640 x 480 RGB`."""
        self.blanks: list[str] = [""] * count
        """`BLACK`, `WHITE` or `FLAT`, if it shows nothing."""
        self.is_repeat: Mask = np.zeros(count, bool)
        """Whether every pixel is as before."""
        self.changes_only_rim: Mask = np.zeros(count, bool)
        """Whether some pixels change, but none in the middle, as when something leaves the view."""
        self.patch_changes = np.zeros((count, _PATCHES**2), np.float32)
        """By how many levels each patch gets brighter."""
        self.grain: Array = np.zeros(count)
        """By how many levels neighbouring pixels differ in their change, on average."""

        before = None
        for block in blocks(count, "Checking the pictures"):
            for row in range(block.start, block.stop):
                try:
                    picture = camera.read(row)
                except InputError as error:
                    self.first_error = self.first_error or str(error)
                    self.is_unreadable[row] = True
                    continue
                shot = _Shot.of(np.atleast_3d(np.asarray(picture)))
                self.formats[row] = f"{picture.width} x {picture.height} {picture.mode}"
                self.blanks[row] = _blank(shot)
                if before and before.pixels.shape == shot.pixels.shape:
                    self._compare(row, before, shot)
                before = shot

    def _compare(self, row: int, before: _Shot, shot: _Shot) -> None:
        if _middle(shot.pixels).tobytes() == _middle(before.pixels).tobytes():
            self.is_repeat[row] = shot.pixels.tobytes() == before.pixels.tobytes()
            self.changes_only_rim[row] = not self.is_repeat[row]
        self.patch_changes[row] = _patches(shot.grey - before.grey).ravel()
        self.grain[row] = np.abs(shot.edges - before.edges).mean()


class _Shot(NamedTuple):
    """A picture's (height, width, channels) pixels, and two measures at an even sample of them, in levels."""

    pixels: NDArray[np.generic]
    grey: NDArray[np.float32]
    edges: NDArray[np.float32]
    """The difference from the pixel to the right, in the first channel."""

    @classmethod
    def of(cls, pixels: NDArray[np.generic]) -> _Shot:
        height, width, channels = pixels.shape
        step = max(1, round((height * width / _SAMPLED_PIXELS) ** 0.5))
        rows = pixels[::step]
        columns = np.arange(0, width, step)
        planes = [_levels(rows[:, columns, channel]) for channel in range(channels)]
        to_the_right = _levels(rows[:, np.minimum(columns + 1, width - 1), 0])
        return cls(pixels, np.mean(planes, axis=0), to_the_right - planes[0])


def _patches(grey: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(Image.fromarray(grey).resize((_PATCHES, _PATCHES), Image.Resampling.BILINEAR))


def _middle(pixels: NDArray[np.generic]) -> NDArray[np.generic]:
    height, width = pixels.shape[:2]
    return pixels[height // _RIM : height - height // _RIM, width // _RIM : width - width // _RIM]


def _levels(pixels: NDArray[np.generic]) -> NDArray[np.float32]:
    """Return pixels on the scale of an 8-bit picture. A missing depth is zero."""
    values = pixels.astype(np.float32)
    if pixels.dtype == np.uint8:
        return values
    if pixels.dtype.kind == "f":
        return np.nan_to_num(values, posinf=0.0, neginf=0.0) / np.float32(_FLOAT_UNITS_A_LEVEL)
    return values / np.float32(_DEEP_UNITS_A_LEVEL)


def _blank(shot: _Shot) -> str:
    has_8_bits = shot.pixels.dtype == np.uint8
    if has_8_bits and shot.grey.max() < _DARKEST:
        return BLACK
    if has_8_bits and shot.grey.min() > _BRIGHTEST:
        return WHITE
    return FLAT if np.ptp(shot.grey) < _LEAST_CONTRAST else ""


def robot_motions(episode: Episode, t: Array) -> list[Array]:
    """Return (times, n) for each part's joints and each floating root, in units of a move that a camera must show.

    A part's readings are taken if it has any, since a camera sees those and not what was asked.
    """
    motions = []
    for part in PARTS:
        joints = episode.tracks.get(f"{part}/measured") or episode.tracks.get(f"{part}/joints")
        if joints:
            motions.append(_sampled(joints.t, joints.values / _VISIBLE_RAD, t))
        base = episode.tracks.get(f"{part}/base")
        if base:
            motions.append(_sampled(base.t, base.values[:, :3] / _VISIBLE_M, t))
    return [motion for motion in motions if motion.size]


def _sampled(own_t: Array, values: Array, t: Array) -> Array:
    is_known = np.isfinite(own_t) & np.isfinite(values).all(axis=1)
    if not is_known.any() or values.shape[1] == 0:
        return np.empty((len(t), 0))
    return np.column_stack([np.interp(t, own_t[is_known], column) for column in values[is_known].T])
