"""From a recording to a motion."""

from __future__ import annotations

import numpy as np

from hand_retarget.formats.body_motion import BodyMotion
from hand_retarget.formats.motion import Motion
from hand_retarget.formats.recordings.bodies import BodyRecording
from hand_retarget.formats.recordings.hands import Recording
from hand_retarget.retargeting.body.retargeter import BodyRetargeter
from hand_retarget.retargeting.retargeter import Retargeter


def retarget(hand: Retargeter, recording: Recording, heeds_object: bool = True) -> Motion:
    """Solve every frame from a fresh state. In `grasp` mode, the recording's object and table become the hand's."""
    hand.reset()
    if hand.takes_objects:
        hand.set_scene(recording.object_mesh if heeds_object else None, recording.table)
    poses = recording.object_poses if hand.object else None
    results = [
        hand.step(keypoints, t, None if poses is None else (poses[row, :3], poses[row, 3:]))
        for row, (keypoints, t) in enumerate(zip(recording.keypoints, recording.t, strict=True))
    ]
    joints, positions, quaternions, statuses = zip(*results, strict=True)
    arrays = np.array(joints), np.array(positions), np.array(quaternions)
    return Motion(recording, hand.recipe, hand.joint_names, *arrays, [status.value for status in statuses])


def retarget_body(robot: BodyRetargeter, recording: BodyRecording) -> BodyMotion:
    """Solve every frame from a fresh state."""
    robot.reset(recording.standing_ankle_m)
    results = [robot.step(points, t, hands) for points, hands, t in zip(*recording.body, recording.t, strict=True)]
    joints, positions, quaternions, statuses, hands, fitted, planted = zip(*results, strict=True)
    by_side = {side: [frame[side].value for frame in hands] for side in hands[0]}
    arrays = np.array(joints), np.array(positions), np.array(quaternions)
    status = [one.value for one in statuses]
    return BodyMotion(
        recording, robot.recipe, robot.joint_names, *arrays, status, by_side, np.array(fitted), np.array(planted)
    )
