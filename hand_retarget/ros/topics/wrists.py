"""The poses that an arm node follows: each hand node's wrist, and the head."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node

from hand_retarget.formats.messages import read_object_pose, seconds
from hand_retarget.human.keypoints import KEYPOINT_COUNT
from hand_retarget.human.source import Source
from hand_retarget.retargeting.arm.records import HEAD
from hand_retarget.retargeting.arm.solver import wrists_of
from hand_retarget.robot.transforms import Array
from hand_retarget.ros.base_node import RECENT, Inbox
from hand_retarget.ros.guards.stamps import StampGuard
from hand_retarget.ros.messages import stamped_pose
from hand_retarget.ros.topics.inputs import Frame

HEAD_TOPIC = "head/pose"


class WristPublisher:
    """A hand node's side of the topic. A frame that is not the operator's tracked hand gets a zero quaternion."""

    def __init__(self, node: Node, side: str) -> None:
        self._side, self._publisher = side, node.create_publisher(PoseStamped, f"hand/{side}/wrist", 10)
        wrists_of(np.zeros((0, KEYPOINT_COUNT, 3)), side)  # Compile now.

    def publish(self, keypoints: Array | None, frame: Frame) -> None:
        """Publish the pose of the palm."""
        pose = np.zeros(7) if keypoints is None else wrists_of(keypoints[None], self._side)[0]
        self._publisher.publish(stamped_pose(pose, frame.stamp, frame.frame_id))


class Wrists:
    """`source` gives the head's axes. The wrists have been converted by their hand nodes."""

    def __init__(self, node: Node, sides: Iterable[str], source: Source, timeout_s: float) -> None:
        topics = dict(enumerate(f"hand/{side}/wrist" for side in sides)) | {HEAD: HEAD_TOPIC}
        self._inboxes = {row: Inbox(node, PoseStamped, topic, RECENT) for row, topic in topics.items()}
        self._newest, self._stamps = (
            dict.fromkeys(topics, (np.zeros(7), -math.inf)),
            {row: StampGuard() for row in topics},
        )
        self._source, self._timeout_s, self._clock = source, timeout_s, node.get_clock()

    def accept(self) -> None:
        """Take whoever is sending now for the operator."""
        for guard in self._stamps.values():
            guard.accept(time.time())

    def fill(self, poses: Array, is_driving: bool) -> None:
        """Write the newest poses. A loss between two calls counts, since the tracker may have moved its origin."""
        now_s, guards_stamps = time.monotonic(), is_driving and not self._clock.ros_time_is_active
        for row, inbox in self._inboxes.items():
            is_broken = False
            for message, _ in inbox.take():
                is_live = self._stamps[row].allows(seconds(message.header.stamp), time.time(), guards_stamps)
                pose = read_object_pose(message) if is_live else np.zeros(7)
                self._newest[row] = self._source.head_poses_to_ros(pose) if row == HEAD else pose, now_s
                is_broken |= not (pose[3:].any() and np.isfinite(pose).all())
            pose, heard_s = self._newest[row]
            poses[row] = np.nan if is_broken or now_s - heard_s > self._timeout_s else pose
