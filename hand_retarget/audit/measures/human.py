"""Measurements of the human hand that a robot hand follows."""

from __future__ import annotations

import numpy as np

from hand_retarget.audit.measures.stretches import blocks
from hand_retarget.core.sides import handedness_of
from hand_retarget.core.transforms import Array
from hand_retarget.episode.phases import Mask
from hand_retarget.human.hand_statistics import survey
from hand_retarget.human.keypoints import BASES, TIPS

FIST_DEG = 170.0
"""A human finger with more curl than this is in a fist."""
OPEN_DEG = 10.0
"""The curl of an average human finger in a flat hand."""
CLOSED_DEG = 205.0
"""Its curl in a tight fist."""


class HumanHand:
    """One row for each frame. Only the rows that are `good` have a meaning.

    The *palm frame* has its origin at the wrist, z toward the middle of the knuckles and x out of the palm. A finger's
    *curl* is the sum of its three bends: 0 degrees when it is straight and about 230 in a fist.
    """

    def __init__(self, keypoints: Array, side: str) -> None:
        count = len(keypoints)
        self.good: Mask = np.zeros(count, bool)
        """Whether the keypoints are finite, and have the size and shape of a hand."""
        self.tips_m: Array = np.zeros((count, len(TIPS), 3))
        """The five fingertips in the palm frame, with the thumb's first."""
        self.palm_m: Array = np.zeros(count)
        """The distance from the wrist to the middle of the knuckles."""
        self.curl_deg: Array = np.zeros((count, len(TIPS) - 1))
        self.gaps_m: Array = np.zeros((count, len(TIPS) - 1))
        """The distance from the thumb's tip to each other fingertip, scaled to a hand of average size."""
        sizes = np.zeros(count)
        for rows in blocks(count, "Measuring the human hand"):
            found = survey(keypoints[rows], side)
            self.good[rows] = found.good
            sizes[rows] = found.size
            points = np.where(found.good[:, None, None], found.points, 0.0)
            self.tips_m[rows] = points[:, TIPS]
            self.palm_m[rows] = points[:, BASES[1:], 2].mean(axis=1)
            self.curl_deg[rows] = np.where(found.good[:, None], found.curl_deg, 0.0)
            self.gaps_m[rows] = np.linalg.norm(points[:, TIPS[1:]] - points[:, TIPS[:1]], axis=2)
        self.size = float(np.median(sizes[self.good])) if self.good.any() else 1.0
        """The hand's size over that of an average adult's."""
        self.gaps_m /= self.size


def bone_errors_m(keypoints: Array, usable: Mask) -> Array:
    """Return each frame's greatest error of a finger bone's length from its usual one, whatever the hand's size."""
    starts = np.add.outer(BASES, range(3)).ravel()
    errors_m = np.zeros(len(keypoints))
    if usable.any():
        lengths_m = np.column_stack(
            [np.linalg.norm(keypoints[usable, start + 1] - keypoints[usable, start], axis=1) for start in starts]
        )
        usual_m = np.median(lengths_m, axis=0)
        sizes = np.sort(lengths_m / np.maximum(usual_m, 1e-6), axis=1)[:, [len(starts) // 2]]  # A quicker median.
        errors_m[usable] = np.abs(lengths_m - sizes * usual_m).max(axis=1)
    return errors_m


def palm_axes(keypoints: Array, side: str) -> Array:
    """Return the (frames, 3, 3) rotations of the palm frame in the world, from (frames, 21, 3) keypoints."""
    forward = keypoints[:, BASES[1:]].mean(axis=1) - keypoints[:, 0]
    across = (keypoints[:, BASES[1]] - keypoints[:, BASES[4]]) * handedness_of(side)
    out = np.cross(across, forward)
    axes = np.stack([out, np.cross(forward, out), forward], axis=2)
    with np.errstate(all="ignore"):  # A frame without a hand has no axes, and gets NaN.
        return np.asarray(axes / np.linalg.norm(axes, axis=1, keepdims=True))
