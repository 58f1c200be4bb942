"""Subscriptions that tell their callback whether a message is from the operator's one publisher."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from typing import Any

from rclpy.node import Node
from rclpy.subscription import Subscription

from hand_retarget.control.guards.publishers import PublisherGuard
from hand_retarget.ros.base_node import NEWEST


class Senders:
    """All the topics that command one hand or arm. `is_locked` says whether a real one is enabled."""

    def __init__(self, node: Node, is_locked: Callable[[], bool]) -> None:
        self.guard = PublisherGuard()
        self._node = node
        self._is_locked = is_locked

    def subscribe(self, kind: type, topic: str, callback: Callable[[Any, bool], None]) -> str:
        """Call back with each message, and with whether its publisher may be followed. Return the topic's full name."""
        topic = self._node.resolve_topic_name(topic)

        def hear(message: Any, information: Mapping[str, Any]) -> None:
            callback(message, self.allows(topic, information))

        if hasattr(Subscription, "CallbackType"):
            self._node.create_subscription(kind, topic, hear, NEWEST)
        else:  # Humble gives a callback nothing but the message.
            self._node.create_subscription(kind, topic, lambda message: hear(message, {}), NEWEST)
        return topic

    def allows(self, topic: str, information: Mapping[str, Any]) -> bool:
        """Return whether a message may be followed, from its topic's full name and what the middleware knows of it."""
        number = information.get("publication_sequence_number")
        is_allowed = self.guard.allows(topic, number, time.monotonic(), self._is_locked())
        is_alone = bool(number) or self._node.count_publishers(topic) < 2  # Cyclone DDS numbers no messages.
        return is_allowed and is_alone
