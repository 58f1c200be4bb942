"""A subscription to a topic whose type is not known until something publishes it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from rclpy.exceptions import InvalidTopicNameException

from hand_retarget.core.errors import ConfigError
from hand_retarget.ros.base_node import BaseNode
from hand_retarget.ros.inputs.senders import Senders

_LOOK_S = 0.2


def resolved(node: BaseNode, topic: str) -> str:
    """Return the full name of a topic that a user has named."""
    try:
        return str(node.resolve_topic_name(topic))
    except (InvalidTopicNameException, RuntimeError) as error:
        raise ConfigError(f"{topic!r} is not a topic's name. Give one such as /robot/camera.") from error


class Discovered:
    """`kinds` maps the name of each type that can be read to what imports it. `problem` is empty once all is well."""

    def __init__(
        self, node: BaseNode, topic: str, kinds: Mapping[str, Callable[[], type]], take: Callable[[Any], None]
    ) -> None:
        self.topic = resolved(node, topic)
        self._node = node
        self._kinds = kinds
        self._take = take
        self._is_subscribed = False
        self.problem = f"Nothing publishes {self.topic}."
        node.every(_LOOK_S, self._look)

    def _look(self) -> None:
        if self._is_subscribed:
            return
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        if publishers:
            self._subscribe(publishers[0].topic_type)

    def _subscribe(self, type_name: str) -> None:
        if type_name not in self._kinds:
            self.problem = f"{self.topic} is a {type_name}. Give a {' or a '.join(self._kinds)}."
            return
        try:
            kind = self._kinds[type_name]()
        except ImportError as error:
            self.problem = f"{self.topic} cannot be read ({error}). Source the workspace of its publisher."
            return
        Senders(self._node, is_locked=lambda: True).subscribe(kind, self.topic, self._hear)
        self._is_subscribed = True
        self.problem = ""

    def _hear(self, message: Any, is_from_owner: bool) -> None:
        if is_from_owner:
            self.problem = ""
            self._take(message)
        else:
            self.problem = f"A second publisher has been sending on {self.topic}. Keep only one."
