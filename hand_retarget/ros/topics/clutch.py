"""The clutch of a robot's arms: a service, a pedal's topic, and a topic that says whether it is engaged."""

from __future__ import annotations

from rclpy.node import Node
from std_msgs.msg import Bool
from std_srvs.srv import SetBool

from hand_retarget.ros.base_node import LATCHED, RECENT

SERVICE, ENGAGED = "arm/clutch", "arm/engaged"


class Clutch:
    """Only a change of the pedal counts, so a pedal that keeps publishing does not overrule the service."""

    def __init__(self, node: Node, engaged: bool) -> None:
        self._node, self._is_pressed, self._publisher = node, False, node.create_publisher(Bool, ENGAGED, LATCHED)
        self._pedal = node.create_subscription(Bool, "arm/pedal", self._on_pedal, RECENT).topic_name
        node.create_service(SetBool, SERVICE, self._on_request)
        self.set(engaged)

    def set(self, engaged: bool) -> None:
        """Engage or release."""
        self.engaged = engaged
        self._publisher.publish(Bool(data=engaged))

    def check_pedal(self) -> None:
        """Release a pedal whose publisher has gone."""
        if self._is_pressed and not self._node.count_publishers(self._pedal):
            self._on_pedal(Bool(data=False))

    def _on_pedal(self, message: Bool) -> None:
        if message.data != self._is_pressed:
            self._is_pressed = message.data
            self.set(message.data)

    def _on_request(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self.set(request.data)
        response.success, response.message = True, "Engaged." if request.data else "Released."
        return response


class RemoteClutch:
    """The clutch as another node works it. Any thread may call."""

    def __init__(self, node: Node) -> None:
        self.engaged, self._client = False, node.create_client(SetBool, SERVICE)
        node.create_subscription(Bool, ENGAGED, lambda message: setattr(self, "engaged", message.data), LATCHED)

    @property
    def exists(self) -> bool:
        """Whether an arm node is running."""
        return bool(self._client.service_is_ready())

    def set(self, engaged: bool) -> None:
        """Ask for a change."""
        if self.exists:
            self._client.call_async(SetBool.Request(data=engaged))
