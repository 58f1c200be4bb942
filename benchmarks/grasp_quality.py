"""Convert every shared DexYCB sequence with `hand-retarget dexycb`, and score the results with the yardstick.

    python benchmarks/grasp_quality.py DATA [--every N]

Exits with 1 unless 90% of grasps are clean, with a fingertip error of at most 8 mm and a shake of at most 1.2.
"""

from __future__ import annotations

import argparse
import csv
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from hand_retarget import read_motion
from hand_retarget.core.transforms import Array, from_poses
from hand_retarget.pipeline.posing import joint_positions
from hand_retarget.robot.description.urdf import read_urdf
from hand_retarget.robot.geometry.objects import load_object
from hand_retarget.robot.model import RobotModel

SIDES = ("right", "left")
POINTS_A_SHAPE = 60


def depths_mm(folder: Path, urdf: Path) -> tuple[Array, Array]:
    """Return each sequence's greatest depth below the table, and inside the object in every 4th frame."""
    import trimesh

    model = RobotModel(read_urdf(urdf))
    below = []
    inside = []
    shapes = [
        (i, shape.mesh()) for i, link in enumerate(model.link_names) for shape in model.robot.shapes(link, "collision")
    ]
    links = np.repeat([link for link, _ in shapes], POINTS_A_SHAPE)
    local = np.vstack([trimesh.sample.sample_surface(mesh, POINTS_A_SHAPE, seed=0)[0] for _, mesh in shapes])
    for path in sorted(folder.glob("*.npz")):
        motion = read_motion(path)
        scene = motion.scene
        tracked = motion.tracked
        assert scene.table and scene.held_mesh and motion.object_poses is not None
        bases = from_poses(np.hstack([motion.base_position, motion.base_quaternion]))
        world_from_links = bases[:, None] @ model.link_transforms(
            joint_positions(motion.tracks[f"{motion.root}/joints"], model)
        )
        skin = (world_from_links[tracked][:, links] @ np.c_[local, np.ones(len(local))][..., None])[..., 0]
        below.append(scene.table[3] - (skin[..., :3] @ scene.table[:3]).min())
        in_object = (skin @ np.linalg.inv(from_poses(motion.object_poses[tracked])).swapaxes(1, 2))[::4, :, :3]
        inside.append(-load_object(scene.held_mesh).signed_distance(in_object).min())
    return 1e3 * np.maximum(below, 0.0), 1e3 * np.maximum(inside, 0.0)


def main() -> int:
    """Print each side's figures."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=1)
    args = parser.parse_args()
    missed = False
    packed = {side: args.data / f"data/grasps/dexycb_{side}.npz" for side in SIDES}
    urdfs = {side: args.data / f"robots/inspire_dexurdf/inspire_hand_{side}.urdf" for side in SIDES}
    with tempfile.TemporaryDirectory() as scratch:
        start_s = time.monotonic()
        for side in SIDES:
            options = ["-o", f"{scratch}/{side}", "--urdf", str(urdfs[side]), "--shard", f"0/{args.every}"]
            subprocess.run([sys.executable, "-m", "hand_retarget", "dexycb", packed[side], *options], check=True)
        largest_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
        print(
            f"Converted in {time.monotonic() - start_s:.1f} s; the largest process took {largest_mb:.0f} MB.",
            flush=True,
        )
        yardstick = [sys.executable, args.data / "yardstick/score_grasp.py", "--json", "--every", str(args.every)]
        scoring = {
            side: subprocess.Popen([*yardstick, packed[side], f"{scratch}/{side}"], stdout=subprocess.PIPE)
            for side in SIDES
        }
        for side, process in scoring.items():
            below, inside = depths_mm(Path(scratch, side), urdfs[side])
            score = json.loads(process.communicate()[0])
            rows = list(csv.DictReader(next(Path(scratch, side).glob("manifest*.csv")).read_text().splitlines()))
            first_mm, all_mm = (np.mean([float(row[key]) for row in rows]) for key in ("first_tip_mm", "tip_mm"))
            print(
                f"{side}: {score}\n  fingertip error: {first_mm:.1f} mm in the first frame, {all_mm:.1f} in all tracked"
            )
            for name, depths in (("below the table", below), ("inside the object", inside)):
                mean = depths.mean()
                p99, worst = np.percentile(depths, (99, 100))
                print(f"  deepest {name}, mm: mean {mean:.2f}, p99 {p99:.1f}, worst {worst:.1f}")
            missed |= score["clean_grasp_pct"] < 90.0 or score["tip_mm"] > 8.0 or score["shake"] > 1.2
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
