"""Record a live pose topic for a few seconds, for `check` and `calibrate`. It publishes nothing."""

from __future__ import annotations

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import rclpy
from geometry_msgs.msg import PoseArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState, PointCloud2

from hand_retarget.core.errors import InputError
from hand_retarget.episode.episode import Episode
from hand_retarget.formats.recordings.messages import HandMessages
from hand_retarget.human.source import Source
from hand_retarget.pipeline.input_diagnosis import Finding
from hand_retarget.ros.inputs.keypoints import InputClock

_JOINTS = "sensor_msgs/msg/JointState"
_KINDS = {"geometry_msgs/msg/PoseArray": PoseArray, "sensor_msgs/msg/PointCloud2": PointCloud2, _JOINTS: JointState}
_NONE_FITS = "No other topic has hand poses either. Start the tracker, and check that ROS_DOMAIN_ID is the same for it."
_WAIT_S = 5.0
_EVERY_MESSAGE = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)


@contextmanager
def listening(topic: str) -> Iterator[Listener]:
    """Subscribe, and wait for a first message."""
    os.environ.setdefault("AMENT_PREFIX_PATH", sys.prefix)  # Where the ROS wheels are, if no ROS is sourced.
    context = rclpy.Context()
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    node = Node(f"hand_retarget_listener_{os.getpid()}", context=context)
    try:
        yield Listener(node, "/" + topic.strip("/"))
    finally:
        node.destroy_node()
        rclpy.shutdown(context=context)


class Listener:
    """Keeps a topic's messages while `record` runs."""

    def __init__(self, node: Node, topic: str) -> None:
        self._node = node
        self._topic = topic
        self._clock = InputClock(node)
        self._heard: list[tuple[float, Any]] = []
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._spin(_WAIT_S, lambda: bool(self._publishers()))
        if not self._publishers():
            fitting = ", ".join(self._fitting_topics())
            remedy = f"These topics would fit: {fitting}." if fitting else _NONE_FITS
            raise InputError(f"{topic}: nobody publishes this topic, and no file has that name. {remedy}")
        kind = self._publishers()[0].topic_type
        if kind not in _KINDS:
            raise InputError(f"{topic}: is a {kind}. Publish one of: {', '.join(_KINDS)}.")
        node.create_subscription(_KINDS[kind], topic, self._keep, _EVERY_MESSAGE)
        self._spin(_WAIT_S, lambda: bool(self._heard))
        if not self._heard:
            raise InputError(f"{topic}: has a publisher, but no message came. Bring the hand into the tracker's view.")

    def record(self, duration_s: float) -> None:
        """Listen for some more time."""
        self._spin(duration_s, lambda: False)

    def recording(self, side: str | None, source: Source) -> Episode:
        """Decode what was heard."""
        hand = HandMessages(self._topic, side, source)
        for _, message in self._heard:
            hand.add(message)
        return hand.recording(np.array([t for t, _ in self._heard]))

    def findings(self) -> Iterator[Finding]:
        """Yield what the ROS graph shows: who cannot hear whom."""
        publishers = self._publishers()
        for publisher in publishers:
            reliability = publisher.qos_profile.reliability.short_key
            yield Finding("QoS", f"{publisher.node_name} publishes {reliability}, which the node hears.")
            for subscriber in self._node.get_subscriptions_info_by_topic(self._topic):
                if reason := _mismatch(publisher, subscriber):
                    yield Finding("QoS mismatch", f"{subscriber.node_name} hears nothing: {reason}", True)
        if len(publishers) > 1:
            yield Finding("publishers", f"There are {len(publishers)}, whose frames interleave. Keep one.", True)

    def _fitting_topics(self) -> Iterator[str]:
        """Yield the published topics that can hold a human hand. Most JointStates are a robot's, and cannot."""
        for name, kinds in sorted(self._node.get_topic_names_and_types()):
            if not any(kind in _KINDS for kind in kinds) or name.endswith("/object_poses"):
                continue
            if _JOINTS in kinds and not re.search("mano|smpl", name):
                continue
            if self._node.count_publishers(name):
                yield name

    def _keep(self, message: Any) -> None:
        t, _ = self._clock.read(message.header.stamp)
        self._heard.append((t, message))

    def _publishers(self) -> list[Any]:
        return list(self._node.get_publishers_info_by_topic(self._topic))

    def _spin(self, duration_s: float, done: Callable[[], bool]) -> None:
        end_s = time.monotonic() + duration_s
        while time.monotonic() < end_s and not done():
            self._executor.spin_once(0.05)


def _mismatch(publisher: Any, subscriber: Any) -> str:
    """Return why a subscriber cannot hear a publisher, or nothing if it can."""
    offered = publisher.qos_profile
    asked = subscriber.qos_profile
    if publisher.topic_type != subscriber.topic_type:
        return f"it expects a {subscriber.topic_type}. Publish that, or use the topic for this type."
    if offered.reliability == ReliabilityPolicy.BEST_EFFORT and asked.reliability == ReliabilityPolicy.RELIABLE:
        return "it asks for reliable delivery from a best-effort publisher. Make it best effort."
    if offered.durability == DurabilityPolicy.VOLATILE and asked.durability == DurabilityPolicy.TRANSIENT_LOCAL:
        return "it asks for transient-local messages from a volatile publisher. Make it volatile."
    return ""
