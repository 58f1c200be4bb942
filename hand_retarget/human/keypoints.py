"""The common 21-point hand: the wrist, then thumb, index, middle, ring and little finger, base to tip."""

from __future__ import annotations

import numpy as np

from hand_retarget.core.errors import InputError

KEYPOINT_COUNT = 21
FINGERS = 4
"""The number of fingers, not counting the thumb."""
WRIST = 0
BASES = (1, 5, 9, 13, 17)
TIPS = (4, 8, 12, 16, 20)
BONES = tuple((WRIST if point in BASES else point - 1, point) for point in range(1, KEYPOINT_COUNT))

_WITHOUT_METACARPALS = np.delete(np.arange(25), [5, 10, 15, 20])
LAYOUTS = {21: np.arange(21), 25: _WITHOUT_METACARPALS, 26: _WITHOUT_METACARPALS + 1}
"""For each number of points that a tracker may send, the indices of the 21 that are used."""
LAYOUT_NAMES = {21: "MediaPipe order", 25: "WebXR, Vision Pro or Manus", 26: "OpenXR"}


def check_count(count: int) -> None:
    """Refuse a number of points that no known tracker sends."""
    if count not in LAYOUTS:
        known = ", ".join(f"{points} ({name})" for points, name in LAYOUT_NAMES.items())
        raise InputError(f"The hand has {count} points. Give one of: {known}.")
