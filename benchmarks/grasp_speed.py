"""Time `grasp` mode beside dex-retargeting's `position` mode, on every 20th right-hand DexYCB sequence.

    python benchmarks/grasp_speed.py DATA --peers PYTHON

Exits with 1 if the mean step is not 100 times quicker without the object, and 20 times with the object and the table.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from hand_retarget import Recording, Retargeter
from hand_retarget.episode.episode import Scene
from hand_retarget.formats.dexycb.packed import PackedDexYcb
from hand_retarget.formats.dexycb.sequence import find_mesh
from hand_retarget.human.source import Source


def own_seconds(hand: Retargeter, recordings: list[Recording], with_object: bool) -> list[float]:
    """Return the time of each frame that has a hand."""
    seconds = []
    for recording in recordings:
        assert recording.object_poses is not None
        hand.reset()
        scene = recording.scene if with_object else Scene()
        hand.set_scene(scene.held_mesh, scene.table)
        for keypoints, t, pose in zip(recording.keypoints, recording.t, recording.object_poses, strict=True):
            if np.isfinite(keypoints).all():
                object_pose = (pose[:3], pose[3:]) if with_object else None
                start = time.perf_counter()
                hand.step(keypoints, t, object_pose)
                seconds.append(time.perf_counter() - start)
    return seconds


def peer_seconds(python: str, urdf: Path, hand: Retargeter, recordings: list[Recording]) -> list[float]:
    """Return the same for the peer, which is given the human's wrist and palm orientation to start from."""
    palm = Retargeter(urdf=urdf, mode="vector")
    sequences = []
    for recording in recordings:
        frames = recording.keypoints[np.isfinite(recording.keypoints).all(axis=(1, 2))]
        palm.reset()
        wxyz = np.roll(palm.step(frames[0], 0.0).base_quaternion, 1)
        sequences.append({"wrist": frames[0, 0].tolist(), "wxyz": wxyz.tolist(), "tips": frames[:, 4::4].tolist()})
    job = {
        "urdf": str(urdf.resolve()),
        "driven": hand.model.driven_names,
        "tips": hand.tip_links,
        "sequences": sequences,
    }
    command = [python, str(Path(__file__).parent / "peers/hands.py")]
    return list(json.loads(subprocess.check_output(command, input=json.dumps(job), text=True).splitlines()[-1]))


def main() -> int:
    """Print each solver's times."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", required=True)
    args = parser.parse_args()
    data = PackedDexYcb(args.data / "data/grasps/dexycb_right.npz")
    urdf = args.data / "robots/inspire_dexurdf/inspire_hand_right.urdf"
    meshes = {name: str(find_mesh(data.models, data.label(name).object)) for name in data.names[::20]}
    sequences = {name: data.read(name, Source()) for name in meshes}
    recordings = [replace(one, scene=one.scene.holding(meshes[name])) for name, one in sequences.items()]
    hand = Retargeter(urdf=urdf, mode="grasp")
    seconds = {
        "grasp": own_seconds(hand, recordings, False),
        "dex-retargeting": peer_seconds(args.peers, urdf, hand, recordings),
        "grasp, with the object": own_seconds(hand, recordings, True),
    }
    quicker = {name: np.mean(seconds["dex-retargeting"]) / np.mean(values) for name, values in seconds.items()}
    for name, values in seconds.items():
        mean_us = 1e6 * np.mean(values)
        median_us = 1e6 * np.median(values)
        print(f"{name:24}mean {mean_us:7.1f} us, median {median_us:7.1f}: {quicker[name]:.0f} times")
    return int(quicker["grasp"] < 100.0 or quicker["grasp, with the object"] < 20.0)


if __name__ == "__main__":
    sys.exit(main())
