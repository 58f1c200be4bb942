"""A picture for comparing fingers: a robot's hand beside the human's, each upright in its own palm's frame."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from hand_retarget.core.transforms import Array, from_xyz_rpy, invert
from hand_retarget.display.meshes import Piece
from hand_retarget.display.scene import RobotPose, SceneState, scene_pieces
from hand_retarget.display.viewpoints import UP, Viewpoint
from hand_retarget.human.hand_statistics import survey
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.robot import hand_robot

_SHORTEST_M = 0.2
"""A human hand's length. A smaller robot is given as much room."""
_MIDDLE_FINGER = 2
_FIELD_DEG = 36.0

_robot_of = lru_cache(maxsize=8)(hand_robot)
"""Meshes are kept for each robot, so a hand must stay the same robot from frame to frame."""


def beside_human(hand: RobotHand, joint_positions: Array, keypoints: Array | None) -> list[Piece]:
    """Return a hand in a pose and, on the side of its little finger, a human's of (21, 3) keypoints."""
    robot = RobotPose(_robot_of(hand), joint_positions, invert(hand.anatomy.root_from_palm))
    human_hands: dict[str, Array] = {}
    if keypoints is not None:
        human_hands[hand.side] = survey(keypoints[None], hand.side).points[0]
        human_hands[hand.side] += (0.0, -_thumbward(hand) * _length_m(hand), 0.0)
    return scene_pieces(SceneState([robot], human_hands=human_hands))


def palm_viewpoint(hand: RobotHand) -> Viewpoint:
    """Return a view of `beside_human`: from before the palms, a little toward the thumbs."""
    length_m = _length_m(hand)
    centre = length_m * np.array([0.0, -0.3 * _thumbward(hand), 0.45])
    direction = np.array([0.85, 0.45 * _thumbward(hand), 0.2])
    return Viewpoint(centre + 2.45 * length_m * direction, centre, UP, _FIELD_DEG)


def to_own_side(hand: RobotHand) -> Array:
    """Return the (4, 4) shift that moves `beside_human` out of the way of the other hand's."""
    return from_xyz_rpy((0.0, -0.7 * _thumbward(hand) * _length_m(hand), 0.0))


def both_palms_viewpoint(hands: Sequence[RobotHand]) -> Viewpoint:
    """Return a view from straight before two hands, each on its own side."""
    length_m = max(_length_m(hand) for hand in hands)
    centre = length_m * np.array([0.0, 0.0, 0.45])
    return Viewpoint(centre + length_m * np.array([5.2, 0.0, 0.8]), centre, UP, _FIELD_DEG)


def _thumbward(hand: RobotHand) -> float:
    """Return the sign of y on the thumb's side of the palm."""
    return 1.0 if hand.side == "right" else -1.0


@lru_cache(maxsize=8)
def _length_m(hand: RobotHand) -> float:
    model = hand.model
    up_to_middle = hand.anatomy.fingers[: _MIDDLE_FINGER + 1]  # A gripper has only two digits.
    tip = model.link_index(up_to_middle[-1].tip)
    root_from_tip = model.link_transforms(model.expand(hand.opened))[tip]
    length_m = float(np.linalg.norm(root_from_tip[:3, 3] - hand.anatomy.root_from_palm[:3, 3]))
    return max(length_m, _SHORTEST_M)
