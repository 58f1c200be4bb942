"""A camera's pictures, which are decoded or drawn only when they are asked for."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hand_retarget.core.transforms import Array
from hand_retarget.episode.tracks import Rows, Track

if TYPE_CHECKING:
    from PIL import Image

DEPTH_UNIT = "depth_unit"
"""The key in a depth picture's `info` that holds `mm` or `m`."""


class Reception(NamedTuple):
    """How a camera's messages reached the recorder. All times are in seconds.

    Attributes:
        stamps_s: (messages,): the stamps as the camera gave them.
        arrivals_s: (messages,): when each message arrived.
        span_s: When the recording began and ended.
    """

    stamps_s: Array
    arrivals_s: Array
    span_s: tuple[float, float]


class Pictures(ABC):
    """One camera of an episode.

    Attributes:
        t: (pictures,): when each was taken, in seconds on the episode's clock. The times increase.
        reception: How they reached the recorder, if they were recorded.
        topic: Their topic in a bag.
    """

    t: Array
    reception: Reception | None = None
    topic: str = ""

    @property
    @abstractmethod
    def size(self) -> tuple[int, int]:
        """The first picture's width and height, in pixels."""

    @abstractmethod
    def read(self, row: int) -> Image.Image:
        """Return the picture that was taken at `t[row]`. It is quickest to read them in order.

        Its mode is `RGB` or `L`, or else `I;16` or `F` if its one channel has more than 8 bits, as depth has.

        Raises:
            RetargetError: It cannot be decoded. The others may still be read.
        """

    def nearest(self, t: Array) -> Rows:
        """Return the row of the picture that is nearest to each time."""
        return Track(self.t, np.arange(len(self.t))).at(t, "nearest")
