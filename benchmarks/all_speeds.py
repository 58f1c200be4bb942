"""Run every speed benchmark.

    python benchmarks/all_speeds.py DATA --peers PYTHON

Exits with 1 if any misses a target.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
ROBOTS = {
    "inspire": "inspire_dexurdf/inspire_hand_right.urdf",
    "allegro": "allegro/allegro_hand_right.urdf",
    "shadow": "shadow/shadow_hand_right.urdf",
}


def main() -> int:
    """Run each in turn."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", required=True)
    args = parser.parse_args()
    webcam = args.data / "data/hands/webcam_right.npz"
    peers = ("--peers", args.peers)
    missed = False
    runs: list[list[Any]] = [
        ["speed.py", webcam, "--robot", robot, "--urdf", args.data / "robots" / urdf, *peers]
        for robot, urdf in ROBOTS.items()
    ]
    runs += [["teleop_speed.py", args.data, *peers]]
    runs += [["grasp_speed.py", args.data, *peers], ["ros/latency.py"], ["throughput.py", webcam]]
    for script, *arguments in runs:
        print("\n==", script, *arguments, flush=True)
        missed |= subprocess.run([sys.executable, HERE / script, *arguments]).returncode != 0
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
