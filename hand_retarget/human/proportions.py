"""Whether points that are said to be a hand's are built like one. It holds in any unit, and for either side."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from hand_retarget.core.transforms import Array
from hand_retarget.human.keypoints import BASES, BONES, WRIST

_MOST_FRAMES = 500
_FINGER_BONES = (0.15, 0.1, 0.08), (0.9, 0.56, 0.5)
"""The shortest and the longest of a finger's three bones, as shares of a finger's mean length."""
_PALM = (0.6, 1.9)
_THUMB_BONE = (0.1, 0.85)
_MOST_STRETCH = 0.25
_SHARPEST_COSINE = -0.6
_MOST_KINK = 0.55
_UNEVEN = 1.9


def sample_of(keypoints: Array) -> Array:
    """Return some frames of (frames, points, 3) that are not lost."""
    with np.errstate(all="ignore"):
        rows = np.flatnonzero(np.isfinite(keypoints).all(axis=(1, 2)) & (np.ptp(keypoints, axis=1) > 0.0).any(axis=1))
    return keypoints[rows[:: 1 + len(rows) // _MOST_FRAMES]]


@np.errstate(all="ignore")
def flaw_of(sample: Array) -> str:
    """Return how the usual frame of (frames, 21, 3) points is unlike a hand, or nothing if it is like one."""
    starts, ends = np.array(BONES).T
    bones = (sample[:, ends] - sample[:, starts]).reshape(-1, 5, 4, 3)
    lengths = np.linalg.norm(bones, axis=3)
    shares = lengths / lengths[:, 1:, 1:].sum(axis=2).mean(axis=1)[:, None, None]
    usual = np.median(shares, axis=0)
    ways = bones / lengths[..., None]
    stretches = np.median(np.abs(shares / usual - 1.0), axis=0)[:, 1:]
    bend_cosines = np.median((ways[:, :, 1:] * ways[:, :, :-1]).sum(axis=3), axis=0)
    from_wrist = np.median(np.linalg.norm(sample - sample[:, [WRIST]], axis=2), axis=0)

    knuckles = sample[:, list(BASES[1:])]
    across = knuckles[:, -1] - knuckles[:, 0]
    width = np.linalg.norm(across, axis=1, keepdims=True)
    places = np.median(np.einsum("fpi,fi->fp", sample - knuckles[:, :1], across) / width**2, axis=0)
    spacings = np.diff(places[BASES[1] :].reshape(4, 4), axis=0)
    knuckle_gaps = np.median(np.linalg.norm(np.diff(knuckles, axis=1), axis=2), axis=0)
    sideways = np.median(np.einsum("fdbi,fi->fdb", ways[:, 1:, 1:], across / width), axis=0)
    flaws = {
        "its fingers' bones have impossible lengths": _outside(usual[1:, 1:], _FINGER_BONES),
        "its knuckles are at impossible distances from the wrist": _outside(usual[1:, 0], _PALM),
        "its thumb's bones have impossible lengths": _outside(usual[0, 1:], _THUMB_BONE),
        "its thumb does not start at the wrist": from_wrist[BASES[0]] > min(from_wrist[[BASES[0] + 1, *BASES[1:]]]),
        "its thumb is not beside its index finger": places[BASES[0] + 1] > 0.75,
        "its knuckles are not in a row": spacings[:, 0].min() < 0.1 or knuckle_gaps[0] > _UNEVEN * knuckle_gaps[1],
        "its fingers pass through each other": spacings[:, 1] < -0.1,
        "its digits fold back on themselves": bend_cosines < _SHARPEST_COSINE,
        "its fingers bend sideways": np.abs(np.diff(sideways)) > _MOST_KINK,
        "its bones change their lengths": stretches > _MOST_STRETCH,
    }
    return next((flaw for flaw, is_found in flaws.items() if np.any(is_found)), "")


def _outside(values: Array, bounds: tuple[ArrayLike, ArrayLike]) -> bool:
    return bool(np.any((values < np.array(bounds[0])) | (values > np.array(bounds[1]))))
