"""Solve many hands on an NVIDIA GPU, one thread for each, with the CPU's kernels. Importing it needs numba-cuda."""

from __future__ import annotations

import sys
import warnings
from functools import cache
from typing import Any

import numpy as np
from numba import cuda

from hand_retarget.kernels.records import Floats, Records, record_type
from hand_retarget.retargeting.backends.buffers import Rows, advance_rows
from hand_retarget.solver.records import Work

_BLOCK = 32
"""One warp, so that even a few thousand hands reach every multiprocessor."""


def launcher(bodies: int, driven: int) -> Any:
    """Return the uncompiled kernel for a robot. Its scratch is local memory, which a GPU interleaves across threads."""
    scratch = record_type(Work, MAX_BODIES=bodies, MAX_DRIVEN=driven)

    def advance_hands(
        plans: Records,
        states: Records,
        grid: Floats,
        starts: Any,
        keypoints: Any,
        t: Any,
        poses: Any,
        out: Any,
        codes: Any,
    ) -> None:
        hand = cuda.grid(1)
        if hand < starts.shape[0] - 1:
            work = cuda.local.array(1, scratch)
            advance_rows(plans[0], states[hand], work[0], grid, hand, (starts, keypoints, t, poses, out, codes))

    return advance_hands


def reset_hands(states: Records, fresh: Records, chosen: Any) -> None:
    """The kernel that gives the hands of a mask a fresh state."""
    hand = cuda.grid(1)
    if hand < chosen.shape[0] and chosen[hand]:
        states[hand] = fresh[0]


@cache
def _kernels(bodies: int, driven: int) -> tuple[Any, Any]:
    return cuda.jit(launcher(bodies, driven)), cuda.jit(reset_hands)


class CudaHands:
    """Keeps the states on the GPU. CUDA tensors are used in place; NumPy arrays are copied there and back."""

    def __init__(self, plans: Records, fresh: Records, grid: Floats, count: int) -> None:
        self._advance, self._reset = _kernels(int(plans["tree"]["bodies"][0]), int(plans["tree"]["driven"][0]))
        self._plans, self._fresh, self._grid = map(cuda.to_device, (plans, fresh, grid))
        self._states = cuda.to_device(fresh.repeat(count))
        self._blocks, self._stream_handle = -(-count // _BLOCK), 0

    def reset(self, chosen: Any) -> None:
        """Give the hands of a mask a fresh state."""
        stream = self._stream(chosen)
        self._launch(self._reset, stream, self._states, self._fresh, _on_device(chosen, stream))

    def states(self) -> Records:
        """Return a copy of the states."""
        return self._states.copy_to_host()

    def replace(self, plans: Records, fresh: Records, states: Records) -> None:
        """Go on from other records, of the same robot."""
        self._plans, self._fresh, self._states = map(cuda.to_device, (plans, fresh, states))

    def advance(self, rows: Rows) -> None:
        """Fill the rows' outputs and statuses. For tensors, this only queues the work on their stream."""
        stream = self._stream(rows.keypoints)
        arrays = Rows(*(_on_device(array, stream) for array in rows))
        self._launch(self._advance, stream, self._plans, self._states, self._grid, *arrays)
        if isinstance(rows.outputs, np.ndarray):
            arrays.outputs.copy_to_host(rows.outputs)
            arrays.statuses.copy_to_host(rows.statuses)

    def _launch(self, kernel: Any, stream: Any, *arguments: Any) -> None:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Grid size")  # Numba warns of small launches, which are intended here.
            kernel[self._blocks, _BLOCK, stream](*arguments)

    def _stream(self, array: Any) -> Any:
        """Return the caller's stream. After a change of stream, the states must first be finished on the old one."""
        handle = 0 if isinstance(array, np.ndarray) else sys.modules["torch"].cuda.current_stream().cuda_stream
        if handle != self._stream_handle:
            cuda.synchronize()
            self._stream_handle = handle
        return cuda.external_stream(handle) if handle else 0


def _on_device(array: Any, stream: Any) -> Any:
    return cuda.to_device(array, stream) if isinstance(array, np.ndarray) else cuda.as_cuda_array(array, sync=False)
