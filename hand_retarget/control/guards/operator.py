"""Tell the operator's hand from another person's, and from a tracker that has frozen."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from hand_retarget.core.status import Status
from hand_retarget.core.transforms import Array
from hand_retarget.human.frame_checks import wrist_reach_m, wrist_speed
from hand_retarget.human.hand_statistics import survey
from hand_retarget.human.keypoints import WRIST

FROZEN_S = 2.0
"""A live tracker's noise never repeats a pose, but an animation may hold one for a second."""
HANDOVER_S = 2.0
"""While no real hand is enabled, whoever stays in view this long becomes the operator."""
_LEARNING_S = 0.5
_NOISE_FRAMES = 100
_SIZE_MARGIN = 0.08
"""A hand is the operator's within this share of the sizes seen so far."""
_SIZE_NOISE_GAIN = 20.0
"""That margin grows by so many times the usual change of size between frames.

A webcam's estimate of one hand's size varies by a fifth with its pose; a glove's and a headset's are constant.
"""


class FrozenGuard:
    """Notices a pose that is repeated exactly under fresh stamps."""

    def __init__(self) -> None:
        self._pose = b""
        self._since_s = math.inf

    def is_frozen(self, pose: Array, now_s: float) -> bool:
        """Take a frame, and return whether it has been the same for too long."""
        if pose.tobytes() != self._pose:
            self._pose = pose.tobytes()
            self._since_s = now_s
        return now_s - self._since_s > FROZEN_S


@dataclass
class _Operator:
    """Sizes are logarithms, so that their differences are shares."""

    since_s: float
    size: float
    smallest: float
    largest: float
    size_noise: float = 0.0
    frames: int = 0

    def fits(self, size: float, now_s: float) -> bool:
        margin = _SIZE_MARGIN + _SIZE_NOISE_GAIN * self.size_noise
        return now_s - self.since_s < _LEARNING_S or self.smallest - margin < size < self.largest + margin

    def learn(self, size: float) -> None:
        self.frames += 1
        self.size_noise += (abs(size - self.size) - self.size_noise) / min(self.frames, _NOISE_FRAMES)
        self.size = size
        self.smallest = min(size, self.smallest)
        self.largest = max(size, self.largest)


class OperatorGuard:
    """A newcomer is known by the size of their hand, or by a wrist that is suddenly elsewhere."""

    def __init__(self, side: str) -> None:
        self._side = side
        self.forget()

    def forget(self) -> None:
        """Take the next hand for the operator's."""
        self._operator: _Operator | None = None
        self._refused_from_s = math.inf
        self._refused_s = -math.inf
        self.forget_wrist()

    def forget_wrist(self) -> None:
        """Let the operator's wrist be anywhere in the next frame."""
        self._wrist = np.zeros(3)
        self._speed = 0.0
        self._seen_t = math.inf
        self._seen_s = 0.0
        self._leap_m = 0.0
        """How far the wrist has leapt, or zero if it has not."""

    def accept(self, now_s: float) -> None:
        """Take the hand that is being refused at this moment, if there is one, for the operator's."""
        if now_s - self._refused_s < HANDOVER_S:
            self.forget()
        self._leap_m = 0.0

    def reason(self, keypoints: Array, t: float, now_s: float, locked: bool) -> Status | None:
        """Return why a frame with the stamp t is not the operator's. One that is no hand is the solver's to name."""
        found = survey(keypoints[None], self._side)
        if not found.good[0]:
            return None
        if not locked and now_s - self._refused_from_s > HANDOVER_S:
            self.forget()
        size = math.log(found.size[0])
        wrist = keypoints[WRIST].copy()
        if self._operator is None:
            self._operator = _Operator(since_s=now_s, size=size, smallest=size, largest=size)
        operator = self._operator
        distance_m = math.dist(wrist, self._wrist)
        elapsed_s = max(t - self._seen_t, now_s - self._seen_s)
        if t < self._seen_t:  # The first frame, or a tracker that has restarted, perhaps with another origin.
            distance_m = 0.0
        if self._leap_m:  # Time does not make a leap good: the wrist must come back.
            if distance_m <= self._leap_m / 2:
                self._leap_m = 0.0
        elif distance_m > wrist_reach_m(self._speed, elapsed_s):
            self._leap_m = distance_m
        fits = operator.fits(size, now_s)
        if self._leap_m or not fits:
            self._refused_from_s = min(self._refused_from_s, now_s)
            self._refused_s = now_s
            return Status.WRIST_JUMP if fits else Status.OTHER_PERSON
        operator.learn(size)
        self._speed = wrist_speed(distance_m, elapsed_s)
        self._wrist = wrist
        self._seen_t = t
        self._seen_s = now_s
        self._refused_from_s = math.inf
        self._refused_s = -math.inf
        return None
