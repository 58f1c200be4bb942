"""Which of a hand node's frames are its operator's."""

from __future__ import annotations

import time

from rclpy.node import Node
from std_msgs.msg import Bool

from hand_retarget.core.status import Status
from hand_retarget.ros.base_node import LATCHED
from hand_retarget.ros.guards.operator import FrozenGuard, OperatorGuard
from hand_retarget.ros.topics.inputs import Frame
from hand_retarget.ros.topics.senders import Senders


class Admission:
    """The guards are locked while a driver says that its hand is enabled. Each call of `enable` admits a newcomer."""

    def __init__(self, node: Node, side: str) -> None:
        self._node, self._is_enabled, self._is_locked = node, False, False
        self.senders = Senders(node, lambda: self._is_locked)
        self._operator, self._frozen = OperatorGuard(side), FrozenGuard()
        self._topic = node.create_subscription(Bool, f"hand/{side}/enabled", self._on_enabled, LATCHED).topic_name

    def objection(self, frame: Frame) -> Status | None:
        """Return why a frame must not be solved, if there is a reason."""
        if not frame.is_from_owner:
            return Status.SECOND_PUBLISHER
        if frame.keypoints is None:
            return None
        return self._operator.objection(frame.keypoints, frame.t, time.monotonic(), self._is_locked)

    def is_frozen(self, frame: Frame) -> bool:
        """Return whether a good frame has been repeated for too long."""
        return frame.keypoints is not None and self._frozen.is_frozen(frame.keypoints, time.monotonic())

    def forget(self) -> None:
        """Take the next hand for the operator's."""
        self._operator.forget()
        self._frozen = FrozenGuard()

    def check_driver(self) -> None:
        """Follow the driver's word only while the driver is there."""
        self._is_locked = self._is_enabled and self._node.count_publishers(self._topic) > 0

    def _on_enabled(self, message: Bool) -> None:
        self._is_enabled = self._is_locked = message.data
        if message.data:
            self.senders.guard.accept()
            self._operator.accept(time.monotonic())
