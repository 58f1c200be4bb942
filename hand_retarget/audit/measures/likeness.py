"""Measure how unlike the human's pose a robot hand's is, in terms that suit a robot of any build."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hand_retarget.audit.measures.human import CLOSED_DEG, OPEN_DEG, HumanHand, palm_axes
from hand_retarget.audit.measures.posture import Posture
from hand_retarget.audit.measures.reach import reach_of
from hand_retarget.audit.measures.stretches import blocks, spread
from hand_retarget.core.sides import handedness_of
from hand_retarget.core.transforms import Array
from hand_retarget.episode.phases import Mask
from hand_retarget.human.hand_features import AVERAGE_THUMB_M
from hand_retarget.human.keypoints import BASES, TIPS
from hand_retarget.robot.hand.grip_point import HUMAN_GRIP_M, grip_point

_NEAR_PINCH_M = 0.06
_AS_NEAR_M = 0.01
_RIVAL_M = 0.015
_SCALES = np.arange(0.8, 2.01, 0.05)
_SCALE_SAMPLES = 300


class Placement(NamedTuple):
    """The robot's errors in the world frame. They are infinite in a frame that lacks either hand's pose."""

    wrist_m: Array
    grip_m: Array
    """Between the grip points, which `robot/hand/grip_point.py` defines."""
    knuckles_m: Array
    turn_deg: Array
    tips_m: Array
    """(frames, digits)."""


class Likeness:
    """One robot hand beside the human's. A finger's *closure* is its curl on a scale from 0 (open) to 1 (a fist)."""

    def __init__(self, posture: Posture, human: HumanHand) -> None:
        self.posture = posture
        self._human = human
        self._reach = reach_of(posture.hand)
        self._fingers = len(posture.hand.anatomy.fingers) - 1
        self._thumb_scale = self._reach.lengths_m[0] / AVERAGE_THUMB_M
        self.is_near_pinch: Mask = human.gaps_m[:, : self._fingers] < _NEAR_PINCH_M
        """(frames, fingers): whether the human's thumb is near that fingertip."""

    @cached_property
    def closures(self) -> tuple[Array, Array]:
        """The robot's (frames, fingers) closure, and the human's."""
        human = (self._human.curl_deg[:, : self._fingers] - OPEN_DEG) / (CLOSED_DEG - OPEN_DEG)
        return self._reach.closure(self.posture.shape.curl_deg), np.clip(human, 0.0, 1.0)

    def closure_errors(self) -> Array:
        """Return the (frames, fingers) difference of the two."""
        robot, human = self.closures
        return np.asarray(np.abs(robot - human))

    def shares_pinch(self) -> Mask:
        """Return the frames in which the human nearly pinches, and the robot's thumb is as near to that fingertip."""
        tips_m = self.posture.shape.tips_m
        gaps_m = self._human.gaps_m[:, : self._fingers]
        rows = np.arange(len(gaps_m))
        partner = gaps_m.argmin(axis=1)
        robot_m = np.linalg.norm(tips_m[rows, 1 + partner] - tips_m[:, 0], axis=1) / self._thumb_scale
        return np.asarray(self.is_near_pinch[rows, partner] & (robot_m < gaps_m[rows, partner] + _AS_NEAR_M))

    def shapes_pinch(self, digit: int) -> Mask:
        """Return the frames in which a finger may be bent for a pinch, and not as the human's is.

        It must be about the nearest to the human's thumb, and the robot's thumb must be as near, or as near as it can
        get. On a dexterous hand the fingers beside a pinch also make way for it, so there it is enough to be near the
        human's thumb.
        """
        if self.posture.hand.is_dexterous:
            return self.is_near_pinch[:, digit - 1]
        tips_m = self.posture.shape.tips_m
        gaps_m = self._human.gaps_m[:, : self._fingers]
        is_partner = self.is_near_pinch[:, digit - 1] & (gaps_m[:, digit - 1] < gaps_m.min(axis=1) + _RIVAL_M)
        rows = np.flatnonzero(is_partner & self.posture.seen)
        robot_m = self._avoidable_m(0, rows, tips_m[rows, digit]) / self._thumb_scale
        shapes = np.zeros_like(is_partner)
        shapes[rows] = robot_m < gaps_m[rows, digit - 1] + _RIVAL_M
        return shapes

    def thumb_error_m(self, rows: Any) -> Array:
        """Return how much nearer to the human's the robot's thumb tip could be, in some frames.

        The tips are compared as seen from the knuckles, with both thumbs scaled to an average human's.
        """
        from_knuckles = self._human.tips_m[rows, 0] - np.outer(self._human.palm_m[rows], (0.0, 0.0, 1.0))
        targets_m = from_knuckles * self._thumb_scale / self._human.size + (0.0, 0.0, self._reach.palm_m)
        return self._avoidable_m(0, rows, targets_m) / self._thumb_scale

    def scaled_error_m(self, digit: int, rows: Any) -> Array:
        """Return how far a fingertip is from the best copy of the human's, enlarged about the wrist, in some frames."""
        if len(rows) == 0:
            return np.empty(0)
        return self._from_best_m(digit, rows, self._scale) / self._scale

    @cached_property
    def placement(self) -> Placement:
        """The errors of the wrist and the fingertips in the world."""
        track = self.posture.track
        count = len(self.posture.seen)
        assert track.keypoints is not None
        found = Placement(
            wrist_m=np.full(count, np.inf),
            grip_m=np.full(count, np.inf),
            knuckles_m=np.full(count, np.inf),
            turn_deg=np.full(count, np.inf),
            tips_m=np.full((count, 1 + self._fingers), np.inf),
        )
        grip = grip_point(track.hand)
        human_grip = np.array(HUMAN_GRIP_M) * (1.0, handedness_of(track.hand.side), 1.0)
        posed = np.flatnonzero(self.posture.seen & np.isfinite(track.world_from_root).all(axis=(1, 2)))
        for block in blocks(len(posed), "Comparing with the human"):
            rows = posed[block]
            palms = track.world_from_root[rows] @ track.hand.anatomy.root_from_palm
            points = track.keypoints[rows]
            axes = palms[:, :3, :3]
            wrists = palms[:, :3, 3]
            knuckles = wrists + self._reach.palm_m * axes[:, :, 2]
            tips = wrists[:, None] + self.posture.shape.tips_m[rows] @ axes.swapaxes(1, 2)
            human_axes = palm_axes(points, track.hand.side)
            human_knuckles = points[:, BASES[1:]].mean(axis=1)
            cosines = ((axes * human_axes).sum(axis=(1, 2)) - 1.0) / 2.0
            found.wrist_m[rows] = np.linalg.norm(wrists - points[:, 0], axis=1)
            found.grip_m[rows] = np.linalg.norm(wrists + axes @ grip - human_knuckles - human_axes @ human_grip, axis=1)
            found.knuckles_m[rows] = np.linalg.norm(knuckles - human_knuckles, axis=1)
            found.turn_deg[rows] = np.degrees(np.arccos(np.clip(cosines, -1.0, 1.0)))
            found.tips_m[rows] = np.linalg.norm(tips - points[:, TIPS[: 1 + self._fingers]], axis=2)
        return found

    @cached_property
    def _scale(self) -> float:
        """The one enlargement that best explains all the fingertips throughout the episode."""
        rows = spread(self.posture.seen, _SCALE_SAMPLES)
        digits = range(1 + self._fingers)
        misfits = [np.mean([self._from_best_m(digit, rows, scale) for digit in digits]) for scale in _SCALES]
        return float(_SCALES[np.argmin(misfits)])

    def _from_best_m(self, digit: int, rows: Any, scale: float) -> Array:
        best_m = self._reach.nearest(digit, scale * self._human.tips_m[rows, digit])
        return np.asarray(np.linalg.norm(self.posture.shape.tips_m[rows, digit] - best_m, axis=1))

    def _avoidable_m(self, digit: int, rows: Any, targets_m: Array) -> Array:
        actual_m = np.linalg.norm(self.posture.shape.tips_m[rows, digit] - targets_m, axis=1)
        least_m = np.linalg.norm(self._reach.nearest(digit, targets_m) - targets_m, axis=1)
        return np.asarray(np.maximum(actual_m - least_m, 0.0))
