"""Reports on `/diagnostics`."""

from __future__ import annotations

import statistics
import time
from collections import Counter
from collections.abc import Mapping

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from hand_retarget.core.status import Status
from hand_retarget.ros.messages import header

_PERIOD_S = 1.0
_LOG_EVERY_S = 5.0
_WELL = (Status.OK, Status.RECOVERING)
_NEEDS_SETTING_UP = (Status.WRONG_COUNT, Status.WRONG_UNITS, Status.WRONG_SIDE)


class Reporter:
    """Publishes one entry each second, and at once when its message changes. Faults are logged too."""

    def __init__(self, node: Node, name: str, hardware_id: str) -> None:
        self._node = node
        self._name = name
        self._hardware_id = hardware_id
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._message = ""
        self._logged = ""
        self._due_s = 0.0
        self._quiet_until_s: dict[str, float] = {}

    def is_due(self, message: str) -> bool:
        """Whether to publish now."""
        return message != self._message or time.monotonic() >= self._due_s

    def publish(self, level: bytes, message: str, values: Mapping[str, object]) -> None:
        """Publish the entry. Its message starts with a word and a colon that name the state."""
        now_s = time.monotonic()
        self._log(level, message, now_s)
        self._message = message
        self._due_s = now_s + _PERIOD_S
        entry = DiagnosticStatus(level=level, name=self._name, message=message, hardware_id=self._hardware_id)
        entry.values = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
        stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(DiagnosticArray(header=header(stamp), status=[entry]))

    def _log(self, level: bytes, message: str, now_s: float) -> None:
        """Log a new message. One whose state was logged lately waits for a later report, to spare the log."""
        state = message.partition(":")[0]
        if message == self._logged or now_s < self._quiet_until_s.get(state, 0.0):
            return
        self._logged = message
        self._quiet_until_s[state] = now_s + _LOG_EVERY_S
        if level == DiagnosticStatus.OK:
            self._node.get_logger().info(message)
        else:
            self._node.get_logger().warning(message)


class TrackingHealth:
    """Tallies a hand's frames. Even a single bad frame between two reports is reported."""

    def __init__(self, node: Node, side: str, timeout_s: float, topics: list[str]) -> None:
        hardware_id = side if side == "body" else f"{side}_hand"
        self._reporter = Reporter(node, f"hand_retarget: {side} tracking", hardware_id)
        self._timeout_s = timeout_s
        self._waiting = f"Waiting for poses on {', '.join(topics)}."
        self._counts: Counter[Status] = Counter()
        self._status = Status.SILENT
        self._fault: tuple[Status, str] | None = None
        self._frame_s = -float("inf")
        self._since_s = time.monotonic()
        self._steps_s: list[float] = []

    @property
    def silent(self) -> bool:
        """Whether no frame has come within the timeout."""
        return time.monotonic() - self._frame_s > self._timeout_s

    def count(self, status: Status, problem: str, step_s: float) -> None:
        """Note a frame. `problem` says more than the status's own message, or is empty."""
        self._status = status
        self._frame_s = time.monotonic()
        self._counts[status] += 1
        self._steps_s.append(step_s)
        if status not in _WELL:
            self._fault = (status, problem)

    def report(self) -> None:
        """Publish if it is time."""
        status, problem = self._finding()
        if self._status in _WELL or self.silent:
            self._fault = None
        message = f"{status}: {problem or status.message}"
        if not self._reporter.is_due(message):
            return
        now_s = time.monotonic()
        values = {
            "status": status,
            "rate_hz": f"{len(self._steps_s) / (now_s - self._since_s):.1f}",
            "step_us": f"{1e6 * statistics.median(self._steps_s or [0.0]):.0f}",
            **{f"frames_{counted}": count for counted, count in self._counts.items()},
        }
        self._since_s = now_s
        self._steps_s = []
        self._reporter.publish(_level(status), message, values)

    def _finding(self) -> tuple[Status, str]:
        """Return the status to report, and anything more that is known of it."""
        if self._fault:
            return self._fault
        if not self._counts:
            return Status.SILENT, self._waiting
        if self.silent:
            return Status.SILENT, ""
        return self._status, ""


def _level(status: Status) -> bytes:
    level: bytes = DiagnosticStatus.WARN
    if status in _WELL:
        level = DiagnosticStatus.OK
    elif status in _NEEDS_SETTING_UP:
        level = DiagnosticStatus.ERROR
    return level
