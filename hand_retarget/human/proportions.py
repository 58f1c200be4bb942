"""Whether points that are said to be a hand's are built like one. It holds in any unit, and for either side."""

from __future__ import annotations

import numpy as np

from hand_retarget.human.keypoints import BASES, BONES, WRIST
from hand_retarget.robot.transforms import Array

_MOST_FRAMES = 500
_SHORTEST, _LONGEST = (0.15, 0.1, 0.08), (0.9, 0.56, 0.5)
"""A finger's three bones, as shares of a finger's mean length."""
_PALM, _THUMB_BONE = (0.6, 1.9), (0.1, 0.85)
_MOST_STRETCH, _SHARPEST_COSINE = 0.25, -0.6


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
    usual, ways = np.median(shares, axis=0), bones / lengths[..., None]
    across = sample[:, BASES[4]] - sample[:, BASES[1]]
    places = np.median(np.einsum("fpi,fi->fp", sample - sample[:, [BASES[1]]], across) / (across**2).sum(1)[:, None], 0)
    from_wrist = np.median(np.linalg.norm(sample - sample[:, [WRIST]], axis=2), axis=0)
    flaws = {
        "its fingers' bones have impossible lengths": (usual[1:, 1:] < _SHORTEST) | (usual[1:, 1:] > _LONGEST),
        "its knuckles are at impossible distances from the wrist": (usual[1:, 0] < _PALM[0])
        | (usual[1:, 0] > _PALM[1]),
        "its thumb's bones have impossible lengths": (usual[0, 1:] < _THUMB_BONE[0]) | (usual[0, 1:] > _THUMB_BONE[1]),
        "its thumb does not start at the wrist": from_wrist[BASES[0]] > min(from_wrist[[BASES[0] + 1, *BASES[1:]]]),
        "its knuckles are not in a row": np.append(np.diff(places[list(BASES[1:])]) < 0.1, places[BASES[0] + 1] > 0.75),
        "its digits fold back on themselves": np.median((ways[:, :, 1:] * ways[:, :, :-1]).sum(3), 0)
        < _SHARPEST_COSINE,
        "its bones change their lengths": np.median(np.abs(shares / usual - 1.0), axis=0)[:, 1:] > _MOST_STRETCH,
    }
    return next((flaw for flaw, is_found in flaws.items() if np.any(is_found)), "")
