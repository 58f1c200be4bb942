"""An operator's palm beside the palm that an arm is asked to take, in the frames of an episode."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from hand_retarget.audit.measures.flanges import pose_errors
from hand_retarget.audit.measures.human import palm_axes
from hand_retarget.audit.measures.stretches import Clock
from hand_retarget.core.sides import Side
from hand_retarget.core.transforms import Array, from_poses
from hand_retarget.episode.episode import HEAD
from hand_retarget.episode.phases import Mask
from hand_retarget.episode.posed import PosedEpisode
from hand_retarget.retargeting.arm.wrist import NECK_IN_HEAD_M

_LEVER_M = 0.1
"""A turn counts as the move of this lever's end."""
_LEAP_M = 0.04
_LEAP_M_PER_S = 2.0
_LEAP_DEG = 20.0
_LEAP_DEG_PER_S = 1000.0
_WAIT_S = 1.0
"""After a leap, an arm waits to see whether the hand comes back."""
_WAIT_AFTER_FLIP_S = 3.5
_FITTED_OVER_S = 1.0
_CLEAR_MOVE_M = 0.03
_ANY_MOVE_M = 0.003


class Mapping(NamedTuple):
    """How an operator's move becomes the robot's: it is turned back by `heading_rad` about z, and scaled."""

    scale: float
    heading_rad: float

    def of(self, moves_m: Array) -> Array:
        """Return the robot's moves for (N, 3) moves of the operator."""
        level = (moves_m[:, 0] + 1j * moves_m[:, 1]) * np.exp(-1j * self.heading_rad)
        return self.scale * np.column_stack([level.real, level.imag, moves_m[:, 2]])

    @classmethod
    def fitted(cls, operator_m: Array, robot_m: Array, clock: Clock) -> Mapping:
        """Return the mapping that explains two (frames, 3) paths best, where both of them move."""
        span = min(clock.frames(_FITTED_OVER_S), len(robot_m) // 2)
        asked = operator_m[span:] - operator_m[: len(operator_m) - span]
        made = robot_m[span:] - robot_m[: len(robot_m) - span]
        asked_m = np.linalg.norm(asked, axis=1)
        made_m = np.linalg.norm(made, axis=1)
        moves = (asked_m > _CLEAR_MOVE_M) & (made_m > _ANY_MOVE_M)
        if not moves.any():
            return cls(1.0, 0.0)
        turns = (asked[moves, 0] + 1j * asked[moves, 1]) * (made[moves, 0] - 1j * made[moves, 1])
        return cls(float(np.median(made_m[moves] / asked_m[moves])), float(np.angle(turns.sum())))


def operators_palms(keypoints: Array, side: Side) -> Array:
    """Return the (frames, 4, 4) poses of a human's palm; NaN where the keypoints are no hand."""
    palms = np.tile(np.eye(4), (len(keypoints), 1, 1))
    palms[:, :3, :3] = palm_axes(keypoints, side)
    palms[:, :3, 3] = keypoints[:, 0]
    return palms


def from_neck(palms: Array, episode: PosedEpisode) -> Array | None:
    """Return palms as seen from the operator's neck, in the world's axes, or None if the episode has no head."""
    head = episode.stored.tracks.get(HEAD)
    if head is None:
        return None
    necks = from_poses(head.on_frames(episode.t).values)[:, :3] @ (*NECK_IN_HEAD_M, 1.0)
    shifted = palms.copy()
    shifted[:, :3, 3] -= necks
    return shifted


def after_leaps(palms: Array, clock: Clock) -> Mask:
    """Return the frames in which an arm may be waiting, since its operator's hand has leapt or has just come back."""
    rows = np.flatnonzero(np.isfinite(palms).all(axis=(1, 2)))
    t = clock.edges_s[rows]
    moves_m, turns_deg = pose_errors(palms[rows[1:]], palms[rows[:-1]])
    has_moved = moves_m > _LEAP_M + _LEAP_M_PER_S * clock.period_s
    has_turned = turns_deg > _LEAP_DEG + _LEAP_DEG_PER_S * clock.period_s
    waits_s = np.where(turns_deg > 90.0, _WAIT_AFTER_FLIP_S, _WAIT_S)
    until_s = np.where(has_moved | has_turned, t[1:] + waits_s, -np.inf)
    is_waiting = np.zeros(len(palms), bool)
    is_waiting[rows[1:]] = t[1:] < np.maximum.accumulate(until_s)
    return is_waiting


def corners(palms: Array) -> Array:
    """Return (frames, 9): three points that move with each palm, so that a turn shows as a move."""
    origins = palms[:, :3, 3]
    return np.hstack([origins, origins + _LEVER_M * palms[:, :3, 0], origins + _LEVER_M * palms[:, :3, 2]])


def swept(points: Array, width: int, origin: int = 0) -> Array:
    """Return the greatest range of any column of (frames, n), over the `width` frames around each frame."""
    highest = maximum_filter1d(points, width, axis=0, origin=origin, mode="nearest")
    lowest = minimum_filter1d(points, width, axis=0, origin=origin, mode="nearest")
    return np.asarray((highest - lowest).max(axis=1))
