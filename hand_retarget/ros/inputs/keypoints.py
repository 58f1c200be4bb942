"""One hand's input topics, as a single stream of keypoints."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseArray
from rclpy.node import Node
from sensor_msgs.msg import JointState, PointCloud2

from hand_retarget.core.errors import InputError
from hand_retarget.core.transforms import Array
from hand_retarget.formats.messages import read_named_values, read_point_cloud, read_pose_array
from hand_retarget.human.mano import ManoDecoder
from hand_retarget.human.smplh import SmplhDecoder
from hand_retarget.human.source import Source
from hand_retarget.ros.inputs.senders import Senders


class Frame(NamedTuple):
    """One message: (21, 3) keypoints in metres and ROS's axes, or else the reason that there are none."""

    keypoints: Array | None
    problem: str
    t: float
    stamp: Time
    frame_id: str
    """Empty if the message names none, or if the keypoints were turned out of that frame's axes."""
    is_from_owner: bool = True
    """False while a second publisher is sending."""


class PoseReader(NamedTuple):
    """An input topic's type, and how its messages become keypoints."""

    kind: type
    read: Callable[[Any], Array]
    keeps_frame: bool

    def decode(self, message: Any) -> tuple[Array | None, str, str]:
        """Return a `Frame`'s keypoints, problem and frame_id."""
        frame_id = message.header.frame_id.lstrip("/") if self.keeps_frame else ""
        try:
            with np.errstate(all="ignore"):  # NaN and infinity get a status of their own.
                return self.read(message), "", frame_id
        except InputError as error:
            return None, str(error), frame_id


def pose_readers(side: str, source: Source) -> dict[str, PoseReader]:
    """Return a reader for each of a side's input topics. Model files are read, and decoders compiled, now."""
    mano = ManoDecoder(side, source)
    smplh = SmplhDecoder(source)
    to_ros = source.keypoints_to_ros
    readers: dict[str, tuple[type, Callable[[Any], Array]]] = {
        f"hand/{side}/keypoints": (PoseArray, lambda message: read_pose_array(message) @ to_ros),
        f"hand/{side}/points": (PointCloud2, lambda message: read_point_cloud(message) @ to_ros),
        f"hand/{side}/mano": (JointState, lambda message: mano.keypoints(read_named_values(message))),
        "body/smplh": (JointState, lambda message: smplh.keypoints(read_named_values(message), side)),
    }
    keeps_frame = source.axes == "ros"
    return {topic: PoseReader(kind, read, keeps_frame) for topic, (kind, read) in readers.items()}


class PoseInputs:
    """Subscribes to every kind of pose for one side."""

    def __init__(
        self, node: Node, side: str, source: Source, senders: Senders, on_frame: Callable[[Frame], None]
    ) -> None:
        self._on_frame = on_frame
        self._clock = InputClock(node)
        self.topics = [
            senders.subscribe(reader.kind, topic, partial(self._on_message, reader))
            for topic, reader in pose_readers(side, source).items()
        ]

    def _on_message(self, reader: PoseReader, message: Any, is_from_owner: bool) -> None:
        keypoints, problem, frame_id = reader.decode(message)
        t, stamp = self._clock.read(message.header.stamp)
        self._on_frame(Frame(keypoints, problem, t, stamp, frame_id, is_from_owner))


class InputClock:
    """Turns stamps into seconds. A publisher that leaves its stamps zero is timed by its messages' arrival."""

    def __init__(self, node: Node) -> None:
        self._now = node.get_clock().now
        self._first_second: int | None = None
        self._unstamped_since_s: float | None = None

    def read(self, stamp: Time) -> tuple[float, Time]:
        """Return a frame's time, counted from near the first so that no digit is lost, and the stamp to publish."""
        if self._first_second is None:
            self._first_second = stamp.sec
        if stamp.sec or stamp.nanosec:
            self._unstamped_since_s = None
            return stamp.sec - self._first_second + 1e-9 * stamp.nanosec, stamp
        if self._unstamped_since_s is None:  # One zero may be the true start of a recording.
            self._unstamped_since_s = time.monotonic()
            return 0.0, stamp
        return time.monotonic() - self._unstamped_since_s, self._now().to_msg()
