"""A human body's hands as robots: the `human` model at each wrist."""

from __future__ import annotations

from functools import cache

import numpy as np

from hand_retarget.core.sides import SIDES, Side
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.recordings.bodies import BodyRecording, joint_names_of
from hand_retarget.human.bodies import ELBOW, RIGHT, SHOULDER, WRIST, Skeleton
from hand_retarget.pipeline.loaded import LoadedHand
from hand_retarget.retargeting.retargeter import Retargeter
from hand_retarget.robot.hand.loading import RobotHand, load_hand
from hand_retarget.robot.hand.profile import load_profile
from hand_retarget.robot.transforms import Array

_RELAXED_CLOSURE, _RELAXED_THUMB_RAD = 0.1, 0.3


@cache
def human_hand(side: Side) -> RobotHand:
    """Return the model."""
    return load_hand(load_profile("human"), side)


def hands_of(archive: Archive, recording: BodyRecording) -> tuple[dict[str, LoadedHand], list[str]]:
    """Return both hands, and what had to be assumed. Fingers are the file's refined ones, its own, or else relaxed."""
    hands, notes = dict[str, LoadedHand](), list[str]()
    tracked = np.isfinite(recording.body.points.sum(axis=(1, 2)))
    for side, keypoints in zip(SIDES, recording.body.hands.swapaxes(0, 1), strict=True):
        hand, has_fingers = human_hand(side), np.isfinite(keypoints[tracked]).all()
        names = hand.model.joint_names
        if (key := f"{side}_hand_joint_positions") in archive.keys:
            positions = archive.numbers(key, (len(tracked), len(names)))
            if archive.texts("hand_joint_names", (None,)) != names or not np.isfinite(positions).all():
                raise archive.error(f"{key!r} is not of the human hand's joints. Run `hand-retarget attach` again.")
        elif has_fingers:
            fingers = Retargeter("human", side, settings={"recovery_s": 0.0})
            positions = np.array(
                [fingers.step(*frame).joint_positions for frame in zip(keypoints, recording.t, strict=True)]
            )
        else:
            relaxed = hand.opened + _RELAXED_CLOSURE * (hand.closed - hand.opened)
            relaxed[hand.driven_joints(0)] = _RELAXED_THUMB_RAD, 0.0, 0.0, 0.0
            positions = np.tile(relaxed, (len(tracked), 1))
        wrists, note = _wrists(archive, recording, side, keypoints if has_fingers else None)
        hands[side] = LoadedHand(hand, positions, wrists, tracked, mode="grasp")
        if note and note not in notes:
            notes.append(note)
    return hands, notes


def _wrists(archive: Archive, recording: BodyRecording, side: Side, keypoints: Array | None) -> tuple[Array, str]:
    """Return world_from_palm: from the knuckles, or from the wrist's rotation out of a T-pose, or else guessed."""
    points, at, note = recording.body.points, RIGHT * (side == "right"), ""
    if keypoints is not None:
        forward, thumbward = keypoints[:, 5::4].mean(axis=1) - keypoints[:, 0], keypoints[:, 5] - keypoints[:, 17]
    elif key := archive.find("global_rot_mats"):
        names = joint_names_of(archive)
        turns = archive.numbers(key, (len(points), len(names), 3, 3))[:, Skeleton(names).rows[WRIST + at]]
        forward, thumbward = (way @ recording.to_ros_axes for way in (turns[..., 0] * (-1 if at else 1), turns[..., 2]))
    else:
        forward, inward = (
            points[:, WRIST + at] - points[:, ELBOW + at],
            points[:, SHOULDER + RIGHT - at] - points[:, SHOULDER + at],
        )
        thumbward = np.cross(forward, inward) * (1 if at else -1)
        note = "The motion has no fingers or rotations, so each hand continues its forearm, with its palm inward."
    with np.errstate(all="ignore"):
        z = forward / np.linalg.norm(forward, axis=1, keepdims=True)
        x = np.cross(thumbward * (1 if at else -1), z)
        x /= np.linalg.norm(x, axis=1, keepdims=True)
    frames = np.tile(np.eye(4), (len(points), 1, 1))
    frames[:, :3] = np.stack([x, np.cross(z, x), z, points[:, WRIST + at]], axis=2)
    return frames, note
