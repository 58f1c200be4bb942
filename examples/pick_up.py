"""Write a made-up recording in which a hand moves a block across a table: python examples/pick_up.py FOLDER"""

import sys
from pathlib import Path

import numpy as np
import trimesh

from hand_retarget.human.pick_up import BLOCK_M, PICK_UP_S, pick_up

RATE_HZ = 30


def save_pick_up(folder: Path) -> Path:
    """Write `block.obj` and `pick_up.npz`, whose table is the plane z = 0. Return the recording's path."""
    t = np.arange(RATE_HZ * PICK_UP_S) / RATE_HZ
    keypoints, centres = pick_up(t)
    folder.mkdir(parents=True, exist_ok=True)
    trimesh.creation.box(BLOCK_M).export(folder / "block.obj")
    np.savez(
        folder / "pick_up.npz",
        t=t,
        side="right",
        keypoints=keypoints,
        object_mesh="block.obj",
        object_position=centres,
        object_quaternion=[0, 0, 0, 1],
        table=[0, 0, 1, 0],
    )
    return folder / "pick_up.npz"


if __name__ == "__main__":
    print(save_pick_up(Path(sys.argv[1])))
