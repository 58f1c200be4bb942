"""A stand-in for a tracker: the built-in gestures, on the input topics."""

from __future__ import annotations

import math
import time

from pydantic import Field
from rclpy.client import Client
from rclpy.task import Future
from sensor_msgs.msg import PointCloud2
from std_srvs.srv import Trigger

from hand_retarget.core.sides import Side, sides_of
from hand_retarget.core.transforms import Array
from hand_retarget.human.gestures import gesture_keypoints
from hand_retarget.human.pick_up import PICKING_S, picking_keypoints
from hand_retarget.ros.base_node import BaseNode, SidesParameters
from hand_retarget.ros.messages import points_message

_SWAY_M = 0.001
"""A pose that is repeated exactly, as while waiting for the objects, would be taken for a frozen tracker."""


class GestureParameters(SidesParameters):
    """The node's parameters."""

    rate_hz: float = Field(default=60.0, ge=1.0, le=1000.0, description="Frames a second.")
    frame: str = Field(default="world", description="The messages' frame.")
    picks_up: bool = Field(default=False, description="Pick up the physics world's block, in place of the gestures.")


class GestureNode(BaseNode):
    """Plays the gestures in a loop, from the moment that something listens."""

    schemas = (GestureParameters,)

    def __init__(self) -> None:
        super().__init__("hand_gestures")
        options = self.read(GestureParameters)
        self._frame = options.frame
        self._start_s = time.monotonic()
        self._hands = {
            side: self.create_publisher(PointCloud2, f"hand/{side}/points", 1) for side in sides_of(options.side)
        }
        self._reset_client: Client | None = None
        if options.picks_up:
            self._reset_client = self.create_client(Trigger, f"hand/{options.side}/reset_objects")
        self._reset_call: Future | None = None
        gesture_keypoints(0.0, "right")  # Compile now.
        self.every(1.0 / options.rate_hz, self._tick)

    def _tick(self) -> None:
        if not any(publisher.get_subscription_count() for publisher in self._hands.values()):
            self._start_s = time.monotonic()
        if self._reset_client:
            self._await_objects(self._reset_client)
        for side, publisher in self._hands.items():
            publisher.publish(points_message(self._keypoints(side), self.get_clock().now().to_msg(), self._frame))

    def _keypoints(self, side: Side) -> Array:
        now_s = time.monotonic()
        if self._reset_client:
            return picking_keypoints(now_s - self._start_s, side) + _SWAY_M * math.sin(now_s)
        return gesture_keypoints(now_s - self._start_s, side)

    def _await_objects(self, client: Client) -> None:
        """Stay at the start of the pick-up until the objects have been put in their places."""
        call = self._reset_call
        if call and not call.done():
            self._start_s = time.monotonic()
            return
        were_placed = call is not None and call.result().success
        is_over = time.monotonic() - self._start_s > PICKING_S
        if were_placed and not is_over:
            return
        self._start_s = time.monotonic()
        if client.service_is_ready():
            self._reset_call = client.call_async(Trigger.Request())
