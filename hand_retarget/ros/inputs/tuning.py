"""A hand node's settings, changed with `ros2 param set` while it runs."""

from __future__ import annotations

from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from hand_retarget.core.errors import ConfigError
from hand_retarget.retargeting.retargeter import Retargeter
from hand_retarget.retargeting.settings import Settings

LIVE_SETTINGS = Settings.model_fields.keys() - {"timeout_s"}
"""The diagnostics are built on the timeout."""


class Tuning:
    """A change that the retargeter refuses is refused with its reason, and alters nothing."""

    def __init__(self, node: Node, hand: Retargeter) -> None:
        self._node = node
        self._hand = hand
        node.add_on_set_parameters_callback(self._on_set)

    def show_learning(self) -> None:
        """To set a gap also turns `learn_pinch` off. A callback may not set a parameter, so a timer must call this."""
        is_on = self._hand.settings.learn_pinch
        if self._node.get_parameter("learn_pinch").value != is_on:
            self._node.set_parameters([Parameter("learn_pinch", value=is_on)])

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        changes = {one.name: one.value for one in parameters if one.name in LIVE_SETTINGS}
        try:
            if changes:
                self._hand.tune(**changes)
        except ConfigError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)
