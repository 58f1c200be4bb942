"""What a robot's driver reports of its joints: on a topic, or when asked."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Iterator, Sequence

from rclpy.node import Node
from rclpy.task import Future
from sensor_msgs.msg import JointState

from hand_retarget.core.errors import ConfigError
from hand_retarget.formats.messages import seconds
from hand_retarget.robot.controller import DriverLayout
from hand_retarget.ros.base_node import RECENT, Inbox

Report = tuple[Sequence[str], Sequence[float]]
"""Joints' names and positions."""
_ASK_AGAIN_S = 0.1
_SAME_CLOCK_S = 0.004
_AGES_KEPT = 100


class TopicReports:
    """A topic of joint states, which other robots may share."""

    def __init__(self, node: Node, topic: str, joints: list[str]) -> None:
        self.name = topic
        self._joint = joints[0]
        self._ages_s = deque([math.inf], _AGES_KEPT)
        self._node = node
        self._inbox = Inbox(node, JointState, topic, RECENT)

    @property
    def shares_clock(self) -> bool:
        """Whether the robot's stamps show this machine's time."""
        return abs(min(self._ages_s)) < _SAME_CLOCK_S

    def take(self) -> Iterator[Report]:
        """Yield what has come, oldest first."""
        for state, information in self._inbox.take():
            if self._joint in state.name:
                received_s = 1e-9 * information.get("received_timestamp", math.inf)
                self._ages_s.append(received_s - seconds(state.header.stamp))
            yield state.name, state.position

    def problem(self) -> str:
        """Return why the reports cannot be the robot's own, if the ROS graph shows that."""
        return made_up_states(self._node, self.name)


class LeapReports:
    """The LEAP hand's own node publishes no state, and answers a service instead."""

    shares_clock = False

    def __init__(self, node: Node, service: str, joints: list[str]) -> None:
        try:
            from leap_hand.srv import LeapPosition
        except ImportError as error:
            raise ConfigError(f"Reading {service} needs the package leap_hand ({error}). Source it.") from error
        self.name = service
        self._joints = joints
        self._client = node.create_client(LeapPosition, service)
        self._question: Future | None = None
        self._asked_s = -math.inf

    def take(self) -> Iterator[Report]:
        """Yield the answer if one has come, and ask again."""
        if self._question is not None:
            if self._question.done():
                yield self._joints, self._question.result().position
            elif time.monotonic() - self._asked_s < _ASK_AGAIN_S:
                return
            else:
                self._client.remove_pending_request(self._question)
            self._question = None
        if self._client.service_is_ready():
            self._question = self._client.call_async(self._client.srv_type.Request())
            self._asked_s = time.monotonic()

    def problem(self) -> str:
        """Only the hand's own node offers the service."""
        return ""


def joint_reports(node: Node, layout: DriverLayout, joints: list[str]) -> TopicReports | LeapReports:
    """Return the reports of a driver whose joints have these names."""
    if layout.state_service:
        return LeapReports(node, layout.state_service, joints)
    return TopicReports(node, layout.state_topic, joints)


def made_up_states(node: Node, topic: str) -> str:
    """Return the cause and the remedy if only a joint_state_publisher sends on a topic."""
    publishers = [one.node_name for one in node.get_publishers_info_by_topic(node.resolve_topic_name(topic))]
    if not publishers or not all(name.startswith("joint_state_publisher") for name in publishers):
        return ""
    return (
        f"{topic} comes from {publishers[0]}, which repeats old positions and makes up missing ones. "
        "Give the topic of the robot's own driver as state_topic, such as franka/joint_states."
    )
