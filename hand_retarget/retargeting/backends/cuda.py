"""Solve many hands on an NVIDIA GPU, one thread for each. Importing this needs numba-cuda.

The kernels are the CPU's, rewritten to float32, which most cards compute at least 32 times as fast as float64.
"""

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
from hand_retarget.kernels.float32 import in_float32
from hand_retarget.kernels.jit import versioned
from hand_retarget.kernels.records import Floats, Records, converted, record_type
from hand_retarget.retargeting.backends.buffers import Rows, advance_rows
from hand_retarget.retargeting.hand.records import GRASP, Plan, State
from hand_retarget.solver.records import MAX_CONTACTS, Work

PLAN = record_type(Plan, "f4")

# `solver_for` replaces these with a robot's own.
STATE = record_type(State)
WORK = record_type(Work)
STATE_WORDS = 0
WORK_WORDS = 0

_BLOCK = 32
"""One warp, so that even a few thousand hands reach every multiprocessor."""

warnings.filterwarnings("ignore", ".*Grid size")  # Numba warns of small launches, which are intended here.


def gpu_entry(function: Callable[..., None]) -> Any:
    """Compile a function as a CUDA kernel at its first launch, and cache the result on disk."""
    return cuda.jit(cache=True)(versioned(function))


def advance_hands(
    plans: Records, stored: Any, grid: Floats, starts: Any, keypoints: Any, t: Any, poses: Any, out: Any, codes: Any
) -> None:
    """Solve a hand in each thread. `solver_for` makes a kernel of this.

    A GPU is quick where neighbouring threads read neighbouring words. It arranges local memory so, and a thread works
    there. Between launches its state is a column of `stored`, which has a row for each word.
    """
    hand = cuda.grid(1)
    if hand >= stored.shape[1]:
        return
    words = cuda.local.array(STATE_WORDS, np.int64)  # Words, since an array of records would not be aligned.
    state = words.view(STATE)[0]
    work = cuda.local.array(WORK_WORDS, np.int64).view(WORK)[0]
    for word in range(len(words)):
        words[word] = stored[word, hand]
    advance_rows(plans[0], state, work, grid, hand, (starts, keypoints, t, poses, out, codes))
    for word in range(len(words)):
        stored[word, hand] = words[word]


def sized(kind: type, plans: Records) -> np.dtype[Any]:
    """Return a record's float32 type, with just the room that one robot and mode need."""
    tree = plans[0].tree
    contacts = MAX_CONTACTS if plans[0].mode == GRASP else np.clip(2 * tree.pairs, 1, MAX_CONTACTS)
    return record_type(
        kind,
        "f4",
        MAX_BODIES=int(tree.bodies),
        MAX_DRIVEN=int(tree.driven),
        MAX_PAIRS=max(int(tree.pairs), 1),
        MAX_CONTACTS=int(contacts),
    )


def solver_for(plans: Records) -> Any:
    """Return the float32 kernel for a robot and a mode. The plan's counts and choices are constants in it."""
    choices = {f"Plan.{name}": int(plans[name][0]) for name in PLAN.names or () if PLAN[name] == np.int64}
    if plans[0].mode != GRASP:
        choices |= {"Objective.has_object": 0, "Objective.has_table": 0}
    state = sized(State, plans)
    work = sized(Work, plans)
    return _solver(STATE=state, WORK=work, STATE_WORDS=state.itemsize // 8, WORK_WORDS=work.itemsize // 8, **choices)


@cache
def _solver(**known: Any) -> Any:
    return gpu_entry(in_float32(advance_hands, known))


@gpu_entry
def reset_hands(stored: Any, fresh: Any, chosen: Any) -> None:
    """Give the hands of a mask a fresh state."""
    hand = cuda.grid(1)
    if hand < len(chosen) and chosen[hand]:
        for word in range(len(fresh)):
            stored[word, hand] = fresh[word]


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
    """Keeps the states on the GPU. Arrays that are there are used in place; NumPy's are copied there and back."""

    float_type = "float32"

    def __init__(self, plans: Records, fresh: Records, grid: Floats, count: int) -> None:
        self._advance = solver_for(plans)
        self._state_type = sized(State, plans)
        self._grid = cuda.to_device(grid)
        self._blocks = math.ceil(count / _BLOCK)
        self._device = cuda.get_current_device()
        self._stream_handle = 0
        self.replace(plans, fresh, converted(fresh, self._state_type).repeat(count))

    def reset(self, chosen: Any) -> None:
        """Give the hands of a mask a fresh state."""
        stream = self._stream(chosen)
        reset_hands[self._blocks, _BLOCK, stream](self._stored, self._fresh, _on_device(chosen, stream))

    def states(self) -> Records:
        """Return a copy of the states."""
        return self._stored.copy_to_host().T.ravel().view(self._state_type)

    def replace(self, plans: Records, fresh: Records, states: Records) -> None:
        """Go on from other records, of the same robot and mode. The states are of the type that `states` returns."""
        self._plans = cuda.to_device(converted(plans, PLAN))
        self._fresh = cuda.to_device(converted(fresh, self._state_type).view(np.int64))
        self._stored = cuda.to_device(states.view(np.int64).reshape(len(states), -1).T.copy())

    def advance(self, rows: Rows) -> None:
        """Fill the rows' outputs and statuses. For arrays on the GPU, this only queues the work."""
        stream = self._stream(rows.keypoints)
        arrays = Rows(*(_on_device(array, stream) for array in rows))
        self._advance[self._blocks, _BLOCK, stream](self._plans, self._stored, self._grid, *arrays)
        if isinstance(rows.outputs, np.ndarray):
            arrays.outputs.copy_to_host(rows.outputs)
            arrays.statuses.copy_to_host(rows.statuses)

    def _stream(self, array: Any) -> Any:
        """Return the caller's stream. After a change of stream, the states must first be finished on the old one."""
        handle = 0
        if _is_tensor(array):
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
            keypoints=cuda.mapped_array((1, KEYPOINT_COUNT, 3), np.float32),
            t=cuda.mapped_array((1,), np.float64),
            object_poses=cuda.mapped_array((1, 7), np.float32),
            outputs=cuda.mapped_array((1, outputs), np.float32),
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
        self._launch(self._plans, self._stored, self._grid, *row)
        cuda.synchronize()
        output[:] = row.outputs[0]
        return int(row.statuses[0])


def _is_tensor(array: Any) -> bool:
    return hasattr(array, "is_cuda")


def _on_device(array: Any, stream: Any) -> Any:
    if isinstance(array, np.ndarray):
        return cuda.to_device(array, stream)
    return cuda.as_cuda_array(array, sync=False) if _is_tensor(array) else array
