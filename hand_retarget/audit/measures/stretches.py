"""Tools for working along the time axis: blocks of frames, and stretches in which something holds.

A *stretch* is a run of consecutive frames. Gates judge the worst stretch rather than an average, so that a long, good
episode cannot hide a short fault.
"""

from __future__ import annotations

import multiprocessing
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d
from tqdm import tqdm

from hand_retarget.core.transforms import Array
from hand_retarget.episode.phases import Mask

BLOCK_FRAMES = 4096
_PATIENCE_S = 0.5
_NOMINAL_PERIOD_S = 1 / 30
"""Stands in when no two stamps increase, which fails `times` or `coverage` anyway."""
_BURST_FRAMES = 6
"""The period is measured over this many frames, since stamps jitter, and some trackers deliver several at once."""


class Stretch(NamedTuple):
    """Frames `start` to `stop - 1`, and the figure that singled them out, such as a duration or an error."""

    value: float
    start: int
    stop: int

    @property
    def place(self) -> str:
        """The frames in words, for a gate's reason."""
        return f"frames {self.start} to {self.stop - 1}"


class Clock:
    """An episode's times, made safe to compute with.

    The `times` gate fails an episode whose time stamps are wrong, but the other gates must still be able to run. Here
    a stamp that is not finite, or not later than the one before, counts as one usual frame period after it.

    Args:
        t: (frames,): the stamps, in seconds.
        start_s: When the first of them is, if spans are to count from another track's first frame.
    """

    def __init__(self, t: Array, start_s: float = 0.0) -> None:
        self._start_s = start_s
        with np.errstate(invalid="ignore"):
            steps_s = np.diff(t)
        is_sound = np.isfinite(steps_s) & (steps_s > 0.0)
        self.period_s = _usual_period_s(steps_s[is_sound])
        self.edges_s: Array = np.cumsum(np.r_[0.0, np.where(is_sound, steps_s, self.period_s), self.period_s])
        """Frame i lasts from `edges_s[i]` to `edges_s[i + 1]`."""

    def frames(self, duration_s: float) -> int:
        """Return how many frames last so long: at least one, and at most the whole episode."""
        return max(1, round(min(duration_s / self.period_s, len(self.edges_s) - 1)))

    def duration_s(self, mask: Mask) -> float:
        """Return the time that some frames fill, counting one usual period for each."""
        return float(mask.sum() * self.period_s)

    @property
    def whole(self) -> list[tuple[float, float]]:
        """The episode as one span, for a fault that lies in all of it."""
        return self.span(0, len(self.edges_s) - 1)

    def span(self, start: int, stop: int) -> list[tuple[float, float]]:
        """Return frames `start` to `stop - 1` as one span, in seconds after the first frame."""
        return [self._seconds(start, stop)]

    def spans(self, mask: Mask) -> list[tuple[float, float]]:
        """Return the start and stop of each stretch in which a mask is true, in seconds after the first frame."""
        return [self._seconds(start, stop) for start, stop in runs(mask)]

    def spans_of_rows(self, rows: Any) -> list[tuple[float, float]]:
        """Return the same for some frames' numbers."""
        mask = np.zeros(len(self.edges_s) - 1, bool)
        mask[rows] = True
        return self.spans(mask)

    def lasting(self, mask: Mask, counted: Mask, duration_s: float) -> list[tuple[float, float]]:
        """Return only the spans that last for a duration. As in `sustained`, frames not `counted` are skipped."""
        rows = np.flatnonzero(counted)
        width = self.frames(duration_s)
        found = [(rows[start], rows[stop - 1] + 1) for start, stop in runs(mask[rows]) if stop - start >= width]
        return [self._seconds(start, stop) for start, stop in found]

    def mostly(self, mask: Mask, duration_s: float) -> list[tuple[float, float]]:
        """Return the spans in which a mask is true for a duration out of twice that, so that noise counts too."""
        width = 2 * self.frames(duration_s) - 1
        return self.spans(uniform_filter1d(mask.astype(float), width, mode="constant") > 0.5)

    def longer(self, mask: Mask, duration_s: float) -> list[tuple[float, float]]:
        """Return only the spans whose duration, as `longest` measures it, is greater than this."""
        return [
            self._seconds(start, stop)
            for start, stop in runs(mask)
            if self.edges_s[stop - 1] - self.edges_s[start] + self.period_s > duration_s
        ]

    def _seconds(self, start: int, stop: int) -> tuple[float, float]:
        return float(self._start_s + self.edges_s[start]), float(self._start_s + self.edges_s[stop])

    def longest(self, mask: Mask) -> Stretch:
        """Return the longest stretch in which a mask is true. Its value is its duration in seconds."""
        starts, stops = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).T
        if len(starts) == 0:
            return Stretch(0.0, 0, 0)
        durations_s = self.edges_s[stops - 1] - self.edges_s[starts] + self.period_s
        i = durations_s.argmax()
        return Stretch(float(durations_s[i]), int(starts[i]), int(stops[i]))

    def sustained(self, errors: Array, counted: Mask, duration_s: float) -> Stretch:
        """Return the largest error that lasts for a duration, which a brief spike does not.

        Frames that are not `counted` are skipped, so a flickering tracker cannot break a bad stretch into short ones.
        If the counted frames are fewer than the duration, the value is 0.
        """
        rows = np.flatnonzero(counted)
        width = self.frames(duration_s)
        if len(rows) < width:
            return Stretch(0.0, 0, 0)
        least = minimum_filter1d(errors[rows], width, origin=-(width // 2))[: len(rows) - width + 1]
        first = int(least.argmax())
        return Stretch(float(least[first]), int(rows[first]), int(rows[first + width - 1]) + 1)


def _usual_period_s(steps_s: Array) -> float:
    if len(steps_s) == 0:
        return _NOMINAL_PERIOD_S
    if len(steps_s) < 3 * _BURST_FRAMES:
        return float(np.median(steps_s))
    return float(np.median(np.convolve(steps_s, np.full(_BURST_FRAMES, 1 / _BURST_FRAMES), "valid")))


def runs(mask: Mask) -> list[tuple[int, int]]:
    """Return the start and stop of each stretch in which a mask is true."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def blocks(count: int, task: str) -> Iterator[slice]:
    """Yield the frames of an episode a few thousand at a time, which keeps the memory of a long one small.

    Work that takes a while shows a progress bar named `task` on a terminal. The worker processes of a folder's audit
    show none, since the folder has a bar of its own.
    """
    is_hidden = count <= BLOCK_FRAMES or multiprocessing.parent_process() is not None
    with tqdm(total=count, desc=task, unit=" frames", disable=is_hidden or None, delay=_PATIENCE_S, leave=False) as bar:
        for start in range(0, count, BLOCK_FRAMES):
            stop = min(start + BLOCK_FRAMES, count)
            yield slice(start, stop)
            bar.update(stop - start)


def spread(mask: Mask, most: int) -> Any:
    """Return the numbers of the frames in which a mask is true, thinned evenly if there are more than `most`."""
    rows = np.flatnonzero(mask)
    return rows[:: 1 + (len(rows) - 1) // most] if len(rows) else rows
