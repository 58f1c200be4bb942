"""Records each hand's input, target, command and measured state to a bag."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray, PoseStamped
from pydantic import Field
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState, PointCloud2
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker

from hand_retarget.formats.bags.writing import GrowingBag, is_latched
from hand_retarget.ros.program import LATCHED, Program, SidesParameters
from hand_retarget.sides import sides_of

FLUSH_S = 0.4
_EVERY_MESSAGE = QoSProfile(depth=500, reliability=ReliabilityPolicy.BEST_EFFORT)
_SHARED_TOPICS = {"body/smplh": JointState, "/tf": TFMessage, "/diagnostics": DiagnosticArray}
_HAND_TOPICS = {
    "keypoints": PoseArray,
    "points": PointCloud2,
    "object_pose": PoseStamped,
    "object": Marker,
    "robot_description": String,
    **dict.fromkeys(("mano", "joint_states", "commanded_joint_states", "measured_joint_states", "forces"), JointState),
}


class RecorderParameters(SidesParameters):
    """The node's parameters."""

    record: str = Field(min_length=1, description="The bag's folder, which must be new or empty.")


class RecorderNode(Program):
    """Keeps each message's bytes as they came."""

    def __init__(self) -> None:
        super().__init__("hand_recorder", RecorderParameters)
        options = self.read(RecorderParameters)
        self._bag = GrowingBag(Path(options.record).expanduser(), tap(self, sides_of(options.side), self._keep))
        self.every(FLUSH_S, self._bag.flush)
        self.get_logger().info(f"Recording to {options.record}.")

    def close(self) -> None:
        self._bag.close()

    def _keep(self, topic: str, message: bytes) -> None:
        self._bag.add(topic, self.get_clock().now().nanoseconds, message)


def tap(node: Program, sides: Iterable[str], keep: Callable[[str, bytes], None]) -> dict[str, str]:
    """Hand on every message of these hands' topics as bytes. Return the topics, with the names of their types."""
    topics = {f"hand/{side}/{name}": kind for side in sides for name, kind in _HAND_TOPICS.items()}
    kinds = {node.resolve_topic_name(topic): kind for topic, kind in (topics | _SHARED_TOPICS).items()}
    for topic, kind in kinds.items():
        qos = LATCHED if is_latched(topic) else _EVERY_MESSAGE
        node.create_subscription(kind, topic, partial(keep, topic), qos, raw=True)
    return {topic: f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}" for topic, kind in kinds.items()}
