"""The node that passes a topic of any name on to the input topic of its type."""

from __future__ import annotations

from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseArray
from pydantic import Field
from sensor_msgs.msg import JointState, PointCloud2

from hand_retarget.core.errors import ConfigError
from hand_retarget.core.sides import SIDES, Side, for_side, sides_of
from hand_retarget.ros.base_node import BaseNode, SidesParameters
from hand_retarget.ros.diagnostics import Reporter
from hand_retarget.ros.inputs.discovered import Discovered

_INPUTS = {PoseArray: "keypoints", PointCloud2: "points", JointState: "mano"}
_KINDS = {
    "geometry_msgs/msg/PoseArray": lambda: PoseArray,
    "sensor_msgs/msg/PointCloud2": lambda: PointCloud2,
    "sensor_msgs/msg/JointState": lambda: JointState,
}


class RelayParameters(SidesParameters):
    """The node's parameters."""

    topic: str = Field(min_length=1, description="The tracker's topic. {side} stands for the side.")


class RelayNode(BaseNode):
    """Unlike a remapping, it needs no type, and recordings keep the usual names."""

    schemas = (RelayParameters,)

    def __init__(self) -> None:
        super().__init__("hand_relay")
        options = self.read(RelayParameters)
        self._reporter = Reporter(self, "hand_retarget: relay", "relay")
        if options.side == "both" and "{side}" not in options.topic:
            raise ConfigError("Each hand needs a topic of its own. Write {side} in the topic's name.")
        self._outputs = {
            (side, kind): self.create_publisher(kind, f"hand/{side}/{name}", 1)
            for side in sides_of(options.side)
            for kind, name in _INPUTS.items()
        }
        self._inputs = [
            Discovered(self, for_side(options.topic, side), _KINDS, partial(self._pass_on, side))
            for side in sides_of(options.side)
        ]
        for relayed in self._inputs:
            if self._is_input_topic(relayed.topic):
                raise ConfigError(f"{relayed.topic} is an input topic already. Leave topic out.")
        self.every(1.0, self._report)

    def _is_input_topic(self, topic: str) -> bool:
        names = [f"hand/{side}/{name}" for side in SIDES for name in _INPUTS.values()]
        return any(self.resolve_topic_name(name) == topic for name in names)

    def _pass_on(self, side: Side, message: Any) -> None:
        self._outputs[side, type(message)].publish(message)

    def _report(self) -> None:
        problems = [relayed.problem for relayed in self._inputs if relayed.problem]
        if problems:
            self._reporter.publish(DiagnosticStatus.WARN, f"waiting: {' '.join(problems)}", {})
        else:
            self._reporter.publish(DiagnosticStatus.OK, "ok: Relaying.", {})
