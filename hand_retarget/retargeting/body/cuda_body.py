"""Solve a body on a GPU. Importing this needs numba-cuda."""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import cuda

from hand_retarget.kernels.records import Floats, Records
from hand_retarget.retargeting.backends.cuda import gpu_entry
from hand_retarget.retargeting.body.frame import advance_body
from hand_retarget.solver.records import NO_GRID, WORK


@gpu_entry
def advance_one(plans: Records, states: Records, works: Records, grid: Floats, t: float, codes: Any) -> None:
    """The CUDA kernel, which solves one frame and stores its status code."""
    codes[0] = advance_body(plans[0], states[0], works[0], grid, t)


class CudaBody:
    """One thread solves the body. Its plan and state are copied for each frame, so the host always has them."""

    def __init__(self, plans: Records) -> None:
        self._plans = plans
        self._works = cuda.to_device(np.zeros(1, WORK))
        self._grid = cuda.to_device(NO_GRID)

    def advance(self, states: Records, t: float) -> int:
        """Update the state, and return the status code."""
        on_device = cuda.to_device(states)
        codes = cuda.to_device(np.zeros(1, np.int64))
        advance_one[1, 1](cuda.to_device(self._plans), on_device, self._works, self._grid, t, codes)
        on_device.copy_to_host(states)
        return int(codes.copy_to_host()[0])
