"""What this package's nodes share: checked parameters, a steady timer and an orderly end."""

from __future__ import annotations

import logging
from collections.abc import Callable

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from hand_retarget.errors import ConfigError, unknown_choice
from hand_retarget.schema import Schema, SchemaT

NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""Hears reliable and best-effort publishers alike, and never works through a backlog."""
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

_ROS_PARAMETERS = ("use_sim_time", "start_type_description_service", "qos_overrides.")


class Program(Node):
    """A node whose parameters are the fields of some schemas. They are read once, and any other name is refused."""

    def __init__(self, name: str, *schemas: type[Schema]) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        self.finished = False
        logging.getLogger("hand_retarget").addHandler(_ToRosLog(self))
        known = [field for schema in schemas for field in schema.model_fields]
        for given in self.get_parameters_by_prefix(""):
            if given not in known and not given.startswith(_ROS_PARAMETERS):
                raise ConfigError(unknown_choice("parameter", given, known))

    def read(self, schema: type[SchemaT]) -> SchemaT:
        """Return a schema's values, and declare each as a read-only parameter."""
        given = {name: self.get_parameter(name).value for name in schema.model_fields if self.has_parameter(name)}
        record = schema.parse(given, f"parameters of {self.get_name()}")
        for name, value in record.model_dump(mode="json").items():
            if name in given:
                self.undeclare_parameter(name)
            description = schema.model_fields[name].description or ""
            descriptor = ParameterDescriptor(description=description, read_only=True, dynamic_typing=True)
            self.declare_parameter(name, value, descriptor, ignore_override=True)
        return record

    def every(self, period_s: float, callback: Callable[[], None]) -> None:
        """Call back on the steady clock, which runs on while simulated time stands still."""
        self.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def close(self) -> None:
        """Release what the node holds besides ROS. It is called once, however the node ends."""


class _ToRosLog(logging.Handler):
    def __init__(self, node: Node) -> None:
        super().__init__(logging.WARNING)
        self._logger = node.get_logger()

    def emit(self, record: logging.LogRecord) -> None:
        self._logger.warning(record.getMessage())
