"""The node that records one bag, from its start to its end."""

from __future__ import annotations

from pathlib import Path

from diagnostic_msgs.msg import DiagnosticStatus
from pydantic import Field

from hand_retarget.core.errors import ConfigError
from hand_retarget.core.sides import sides_of
from hand_retarget.ros.base_node import BaseNode, SidesParameters
from hand_retarget.ros.diagnostics import Reporter
from hand_retarget.ros.recording.recorder import FLUSH_S, Recorder


class RecorderParameters(SidesParameters):
    """The node's parameters."""

    record: str = Field(min_length=1, description="The bag's folder, which must be new or empty.")


class RecorderNode(BaseNode):
    """If the disk fills, it stops recording, and stays to say so."""

    schemas = (RecorderParameters,)

    def __init__(self) -> None:
        super().__init__("hand_recorder")
        options = self.read(RecorderParameters)
        self._recorder = Recorder(self, sides_of(options.side))
        self._recorder.start(Path(options.record).expanduser())
        self._reporter = Reporter(self, "hand_retarget: recorder", options.record)
        self._problem = ""
        self.every(FLUSH_S, self._flush)
        self.get_logger().info(f"Recording to {options.record}.")

    def close(self) -> None:
        if self._problem:
            raise ConfigError(self._problem)
        self._recorder.stop()

    def _flush(self) -> None:
        try:
            self._recorder.flush()
        except ConfigError as error:
            self._problem = f"Recording has stopped, and the bag keeps what came before. {error}"
        message = f"stopped: {self._problem}"
        if self._problem and self._reporter.is_due(message):
            self._reporter.publish(DiagnosticStatus.ERROR, message, {})
