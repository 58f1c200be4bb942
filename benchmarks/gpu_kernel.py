"""Compile a hand's CUDA kernels for an H100, which need not be there, and time it. A second run loads them from disk.

    python benchmarks/gpu_kernel.py [--ptx hand.ptx] [--robot NAME --urdf FILE]
    ptxas -v -arch sm_90a hand.ptx    # from `pip install nvidia-cuda-nvcc`; prints the registers, spills and stack

Nothing is launched, so the time leaves out a GPU driver's own start.
"""

from __future__ import annotations

import argparse
import time
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numba
import numpy as np

from hand_retarget import Retargeter
from hand_retarget.retargeting.backends.cuda import double_first, launcher, reset_hands, scratch_sizes

H100 = SimpleNamespace(compute_capability=(9, 0))


def main() -> None:
    """Print how many kernels came from the cache, and the time that they all took."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--ptx", type=Path)
    parser.add_argument("--robot", default="inspire")
    parser.add_argument("--urdf", type=Path)
    args = parser.parse_args()
    plans, states, grid = Retargeter(args.robot, "right", args.urdf).kernel_data
    words = np.zeros(1, np.int64)
    vector = np.zeros(1)
    table = np.zeros((1, 1))
    rows = words, np.zeros((1, 1, 1)), vector, table, table, np.zeros(1, np.int8)
    advance = launcher(*scratch_sizes(plans))
    arguments = {
        advance: (plans, states, grid, *rows),
        reset_hands: (words, words, np.zeros(1, bool)),
        double_first: (vector,),
    }
    with (
        mock.patch("numba.cuda.dispatcher.get_current_device", lambda: H100),
        mock.patch("numba.cuda.cudadrv.devices.get_context", lambda: SimpleNamespace(device=H100)),
        mock.patch("numba.cuda.dispatcher._Kernel.bind", lambda kernel: kernel.library.get_cubin()),
    ):
        start_s = time.perf_counter()
        for kernel, arrays in arguments.items():
            kernel.compile(tuple(map(numba.typeof, arrays)))
        cached = sum(bool(kernel.stats.cache_hits) for kernel in arguments)
        print(f"{cached} of {len(arguments)} kernels were cached; ready after {time.perf_counter() - start_s:.1f} s")
        if args.ptx:
            args.ptx.write_text(*advance.inspect_asm().values())


if __name__ == "__main__":
    main()
