"""A stand-in for a tracker: the built-in gestures, on the input topics."""

from __future__ import annotations

import time

from pydantic import Field
from sensor_msgs.msg import PointCloud2

from hand_retarget.core.sides import sides_of
from hand_retarget.human.gestures import gesture_keypoints
from hand_retarget.ros.base_node import BaseNode, SidesParameters
from hand_retarget.ros.messages import points_message


class GestureParameters(SidesParameters):
    """The node's parameters."""

    rate_hz: float = Field(default=60.0, ge=1.0, le=1000.0, description="Frames a second.")
    frame: str = Field(default="world", description="The messages' frame.")


class GestureNode(BaseNode):
    """Plays the gestures in a loop, from the moment that something listens."""

    def __init__(self) -> None:
        super().__init__("hand_gestures", GestureParameters)
        options = self.read(GestureParameters)
        self._frame, self._start_s = options.frame, time.monotonic()
        self._hands = {
            side: self.create_publisher(PointCloud2, f"hand/{side}/points", 1) for side in sides_of(options.side)
        }
        gesture_keypoints(0.0, "right")  # Compile now.
        self.every(1.0 / options.rate_hz, self._tick)

    def _tick(self) -> None:
        if not any(publisher.get_subscription_count() for publisher in self._hands.values()):
            self._start_s = time.monotonic()
        for side, publisher in self._hands.items():
            keypoints = gesture_keypoints(time.monotonic() - self._start_s, side)
            publisher.publish(points_message(keypoints, self.get_clock().now().to_msg(), self._frame))
