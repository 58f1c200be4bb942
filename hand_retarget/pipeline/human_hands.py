"""A human body's hands as robots: the `human` model at each wrist."""

from __future__ import annotations

from functools import cache

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.sides import SIDES, Side, handedness_of
from hand_retarget.core.transforms import Array
from hand_retarget.episode.episode import Episode
from hand_retarget.episode.posed import PosedHand
from hand_retarget.human.bodies import ELBOW, RIGHT, SHOULDER, WRIST
from hand_retarget.pipeline.run import retarget
from hand_retarget.retargeting.retargeter import Retargeter
from hand_retarget.robot.hand.loading import RobotHand, load_hand
from hand_retarget.robot.hand.profile import load_profile
from hand_retarget.robot.robot import hand_part

_NO_FINGERS = "The motion has no fingers or rotations, so each hand continues its forearm, with its palm inward."
_RELAXED_CLOSURE = 0.1
_RELAXED_THUMB_RAD = 0.3


@cache
def human_hand(side: Side) -> RobotHand:
    """Return the model."""
    return load_hand(load_profile("human"), side)


def human_hands(episode: Episode) -> tuple[dict[str, PosedHand], list[str]]:
    """Return both hands, and what had to be assumed. Fingers are the file's refined ones, its own, or else relaxed."""
    hands: dict[str, PosedHand] = {}
    notes: list[str] = []
    points = episode.human.values
    tracked = np.isfinite(points.sum(axis=(1, 2)))
    for side in SIDES:
        hand = human_hand(side)
        keypoints = episode.tracks[f"human/{side}"].values
        own = RIGHT if side == "right" else 0
        other = RIGHT - own
        has_fingers = np.isfinite(keypoints[tracked]).all()
        stored = episode.tracks.get(f"{side}/joints")
        if stored:
            positions = stored.values
            if list(stored.names) != hand.model.joint_names or not np.isfinite(positions).all():
                raise InputError(f"its {side} fingers are not the human hand's. Run `hand-retarget attach` again.")
        elif has_fingers:
            fingers = Retargeter("human", side, settings={"recovery_s": 0.0})
            positions = retarget(fingers, episode).tracks[f"{side}/joints"].values
        else:
            relaxed = hand.opened + _RELAXED_CLOSURE * (hand.closed - hand.opened)
            relaxed[hand.driven_joints(0)] = _RELAXED_THUMB_RAD, 0.0, 0.0, 0.0
            positions = np.tile(relaxed, (len(tracked), 1))

        axes = episode.values(f"human/{side}_wrist")
        if has_fingers:
            forward = keypoints[:, 5::4].mean(axis=1) - keypoints[:, 0]
            thumbward = keypoints[:, 5] - keypoints[:, 17]
        elif axes is not None:
            forward = axes[:, 0]
            thumbward = axes[:, 1]
        else:
            forward = points[:, WRIST + own] - points[:, ELBOW + own]
            inward = points[:, SHOULDER + other] - points[:, SHOULDER + own]
            thumbward = handedness_of(side) * np.cross(forward, inward)
            notes = [_NO_FINGERS]
        palms = _palms(points[:, WRIST + own], forward, handedness_of(side) * thumbward)
        hands[side] = PosedHand(
            part=hand_part(hand), joint_positions=positions, world_from_root=palms, tracked=tracked, mode="grasp"
        )
    return hands, notes


def _palms(wrists: Array, forward: Array, across: Array) -> Array:
    """Return world_from_palm, with z toward the fingers and x out of the palm."""
    with np.errstate(all="ignore"):
        z = forward / np.linalg.norm(forward, axis=1, keepdims=True)
        x = np.cross(across, z)
        x /= np.linalg.norm(x, axis=1, keepdims=True)
    frames = np.tile(np.eye(4), (len(wrists), 1, 1))
    frames[:, :3] = np.stack([x, np.cross(z, x), z, wrists], axis=2)
    return frames
