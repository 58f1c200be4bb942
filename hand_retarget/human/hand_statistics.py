"""Measure a whole recording as the retargeter would, without a robot."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.sides import handedness_of
from hand_retarget.core.status import OK
from hand_retarget.core.transforms import Array
from hand_retarget.human.frame_checks import check_numbers, check_shape, side_evidence
from hand_retarget.human.hand_features import Human, measure
from hand_retarget.human.keypoints import TIPS
from hand_retarget.kernels.jit import cpu_entry
from hand_retarget.kernels.records import Floats, Ints, Records, record_type

CLEAR_EVIDENCE = 0.1
"""A mean `side_evidence` that is nearer zero than this does not show the side."""
_SIDE_FRAMES = 2000


class Survey(NamedTuple):
    """Measurements with one row for each frame. Only rows whose status is OK are meaningful."""

    status: NDArray[np.int64]  # Indices into `STATUSES`, from the checks that need no earlier frames.
    size: Array  # Relative to an average hand.
    points: Array  # The keypoints in the palm frame.
    curl_deg: Array
    evidence: Array  # Positive if the hand looks like the side that was given.

    @property
    def good(self) -> NDArray[np.bool_]:
        """Which frames passed the checks."""
        return self.status == OK

    @property
    def gaps_m(self) -> Array:
        """The distance from the thumb tip to each fingertip, scaled to an average hand."""
        gaps: Array = np.linalg.norm(self.points[:, TIPS[1:]] - self.points[:, TIPS[:1]], axis=2)
        return gaps / float(np.median(self.size[self.good]))


@cpu_entry
def _measure_all(keypoints: Floats, handedness: float, humans: Records, status: Ints, evidence: Floats) -> None:
    for i in range(len(keypoints)):
        measure(keypoints[i], handedness, humans[i])
        evidence[i] = side_evidence(humans[i])
        status[i] = check_numbers(keypoints[i])
        if status[i] == OK:
            status[i] = check_shape(humans[i])


def survey(keypoints: Array, side: str) -> Survey:
    """Measure (frames, 21, 3) keypoints."""
    frames = len(keypoints)
    humans = np.zeros(frames, record_type(Human))
    status = np.zeros(frames, np.int64)
    evidence = np.zeros(frames)
    _measure_all(np.array(keypoints, np.float64, order="C"), handedness_of(side), humans, status, evidence)
    return Survey(status, humans["hand_size"], humans["points"], np.degrees(humans["curl"]), evidence)


def typical_size(keypoints: Array) -> float:
    """Return the median hand size relative to an average hand in metres, or NaN if no frame has a size."""
    sizes = survey(keypoints, "right").size
    sizes = sizes[np.isfinite(sizes) & (sizes > 0.0)]
    return float(np.median(sizes)) if len(sizes) else np.nan


def apparent_side(keypoints: Array) -> str | None:
    """Return the side that the keypoints look like, in whatever unit, or None if they do not show it."""
    sample = keypoints[:: 1 + len(keypoints) // _SIDE_FRAMES]
    found = survey(sample / typical_size(sample), "right")
    evidence = found.evidence[found.good].mean() if found.good.any() else 0.0
    if abs(evidence) < CLEAR_EVIDENCE:
        return None
    return "right" if evidence > 0.0 else "left"
