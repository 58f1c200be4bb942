"""A track: one quantity over time, in SI units."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.status import TRACKING
from hand_retarget.core.transforms import Array

SAME_TIME_S = 1e-6


@dataclass(frozen=True, eq=False)
class Track:
    """`values` has a row for each time in `t`, and is NaN where it is unknown.

    A row holds (N, 3) points, or a pose as a position and an xyzw quaternion, or a value for each joint in `names`.
    """

    t: Array
    values: NDArray[Any]
    names: tuple[str, ...] = ()
    status: list[str] | None = None
    """On a human's track or a wrist target's, what the retargeter made of each row."""

    @property
    def tracked(self) -> NDArray[np.bool_]:
        """Which rows the retargeter used; all of them if that is not known."""
        return np.ones(len(self.t), bool) if self.status is None else np.isin(np.array(self.status, object), TRACKING)

    def rows(self, chosen: slice) -> Track:
        """Return a stretch of the track."""
        return replace(self, t=self.t[chosen], values=self.values[chosen], status=self.status and self.status[chosen])

    def at(self, t: Array) -> Array:
        """Return, for each of these times, the latest row that is not after it; NaN before the first."""
        return take_rows(self.values, latest(self.t, t + SAME_TIME_S))


def latest(times: NDArray[Any], at: NDArray[Any]) -> NDArray[np.intp]:
    """Return, for each of `at`, the index of the latest of `times` that is not after it, or -1."""
    order = np.argsort(times, kind="stable")
    return np.append(order, -1)[np.searchsorted(times[order], at, side="right") - 1]


def take_rows(values: Array, rows: NDArray[np.intp]) -> Array:
    """Return some rows, with NaN for the index -1. A long recording is not copied if all are taken in order."""
    if np.array_equal(rows, np.arange(len(values))):
        return values
    taken = values[rows] if len(values) else np.empty((len(rows), *values.shape[1:]))
    taken[rows < 0] = np.nan
    return taken
