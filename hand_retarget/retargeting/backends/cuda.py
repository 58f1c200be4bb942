"""Solve many hands on an NVIDIA GPU, one thread for each, with the CPU's kernels. Importing it needs numba-cuda."""

from __future__ import annotations

import math
import sys
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import cuda

from hand_retarget.core.errors import ConfigError
from hand_retarget.human.keypoints import KEYPOINT_COUNT
from hand_retarget.kernels.jit import versioned
from hand_retarget.kernels.records import Floats, Records, record_type
from hand_retarget.retargeting.backends.buffers import Rows, advance_rows
from hand_retarget.retargeting.hand.records import GRASP
from hand_retarget.solver.records import MAX_CONTACTS, Work

_BLOCK = 32
"""One warp, so that even a few thousand hands reach every multiprocessor."""

warnings.filterwarnings("ignore", ".*Grid size")  # Numba warns of small launches, which are intended here.


def gpu_entry(function: Callable[..., None]) -> Any:
    """Compile a function as a CUDA kernel at its first launch, and cache the result on disk."""
    return cuda.jit(cache=True)(versioned(function))


def scratch_sizes(plans: Records) -> tuple[int, int, int]:
    """Return the bodies, driven joints and contacts that a thread needs room for."""
    tree = plans["tree"][0]
    contacts = MAX_CONTACTS if plans["mode"][0] == GRASP else np.clip(2 * tree["pairs"], 1, MAX_CONTACTS)
    return int(tree["bodies"]), int(tree["driven"]), int(contacts)


@cache
def launcher(bodies: int, driven: int, contacts: int) -> Any:
    """Return the kernel for a robot. Its scratch is local memory, which a GPU interleaves across threads."""
    scratch = record_type(Work, MAX_BODIES=bodies, MAX_DRIVEN=driven, MAX_CONTACTS=contacts)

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

    return gpu_entry(advance_hands)


@gpu_entry
def reset_hands(states: Any, fresh: Any, chosen: Any) -> None:
    """Give the hands of a mask a fresh state. A warp copies each one, as words that lie side by side."""
    hand = cuda.blockIdx.x
    if chosen[hand]:
        for word in range(cuda.threadIdx.x, len(fresh), _BLOCK):
            states[hand * len(fresh) + word] = fresh[word]


@gpu_entry
def double_first(values: Any) -> None:
    """Double an array's first value."""
    values[0] *= 2.0


def works() -> bool:
    """Run a tiny kernel, and return whether it gave the right result. A driver that is too old raises an error."""
    values = cuda.to_device(np.ones(1))
    double_first[1, 1](values)
    return bool(values.copy_to_host()[0] == 2.0)


class CudaHands:
    """Keeps the states on the GPU. CUDA tensors are used in place; NumPy arrays are copied there and back."""

    def __init__(self, plans: Records, fresh: Records, grid: Floats, count: int) -> None:
        self._advance = launcher(*scratch_sizes(plans))
        self._grid = cuda.to_device(grid)
        self._count = count
        self._device = cuda.get_current_device()
        self._stream_handle = 0
        self.replace(plans, fresh, fresh.repeat(count))

    def reset(self, chosen: Any) -> None:
        """Give the hands of a mask a fresh state."""
        stream = self._stream(chosen)
        reset_hands[self._count, _BLOCK, stream](self._states.view(np.int64), self._fresh, _on_device(chosen, stream))

    def states(self) -> Records:
        """Return a copy of the states."""
        return self._states.copy_to_host()

    def replace(self, plans: Records, fresh: Records, states: Records) -> None:
        """Go on from other records, of the same robot."""
        self._plans = cuda.to_device(plans)
        self._fresh = cuda.to_device(fresh.view(np.int64))
        self._states = cuda.to_device(states)

    def advance(self, rows: Rows) -> None:
        """Fill the rows' outputs and statuses. For tensors, this only queues the work on their stream."""
        stream = self._stream(rows.keypoints)
        arrays = Rows(*(_on_device(array, stream) for array in rows))
        blocks = math.ceil(self._count / _BLOCK)
        self._advance[blocks, _BLOCK, stream](self._plans, self._states, self._grid, *arrays)
        if isinstance(rows.outputs, np.ndarray):
            arrays.outputs.copy_to_host(rows.outputs)
            arrays.statuses.copy_to_host(rows.statuses)

    def _stream(self, array: Any) -> Any:
        """Return the caller's stream. After a change of stream, the states must first be finished on the old one."""
        handle = 0
        if not isinstance(array, np.ndarray):
            if array.device.index != self._device.id:
                remedy = "Move it there, or choose the GPU with CUDA_VISIBLE_DEVICES."
                raise ConfigError(f"A tensor is on {array.device}, and the batch on cuda:{self._device.id}. {remedy}")
            handle = sys.modules["torch"].cuda.current_stream(array.device).cuda_stream
        if handle != self._stream_handle:
            cuda.synchronize()
            self._stream_handle = handle
        return cuda.external_stream(handle) if handle else 0


class CudaHand(CudaHands):
    """One live hand. The GPU reads and writes its row in the host's memory, so a step allocates and copies nothing."""

    def __init__(self, plans: Records, fresh: Records, grid: Floats, outputs: int) -> None:
        super().__init__(plans, fresh, grid, 1)
        self._row = Rows(
            starts=cuda.mapped_array((2,), np.int64),
            keypoints=cuda.mapped_array((1, KEYPOINT_COUNT, 3), np.float64),
            t=cuda.mapped_array((1,), np.float64),
            object_poses=cuda.mapped_array((1, 7), np.float64),
            outputs=cuda.mapped_array((1, outputs), np.float64),
            statuses=cuda.mapped_array((1,), np.int8),
        )
        self._row.starts[:] = (0, 1)
        self._launch = self._advance[1, 1]

    def step(self, keypoints: Floats, t: float, object_pose: Floats, output: Floats) -> int:
        """Fill `output`, and return the status code."""
        row = self._row
        row.keypoints[0] = keypoints
        row.t[0] = t
        row.object_poses[0] = object_pose
        self._launch(self._plans, self._states, self._grid, *row)
        cuda.synchronize()
        output[:] = row.outputs[0]
        return int(row.statuses[0])


def _on_device(array: Any, stream: Any) -> Any:
    return cuda.to_device(array, stream) if isinstance(array, np.ndarray) else cuda.as_cuda_array(array, sync=False)
