"""Compile the CUDA kernels from an empty cache, and start again. It needs no GPU, and takes a minute or two.

    python benchmarks/gpu_cache.py

Exits with 1 unless the second start finds every kernel cached.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

_START = """
from gpu_kernel import *
compile_kernels({solver_for(Retargeter().kernel_data[0]): solver_arguments(), **small_kernels()})
"""


def start(cache: str) -> str:
    """Compile the kernels in a new process with a cache folder, and return what it printed."""
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    printed = subprocess.check_output(
        [sys.executable, "-c", _START], cwd=Path(__file__).parent, env=environment, text=True
    )
    print(printed, end="")
    return printed


def main() -> int:
    """Print both starts' times."""
    with tempfile.TemporaryDirectory() as cache:
        first = start(cache)
        second = start(cache)
    return 0 if first.startswith("0 of 3") and second.startswith("3 of 3") else 1


if __name__ == "__main__":
    sys.exit(main())
