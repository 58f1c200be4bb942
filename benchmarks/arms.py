"""Drive six robots with the Quest recording and with hard paths, measure them with MuJoCo, and compare with mink.

    pip install mink
    python benchmarks/arms.py DATA

Each arm is set up by `hand-retarget init --arm`, with no edits. Exits with 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import contextlib
import io
import logging
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from hand_retarget import ArmRetargeter, Source
from hand_retarget.core.transforms import Array
from hand_retarget.episode.episode import HEAD, Episode
from hand_retarget.formats.recordings.operators import read_operator
from hand_retarget.pipeline.run import retarget
from hand_retarget.profiles.arm import init_arm
from hand_retarget.retargeting.arm.solver import ArmSolver, wrists_of

sys.path.append(str(Path(__file__).parents[1] / "test/support"))
from arm_judge import Judge, hard_paths, with_open_hands
from arms_mink import Mink

URDFS = {
    "RM75, Inspire": "rm75_inspire/assembly/rm75_inspire/rm75_inspire_right_hand.urdf",
    "xArm7, Ability": "xarm7_ability/assembly/xarm7_ability/xarm7_ability_right_hand.urdf",
    "Panda": "panda/urdf/panda.urdf",
    "UR5": "ur5/urdf/ur5_robot.urdf",
    "G1": "unitree_g1/g1_29dof_rev_1_0_with_inspire_hand_DFQ.urdf",
    "H1": "unitree_h1/h1_with_hand.urdf",
}
MOST_MM = 2.0
MOST_DEG = 1.0
LEAST_SPEED_UP = 10.0
MOST_S = 0.3e-3
PATIENT_ITERATIONS = 8
"""A frame counts as reachable if mink gets there in this many iterations, within the frame's speed limits."""


def set_up(data: Path, name: str, folder: Path) -> ArmRetargeter:
    """Return the retargeter of one of `URDFS`."""
    logging.disable(logging.WARNING)
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        init_arm(data / "robots" / URDFS[name], folder / "arm.yaml", None, None, None, True)
    return ArmRetargeter(folder / "arm.yaml")


def measure(data: Path, name: str, arm: ArmRetargeter) -> bool:
    """Print an arm's figures, and return whether it meets the targets."""
    pattern = data / "data/headset/quest3_{side}.npz"
    judge = Judge(arm.robot)
    episode = retarget(arm, read_operator(pattern, arm.sides, Source(axes="y_up"), arm.arm_settings.from_head))
    rows = np.flatnonzero(np.all([episode.tracks[f"human/{side}"].tracked for side in arm.sides], axis=0))
    positions = episode.tracks["arm/joints"].values
    targets = {side: episode.tracks[f"{side}/target"].values for side in arm.robot.hands}

    def errors(joints: Array) -> Array:
        return np.max([judge.errors(side, joints[rows], poses[rows]) for side, poses in targets.items()], axis=0)

    _, patient = Mink(arm.robot).follow(episode.t, targets, iterations=PATIENT_ITERATIONS)
    is_reachable = (errors(with_open_hands(arm.robot, patient)).T <= (MOST_MM, MOST_DEG)).all(axis=1)
    steps_s, quick = Mink(arm.robot).follow(episode.t, targets)
    ours = errors(positions)
    minks = errors(with_open_hands(arm.robot, quick))
    print(f"{name}: {is_reachable.mean():.0%} of the tracked frames are reachable.")
    for solver, found in (("ours", ours), ("mink", minks)):
        print(f"  {solver}: median there {_pair(np.median(found[:, is_reachable], axis=1))};", end=" ")
        print(f"mean there {_pair(found[:, is_reachable].mean(axis=1))}; mean in all {_pair(found.mean(axis=1))}")
    arms_s, whole_s = own_times_s(arm, episode, rows)
    mink_s = np.median(steps_s[rows])
    print(f"  A step takes {1e6 * arms_s:.0f} us, mink's {1e6 * mink_s:.0f} ({mink_s / arms_s:.0f} times).", end=" ")
    print(f"With the fingers, it takes {1e6 * whole_s:.0f} us.")
    is_met = (np.median(ours[:, is_reachable], axis=1) <= (MOST_MM, MOST_DEG)).all()
    is_met &= mink_s >= LEAST_SPEED_UP * arms_s and (name != "G1" or whole_s < MOST_S)
    for path, (t, joints) in {"Quest": (episode.t, positions), **hard_paths(arm.robot)}.items():
        print(f"  {path:22} {(safety := judge.safety(t, joints))}")
        is_met &= safety.is_safe
    return bool(is_met)


def own_times_s(arm: ArmRetargeter, episode: Episode, rows: Any) -> Array:
    """Return the median time of a step of the arms alone, and of the whole robot."""
    solver = ArmSolver(arm.robot)
    hands = {side: episode.tracks[f"human/{side}"].values for side in arm.sides}
    heads = episode.tracks[HEAD].values
    times_s = np.zeros((len(episode.t), 2))
    poses = np.stack([*(wrists_of(points, side) for side, points in hands.items()), heads, heads][:3], axis=1)
    arm.reset()
    for row, t in enumerate(episode.t.tolist()):
        frame = {str(side): points[row] for side, points in hands.items()}
        start_s = time.perf_counter()
        solver.poses[:] = poses[row]
        solver.step(t)
        middle_s = time.perf_counter()
        arm.step(frame, t, heads[row])
        times_s[row] = middle_s - start_s, time.perf_counter() - middle_s
    return np.asarray(np.median(times_s[rows], axis=0))


def _pair(errors: Array) -> str:
    return f"{errors[0]:.2f} mm, {errors[1]:.2f} deg"


def main() -> int:
    """Print the figures."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--arms", nargs="+", default=list(URDFS))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        met = [measure(args.data, name, set_up(args.data, name, Path(folder))) for name in args.arms]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
