"""Run the GPU's float32 kernels on the CPU, and compare them with float64 on every recording of a hand.

    python benchmarks/float32.py DATA

Each row gives the share of frames whose joints are all within 0.001 rad. *Nudged* is float64 again, with the keypoints
moved by 10 nm, about one rounding of float32. Exits with 1 unless the Inspire hand has every frame, in each mode.
"""

from __future__ import annotations

import argparse
import logging
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hand_retarget import Recording, Retargeter, read_recording
from hand_retarget.core.transforms import Array
from hand_retarget.formats.dexycb.packed import PackedDexYcb
from hand_retarget.formats.dexycb.sequence import find_mesh
from hand_retarget.human.source import Source
from hand_retarget.kernels.float32 import in_float32
from hand_retarget.kernels.jit import cpu_entry
from hand_retarget.kernels.records import converted, record_type
from hand_retarget.retargeting.backends.buffers import Rows
from hand_retarget.retargeting.backends.cpu import advance_hands
from hand_retarget.retargeting.hand.records import JOINTS_OUT, Plan, State
from hand_retarget.solver.records import Work

URDFS = {
    "inspire": None,
    "ability": "ability/ability_hand_{side}.urdf",
    "svh": "schunk_svh/schunk_svh_hand_{side}.urdf",
    "allegro": "allegro/allegro_hand_{side}.urdf",
    "leap": "leap/leap_hand_{side}.urdf",
    "shadow": "shadow/shadow_hand_{side}.urdf",
}
TOLERANCE_RAD = 0.001
NUDGE_M = 1e-8
PASSES = 3
SOLVERS = {"f8": advance_hands, "f4": cpu_entry(in_float32(advance_hands.py_func))}  # type: ignore[attr-defined]


class Run(NamedTuple):
    """One recording's results."""

    joints: Array
    statuses: Array
    time_s: float


def run(hand: Retargeter, recording: Recording, floats: str, shift_m: float | Array) -> Run:
    """Solve a recording whose keypoints are shifted, with one type of float."""
    plans, fresh, grid = hand.kernel_data
    frames = len(recording.t)
    has_object = hand.object is not None
    rows = Rows(
        starts=np.array([0, frames]),
        keypoints=np.ascontiguousarray(recording.keypoints + shift_m, floats),
        t=np.array(recording.t),
        object_poses=np.ascontiguousarray(recording.object_poses if has_object else np.zeros((0, 7)), floats),
        outputs=np.zeros((frames, JOINTS_OUT + len(hand.joint_names)), floats),
        statuses=np.zeros(frames, np.int8),
    )
    plans = converted(plans, record_type(Plan, floats))
    works = np.zeros(1, record_type(Work, floats))
    times_s = []
    for _ in range(PASSES):
        states = converted(fresh, record_type(State, floats))
        start_s = time.process_time()
        SOLVERS[floats](plans, states, works, grid, 0, 1, tuple(rows))
        times_s.append(time.process_time() - start_s)
    return Run(rows.outputs[:, JOINTS_OUT:], rows.statuses, min(times_s))


def differences_rad(runs: list[Run], others: list[Run]) -> Array:
    """Return each frame's largest difference of a joint."""
    return np.concatenate([np.abs(a.joints - b.joints).max(axis=1) for a, b in zip(runs, others, strict=True)])


def fingertips_apart_m(hand: Retargeter, a: Run, b: Run) -> float:
    """Return the farthest that a fingertip of one run is from that of another, each seen from its root link."""
    tips = [hand.model.link_index(link) for link in hand.tip_links]
    first, second = (hand.model.link_transforms(one.joints)[:, tips, :3, 3] for one in (a, b))
    return float(np.linalg.norm(first - second, axis=-1).max())


def summary(differences: Array) -> str:
    return f"{np.mean(differences <= TOLERANCE_RAD):7.2%} alike, at most {differences.max():.1e} rad"


def compare(name: str, cases: list[tuple[Retargeter, Recording]], shift_m: float = 0.0) -> bool:
    """Print one row, and return whether every frame is alike in both types."""
    wide = [run(*case, "f8", shift_m) for case in cases]
    narrow = [run(*case, "f4", shift_m) for case in cases]
    rng = np.random.default_rng(0)
    nudged = [run(hand, one, "f8", rng.normal(shift_m, NUDGE_M, one.keypoints.shape)) for hand, one in cases]
    errors = differences_rad(wide, narrow)
    controls = differences_rad(wide, nudged)
    changed = sum(int((a.statuses != b.statuses).sum()) for a, b in zip(wide, narrow, strict=True))
    speed_up = np.median([a.time_s / b.time_s for a, b in zip(wide, narrow, strict=True)])
    tips_mm = 1e3 * max(fingertips_apart_m(hand, a, b) for (hand, _), a, b in zip(cases, wide, narrow, strict=True))
    print(f"{name:24} {summary(errors)} and {tips_mm:.2f} mm, {changed} other statuses", end=", ")
    print(f"{speed_up:.2f} times as quick; nudged {summary(controls)}")
    return bool(errors.max() <= TOLERANCE_RAD and changed == 0)


def grasps(data: Path) -> list[tuple[Retargeter, Recording]]:
    """Return every tenth of DexYCB's right-handed grasps, each with a hand that has its object and its table."""
    packed = PackedDexYcb(data / "data/grasps/dexycb_right.npz")
    cases = []
    for name in packed.names[::10]:
        recording = packed.read(name, Source())
        mesh = find_mesh(packed.models, packed.label(name).object)
        cases.append((Retargeter(mode="grasp", object_mesh=mesh, table=recording.scene.table), recording))
    return cases


def main() -> int:
    """Print a row for each hand and mode, and then for objects, and for a hand that is far from the origin."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    logging.disable(logging.WARNING)
    recordings = [read_recording(path) for folder in ("hands", "headset") for path in data.glob(f"data/{folder}/*.npz")]

    def cases(robot: str, mode: str) -> list[tuple[Retargeter, Recording]]:
        urdf = f"{data}/robots/{URDFS[robot]}" if URDFS[robot] else None
        hands = {side: Retargeter(robot, side, urdf, mode) for side in ("left", "right")}
        return [(hands[recording.side], recording) for recording in recordings]

    is_met = True
    for robot in URDFS:
        for mode in ("teleop", "vector", "grasp"):
            is_met &= compare(f"{robot} {mode}", cases(robot, mode)) or robot != "inspire"
    compare("inspire grasp of objects", grasps(data))
    for shift_m in (10.0, 100.0):
        compare(f"inspire teleop at {shift_m:.0f} m", cases("inspire", "teleop"), shift_m)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
