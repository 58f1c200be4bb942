"""What the writers of both formats are given."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from hand_retarget.dataset.statistics import Statistics

Frames = Iterator[tuple[str, Image.Image]]
"""Each camera's name with its picture for the next frame."""


class Place(NamedTuple):
    """Where an episode lies in its data set."""

    episode: int
    first_frame: int
    frames: int
    task_index: int


class Layout(NamedTuple):
    """A whole data set. `sizes` has each camera's width and height, and `names` those of each column's elements."""

    folder: Path
    fps: int
    robot: str
    tasks: list[str]
    names: dict[str, list[str]]
    sizes: dict[str, tuple[int, int]]


class Written(NamedTuple):
    """An episode that has been written, with its statistics by feature."""

    place: Place
    statistics: dict[str, Statistics]
