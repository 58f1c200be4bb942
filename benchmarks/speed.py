"""Time `Retargeter.step` beside dexi-rs and dex-retargeting, in alternating passes over one recording.

    python benchmarks/speed.py RECORDING.npz --urdf DEX_URDF_MODEL --peers PYTHON

PYTHON is the interpreter of an environment with both peers: see docs/benchmarks.md. Exits with 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from hand_retarget import Retargeter
from hand_retarget.core.transforms import Array, frame_along
from hand_retarget.human.keypoints import BASES, TIPS
from hand_retarget.robot.hand.loading import RobotHand, load_hand
from hand_retarget.robot.hand.profile import load_profile

PEERS = ("dexi-rs", "dex-retargeting")


def wrist_to_tips(keypoints: Array, robot: RobotHand) -> Array:
    """Return (frames, 5, 3): the human's vectors in the robot's root frame, which is what the peers take."""
    vectors = []
    for points in keypoints - keypoints[:, :1]:
        knuckles = points[list(BASES[1:])]
        palm = frame_along(knuckles.mean(0), (knuckles[0] - knuckles[-1]) * (1 if robot.side == "right" else -1))
        vectors.append(
            points[list(TIPS[: len(robot.anatomy.fingers)])] @ palm[:3, :3] @ robot.anatomy.root_from_palm[:3, :3].T
        )
    return np.array(vectors)


def error_mm(robot: RobotHand, driven: Array, targets: Array) -> float:
    """Return the mean distance between the robot's wrist-to-tip vectors and their targets."""
    model = robot.model
    tips = [model.link_index(finger.tip) for finger in robot.anatomy.fingers]
    reached = np.array([model.link_transforms(pose)[tips, :3, 3] for pose in model.expand(driven)])
    return 1000 * float(np.linalg.norm(reached - robot.anatomy.root_from_palm[:3, 3] - targets, axis=-1).mean())


def own_pass(hand: Retargeter, keypoints: Array, times: Array) -> dict[str, Any]:
    """Return one timed pass of the whole public call, from raw keypoints, in the form that the peers answer in."""
    hand.reset()
    columns = [hand.joint_names.index(name) for name in hand.model.driven_names]
    seconds = []
    driven = []
    for points, t in zip(keypoints, times.tolist(), strict=True):
        start = time.perf_counter()
        result = hand.step(points, t)
        seconds.append(time.perf_counter() - start)
        driven.append(result.joint_positions[columns])
    return {"version": "", "seconds": seconds, "driven": driven}


@contextmanager
def peer_passes(
    python: str, robot: RobotHand, urdf: Path, scale: float, vectors: Array
) -> Iterator[Callable[[str], Any]]:
    """Start the peers' process, and yield a function that has one of them make a timed pass."""
    job = {"urdf": str(urdf.resolve()), "driven": robot.model.driven_names, "root": robot.anatomy.palm, "scale": scale}
    text = urdf.read_text()  # A profile may add tips that the file lacks.
    tips = [finger.tip if f'"{finger.tip}"' in text else finger.links[-1] for finger in robot.anatomy.fingers]
    job |= {"tips": tips, "vectors": vectors.tolist()}
    command = [python, str(Path(__file__).parent / "peers/hands.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as worker:
        answers = worker.stdout or ()
        if "ready\n" not in answers:
            sys.exit(f"{python} cannot import the peers. Install them as docs/benchmarks.md says.")
        print(json.dumps(job), file=worker.stdin)

        def one_pass(peer: str) -> Any:
            print(peer, file=worker.stdin)
            return json.loads(next(line for line in answers if line.startswith("{")))

        yield one_pass


def main() -> int:
    """Run the passes, and print the table and the verdicts."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("recording", type=Path)
    parser.add_argument("--urdf", type=Path, required=True)
    parser.add_argument("--robot", default="inspire")
    parser.add_argument("--peers", required=True)
    parser.add_argument("--passes", type=int, default=5)
    args = parser.parse_args()

    recording = np.load(args.recording)
    keypoints = recording["keypoints"].astype(float)
    side = recording["side"].item()
    profile = load_profile(args.robot)
    robot = load_hand(profile, side, args.urdf)
    is_inspire = args.robot == "inspire"
    hands = {mode: Retargeter(args.robot, side, args.urdf, mode) for mode in ("vector", "teleop")[: 1 + is_inspire]}
    vectors = wrist_to_tips(keypoints, robot)
    passes = defaultdict(list)
    with peer_passes(args.peers, robot, args.urdf, profile.vector_scale, vectors) as peer_pass:
        for _ in range(args.passes):
            for mode, hand in hands.items():
                passes[mode].append(own_pass(hand, keypoints, recording["t"]))
            for peer in PEERS[: 1 + is_inspire]:
                passes[peer].append(peer_pass(peer))

    median = {}
    p99 = {}
    error = {}
    print(f"{'':24}{'median us':>10}{'mean us':>10}{'p99 us':>10}{'error mm':>10}")
    for name, runs in passes.items():
        us = 1e6 * np.concatenate([run["seconds"] for run in runs])
        median[name], p99[name] = np.percentile(us, (50, 99))
        error[name] = error_mm(robot, np.array(runs[0]["driven"]), profile.vector_scale * vectors)
        shown = "-" if name == "teleop" else f"{error[name]:.2f}"  # It does not aim at these vectors.
        label = f"{name} {runs[0]['version']}"
        print(f"{label:24}{median[name]:10.1f}{us.mean():10.1f}{p99[name]:10.1f}{shown:>10}")
    verdicts = [
        ("vector, times faster than dexi-rs", median["dexi-rs"] / median["vector"], 6.0, np.inf),
        ("vector, mm more error than dexi-rs", error["vector"] - error["dexi-rs"], -np.inf, 0.2),
    ]
    if is_inspire:
        verdicts += [
            ("teleop, times faster than dex-retargeting", median["dex-retargeting"] / median["teleop"], 50.0, np.inf),
            ("teleop, times faster than dexi-rs", median["dexi-rs"] / median["teleop"], 2.0, np.inf),
            ("teleop, p99 over median", p99["teleop"] / median["teleop"], 0.0, 4.0),
        ]
    for what, value, low, high in verdicts:
        print(f"{what}: {value:.2f} ({'met' if low <= value <= high else 'MISSED'})")
    return int(not all(low <= value <= high for _, value, low, high in verdicts))


if __name__ == "__main__":
    sys.exit(main())
