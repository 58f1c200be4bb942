"""A stand-in for a tracker: the built-in gestures, on the input topics."""

from __future__ import annotations

import math
import time

from pydantic import Field
from rclpy.client import Client
from rclpy.task import Future
from sensor_msgs.msg import PointCloud2
from std_srvs.srv import Trigger

from hand_retarget.core.sides import sides_of
from hand_retarget.human.gestures import gesture_keypoints
from hand_retarget.human.pick_up import PICKING_S, picking_keypoints
from hand_retarget.ros.base_node import BaseNode, SidesParameters
from hand_retarget.ros.messages import points_message

_SWAY_M = 0.001


class GestureParameters(SidesParameters):
    """The node's parameters."""

    rate_hz: float = Field(default=60.0, ge=1.0, le=1000.0, description="Frames a second.")
    frame: str = Field(default="world", description="The messages' frame.")
    picks_up: bool = Field(default=False, description="Pick up the physics world's block, in place of the gestures.")


class GestureNode(BaseNode):
    """Plays the gestures in a loop, from the moment that something listens."""

    def __init__(self) -> None:
        super().__init__("hand_gestures", GestureParameters)
        options = self.read(GestureParameters)
        self._frame = options.frame
        self._start_s = time.monotonic()
        self._hands = {
            side: self.create_publisher(PointCloud2, f"hand/{side}/points", 1) for side in sides_of(options.side)
        }
        self._reset = self.create_client(Trigger, f"hand/{options.side}/reset_objects") if options.picks_up else None
        self._resetting: Future | None = None
        gesture_keypoints(0.0, "right")  # Compile now.
        self.every(1.0 / options.rate_hz, self._tick)

    def _tick(self) -> None:
        if not any(publisher.get_subscription_count() for publisher in self._hands.values()):
            self._start_s = time.monotonic()
        if self._reset:
            self._await_objects(self._reset)
        for side, publisher in self._hands.items():
            keypoints = (picking_keypoints if self._reset else gesture_keypoints)(
                time.monotonic() - self._start_s, side
            )
            if self._reset:  # A pose that is repeated exactly, as while waiting, would be taken for a frozen tracker.
                keypoints = keypoints + _SWAY_M * math.sin(time.monotonic())
            publisher.publish(points_message(keypoints, self.get_clock().now().to_msg(), self._frame))

    def _await_objects(self, reset: Client) -> None:
        """Stay at the start of the pick-up until the objects have been put in their places."""
        answer = self._resetting.result() if self._resetting and self._resetting.done() else None
        is_ready = bool(answer and answer.success)
        is_over = time.monotonic() - self._start_s > PICKING_S
        if is_over or not is_ready:
            self._start_s = time.monotonic()
            if (answer or not self._resetting) and reset.service_is_ready():
                self._resetting = reset.call_async(Trigger.Request())
