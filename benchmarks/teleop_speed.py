"""Time `teleop` mode on six hands beside dexi-rs's `vector` mode, in alternating passes over the webcam recording.

    python benchmarks/teleop_speed.py DATA --peers PYTHON

A frame's *work* is its least time in any pass, which leaves out interruptions. Exits with 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import numpy as np
from speed import own_pass, peer_passes, wrist_to_tips

from hand_retarget import Retargeter, read_recording
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile

URDFS = {name: f"{name}/{name}_hand_right.urdf" for name in ("allegro", "leap", "shadow", "ability")}
URDFS = {"inspire": "inspire_dexurdf/inspire_hand_right.urdf", **URDFS, "svh": "schunk_svh/schunk_svh_hand_right.urdf"}
MEDIAN_TIMES = 5.0
P99_TIMES = 3.0
WORST_US = 1000.0


def main() -> int:
    """Print a row for each hand."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", required=True)
    parser.add_argument("--passes", type=int, default=7)
    args = parser.parse_args()
    missed = False
    recording = read_recording(args.data / "data/hands/webcam_right.npz")
    for name, file in URDFS.items():
        urdf = args.data / "robots" / file
        profile = load_profile(name)
        ours = []
        theirs = []
        robot = load_hand(profile, "right", urdf)
        hand = Retargeter(name, "right", urdf)
        vectors = wrist_to_tips(recording.keypoints, robot)
        with peer_passes(args.peers, robot, urdf, profile.vector_scale, vectors) as peer_pass:
            for _ in range(args.passes):
                ours.append(own_pass(hand, recording.keypoints, recording.t)["seconds"])
                theirs.append(peer_pass("dexi-rs")["seconds"])
        own_us, peer_us = (1e6 * np.percentile(seconds, (50, 99)) for seconds in (ours, theirs))
        times = peer_us / own_us
        worst_us = 1e6 * np.min(ours, axis=0).max()
        is_met = worst_us <= WORST_US and (times >= (MEDIAN_TIMES, P99_TIMES)).all()
        print(
            f"{name:8} median {own_us[0]:5.1f} us (dexi-rs {peer_us[0]:4.0f}, {times[0]:4.1f} times), "
            f"p99 {own_us[1]:5.0f} us ({peer_us[1]:5.0f}, {times[1]:4.1f} times), most work {worst_us:5.0f} us: "
            + ("met" if is_met else "MISSED"),
            flush=True,
        )
        missed |= not is_met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
