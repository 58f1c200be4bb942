"""Many hands on the CPU's cores."""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np

from hand_retarget.kernels.jit import cpu_entry
from hand_retarget.kernels.records import Floats, Records
from hand_retarget.retargeting.backends.buffers import Rows, advance_rows
from hand_retarget.solver.records import WORK

_ROWS_A_TASK = 256
"""About a millisecond of work: much more than it costs to hand out, yet small enough to share evenly."""


def usable_cores() -> int:
    """Return the number of cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cpu_entry
def advance_hands(
    plans: Records, states: Records, works: Records, grid: Floats, first: int, end: int, rows: Any
) -> None:
    """Solve all the rows of some hands."""
    for hand in range(first, end):
        advance_rows(plans[0], states[hand], works[0], grid, hand, rows)


class CpuHands:
    """Solves hands on a pool of threads, which run in parallel because the compiled code releases the GIL."""

    float_type = "float64"

    def __init__(self, plans: Records, fresh: Records, grid: Floats, count: int, threads: int | None = None) -> None:
        self._plans = plans
        self._fresh = fresh
        self._grid = grid
        self._states = fresh.repeat(count)
        self._works = np.zeros((threads or usable_cores(), 1), WORK)
        self._pool = ThreadPoolExecutor(len(self._works), "hand_retarget")

    def reset(self, chosen: Any) -> None:
        """Give the hands of a mask a fresh state."""
        self._states[np.asarray(chosen)] = self._fresh

    def advance(self, rows: Rows) -> None:
        """Fill the rows' outputs and statuses."""
        # A task is a run of whole hands.
        cuts = np.searchsorted(rows.starts, np.arange(0, len(rows.t), _ROWS_A_TASK))
        edges = np.unique([*cuts, len(rows.starts) - 1]).tolist()
        tasks = iter(list(pairwise(edges)))  # Threads can share a list's iterator: each item is taken once.

        def work_through(works: Records) -> None:
            for first, end in tasks:
                advance_hands(self._plans, self._states, works, self._grid, first, end, tuple(rows))

        # The calling thread works too, and no thread is woken that would find no task.
        task_count = len(edges) - 1
        futures = [self._pool.submit(work_through, works) for works in self._works[1:task_count]]
        work_through(self._works[0])
        for future in futures:
            future.result()
