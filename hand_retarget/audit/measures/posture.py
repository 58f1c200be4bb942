"""What is measured of one hand in each frame, whether or not there is an object."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from hand_retarget.audit.measures.self_contact import Overlaps, self_contact_of
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.episode.phases import Mask
from hand_retarget.human.hand_statistics import Survey, survey
from hand_retarget.pipeline.loaded import LoadedHand
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.transforms import Array


class Posture:
    """Each measure is taken when it is first asked for."""

    def __init__(self, track: LoadedHand, thresholds: Thresholds) -> None:
        self.track, self.hand, self._thresholds = track, track.hand, thresholds
        self.root_from_links = track.hand.model.link_transforms(track.joint_positions)

    @cached_property
    def beyond_limits(self) -> Array:
        """(frames, driven joints): by how much."""
        model, driven = self.hand.model, self.track.driven
        return np.maximum(0.0, np.maximum(model.lower - driven, driven - model.upper))

    @cached_property
    def overlaps(self) -> Overlaps:
        """The hand's with itself."""
        return self_contact_of(self.hand).overlaps(self.root_from_links)

    @property
    def is_possible(self) -> Mask:
        """Whether the hand can take the pose: within its limits, and clear of itself."""
        is_legal = self.beyond_limits.max(axis=1) <= self._thresholds.limit_tolerance
        possible: Mask = is_legal & (self.overlaps.depth_m <= self._thresholds.overlap_m)
        return possible

    @cached_property
    def curl_deg(self) -> Array:
        """(frames, fingers but the thumb)."""
        return finger_curl_deg(self.hand, self.root_from_links)

    @cached_property
    def human(self) -> Survey | None:
        """The hand that it follows, if that is known."""
        if self.track.keypoints is None:
            return None
        found = survey(self.track.keypoints, self.hand.side)
        return found if (found.good & self.track.tracked).any() else None

    @property
    def seen(self) -> Mask:
        """The frames in which robot and human can be compared."""
        return self.track.tracked & (self.human.good if self.human else False)


def finger_curl_deg(hand: RobotHand, root_from_links: Array) -> Array:
    """Return the turn of each finger's last bone about the knuckle line, which is the sum of its bends."""
    model, fingers, origins = hand.model, hand.anatomy.fingers[1:], root_from_links[..., :3, 3]
    ends, tips = [model.link_index(f.links[-1]) for f in fingers], [model.link_index(f.tip) for f in fingers]
    bones = (origins[:, tips] - origins[:, ends]) @ hand.anatomy.root_from_palm[:3, :3]
    curl: Array = (np.degrees(np.arctan2(bones[..., 0], bones[..., 2])) + 50.0) % 360.0 - 50.0
    return curl
