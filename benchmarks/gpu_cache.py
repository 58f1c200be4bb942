"""Compile the CUDA kernels from an empty cache, and start again. It needs no GPU, and takes a minute or two.

    python benchmarks/gpu_cache.py

Exits with 1 unless the second start finds every kernel cached, and the solver is for an H100 and allocates nothing.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path


def start(cache: Path, ptx: Path) -> str:
    """Run gpu_kernel.py with a cache folder, and return what it printed."""
    command = [sys.executable, str(Path(__file__).with_name("gpu_kernel.py")), "--ptx", str(ptx)]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    printed = subprocess.check_output(command, env=environment, text=True)
    print(printed, end="")
    return printed


def main() -> int:
    """Print both starts' times, then every miss."""
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder, "cache")
        file = Path(folder, "hand.ptx")
        first = start(cache, file)
        second = start(cache, file)
        ptx = file.read_text()
    checks = {
        "the first start compiles every kernel": first.startswith("0 of 3"),
        "the second start compiles none": second.startswith("3 of 3"),
        "the solver is a kernel for an H100": ".target sm_90" in ptx and ".entry" in ptx,
        "the solver allocates nothing": "NRT_" not in ptx,
    }
    for check, is_met in checks.items():
        if not is_met:
            print(f"MISSED: {check}")
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
