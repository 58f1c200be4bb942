"""Whether points that are said to be a hand's are built like one. It holds in any unit, and for either side."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from hand_retarget.core.transforms import Array
from hand_retarget.human.keypoints import BASES, BONES, WRIST

_MOST_FRAMES = 500

# The least and the greatest lengths, as shares of a finger's mean length.
_FINGER_BONES = ((0.15, 0.1, 0.08), (0.9, 0.56, 0.5))  # Each of a finger's three bones.
_PALM = (0.6, 1.9)  # From the wrist to a knuckle.
_THUMB_BONE = (0.1, 0.85)

_MOST_STRETCH = 0.25
"""The usual change of a bone's length from its median, as a share of that."""
_SHARPEST_COSINE = -0.6
"""The cosine of the sharpest bend of a joint."""
_MOST_KINK = 0.55
"""The greatest change in the sine of the sideways angle, from one bone to the next."""
_MOST_UNEVEN = 1.9
"""The greatest ratio of the first gap between knuckles to the second."""


def sample_of(keypoints: Array) -> Array:
    """Return some frames of (frames, points, 3) that are not lost."""
    with np.errstate(all="ignore"):
        is_finite = np.isfinite(keypoints).all(axis=(1, 2))
        has_extent = (np.ptp(keypoints, axis=1) > 0.0).any(axis=1)
    rows = np.flatnonzero(is_finite & has_extent)
    return keypoints[rows[:: 1 + len(rows) // _MOST_FRAMES]]


@np.errstate(all="ignore")
def flaw_of(sample: Array) -> str:
    """Return how the usual frame of (frames, 21, 3) points is unlike a hand, or nothing if it is like one."""
    # Arrays of bones are indexed by frame, digit and bone. A digit's bone 0 comes from the wrist.
    starts, ends = np.array(BONES).T
    bones = (sample[:, ends] - sample[:, starts]).reshape(-1, 5, 4, 3)
    lengths = np.linalg.norm(bones, axis=3)
    directions = bones / lengths[..., None]
    finger_lengths = lengths[:, 1:, 1:].sum(axis=2).mean(axis=1)
    shares = lengths / finger_lengths[:, None, None]
    usual_shares = np.median(shares, axis=0)
    stretches = np.median(np.abs(shares / usual_shares - 1.0), axis=0)[:, 1:]
    bend_cosines = np.median((directions[:, :, 1:] * directions[:, :, :-1]).sum(axis=3), axis=0)
    from_wrist = np.median(np.linalg.norm(sample - sample[:, [WRIST]], axis=2), axis=0)

    # A point's *place* across the hand is 0 at the index finger's knuckle, and 1 at the little finger's.
    knuckles = sample[:, list(BASES[1:])]
    across = knuckles[:, -1] - knuckles[:, 0]
    width = np.linalg.norm(across, axis=1, keepdims=True)
    places = np.median(np.einsum("fpi,fi->fp", sample - knuckles[:, :1], across) / width**2, axis=0)
    spacings = np.diff(places[BASES[1] :].reshape(4, 4), axis=0)  # Between neighbouring fingers, at each joint.
    knuckle_gaps = np.median(np.linalg.norm(np.diff(knuckles, axis=1), axis=2), axis=0)
    sideways = np.median(np.einsum("fdbi,fi->fdb", directions[:, 1:, 1:], across / width), axis=0)

    thumb = BASES[0]
    if _outside(usual_shares[1:, 1:], _FINGER_BONES):
        return "its fingers' bones have impossible lengths"
    if _outside(usual_shares[1:, 0], _PALM):
        return "its knuckles are at impossible distances from the wrist"
    if _outside(usual_shares[0, 1:], _THUMB_BONE):
        return "its thumb's bones have impossible lengths"
    if from_wrist[thumb] > min(from_wrist[[thumb + 1, *BASES[1:]]]):
        return "its thumb does not start at the wrist"
    if places[thumb + 1] > 0.75:
        return "its thumb is not beside its index finger"
    if spacings[:, 0].min() < 0.1 or knuckle_gaps[0] > _MOST_UNEVEN * knuckle_gaps[1]:
        return "its knuckles are not in a row"
    if (spacings[:, 1] < -0.1).any():
        return "its fingers pass through each other"
    if (bend_cosines < _SHARPEST_COSINE).any():
        return "its digits fold back on themselves"
    if (np.abs(np.diff(sideways)) > _MOST_KINK).any():
        return "its fingers bend sideways"
    if (stretches > _MOST_STRETCH).any():
        return "its bones change their lengths"
    return ""


def _outside(values: Array, bounds: tuple[ArrayLike, ArrayLike]) -> bool:
    least, greatest = np.array(bounds)
    return bool(np.any((values < least) | (values > greatest)))
