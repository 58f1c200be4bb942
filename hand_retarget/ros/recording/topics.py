"""A subscription whose messages are recorded as bytes."""

from __future__ import annotations

import time
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile

from hand_retarget.formats.bags.storage import Stored
from hand_retarget.ros.base_node import BaseNode, Inbox
from hand_retarget.ros.inputs.discovered import resolved


def message_type(kind: str) -> Any:
    """Return the class of a type such as `std_msgs/msg/String`."""
    package, _, name = kind.split("/")
    return getattr(import_module(f"{package}.msg"), name)


class RecordedTopic:
    """One topic. Give its type to `subscribe`, or let `look` learn it from a publisher.

    Attributes:
        name: The topic.
        stored_name: Its name in a bag.
        stored_kind: Its type in a bag.
        stands: Whether its last message holds until another comes, as a latched topic's does.
        problem: Why it cannot be recorded, if it cannot.
    """

    queue_depth = 2000

    def __init__(self, node: BaseNode, name: str) -> None:
        self.name = resolved(node, name)
        self.stored_name = self.name
        self.stored_kind = ""
        self.stands = False
        self.problem = f"Nothing publishes {self.name}."
        self._node = node
        self._kind = ""
        self._inbox: Inbox | None = None

    def subscribe(self, kind: str, qos: QoSProfile) -> None:
        """Subscribe with a known type."""
        self._inbox = Inbox(self._node, message_type(kind), self.name, qos, raw=True)
        self._kind = kind
        self.stored_kind = self.stored_kind or kind
        self.stands = qos.durability == DurabilityPolicy.TRANSIENT_LOCAL
        self.problem = ""

    def look(self) -> None:
        """Subscribe if a publisher has appeared, and as it offers, so that a reliable one's messages all arrive."""
        if self._inbox:
            return
        publishers = self._node.get_publishers_info_by_topic(self.name)
        if not publishers:
            return
        kind = publishers[0].topic_type
        offered = publishers[0].qos_profile
        qos = QoSProfile(depth=self.queue_depth, reliability=offered.reliability, durability=offered.durability)
        try:
            self.subscribe(kind, qos)
        except (ImportError, AttributeError):
            self.problem = f"The type of {self.name} is not known here. Source the package {kind.partition('/')[0]}."

    def take(self, is_recording: bool) -> Iterator[Stored]:
        """Yield the messages that wait, each with its time of arrival by the wall clock."""
        if self._inbox is None:
            return
        for raw, information in self._inbox.take():
            at_ns = information["received_timestamp"] or time.time_ns()  # Some middleware leaves it zero.
            yield Stored(self.name, self._kind, at_ns, raw)
