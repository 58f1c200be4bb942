"""A made-up hand that picks a block up from above, moves it and puts it down. The table is the plane z = 0."""

from __future__ import annotations

from functools import cache

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation

from hand_retarget.core.sides import handedness_of
from hand_retarget.core.transforms import Array
from hand_retarget.human.gestures import held_keypoints
from hand_retarget.human.keypoints import BASES, TIPS

BLOCK_M = np.array([0.05, 0.07, 0.09])
TOUCHING_M = float(BLOCK_M[0]) + 0.012
"""The gap between the tips of the thumb and the fingers when their pads touch the block."""
OPEN_M = float(BLOCK_M[0]) + 0.055
"""That gap as the hand comes and goes."""
_FINGER_LENGTHS = (0.95, 1.0, 0.95, 0.75)
"""From the index to the little finger, as shares of the middle finger's."""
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
_OPERATOR_TIMES_S = (0.8, 2.2, 3.4, 7.0, 9.0)
"""An operator is slower, and only at these times reaches each of `_PATH_TIMES_S`."""
_PATH_TIMES_S = (0.0, 0.9, 1.5, 3.8, PICK_UP_S)
PICKING_S = 10.5
"""The duration of an operator's pick-up, with the way back."""
_SQUEEZING_M = 0.02


def pick_up(t: Array, gap_m: float = TOUCHING_M) -> tuple[Array, Array]:
    """Return a right hand's keypoints and the block's centre at some times. The hand closes to `gap_m`."""
    closed, above_m, along_m, raised_m = _PATH(t).T
    centres = np.column_stack([np.zeros(len(t)), along_m, raised_m + BLOCK_M[2] / 2])
    grip = centres + np.outer(above_m + BLOCK_M[2] / 4, (0, 0, 1))
    opened = _gripping(OPEN_M)
    return grip[:, None] + opened + closed[:, None, None] * (_gripping(gap_m) - opened), centres


def picking_keypoints(t_s: float, side: str) -> Array:
    """Return an operator's hand, which is slower than `pick_up`, squeezes, and ends where it began."""
    path_t = np.interp(t_s, _OPERATOR_TIMES_S, _PATH_TIMES_S)
    frames, _ = pick_up(np.array([path_t]), _SQUEEZING_M)
    _, _, moved_m, _ = _KEY_FRAMES[PICK_UP_S]
    keypoints = frames[0]
    keypoints[:, 1] -= np.interp(t_s, (_OPERATOR_TIMES_S[-1], PICKING_S - 0.5), (0.0, moved_m))
    keypoints[:, 1] *= handedness_of(side)
    return np.asarray(keypoints)


@cache
def _gripping(gap_m: float) -> Array:
    """Return a right hand from above, with its thumb and fingers this far apart along x, around the origin."""
    opened = held_keypoints("release", "right")
    pinched = held_keypoints("thumb to middle", "right")
    hands = [_with_even_fingers(opened + share * (pinched - opened)) for share in np.linspace(-0.3, 1.0, 131)]
    hand = min(hands, key=lambda one: abs(np.linalg.norm(_fingertips(one) - one[TIPS[0]]) - gap_m))
    thumb = hand[TIPS[0]]
    fingers = _fingertips(hand)
    knuckle = hand[BASES[2]]
    turn, _ = Rotation.align_vectors([(1, 0, 0), (0, 0, 1)], [fingers - thumb, knuckle - thumb], [np.inf, 1.0])
    return np.asarray(turn.apply(hand - (thumb + fingers) / 2))


def _with_even_fingers(hand: Array) -> Array:
    """Return a hand whose fingers are all bent as its middle finger is."""
    middle = hand[BASES[2] : TIPS[2] + 1] - hand[BASES[2]]
    even = hand.copy()
    for base, length in zip(BASES[1:], _FINGER_LENGTHS, strict=True):
        even[base : base + 4] = hand[base] + length * middle
    return even


def _fingertips(hand: Array) -> Array:
    """Return the point between the tips of the index and the middle finger."""
    return np.asarray(hand[[TIPS[1], TIPS[2]]].mean(axis=0))
