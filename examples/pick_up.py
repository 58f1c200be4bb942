"""Write a made-up recording in which a hand moves a block across a table: python examples/pick_up.py FOLDER"""

import sys
from pathlib import Path

import numpy as np
import trimesh
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation

from hand_retarget.human.gestures import held_keypoints

BLOCK_M, FINGER_RADIUS_M, RATE_HZ = np.array([0.05, 0.07, 0.09]), 0.006, 30
FINGER_LENGTHS = 0.95, 1.0, 0.95, 0.75
# At each time: how far the hand is closed, its height above its grip, and the block's place along y and its height.
KEY_FRAMES = {
    0.0: (0, 0.14, 0.0, 0.0),
    0.9: (0, 0.0, 0.0, 0.0),
    1.3: (1, 0.0, 0.0, 0.0),
    1.5: (1, 0.0, 0.0, 0.0),
    2.2: (1, 0.0, 0.03, 0.12),
    2.8: (1, 0.0, 0.15, 0.12),
    3.5: (1, 0.0, 0.18, 0.0),
    3.8: (1, 0.0, 0.18, 0.0),
    4.2: (0, 0.0, 0.18, 0.0),
    5.0: (0, 0.14, 0.18, 0.0),
}


def gripping(gap_m: float) -> np.ndarray:
    """Return a right hand from above, with its thumb and fingers this far apart along x, around the origin."""
    opened, pinched = (held_keypoints(name, "right") for name in ("release", "thumb to middle"))
    shapes = [opened + share * (pinched - opened) for share in np.linspace(-0.3, 1.0, 131)]
    for shape in shapes:  # The other fingers bend as the middle one does.
        shape[5:] = np.vstack(shape[5::4, None] + np.multiply.outer(FINGER_LENGTHS, shape[9:13] - shape[9]))
    hand = min(shapes, key=lambda shape: abs(np.linalg.norm(shape[[8, 12]].mean(axis=0) - shape[4]) - gap_m))
    thumb, fingers = hand[4], hand[[8, 12]].mean(axis=0)
    turn, _ = Rotation.align_vectors([(1, 0, 0), (0, 0, 1)], [fingers - thumb, hand[9] - thumb], [np.inf, 1.0])
    return np.asarray(turn.apply(hand - (thumb + fingers) / 2))


def save_pick_up(folder: Path) -> Path:
    """Write `block.obj` and `pick_up.npz`, whose table is the plane z = 0. Return the recording's path."""
    t = np.arange(RATE_HZ * max(KEY_FRAMES)) / RATE_HZ
    closed, above_m, along_m, raised_m = PchipInterpolator(list(KEY_FRAMES), list(KEY_FRAMES.values()))(t).T
    centres = np.column_stack([0.0 * t, along_m, raised_m + BLOCK_M[2] / 2])
    opened, shut = gripping(BLOCK_M[0] + 0.055), gripping(BLOCK_M[0] + 2 * FINGER_RADIUS_M)
    grip = centres + np.outer(above_m + BLOCK_M[2] / 4, (0, 0, 1))
    keypoints = grip[:, None] + opened + closed[:, None, None] * (shut - opened)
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
