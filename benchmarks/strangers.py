"""Teleoperate with a population of other people's hands, and score each with the independent yardstick.

    python benchmarks/strangers.py DATA [--half untuned|tuning|recorded] [--peers PYTHON]

The Inspire hand is held to every target of `score.py`, and six hands to that of `score_continuity.py`. Jitter's target
is dex-retargeting's on the same input, so it needs `--peers`. Exits with 1 if any hand leaps, or if under 95% of the
operators meet every target.
"""

from __future__ import annotations

import argparse
import importlib
import logging
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "test" / "support"))

from any_hand import by_peer
from population import HALVES, Operator, population, recorded
from quality import FOLLOWING, GESTURES, SAFETY, TARGETS
from teleop_speed import URDFS

from hand_retarget import Motion, Recording, Retargeter, retarget
from hand_retarget.core.transforms import Array
from hand_retarget.episode.phases import Mask

LEAST_SHARE = 0.95
LEAP_RAD = dict.fromkeys(URDFS, 0.1) | {"inspire": 0.05}


def hands_of(data: Path, name: str) -> dict[str, Retargeter]:
    """Return a robot's retargeters, by side."""
    urdf = data / "robots" / URDFS[name].replace("right", "{side}")
    return {side: Retargeter(name, side, urdf) for side in ("right", "left")}


def misses_of(data: Path, hand: Retargeter, operator: Operator, peers: str | None) -> dict[str, float]:
    """Return the figures that miss their targets. A stranger has the targets of the recording that they come from."""
    motion = retarget(hand, Recording.from_keypoints(operator.keypoints, operator.t, operator.side))
    figures = _scored(operator, motion)
    targets = dict(TARGETS.get(operator.source, SAFETY | GESTURES | FOLLOWING))
    targets.pop("jitter_counts", None)
    if peers and "lag_ms" in targets and figures["jitter_counts"] is not None:
        urdf = data / "robots" / URDFS["inspire"].replace("right", operator.side)
        theirs = by_peer(peers, f"inspire_hand_{operator.side}.yml", urdf, motion)
        targets["jitter_counts"] = (0, _scored(operator, theirs)["jitter_counts"])
    scored = {key: value for key, value in figures.items() if key in targets and value is not None}
    return {key: value for key, value in scored.items() if not targets[key][0] <= value <= targets[key][1]}


def _scored(operator: Operator, motion: Motion) -> Any:
    human = operator.keypoints, operator.t, operator.side
    names = list(motion.joint_names)
    return importlib.import_module("score").score(*human, names, motion.joint_positions, operator.touching_gap_m)


def in_slow_motion(operator: Operator) -> tuple[Array, Mask]:
    """Return the yardstick's slow version of a recording, and whether the step into each frame is scored."""
    yardstick = importlib.import_module("score_continuity")
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "real.npz"), keypoints=operator.keypoints, side=operator.side)
        yardstick.slow(Path(folder, "real.npz"), Path(folder, "slow.npz"))
        slow = dict(np.load(Path(folder, "slow.npz")))
    slow["scored"][: yardstick.SETTLING_FRAMES + 1] = False
    return slow["keypoints"], slow["scored"]


def greatest_step_rad(hand: Retargeter, keypoints: Array, is_scored: Mask) -> float:
    """Return any joint's greatest scored move in one frame."""
    hand.reset()
    joints = [hand.step(points, frame / 60).joint_positions for frame, points in enumerate(keypoints)]
    return float(np.abs(np.diff(joints, axis=0))[is_scored[1:]].max(initial=0.0))


def main() -> int:
    """Print each operator's misses, and each hand's greatest step."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=(*HALVES, "recorded"), default="untuned")
    parser.add_argument("--peers", help="The Python of an environment with dex-retargeting.")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    sys.path.insert(0, str(args.data / "yardstick"))
    operators = recorded(args.data) if args.half == "recorded" else population(args.data, args.half)

    inspire = hands_of(args.data, "inspire")
    missed = Counter[str]()
    met = 0
    for operator in operators:
        misses = misses_of(args.data, inspire[operator.side], operator, args.peers)
        print(f"{operator.name:24}{misses or 'every target'}", flush=True)
        missed.update(misses.keys())
        met += not misses
    print(f"{met} of {len(operators)} meet every target. Misses: {dict(missed)}")

    slow = [(operator.side, *in_slow_motion(operator)) for operator in operators]
    has_leapt = False
    for name, limit_rad in LEAP_RAD.items():
        hands = hands_of(args.data, name)
        most_rad = max(greatest_step_rad(hands[side], keypoints, is_scored) for side, keypoints, is_scored in slow)
        print(f"{name:8} steps by at most {most_rad:.3f} rad, of {limit_rad} allowed.", flush=True)
        has_leapt |= most_rad > limit_rad
    return int(has_leapt or met < LEAST_SHARE * len(operators))


if __name__ == "__main__":
    sys.exit(main())
