"""Records each hand's input, target, command and measured state to a bag."""

from __future__ import annotations

from pathlib import Path

from diagnostic_msgs.msg import DiagnosticStatus
from pydantic import Field

from hand_retarget.core.errors import ConfigError
from hand_retarget.core.sides import sides_of
from hand_retarget.formats.bags.storage import Stored
from hand_retarget.formats.bags.writing import BagRecorder
from hand_retarget.ros.base_node import BaseNode, SidesParameters
from hand_retarget.ros.diagnostics import Reporter
from hand_retarget.ros.recording.raw_subscriber import RawSubscriber

FLUSH_S = 0.4


class RecorderParameters(SidesParameters):
    """The node's parameters."""

    record: str = Field(min_length=1, description="The bag's folder, which must be new or empty.")


class RecorderNode(BaseNode):
    """Keeps each message's bytes as they came. If the disk fills, it stops recording, and stays to say so."""

    def __init__(self) -> None:
        super().__init__("hand_recorder", RecorderParameters)
        options = self.read(RecorderParameters)
        self._tap = RawSubscriber(self, sides_of(options.side), self._keep)
        self._bag = BagRecorder(Path(options.record).expanduser(), self._tap.kinds)
        self._reporter = Reporter(self, "hand_retarget: recorder", options.record)
        self._problem = ""
        self.every(FLUSH_S, self._flush)
        self.get_logger().info(f"Recording to {options.record}.")

    def close(self) -> None:
        if self._problem:
            raise ConfigError(self._problem)
        self._tap.drain()
        self._bag.close()

    def _keep(self, message: Stored) -> None:
        if not self._problem:
            self._bag.add(message.topic, message.at_ns, message.raw)

    def _flush(self) -> None:
        if not self._problem:
            self._tap.drain()
            try:
                self._bag.flush()
            except ConfigError as error:
                self._problem = f"Recording has stopped, and the bag keeps what came before. {error}"
        if self._problem and self._reporter.is_due(message := f"stopped: {self._problem}"):
            self._reporter.publish(DiagnosticStatus.ERROR, message, {})
