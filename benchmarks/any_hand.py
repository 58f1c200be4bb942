"""Make a profile for every shared hand with `hand-retarget init`, and audit its teleoperation.

    python benchmarks/any_hand.py DATA [--peers PYTHON] [--only WORD] [--jobs N]

Exits with 1 unless each closes 90% of its reachable pinches, never collides, keeps its limits, has a
curl correlation of 0.9, moves alike in disguise, and is back on track five frames after ten of garbage.
"""

from __future__ import annotations

import argparse
import contextlib
import io
import json
import logging
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from disguise import disguise

from hand_retarget import Motion, Recording, Retargeter, read_recording, retarget
from hand_retarget.audit.measurements import Measurements
from hand_retarget.audit.thresholds import load_thresholds
from hand_retarget.core.transforms import Array
from hand_retarget.episode.tracks import Track
from hand_retarget.human.hand_statistics import survey
from hand_retarget.pipeline.loading import load
from hand_retarget.pipeline.workers import each
from hand_retarget.profiles.hand import init_profile

PEER_NAMES = {
    "allegro": "allegro",
    "leap": "leap",
    "shadow": "shadow",
    "ability": "ability",
    "schunk_svh": "schunk_svh",
}
PEER_NAMES |= {"inspire_dexurdf": "inspire"}
HANDS = (*PEER_NAMES, "inspire_unitree_xr", "inspire_unitree_dfq", "inspire_unitree_ftp")
SAME_RAD = 0.02
ON_TRACK = 0.1
"""In 99% of frames; and of a joint's range, from the undisturbed run."""


def audited(motion: Motion) -> dict[str, Any]:
    """Return the audit's figures."""
    gates = {gate.name: gate for gate in Measurements(load(motion), load_thresholds()).gates}
    return {
        "pinch": gates["pinch_hits"].figures["share_of_frames"],
        "collision": gates["self_collision"].figures["share_of_frames"],
        "curl": min(gates["curl"].figures["correlation"].values()),
        "limits": gates["limits"].figures["share_of_frames"],
        "failed": [name for name, gate in gates.items() if gate.fails],
    }


def off_track(hand: Retargeter, motion: Motion) -> Array:
    """Return the error in the fifth good frame after each burst of NaN, noise, scrambled points or other poses."""
    keypoints = motion.keypoints.copy()
    random = np.random.default_rng(0)
    starts = np.linspace(60, len(keypoints) - 20, 12).astype(int)
    for kind, start in enumerate(starts):
        part = keypoints[start : start + 10]
        bursts = np.nan * part, random.normal(0.0, 0.05, part.shape), random.permuted(part, axis=1)
        part[:] = (*bursts, motion.keypoints[random.integers(len(keypoints), size=10)])[kind % 4]
    errors = (
        retarget(hand, Recording.from_keypoints(keypoints, motion.t, motion.side)).joint_positions
        - motion.joint_positions
    )
    driven = [hand.joint_names.index(name) for name in hand.model.driven_names]
    return np.asarray(np.abs(errors[starts + 14][:, driven] / (hand.model.upper - hand.model.lower)).max(axis=1))


def by_peer(python: str, config: str, urdf: Path, motion: Motion) -> Motion:
    """Return the motion with dex-retargeting's joints."""
    points = survey(motion.keypoints, motion.side).points.tolist()
    job = json.dumps({"config": config, "urdf": str(urdf.resolve()), "points": points})
    worker = [python, str(Path(__file__).parent / "peers/hands.py")]
    answer = json.loads(
        subprocess.run(worker, input=job, text=True, capture_output=True, check=True).stdout.splitlines()[-1]
    )
    joints = Track(motion.t, np.array(answer["positions"]), tuple(answer["names"]))
    return motion.changed({f"{motion.root}/joints": joints})


def mirrored(path: Path, side: str) -> Recording:
    """Return a right hand's recording as this side's."""
    recording = read_recording(path)
    return Recording.from_keypoints(recording.keypoints * (1, 1 if side == "right" else -1, 1), recording.t, side)


def measure(data: Path, peers: str | None, job: tuple[str, str]) -> tuple[list[str], bool]:
    """Return a hand's lines, and whether it missed a target."""
    logging.disable(logging.WARNING)
    name, side = job
    lines = []
    missed = False
    urdf = next((data / "robots" / name).glob(f"*{side}*.urdf"))
    with tempfile.TemporaryDirectory() as scratch:
        names = disguise(urdf, Path(scratch, "b.urdf"), HANDS.index(name))
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            for file, stem in ((urdf, "a"), (Path(scratch, "b.urdf"), "b")):
                init_profile(file, Path(scratch, f"{stem}.yaml"), None, None, False)
        hand, twin = (Retargeter(Path(scratch, f"{stem}.yaml"), side) for stem in "ab")
        for clip in ("webcam", "glove"):
            recording = mirrored(data / f"data/hands/{clip}_right.npz", side)
            start_s = time.perf_counter()
            motion = retarget(hand, recording)
            step_us = 1e6 * (time.perf_counter() - start_s) / len(recording.t)
            found = audited(motion)
            other = retarget(twin, recording).joint_positions
            again = np.column_stack(
                [sign * other[:, twin.joint_names.index(new)] for new, sign in map(names.__getitem__, hand.joint_names)]
            )
            differs = np.abs(again - motion.joint_positions).max(axis=1)
            p99 = np.percentile(differs, 99)
            off = off_track(hand, motion)
            missed |= found["pinch"] < 0.9 or found["collision"] > 0 or found["limits"] > 0 or found["curl"] < 0.9
            uneased = Retargeter(Path(scratch, "a.yaml"), side, settings={"recovery_s": 0.0})
            bare = off_track(uneased, motion)
            missed |= p99 > SAME_RAD or off.max() > ON_TRACK
            back = f"back {(off <= ON_TRACK).sum()}/12 (worst {off.max():.2f}), uneased {(bare <= ON_TRACK).sum()}/12"
            lines.append(f"{name} {side} {clip}: {found} {step_us:.0f} us; disguised p99 {p99:.3f}; {back}")
            if not (peers and side == "right" and name in PEER_NAMES):
                continue
            for suffix in ("", "_dexpilot"):
                theirs = by_peer(str(peers), f"{PEER_NAMES[name]}_hand_right{suffix}.yml", urdf, motion)
                lines.append(f"  dex-retargeting{suffix}: {audited(theirs)}")
    return lines, bool(missed)


def main() -> int:
    """Print every hand's figures."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", help="The Python of an environment with dex-retargeting.")
    parser.add_argument("--only", default="", help="A word in the hand's name or side.")
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    missed = False
    jobs = [(name, side) for name in HANDS for side in ("right", "left") if args.only in f"{name} {side}"]
    for lines, has_missed in each(partial(measure, args.data, args.peers), jobs, args.jobs, 2):
        print(*lines, sep="\n", flush=True)
        missed |= has_missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
