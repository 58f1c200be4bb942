"""A track: one quantity over time, in SI units."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.status import TRACKING, Status
from hand_retarget.core.transforms import Array

SAME_TIME_S = 1e-6
Rows = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Track:
    """One quantity over time. Every track may have times of its own.

    Attributes:
        t: (rows,): the times, in seconds.
        values: (rows, ...): (N, 3) points, a pose as a position and an xyzw quaternion, or a value for each of
            `names`. It is NaN where it is unknown.
        names: The joints, if the columns are joints.
        status: On a human's track or a wrist target's, what the retargeter made of each row.
    """

    t: Array
    values: NDArray[Any]
    names: tuple[str, ...] = ()
    status: list[str] | None = None

    @property
    def tracked(self) -> NDArray[np.bool_]:
        """(rows,): which rows the retargeter used; all of them if that is not known."""
        if self.status is None:
            return np.ones(len(self.t), bool)
        return np.isin(np.array(self.status, object), TRACKING)

    def rows(self, chosen: slice | Rows | NDArray[np.bool_]) -> Track:
        """Return some of the rows."""
        status = None if self.status is None else np.array(self.status, object)[chosen].tolist()
        return replace(self, t=self.t[chosen], values=self.values[chosen], status=status)

    def at(self, t: Array, how: Literal["latest", "nearest", "linear"] = "latest") -> NDArray[Any]:
        """Resample the values.

        Args:
            t: (N,): the times that are wanted, in seconds.
            how: `latest` takes the last row that is not after each time, and gives NaN before the first row.
                `nearest` takes the closest row, and `linear` interpolates. Those two need times that increase, and
                hold the first and last rows beyond the ends.

        Returns:
            (N, ...): a row for each time.
        """
        if how == "latest":
            return take_rows(self.values, latest(self.t, t + SAME_TIME_S))
        if how == "nearest":
            midpoints = self.t[:-1] + np.diff(self.t) / 2
            return self.values[np.searchsorted(midpoints, t)]
        columns = self.values.reshape(len(self.t), -1).T
        interpolated = np.column_stack([np.interp(t, self.t, column) for column in columns])
        return interpolated.reshape(len(t), *self.values.shape[1:])

    def on_frames(self, t: Array) -> Track:
        """Return the track with its latest row at each of these times. Before its first row, it is silent."""
        if t is self.t or np.array_equal(t, self.t, equal_nan=True):
            return self
        status = None
        if self.status is not None:
            statuses = np.array([*self.status, Status.SILENT.value], object)
            status = statuses[latest(self.t, t + SAME_TIME_S)].tolist()
        return Track(t, self.at(t), self.names, status)


def latest(times: NDArray[Any], at: NDArray[Any]) -> Rows:
    """Return, for each of `at`, the index of the latest of `times` that is not after it, or -1."""
    order = np.argsort(times, kind="stable")
    return np.append(order, -1)[np.searchsorted(times[order], at, side="right") - 1]


def rising(t: Array) -> Rows:
    """Return the indices of the times that are finite, and later than all before them."""
    finite = np.where(np.isfinite(t), t, -np.inf)
    latest_before = np.maximum.accumulate(np.append(-np.inf, finite))[:-1]
    return np.flatnonzero(finite > latest_before)


def take_rows(values: Array, rows: Rows) -> Array:
    """Return some rows, with NaN for the index -1. A long recording is not copied if all are taken in order."""
    if np.array_equal(rows, np.arange(len(values))):
        return values
    taken = values[rows] if len(values) else np.empty((len(rows), *values.shape[1:]))
    taken[rows < 0] = np.nan
    return taken
