"""One topic's stamps and numbers, kept as arrays so that an hour's messages need not be held."""

from __future__ import annotations

import copy
from array import array
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.transforms import Array
from hand_retarget.episode.tracks import SAME_TIME_S, Rows, latest

OWN_CLOCK_S = 0.5
"""Stamps that lie this far from their messages' arrival are taken to be of another clock than the recorder's."""
_SAME_FRAME_NS = 1000
_SAME_CLOCK_S = 1.0
_LATEST_ARRIVAL_NS = 2**62
"""A damaged time must still fit into an int64."""


class Stream:
    """The messages of one topic.

    Args:
        row_shape: The shape of one message's numbers, with -1 for the number of its items.

    Attributes:
        names: The items of the first message that had any. Later messages are brought into that order.
    """

    def __init__(self, row_shape: tuple[int, ...] = (-1,)) -> None:
        self.names: tuple[str, ...] = ()
        self._row_shape = row_shape
        self._stamps_s = array("d")
        self._arrivals_ns = array("q")
        self._numbers = array("d")

    def __len__(self) -> int:
        return len(self._stamps_s)

    def add(self, stamp_s: float, at_ns: int, items: Mapping[str, Any] | None = None) -> None:
        """Keep a message. Each of its items is a number or a pose, and one that it lacks is NaN."""
        items = items or {}
        item_size = max(self._row_shape[-1], 1)
        if items and not self.names:
            self.names = tuple(items)
            self._numbers.extend([np.nan] * (len(self) * len(items) * item_size))
        self.add_row(stamp_s, at_ns)
        if item_size == 1:
            self._numbers.extend([items.get(name, np.nan) for name in self.names])
            return
        for name in self.names:
            self._numbers.extend(items.get(name, [np.nan] * item_size))

    def add_row(self, stamp_s: float, at_ns: int, row: bytes = b"") -> None:
        """Keep a message whose numbers are already a row of float64, in the order of `names`."""
        self._stamps_s.append(stamp_s)
        self._arrivals_ns.append(min(at_ns, _LATEST_ARRIVAL_NS))
        self._numbers.frombytes(row)

    @property
    def last_row(self) -> bytes:
        """The numbers of the last message, as `add_row` takes them."""
        width = len(self._numbers) // len(self)
        return self._numbers[len(self._numbers) - width :].tobytes()

    def row_bytes(self, items: Mapping[str, Any]) -> int:
        """Return how much memory each row takes, once a message with these items has been added."""
        return len(self.names or items) * max(self._row_shape[-1], 1) * self._numbers.itemsize

    @property
    def arrivals_ns(self) -> NDArray[np.int64]:
        """When each message was recorded."""
        return np.array(self._arrivals_ns, np.int64)

    @property
    def stamps_s(self) -> Array:
        """The stamps as they are."""
        return np.array(self._stamps_s)

    @property
    def t(self) -> Array:
        """The stamps, or the times of arrival if every stamp was left zero."""
        return self.stamps_s if any(self._stamps_s) else np.asarray(1e-9 * self.arrivals_ns)

    @property
    def values(self) -> Array:
        """A row of numbers for each message."""
        shape = [len(self.names) if size == -1 else size for size in self._row_shape]
        return np.frombuffer(self._numbers).reshape(len(self), *shape)

    @property
    def clock_offset_s(self) -> float:
        """What must be added to `t` to bring it onto the recorder's clock.

        For a clock of its own, the quickest message is taken to have had no delay.
        """
        delays_s = 1e-9 * self.arrivals_ns - self.t
        has_own_clock = len(self) > 0 and abs(np.median(delays_s)) > OWN_CLOCK_S
        return float(delays_s.min()) if has_own_clock else 0.0

    @property
    def has_own_clock(self) -> bool:
        """Whether its stamps say nothing of how late its messages are."""
        return len(self) > 0 and (self.clock_offset_s != 0.0 or not any(self._stamps_s))

    def rows_for(self, t: Array, arrivals_ns: NDArray[np.int64], within_s: float) -> Rows:
        """Return the row that belongs to each frame, or -1: the one that came with it, or else the latest by stamp."""
        own_t = np.append(self.t, np.inf)
        came_with = latest(self.arrivals_ns, arrivals_ns + _SAME_FRAME_NS)
        by_stamp = latest(self.t, t + SAME_TIME_S)
        by_stamp[t - own_t[by_stamp] > within_s] = -1
        return np.where(np.abs(own_t[came_with] - t) < SAME_TIME_S, came_with, by_stamp)

    def stamped_like(self, frames: Stream) -> Stream:
        """Return the stream with each stamp of another clock replaced by that of the frame that came just before it.

        TF is on the ROS clock even where the joint states are on a tracker's.
        """
        rows = np.maximum(latest(frames.arrivals_ns, self.arrivals_ns), 0)
        frame_t = frames.t[rows]
        delays_s = 1e-9 * (self.arrivals_ns - frames.arrivals_ns[rows])
        is_foreign = np.abs(self.t - frame_t - delays_s) >= _SAME_CLOCK_S
        restamped = copy.copy(self)
        restamped._stamps_s = array("d", np.where(is_foreign, frame_t, self.t).tobytes())
        return restamped
