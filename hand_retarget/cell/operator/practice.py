"""What a person learns by closing their hand once while they watch the robot's."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from hand_retarget.cell.operator.person import CLOSURES, Person, between_rows
from hand_retarget.core.transforms import Array, apply, frame_along, from_poses, invert
from hand_retarget.retargeting.retargeter import Retargeter
from hand_retarget.robot.geometry.surface_points import skin_of
from hand_retarget.robot.hand.loading import RobotHand

_FRAME_S = 1 / 30
_SETTLING_FRAMES = 20
_FRAMES_PER_CLOSURE = 8
_SKIN_SPACING_M = 0.008
_PAD_M = 0.02
"""A digit's skin counts as its pad within this distance of its tip."""
_GRIPPING_DIGITS = 3
"""A grip is centred on the thumb, the index finger and the middle finger, if the hand has one."""


class Practice:
    """Where a robot's hand is at each closure of a person's. Points are in the frame of the robot's palm, in metres.

    Args:
        person: Whose hand closes.
        hand: The robot's hand.
        retargeter: One for that hand, which is reset.

    Attributes:
        gaps_m: (closures,): the room between the pads of the thumb and the fingers, at each of `CLOSURES`.
        wrist_m: (3,): where the person's wrist is, if the robot's hand floats and so grips where they do.
    """

    def __init__(self, person: Person, hand: RobotHand, retargeter: Retargeter) -> None:
        self._hand = hand
        model = hand.model
        joints = _tried(person, retargeter)
        palm_from_links = invert(hand.anatomy.root_from_palm) @ model.link_transforms(joints)
        self.wrist_m = _wrist_in_palm(person, hand, retargeter)
        skin = skin_of(hand)
        points, patches = skin.spread(_SKIN_SPACING_M)
        self._skins = skin.placed(palm_from_links, points, patches)

        digits = hand.anatomy.fingers[:_GRIPPING_DIGITS]
        origins = palm_from_links[..., :3, 3]
        tips = origins[:, [model.link_index(digit.tip) for digit in digits]]
        self._thumb_tips = tips[:, 0]
        self._fingertips = tips[:, 1:].mean(axis=1)

        is_near_tip = np.linalg.norm(self._skins[0, :, None] - tips[0], axis=2) < _PAD_M
        self._of_thumb_pad = is_near_tip[:, 0]
        self._of_finger_pads = is_near_tip[:, 1:].any(axis=1)
        gaps_m = [np.diff(self.pads_along(closure, self._between_tips(closure)))[0] for closure in CLOSURES]
        self.gaps_m = np.minimum.accumulate(gaps_m)

    def closure_for(self, gap_m: float) -> float:
        """Return the least closure that leaves no more than this gap between the pads, or else the least gap."""
        wanted_m = max(gap_m, self.gaps_m[-1])
        gaps_m, firsts = np.unique(self.gaps_m, return_index=True)
        return float(np.interp(wanted_m, gaps_m, CLOSURES[firsts]))

    def skin(self, closure: float) -> Array:
        """Return (points, 3): points all over the hand."""
        return _at(self._skins, closure)

    def fingertips(self, closure: float) -> Array:
        """Return (3,): the point between the tips of the fingers that oppose the thumb."""
        return _at(self._fingertips, closure)

    def palm_from_grip(self, closure: float) -> Array:
        """Return (4, 4): a frame midway between the pads. Its x points from the thumb to the fingers, and z inward."""
        grip = self._between_tips(closure)
        grip[:3, 3] += grip[:3, 0] * self.pads_along(closure, grip).mean()
        return grip

    def pads_along(self, closure: float, palm_from_frame: Array) -> Array:
        """Return (2,): how far the thumb's pad reaches along a frame's x axis, and how far back the fingers' do."""
        along_m = apply(invert(palm_from_frame), self.skin(closure))[:, 0]
        return np.array([along_m[self._of_thumb_pad].max(), along_m[self._of_finger_pads].min()])

    def _between_tips(self, closure: float) -> Array:
        grip = np.eye(4)
        grip[:3, :3] = self._axes_at(closure)
        grip[:3, 3] = (_at(self._thumb_tips, closure) + self.fingertips(closure)) / 2
        return grip

    def _axes_at(self, closure: float) -> Array:
        """Return a grip's axes as columns. A gripper states its own, and a hand's point into its hollow."""
        anatomy = self._hand.anatomy
        if anatomy.root_from_grasp is not None:
            return np.asarray((invert(anatomy.root_from_palm) @ anatomy.root_from_grasp)[:3, :3] * (-1.0, 1.0, -1.0))
        thumb = _at(self._thumb_tips, closure)
        fingers = self.fingertips(closure)
        # Tips that meet have no direction between them, so a little of the open hand's is added.
        between = fingers - thumb + 0.05 * (self._fingertips[0] - self._thumb_tips[0])
        across, inward, along = frame_along(between, self._hollow - (thumb + fingers) / 2)[:3, :3].T
        return np.column_stack([along, across, inward])

    @cached_property
    def _hollow(self) -> Array:
        """(3,): the point between the base of the thumb and those of the fingers that oppose it."""
        hand = self._hand
        links = [hand.model.link_index(digit.links[0]) for digit in hand.anatomy.fingers[:_GRIPPING_DIGITS]]
        thumb, *fingers = hand.model.posed(hand.opened)[links, :3, 3]
        return apply(invert(hand.anatomy.root_from_palm), (thumb + np.mean(fingers, axis=0)) / 2)


def _wrist_in_palm(person: Person, hand: RobotHand, retargeter: Retargeter) -> Array:
    retargeter.reset()
    keypoints = person.hand(hand.side, 0.0)
    result = retargeter.step(keypoints, 0.0)
    palm = from_poses([*result.base_position, *result.base_quaternion]) @ hand.anatomy.root_from_palm
    return apply(invert(palm), keypoints[0])


def _tried(person: Person, retargeter: Retargeter) -> Array:
    """Return (closures, joints): the robot's joints as the person slowly closes their hand."""
    retargeter.reset()
    held = np.repeat(CLOSURES, _FRAMES_PER_CLOSURE)
    closures = np.concatenate([np.zeros(_SETTLING_FRAMES), held])
    joints = []
    for frame, closure in enumerate(closures):
        result = retargeter.step(person.hand(retargeter.side, closure), frame * _FRAME_S)
        joints.append(result.joint_positions)
    return np.array(joints[_SETTLING_FRAMES + _FRAMES_PER_CLOSURE - 1 :: _FRAMES_PER_CLOSURE])


def _at(rows: Array, closure: float) -> Array:
    return between_rows(rows, closure * (len(CLOSURES) - 1))
