"""What the writers of both formats are given."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from hand_retarget.dataset.cameras import CameraFormat
from hand_retarget.dataset.statistics import Statistics

Frames = Mapping[str, Iterator[Image.Image]]
"""Each camera's picture for every frame, by the camera's name."""


class Place(NamedTuple):
    """Where an episode lies in its data set, and whether nothing speaks against it."""

    episode: int
    first_frame: int
    frames: int
    task_index: int
    has_passed: bool


class Layout(NamedTuple):
    """A whole data set. `names` are those of each column's elements, and `most_frames` the longest episode's."""

    folder: Path
    fps: int
    robot: str
    tasks: list[str]
    names: dict[str, list[str]]
    cameras: dict[str, CameraFormat]
    most_frames: int


class Written(NamedTuple):
    """An episode that has been written, with its statistics by feature."""

    place: Place
    statistics: dict[str, Statistics]
