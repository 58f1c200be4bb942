"""Lift DexYCB's objects in physics with `teleop` mode, which is told nothing of them.

    python benchmarks/teleop_lift.py DATA [--checkout FOLDER] [--first N] [--curl-deg D]

Five recorded grasps of each object are played up to the lift. The human's fingers then curl further, the wrist rises by
15 cm, and the object must still be 10 cm up a second later. That is tried with the wrist where the human had it, and
*steered*: shifted, as by an operator who watches the robot, so that the robot's grip is where the human's was.
`--checkout` takes the retargeter from another copy of this package. Exits with 1 if under 50% hold as recorded, or
under 80% when steered.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "test" / "support"))

from operators import squeezed

from hand_retarget.core.transforms import Array, apply, from_poses, to_poses
from hand_retarget.episode.episode import HELD
from hand_retarget.formats.dexycb.packed import PackedDexYcb
from hand_retarget.formats.dexycb.sequence import RATE_HZ, find_mesh, reach_of
from hand_retarget.human.source import Source
from hand_retarget.robot.geometry.objects import load_object
from hand_retarget.robot.hand.loading import RobotHand, load_hand
from hand_retarget.robot.hand.profile import load_profile
from hand_retarget.sim.motions import Commands
from hand_retarget.sim.objects import rigid_object
from hand_retarget.sim.open_loop import open_loop
from hand_retarget.sim.world import STEP_S

EACH = 5
THUMB_SHARE = 0.5
RISE_M = 0.15
LEAST_RISE_M = 0.1
LEAST_SHARES = (0.5, 0.8)
AFTER_S = np.arange(1, 3 * RATE_HZ) / RATE_HZ
GRIP = np.array([0.5, 0.25, 0.25])
"""A grip's middle, as shares of the tips of the thumb, the index finger and the middle finger."""


def write_recordings(data: PackedDexYcb, folder: Path, first: int, curl_deg: float) -> dict[Path, tuple[str, Array]]:
    """Write the operator's recordings, in the table's frame. Return each one's object and its resting pose."""
    seen = Counter[str]()
    scenes = {}
    for name in np.random.default_rng(0).permutation(data.names).tolist():
        kind = data.label(name).object
        reach = reach_of(data.read(name, Source()))
        table_from_camera = np.linalg.inv(reach.tracks["table/frame"].values[0])
        points = reach.human.values
        points = apply(table_from_camera, points[np.isfinite(points).all(axis=(1, 2))])
        if len(points) <= 5:
            continue
        seen[kind] += 1
        if first < seen[kind] <= first + EACH:
            after = squeezed(points[-1], np.interp(AFTER_S, (0.2, 0.7), (0, curl_deg)), thumb_share=THUMB_SHARE)
            after[..., 2] += RISE_M * (1 - np.cos(np.interp(AFTER_S, (1, 2), (0, np.pi))))[:, None] / 2
            keypoints = np.concatenate([points, after])
            path = folder / f"{name.replace('/', '_')}.npz"
            np.savez(path, keypoints=keypoints, t=np.arange(len(keypoints)) / RATE_HZ, side="right")
            scenes[path] = kind, to_poses(table_from_camera @ from_poses(reach.tracks[HELD].values[0]))
    return scenes


def steered(hand: RobotHand, commands: Commands, keypoints: Array) -> Commands:
    """Return the commands with one shift of the whole path, taken at the moment of the grasp."""
    row = -len(AFTER_S)
    tips = [hand.model.link_index(finger.tip) for finger in hand.anatomy.fingers[:3]]
    links = from_poses(commands.bases[row]) @ hand.model.link_transforms(hand.model.expand(commands.joints[row]))
    shift = GRIP @ (keypoints[row, [4, 8, 12]] - links[tips, :3, 3])
    return commands._replace(bases=commands.bases + np.pad(shift, (0, 4)))


def main() -> int:
    """Print how many objects stay in the hand."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--checkout", type=Path, default=Path(__file__).parents[1])
    parser.add_argument("--first", type=int, default=0, help="Pass over so many grasps of each object.")
    parser.add_argument("--curl-deg", type=float, default=45.0, help="Summed over a finger's three joints.")
    args = parser.parse_args()
    hand = load_hand(load_profile("inspire"), "right")
    data = PackedDexYcb(args.data / "data/grasps/dexycb_right.npz")
    held: dict[str, list[list[bool]]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        scenes = write_recordings(data, Path(scratch), args.first, args.curl_deg)
        output = Path(scratch, "motions")
        command = [sys.executable, "-m", "hand_retarget", "run", scratch, "-o", str(output)]
        subprocess.run(command, cwd=args.checkout, check=True, capture_output=True)
        for path, (kind, rest) in sorted(scenes.items(), key=lambda scene: scene[1][0]):
            rigid = rigid_object(load_object(find_mesh(data.models, kind)), None, None)
            world = open_loop(hand, rigid, STEP_S)
            motion = np.load(output / path.name)
            rest = world.left_alone(rest, np.array([0.0, 0.3]))[-1]
            driven = [motion["joint_names"].tolist().index(name) for name in hand.model.driven_names]
            bases = np.hstack([motion["base_position"], motion["base_quaternion"]])
            commands = Commands(motion["t"], bases, motion["joint_positions"][:, driven])
            steered_commands = steered(hand, commands, np.load(path)["keypoints"])
            runs = [world.play(commands, rest), world.play(steered_commands, rest)]
            held.setdefault(kind, []).append([run.objects[-1, 2] - rest[2] > LEAST_RISE_M for run in runs])
    held["all"] = [row for rows in held.values() for row in rows]
    for kind, rows in held.items():
        as_recorded, when_steered = np.sum(rows, axis=0)
        print(f"{kind:24} of {len(rows):3}, {as_recorded:2} hold as recorded and {when_steered:2} steered.")
    return int((np.mean(held["all"], axis=0) < LEAST_SHARES).any())


if __name__ == "__main__":
    sys.exit(main())
