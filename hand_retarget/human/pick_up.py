"""A made-up hand that picks a block up from above, moves it and puts it down. The table is the plane z = 0."""

from __future__ import annotations

from functools import cache

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation

from hand_retarget.core.transforms import Array
from hand_retarget.human.gestures import held_keypoints

BLOCK_M = np.array([0.05, 0.07, 0.09])
TOUCHING_M = float(BLOCK_M[0]) + 0.012
OPEN_M = float(BLOCK_M[0]) + 0.055
"""Gaps between the tips of the thumb and the fingers."""
_FINGER_LENGTHS = 0.95, 1.0, 0.95, 0.75
# At each time: how far the hand is closed, its height above its grip, and the block's place along y and its height.
_KEY_FRAMES = {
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
PICK_UP_S = max(_KEY_FRAMES)
_PATH = PchipInterpolator(list(_KEY_FRAMES), list(_KEY_FRAMES.values()))
_OPERATOR_TIMES = ((0.8, 2.2, 3.4, 7.0, 9.0), (0.0, 0.9, 1.5, 3.8, PICK_UP_S))
PICKING_S = 10.5
_SQUEEZING_M = 0.02


def pick_up(t: Array, gap_m: float = TOUCHING_M) -> tuple[Array, Array]:
    """Return a right hand's keypoints and the block's centre at some times. The hand closes to `gap_m`."""
    closed, above_m, along_m, raised_m = _PATH(t).T
    centres = np.column_stack([0.0 * t, along_m, raised_m + BLOCK_M[2] / 2])
    grip = centres + np.outer(above_m + BLOCK_M[2] / 4, (0, 0, 1))
    opened = _gripping(OPEN_M)
    return grip[:, None] + opened + closed[:, None, None] * (_gripping(gap_m) - opened), centres


def picking_keypoints(t_s: float, side: str) -> Array:
    """Return an operator's hand, which is slower than the above, squeezes, and ends where it began."""
    t = np.interp(t_s, *_OPERATOR_TIMES)
    (keypoints,), _ = pick_up(np.array([t]), _SQUEEZING_M)
    back = np.interp(t_s, (_OPERATOR_TIMES[0][-1], PICKING_S - 0.5), (0.0, _KEY_FRAMES[PICK_UP_S][2]))
    return np.asarray((keypoints - (0.0, back, 0.0)) * (1.0, 1.0 if side == "right" else -1.0, 1.0))


@cache
def _gripping(gap_m: float) -> Array:
    """Return a right hand from above, with its thumb and fingers this far apart along x, around the origin."""
    opened, pinched = (held_keypoints(name, "right") for name in ("release", "thumb to middle"))
    shapes = [opened + share * (pinched - opened) for share in np.linspace(-0.3, 1.0, 131)]
    for shape in shapes:  # The other fingers bend as the middle one does.
        shape[5:] = np.vstack(shape[5::4, None] + np.multiply.outer(_FINGER_LENGTHS, shape[9:13] - shape[9]))
    hand = min(shapes, key=lambda shape: abs(np.linalg.norm(shape[[8, 12]].mean(axis=0) - shape[4]) - gap_m))
    thumb = hand[4]
    fingers = hand[[8, 12]].mean(axis=0)
    turn, _ = Rotation.align_vectors([(1, 0, 0), (0, 0, 1)], [fingers - thumb, hand[9] - thumb], [np.inf, 1.0])
    return np.asarray(turn.apply(hand - (thumb + fingers) / 2))
