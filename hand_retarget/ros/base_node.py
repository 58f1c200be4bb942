"""What this package's nodes share: checked parameters, a steady timer and an orderly end."""

from __future__ import annotations

import logging
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import Any, ClassVar, Literal

from pydantic import Field
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from hand_retarget.core.errors import ConfigError, unknown_choice
from hand_retarget.core.schema import Schema, SchemaT
from hand_retarget.core.sides import Side
from hand_retarget.ros.launching.plan import OVER_FILE

NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""Hears reliable and best-effort publishers alike, and never works through a backlog."""
RECENT = QoSProfile(depth=20, reliability=ReliabilityPolicy.BEST_EFFORT)
"""Likewise, for a topic on which the newest message does not make the others pointless."""
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
DISCOVERY_S = 4.0
"""By then a new node knows of the others. Fast DDS repeats a lost announcement after three seconds."""

_ROS_PARAMETERS = ("use_sim_time", "start_type_description_service", "qos_overrides.")


class SidesParameters(Schema):
    """The base of the parameters of a node that serves one hand or both."""

    side: Literal["left", "right", "both"] = Field(default="right", description="left, right or both.")


class BaseNode(Node):
    """A node whose parameters are the fields of some schemas. Any other name is refused.

    Attributes:
        schemas: The schemas of the node's parameters. `tools/write_parameters.py` lists them for the launch files.
        side_schemas: Those whose fields may also be given for one hand alone, as `left_port` is for `port`.
        finished: Set it to end the node.
    """

    schemas: ClassVar[Sequence[type[Schema]]] = ()
    side_schemas: ClassVar[Sequence[type[Schema]]] = ()

    def __init__(self, name: str) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        self.finished = False
        logging.getLogger("hand_retarget").addHandler(_ToRosLog(self))
        known = [field for schema in self.schemas for field in schema.model_fields]
        for schema in self.side_schemas:
            for field in schema.model_fields:
                known += [field, f"left_{field}", f"right_{field}"]
        for given in self.get_parameters_by_prefix(""):
            if given.removeprefix(OVER_FILE) not in known and not given.startswith(_ROS_PARAMETERS):
                raise ConfigError(unknown_choice("parameter", given, known))

    def read(
        self, schema: type[SchemaT], prefix: str = "", defaults: Schema | None = None, live: Container[str] = ()
    ) -> SchemaT:
        """Check the given values of a schema's fields, and declare each field as a parameter.

        Args:
            schema: One of the node's schemas.
            prefix: What the parameters' names have before the fields', such as `left_`.
            defaults: Values to use in place of the schema's own defaults.
            live: The fields that can be set while the node runs. The others are read-only.

        Returns:
            The values.
        """
        content = defaults.model_dump() if defaults else {}
        for field in schema.model_fields:
            for name in (prefix + field, OVER_FILE + prefix + field):  # The later one wins.
                if self.has_parameter(name):
                    content[field] = self.get_parameter(name).value
                    self.undeclare_parameter(name)
        record = schema.parse(content, f"{prefix.replace('_', ' ')}parameters of {self.get_name()}")
        for field, value in record.model_dump(mode="json").items():
            description = schema.model_fields[field].description or ""
            descriptor = ParameterDescriptor(description=description, read_only=field not in live, dynamic_typing=True)
            self.declare_parameter(prefix + field, value, descriptor, ignore_override=True)
        return record

    def read_sides(self, schema: type[SchemaT], sides: Iterable[Side]) -> Iterator[tuple[Side, SchemaT]]:
        """Yield each side's values: `left_port`, say, or else `port`."""
        common = self.read(schema)
        return ((side, self.read(schema, f"{side}_", common)) for side in sides)

    def every(self, period_s: float, callback: Callable[[], None]) -> None:
        """Call back on the steady clock, which runs on while simulated time stands still."""
        self.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def begin(self) -> None:
        """Start whatever `close` must stop. It is called once signals lead there."""

    def close(self) -> None:
        """Release what the node holds besides ROS. It is called once, however the node ends."""


class Inbox:
    """A subscription that does not wake the executor. Its messages queue in the middleware until they are taken."""

    def __init__(self, node: Node, kind: type, topic: str, qos: QoSProfile | int, raw: bool = False) -> None:
        self._group = _Unattended()
        self._subscription = node.create_subscription(
            kind, topic, lambda _: None, qos, callback_group=self._group, raw=raw
        )

    def take(self) -> Iterator[tuple[Any, dict[str, Any]]]:
        """Yield the messages that wait, each with what the middleware knows of it."""
        subscription = self._subscription
        with subscription.handle:
            for _ in range(subscription.qos_profile.depth):
                taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
                if not taken:
                    return
                yield taken


class _Unattended(ReentrantCallbackGroup):
    """The executor never waits for this group's subscriptions."""

    def can_execute(self, _: object) -> bool:
        return False


class _ToRosLog(logging.Handler):
    def __init__(self, node: Node) -> None:
        super().__init__(logging.WARNING)
        self._logger = node.get_logger()

    def emit(self, record: logging.LogRecord) -> None:
        self._logger.warning(record.getMessage())
