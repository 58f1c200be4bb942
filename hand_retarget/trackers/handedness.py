"""MediaPipe labels each hand by itself, so it may call both the left, or both the right."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from hand_retarget.core.sides import SIDES
from hand_retarget.core.transforms import Array

_APART_M = {"left": 0.15, "right": -0.15}
"""Each hand's points lie around its own centre, so the two would be drawn in one place."""
_NEAR = 0.15
"""A wrist moves by less than this share of the picture from one frame to the next."""


class _Detection(NamedTuple):
    label: str
    score: float
    wrist: tuple[float, float]
    """In the picture."""
    points: Array


class Handedness:
    """Of two hands with one label, each keeps the side that it had in the last frame."""

    def __init__(self) -> None:
        self._wrists: dict[str, tuple[float, float]] = {}

    def hands(self, result: Any) -> dict[str, Array | None]:
        """Return the points in a HandLandmarkerResult by side, or None for a side that has no hand."""
        found = zip(result.handedness, result.hand_landmarks, result.hand_world_landmarks, strict=True)
        detections = [_detection(labels, in_picture, in_world) for labels, in_picture, in_world in found]
        by_side = {one.label: one for one in detections}
        if len(by_side) < len(detections):
            by_side = self._as_before(detections) or _surest(detections)
        self._wrists = {side: one.wrist for side, one in by_side.items()}
        hands: dict[str, Array | None] = dict.fromkeys(SIDES)
        for side, one in by_side.items():
            hands[side] = one.points + np.array([_APART_M[side], 0.0, 0.0])
        return hands

    def _as_before(self, detections: list[_Detection]) -> dict[str, _Detection]:
        """Give each side the hand that is nearest to where its wrist last was, if one is near."""
        pairs = [
            (math.dist(one.wrist, wrist), side, index)
            for side, wrist in self._wrists.items()
            for index, one in enumerate(detections)
        ]
        chosen: dict[str, int] = {}
        for distance, side, index in sorted(pairs):
            if distance < _NEAR and side not in chosen and index not in chosen.values():
                chosen[side] = index
        return {side: detections[index] for side, index in chosen.items()}


def _surest(detections: list[_Detection]) -> dict[str, _Detection]:
    """Keep only the surest hand. The other may be somebody else's, so it is not given the other side."""
    surest = max(detections, key=lambda one: one.score)
    return {surest.label: surest}


def _detection(labels: Any, in_picture: Any, in_world: Any) -> _Detection:
    points = np.array([(point.x, point.y, point.z) for point in in_world])
    return _Detection(labels[0].category_name.lower(), labels[0].score, (in_picture[0].x, in_picture[0].y), points)
