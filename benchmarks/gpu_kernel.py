"""Compile a hand's CUDA kernels for an H100, which need not be there, and time it. A second run loads them from disk.

    python benchmarks/gpu_kernel.py [--ptx hand.ptx] [--robot NAME --urdf FILE]
    ptxas -v -arch sm_90a hand.ptx    # from `pip install nvidia-cuda-nvcc`; prints the registers, spills and stack

Nothing is launched, so the time leaves out a GPU driver's own start.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import numba
import numpy as np

from hand_retarget import Retargeter
from hand_retarget.retargeting.backends.buffers import Rows
from hand_retarget.retargeting.backends.cuda import double_first, launcher, reset_hands, scratch_sizes

H100 = SimpleNamespace(compute_capability=(9, 0))


@contextmanager
def pretending_h100() -> Iterator[None]:
    """Let kernels be compiled where there is no GPU."""
    with (
        mock.patch("numba.cuda.dispatcher.get_current_device", lambda: H100),
        mock.patch("numba.cuda.cudadrv.devices.get_context", lambda: SimpleNamespace(device=H100)),
        mock.patch("numba.cuda.dispatcher._Kernel.bind", lambda kernel: kernel.library.get_cubin()),
    ):
        yield


def small_kernels() -> dict[Any, tuple[Any, ...]]:
    """Return the kernels other than the solver, each with arguments of the right types."""
    words = np.zeros(1, np.int64)
    return {reset_hands: (words, words, np.zeros(1, bool)), double_first: (np.zeros(1),)}


def compile_kernels(arguments: dict[Any, tuple[Any, ...]]) -> None:
    """Print how many kernels came from the cache, and the time that they all took."""
    start_s = time.perf_counter()
    with pretending_h100():
        for kernel, arrays in arguments.items():
            kernel.compile(tuple(numba.typeof(array) for array in arrays))
    cached = sum(bool(kernel.stats.cache_hits) for kernel in arguments)
    print(f"{cached} of {len(arguments)} kernels were cached; ready after {time.perf_counter() - start_s:.1f} s")


def main() -> None:
    """Compile the kernels of the robot that is asked for."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--ptx", type=Path)
    parser.add_argument("--robot", default="inspire")
    parser.add_argument("--urdf", type=Path)
    args = parser.parse_args()
    plans, states, grid = Retargeter(args.robot, "right", args.urdf).kernel_data
    rows = Rows(
        starts=np.zeros(1, np.int64),
        keypoints=np.zeros((1, 1, 1)),
        t=np.zeros(1),
        object_poses=np.zeros((1, 1)),
        outputs=np.zeros((1, 1)),
        statuses=np.zeros(1, np.int8),
    )
    advance = launcher(*scratch_sizes(plans))
    compile_kernels({advance: (plans, states, grid, *rows), **small_kernels()})
    if args.ptx:
        with pretending_h100():
            (ptx,) = advance.inspect_asm().values()
        args.ptx.write_text(ptx)


if __name__ == "__main__":
    main()
