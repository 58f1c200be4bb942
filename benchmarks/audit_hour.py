"""Audit an hour of one hand at 120 Hz, without the video, and measure the time and the memory that it takes.

    python benchmarks/audit_hour.py DATA [--minutes N]

The motion is the glove recording, retargeted once and then played forward and backward. Exits with 1 unless the audit
passes it in under 5 minutes of processor time and 1 GB.
"""

from __future__ import annotations

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

RATE_HZ = 120
MOST_S = 300.0
MOST_BYTES = 1e9


def write_long_motion(recording: Path, path: Path, frames: int) -> None:
    """Write a motion file of so many frames."""
    from hand_retarget import Retargeter, read_recording, retarget, write_motion

    write_motion(path, retarget(Retargeter(), read_recording(recording)))
    entries = dict(np.load(path))
    count = len(entries["t"])
    first = RATE_HZ  # In the first second the robot is still easing to the human's pose.
    rows = np.resize(np.r_[first:count, count - 2 : first : -1], frames)
    entries = {key: value[rows] if value.shape[:1] == (count,) else value for key, value in entries.items()}
    entries["t"] = np.arange(frames) / RATE_HZ
    np.savez(path, **entries)


def main() -> int:
    """Print the figures."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--minutes", type=float, default=60.0)
    args = parser.parse_args()
    frames = round(60 * args.minutes * RATE_HZ)
    with tempfile.TemporaryDirectory() as scratch:
        motion = Path(scratch, "motion.npz")
        reports = Path(scratch, "reports")
        # A child's peak memory starts from its parent's, so this process must stay small.
        job = args.data / "data/hands/glove_right.npz", motion, frames
        writer = multiprocessing.get_context("spawn").Process(target=write_long_motion, args=job)
        writer.start()
        writer.join()
        audit = subprocess.Popen([sys.executable, "-m", "hand_retarget", "audit", motion, "-o", reports, "--no-render"])
        _, status, usage = os.wait4(audit.pid, 0)
        written = sum(path.stat().st_size for path in reports.glob("*"))
    took_s = usage.ru_utime + usage.ru_stime
    peak_bytes = 1024 * usage.ru_maxrss
    print(
        f"{frames} frames: {took_s:.0f} s of processor time, {peak_bytes / 1e6:.0f} MB, reports {written / 1e6:.2f} MB"
    )
    return int(status != 0 or took_s > MOST_S or peak_bytes > MOST_BYTES)


if __name__ == "__main__":
    sys.exit(main())
