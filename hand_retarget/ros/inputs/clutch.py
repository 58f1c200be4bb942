"""The clutch of a robot's arms: a service, pedals, and a topic that says whether it is engaged."""

from __future__ import annotations

import time

from rclpy.node import Node
from std_msgs.msg import Bool
from std_srvs.srv import SetBool

from hand_retarget.control.guards.pedal import Pedal
from hand_retarget.ros.base_node import LATCHED, RECENT, BaseNode, Inbox

SERVICE = "arm/clutch"
ENGAGED = "arm/engaged"
PEDAL = "arm/pedal"
HELD = "arm/clutch_held"
"""This package's own nodes press here, so that a real pedal that keeps saying it is up does not overrule them."""
_REPEAT_S = 0.05


class Clutch:
    """Only a change of a pedal counts. So it does not overrule the service, and after a stop it is pressed anew."""

    def __init__(self, node: Node, engaged: bool) -> None:
        self._publisher = node.create_publisher(Bool, ENGAGED, LATCHED)
        self._pedals = [(Inbox(node, Bool, topic, RECENT), Pedal()) for topic in (PEDAL, HELD)]
        node.create_service(SetBool, SERVICE, self._on_request)
        self.set(engaged)

    def set(self, engaged: bool) -> None:
        """Engage or release."""
        self.engaged = engaged
        self._publisher.publish(Bool(data=engaged))

    def read_pedals(self) -> None:
        """Call this before each step."""
        now_s = time.monotonic()
        for inbox, pedal in self._pedals:
            for message, _ in inbox.take():
                if pedal.hear(message.data, now_s):
                    self.set(message.data)
            if pedal.has_died(now_s):
                self.set(False)

    def _on_request(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self.set(request.data)
        response.success = True
        response.message = "Engaged." if request.data else "Released."
        return response


class RemoteClutch:
    """The clutch as another node works it. It stays engaged only while that node lives. Any thread may call."""

    def __init__(self, node: BaseNode) -> None:
        self.engaged = False
        self._is_holding = False
        self._client = node.create_client(SetBool, SERVICE)
        self._pedal = node.create_publisher(Bool, HELD, 10)
        node.create_subscription(Bool, ENGAGED, self._on_engaged, LATCHED)
        node.every(_REPEAT_S, self._repeat)

    @property
    def exists(self) -> bool:
        """Whether an arm node is running."""
        return bool(self._client.service_is_ready())

    def set(self, engaged: bool) -> None:
        """Ask for a change."""
        self._is_holding = engaged and self.exists
        self._pedal.publish(Bool(data=self._is_holding))
        if not engaged and self.exists:  # Somebody else may have engaged it.
            self._client.call_async(SetBool.Request(data=False))

    def _repeat(self) -> None:
        if self._is_holding:
            self._pedal.publish(Bool(data=True))

    def _on_engaged(self, message: Bool) -> None:
        self.engaged = message.data
        if self._is_holding and not message.data:
            self._is_holding = False
            self._pedal.publish(Bool(data=False))
