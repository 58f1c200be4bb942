"""Records each hand's input, target, command and measured state to a bag."""

from __future__ import annotations

from pathlib import Path

from pydantic import Field

from hand_retarget.formats.bags.storage import Stored
from hand_retarget.formats.bags.writing import GrowingBag
from hand_retarget.ros.program import Program, SidesParameters
from hand_retarget.ros.tap import Tap
from hand_retarget.sides import sides_of

FLUSH_S = 0.4


class RecorderParameters(SidesParameters):
    """The node's parameters."""

    record: str = Field(min_length=1, description="The bag's folder, which must be new or empty.")


class RecorderNode(Program):
    """Keeps each message's bytes as they came."""

    def __init__(self) -> None:
        super().__init__("hand_recorder", RecorderParameters)
        options = self.read(RecorderParameters)
        self._tap = Tap(self, sides_of(options.side), self._keep)
        self._bag = GrowingBag(Path(options.record).expanduser(), self._tap.kinds)
        self.every(FLUSH_S, self._flush)
        self.get_logger().info(f"Recording to {options.record}.")

    def close(self) -> None:
        self._tap.drain()
        self._bag.close()

    def _keep(self, message: Stored) -> None:
        self._bag.add(message.topic, message.at_ns, message.raw)

    def _flush(self) -> None:
        self._tap.drain()
        self._bag.flush()
