"""Time the physics hand, with the retargeter and the driver at 60 Hz, as it picks the demo's block up.

    python benchmarks/physics_hand.py

Exits with 1 unless 99% of the cycles take less processor time than they simulate.
"""

from __future__ import annotations

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "test" / "support"))

from table import TableRig

from hand_retarget.episode.material import Material
from hand_retarget.human.pick_up import PICKING_S, picking_keypoints
from hand_retarget.sim.props import table_objects


def main() -> int:
    """Print the time of a cycle."""
    with tempfile.TemporaryDirectory() as folder:
        rig = TableRig(table_objects("", Material(), Path(folder)))
    cycles = rig.follow(lambda t: picking_keypoints(t, "right"), PICKING_S)
    cycles_ms = 1e3 * np.diff([time.thread_time() for _ in cycles])
    print(f"A cycle of 16.7 ms takes {cycles_ms.mean():.1f} ms, and at p99 {np.percentile(cycles_ms, 99):.1f} ms.")
    return int(np.percentile(cycles_ms, 99) > 1e3 / 60)


if __name__ == "__main__":
    sys.exit(main())
