"""Time each kind of file at a usual size and at ten times that.

    python benchmarks/scaling.py DATA

The glove recording and the box clip are played forth and back to make them longer. Start-up is left out. Exits with 1
if the time or the peak of allocated memory grows by over 15 times.
"""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
import timeit
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hand_retarget import BodyRetargeter, Retargeter, audit_file, read_recording, retarget, write_motion
from hand_retarget.audit.run import AuditOptions
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.bags.motion import STORAGES, write_motion_bag
from hand_retarget.formats.recordings.bodies import read_body

HAND_FRAMES = 2000
BODY_FRAMES = 200
MOST_GROWTH = 15.0


def longer(values: Any, frames: int) -> Any:
    """Return so many rows, going forth and back."""
    return np.pad(values, [(0, frames), *[(0, 0)] * (values.ndim - 1)], "reflect")[:frames]


def jobs(data: Path, folder: Path, times: int) -> dict[str, Callable[[], object]]:
    """Write the inputs, and return the work on each."""
    hand = Retargeter()
    points = longer(np.load(data / "data/hands/glove_right.npz")["keypoints"][:HAND_FRAMES], times * HAND_FRAMES)
    t = np.arange(len(points)) / 120
    np.savez(folder / "take.npz", keypoints=points, t=t, side="right")
    np.savetxt(folder / "take.csv", np.c_[t, points.reshape(len(t), -1)], "%.6f", ",")
    lines = (json.dumps({"t": at, "keypoints": frame}) for at, frame in zip(t, points.tolist(), strict=True))
    (folder / "take.jsonl").write_text("\n".join(lines))

    def run_hand(name: str) -> None:
        write_motion(folder / "motion.npz", retarget(hand, read_recording(folder / name, "right")))

    motion = retarget(hand, read_recording(folder / "take.npz"))
    for storage in STORAGES:
        write_motion_bag(folder / storage, (motion), hand.model, storage)

    clip = np.load(data / "data/bodies/omomo_box.npz")
    positions = longer(clip["positions"], times * BODY_FRAMES)
    np.savez(folder / "body.npz", positions=positions, joint_names=clip["joint_names"], fps=30)
    robot = BodyRetargeter("g1", data / "robots/unitree_g1/g1_29dof_rev_1_0_with_inspire_hand_DFQ.urdf")

    def run_body() -> None:
        write_motion(folder / "g1.npz", retarget(robot, read_body(Archive(folder / "body.npz"))))

    work: dict[str, Callable[[], object]] = {
        f"run {name}": partial(run_hand, name) for name in ("take.npz", "take.csv", "take.jsonl", *STORAGES)
    }
    audit = partial(audit_file, folder / "motion.npz", folder / "audit", AuditOptions(renders=False))
    return work | {"audit, without video": audit, "run a humanoid": run_body}


def cost(work: Callable[[], object]) -> tuple[float, float]:
    """Return the seconds of the quicker of two runs, and the peak in MB."""
    time_s = min(timeit.repeat(work, number=1, repeat=2))
    tracemalloc.start()
    work()
    peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return time_s, peak_mb


def main() -> int:
    """Print the figures."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    costs = []
    for times in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            costs.append({name: cost(work) for name, work in jobs(data, Path(folder), times).items()})
    growths = {name: np.divide(costs[1][name], usual) for name, usual in costs[0].items()}
    for name, (time_s, peak_mb) in costs[0].items():
        print(f"{name:22}{time_s:6.2f} s, x{growths[name][0]:<6.1f}{peak_mb:6.1f} MB, x{growths[name][1]:.1f}")
    return int(np.max(list(growths.values())) > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
