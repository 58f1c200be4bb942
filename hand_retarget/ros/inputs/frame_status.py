"""The topic `status`, which says whether each of a hand node's joint states is live, or a pose that it holds."""

from __future__ import annotations

import math
import time
from functools import cache

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node
from std_msgs.msg import Header

from hand_retarget.core.status import Status
from hand_retarget.ros.base_node import Inbox
from hand_retarget.ros.cdr import Template

_QUEUE = 100
_CURRENT_S = 0.3
"""A hand node that has been silent for longer has gone."""
_TRACKED_S = 0.1
"""A status may overtake a joint state by this much."""
_STATUSES = {status.value: status for status in Status}


class StatusPublisher:
    """Publish just before the joint state that the status is of."""

    def __init__(self, node: Node, namespace: str) -> None:
        self._publisher = node.create_publisher(DiagnosticArray, f"{namespace}/status", _QUEUE)

    def publish(self, status: Status, stamp: Time) -> None:
        """Publish a status, under its joint state's stamp."""
        self._publisher.publish(_template(status).filled(stamp))


@cache
def _template(status: Status) -> Template:
    level = DiagnosticStatus.OK if status.tracking else DiagnosticStatus.WARN
    entry = DiagnosticStatus(level=level, name="frame", message=status.value)
    return Template(lambda stamp, _: DiagnosticArray(header=Header(stamp=stamp), status=[entry]), 0)


class StatusListener:
    """What a driver knows of the hand node, if one is publishing."""

    def __init__(self, node: Node, side: str) -> None:
        self._inbox = Inbox(node, DiagnosticArray, f"hand/{side}/status", _QUEUE)
        self._status = Status.SILENT
        self._heard_s = -math.inf
        self._tracked = Status.OK
        self._tracked_s = -math.inf

    def read(self) -> Status | None:
        """Return the status of the joint state that has just come, or None if no hand node is publishing.

        A lost frame right after a good one counts as good, because the good one's joint state may have been overtaken.
        """
        now_s = time.monotonic()
        for message, _ in self._inbox.take():
            if message.status:
                self._hear(_STATUSES.get(message.status[0].message, Status.SILENT), now_s)
        if now_s - self._heard_s > _CURRENT_S:
            return None
        is_overtaken = now_s - self._tracked_s < _TRACKED_S and not self._status.is_of_stranger
        return self._tracked if is_overtaken else self._status

    def _hear(self, status: Status, now_s: float) -> None:
        self._status = status
        self._heard_s = now_s
        if status.tracking:
            self._tracked = status
            self._tracked_s = now_s
