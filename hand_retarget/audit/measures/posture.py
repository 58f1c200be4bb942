"""Measurements of one robot hand that need no object."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hand_retarget.audit.measures.human import HumanHand
from hand_retarget.audit.measures.self_contact import Overlaps, self_contact_of
from hand_retarget.audit.measures.stretches import blocks
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.transforms import Array
from hand_retarget.episode.phases import Mask
from hand_retarget.episode.posed import PosedHand
from hand_retarget.robot.hand.loading import RobotHand

_LEAST_CURL_DEG = -50.0
"""A finger that seems bent farther back than this has in fact curled past half a turn."""


class HandShape(NamedTuple):
    """A robot hand's shape in each frame, in the terms in which `HumanHand` gives a human's."""

    tips_m: Array
    """(frames, digits, 3): the fingertips in the palm frame, with the thumb's first."""
    curl_deg: Array
    """(frames, fingers), without the thumb."""


class Posture:
    """A hand's track with its measurements. Each is taken when it is first asked for, and then kept."""

    def __init__(self, track: PosedHand, thresholds: Thresholds) -> None:
        self.track = track
        self.hand = track.hand
        self._thresholds = thresholds

    def root_from_links(self, rows: Any) -> Array:
        """Return the (frames, links, 4, 4) forward kinematics of some frames. All may not fit in memory at once."""
        return self.hand.model.link_transforms(self.track.joint_positions[rows])

    @property
    def overlaps(self) -> Overlaps:
        """How deep the hand's parts are inside each other."""
        return self._measured[0]

    @property
    def is_possible(self) -> Mask:
        """Whether a real hand could take each pose: it is within the joint limits and free of self-collision."""
        model = self.hand.model
        driven = self.track.driven
        beyond = np.maximum(model.lower - driven, driven - model.upper)
        is_legal = beyond.max(axis=1) <= self._thresholds.limit_tolerance
        possible: Mask = is_legal & (self.overlaps.depth_m <= self._thresholds.overlap_m)
        return possible

    @property
    def shape(self) -> HandShape:
        """The fingertips and the fingers' curl."""
        return self._measured[1]

    @cached_property
    def _measured(self) -> tuple[Overlaps, HandShape]:
        """Both are measured at once, since posing the hand takes a good part of the time."""
        contact = self_contact_of(self.hand)
        count = len(self.track.tracked)
        digits = len(self.hand.anatomy.fingers)
        overlaps = Overlaps(np.empty(count), np.empty(count, np.int64))
        shape = HandShape(np.empty((count, digits, 3)), np.empty((count, digits - 1)))
        for rows in blocks(count, "Measuring the robot hand"):
            root_from_links = self.root_from_links(rows)
            overlaps.depth_m[rows], overlaps.pair[rows] = contact.overlaps(root_from_links)
            shape.tips_m[rows], shape.curl_deg[rows] = shape_of(self.hand, root_from_links)
        return overlaps, shape

    @cached_property
    def human(self) -> HumanHand | None:
        """The human hand that the robot follows, or None if the episode does not record one."""
        return None if self.track.keypoints is None else HumanHand(self.track.keypoints, self.hand.side)

    @cached_property
    def seen(self) -> Mask:
        """The frames in which robot and human can be compared: it is tracking, and the keypoints are a hand's."""
        if self.human is None:
            return np.zeros_like(self.track.tracked)
        return self.track.tracked & self.human.good

    @property
    def usable(self) -> Mask:
        """The frames that count as tracked. A status of `ok` is not believed if the frame's keypoints are no hand."""
        return self.seen if self.human else self.track.tracked


def shape_of(hand: RobotHand, root_from_links: Array) -> HandShape:
    """Return the shape of a hand, given its (frames, links, 4, 4) forward kinematics."""
    anatomy = hand.anatomy
    tips = root_from_links[:, [hand.model.link_index(finger.tip) for finger in anatomy.fingers]][..., :3, 3]
    in_palm = (tips - anatomy.root_from_palm[:3, 3]) @ anatomy.root_from_palm[:3, :3]
    return HandShape(in_palm, finger_curl_deg(hand, root_from_links))


def finger_curl_deg(hand: RobotHand, root_from_links: Array) -> Array:
    """Return each finger's curl: the turn of its last bone about the line of the knuckles, or the sum of its bends."""
    model = hand.model
    fingers = hand.anatomy.fingers[1:]
    origins = root_from_links[..., :3, 3]
    ends = [model.link_index(finger.links[-1]) for finger in fingers]
    tips = [model.link_index(finger.tip) for finger in fingers]
    bones = (origins[:, tips] - origins[:, ends]) @ hand.anatomy.root_from_palm[:3, :3]
    turn_deg = np.degrees(np.arctan2(bones[..., 0], bones[..., 2]))
    curl: Array = (turn_deg - _LEAST_CURL_DEG) % 360.0 + _LEAST_CURL_DEG
    return curl
