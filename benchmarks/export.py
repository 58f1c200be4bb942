"""Time `hand-retarget export` on made-up episodes of two hands at 120 Hz and two cameras of 640 by 480 pixels.

    python benchmarks/export.py

Exits with 1 unless it is faster than real time, stays under 1 GB, and takes under 12 times as long for 10 times more.
"""

from __future__ import annotations

import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

EPISODE_S = 20.0
COUNTS = (2, 20)
WORKERS = 2


def write_episode(folder: Path) -> None:
    """Write a demonstration, with its audit."""
    sys.path.append(str(Path(__file__).parents[1] / "test/support"))
    from demonstrations import record

    from hand_retarget.audit.demonstration import audit_demonstration
    from hand_retarget.audit.run import AuditOptions

    cameras = {name: (np.arange(0.01, EPISODE_S, 1 / 30), 0.03, 0.0) for name in ("front", "top")}
    record(folder, EPISODE_S, cameras, sides=("right", "left"), size=(640, 480), rate_hz=120)
    audit_demonstration(folder, AuditOptions(renders=False))


def main() -> int:
    """Print the figures."""
    times_s = []
    with tempfile.TemporaryDirectory() as scratch:
        one = Path(scratch, "one")
        # A child's peak memory starts from its parent's, so this process must stay small.
        writer = multiprocessing.get_context("spawn").Process(target=write_episode, args=(one,))
        writer.start()
        writer.join()
        for count in COUNTS:
            for number in range(count):
                shutil.copytree(one, Path(scratch, f"{count}/episode_{number}"))
            command = f"-m hand_retarget export {count} -o set_{count} --jobs {WORKERS}"
            start_s = time.monotonic()
            export = subprocess.Popen([sys.executable, *command.split()], cwd=scratch)
            _, status, usage = os.wait4(export.pid, 0)
            if status:
                return 1
            times_s.append(time.monotonic() - start_s)
            largest_mb = usage.ru_maxrss / 1024
            print(f"{count * EPISODE_S:.0f} s take {times_s[-1]:.1f} s. The largest process has {largest_mb:.0f} MB.")
    is_quick = times_s[0] < COUNTS[0] * EPISODE_S and times_s[1] < 12 * times_s[0]
    return int(not (is_quick and (WORKERS + 1) * largest_mb < 1024))


if __name__ == "__main__":
    sys.exit(main())
