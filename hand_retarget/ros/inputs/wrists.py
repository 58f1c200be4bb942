"""The poses that an arm node follows: each hand node's wrist, and the head."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node

from hand_retarget.control.guards.bursts import BurstGuard
from hand_retarget.control.guards.stamps import OLD_STAMPS, StampGuard
from hand_retarget.core.transforms import Array
from hand_retarget.formats.messages import read_object_pose, seconds
from hand_retarget.human.keypoints import KEYPOINT_COUNT
from hand_retarget.human.source import Source
from hand_retarget.retargeting.arm.records import HEAD
from hand_retarget.retargeting.arm.solver import wrists_of
from hand_retarget.ros.base_node import RECENT, Inbox
from hand_retarget.ros.inputs.keypoints import Frame
from hand_retarget.ros.inputs.senders import Senders
from hand_retarget.ros.messages import stamped_pose

HEAD_TOPIC = "head/pose"
_SHOW_S = 1.0


class WristPublisher:
    """A hand node's side of the topic. A frame that is not the operator's tracked hand gets a zero quaternion."""

    def __init__(self, node: Node, side: str) -> None:
        self._side = side
        self._publisher = node.create_publisher(PoseStamped, f"hand/{side}/wrist", 10)
        wrists_of(np.zeros((0, KEYPOINT_COUNT, 3)), side)  # Compile now.

    def publish(self, keypoints: Array | None, frame: Frame) -> None:
        """Publish the pose of the palm."""
        pose = np.zeros(7) if keypoints is None else wrists_of(keypoints[None], self._side)[0]
        self._publisher.publish(stamped_pose(pose, frame.stamp, frame.frame_id))


class Wrists:
    """The poses of the operator's wrists and head.

    Args:
        node: The arm's node.
        sides: The arms' sides, in the solver's order.
        source: The head's axes. The wrists have been converted by their hand nodes.
        timeout_s: An older pose is lost.
        is_locked: Returns whether a real arm is enabled.
    """

    def __init__(
        self, node: Node, sides: Iterable[str], source: Source, timeout_s: float, is_locked: Callable[[], bool]
    ) -> None:
        topics = {row: f"hand/{side}/wrist" for row, side in enumerate(sides)}
        topics[HEAD] = HEAD_TOPIC
        self._topics = {row: _PoseTopic(node, topic, timeout_s, is_locked) for row, topic in topics.items()}
        self._source = source

    def accept(self) -> None:
        """Take whoever is sending now for the operator."""
        for topic in self._topics.values():
            topic.accept()

    def refusal(self) -> str:
        """Return why a pose was refused in the last second, if one was."""
        recent = (topic.refusal for topic in self._topics.values() if time.monotonic() - topic.refused_s < _SHOW_S)
        return next(recent, "")

    def fill(self, poses: Array) -> None:
        """Write the newest poses, or NaN for one that is not to be followed."""
        for row, topic in self._topics.items():
            pose = topic.newest()
            if pose is None:
                poses[row] = np.nan
            elif row == HEAD:
                poses[row] = self._source.head_poses_to_ros(pose)
            else:
                poses[row] = pose


class _PoseTopic:
    def __init__(self, node: Node, topic: str, timeout_s: float, is_locked: Callable[[], bool]) -> None:
        self.refusal = ""
        self.refused_s = -math.inf
        self._name = node.resolve_topic_name(topic)
        self._inbox = Inbox(node, PoseStamped, topic, RECENT)
        self._clock = node.get_clock()
        self._timeout_s = timeout_s
        self._is_locked = is_locked
        self._senders = Senders(node, is_locked)
        self._stamps = StampGuard()
        self._bursts = BurstGuard(timeout_s)
        self._pose: Array | None = None
        self._heard_s = -math.inf

    def accept(self) -> None:
        self._senders.guard.accept()
        self._stamps.accept(time.time())

    def newest(self) -> Array | None:
        """Return the pose to follow, if any. A loss between two calls counts, as the origin may have moved."""
        now_s = time.monotonic()
        is_broken = False
        for message, information in self._inbox.take():
            pose = read_object_pose(message)
            is_pose = pose[3:].any() and np.isfinite(pose).all()
            refusal = self._refusal_of(message, information, now_s)
            if refusal:
                self.refusal = refusal
                self.refused_s = now_s
            self._heard_s = now_s
            if is_pose and not refusal:
                self._pose = pose
            else:
                self._pose = None
                is_broken = True
        if is_broken or now_s - self._heard_s > self._timeout_s:
            return None
        return self._pose

    def _refusal_of(self, message: PoseStamped, information: dict[str, object], now_s: float) -> str:
        is_live = self._is_locked() and not self._clock.ros_time_is_active  # Simulated time asks for a replay.
        if not self._senders.allows(self._name, information):
            return f"A second publisher has been sending on {self._name}. Keep only one."
        is_recent = self._stamps.allows(seconds(message.header.stamp), time.time(), is_live)
        is_drained = self._bursts.allows(now_s) or not is_live
        if not is_recent:
            return f"{self._name}: {OLD_STAMPS}"
        return "" if is_drained else f"{self._name} stalled. What queued meanwhile is not followed."
