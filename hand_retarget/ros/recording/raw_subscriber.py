"""Every message of some hands' topics, as bytes, for the recorder and the audit node."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray, PoseStamped
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState, PointCloud2
from std_msgs.msg import Bool, String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker

from hand_retarget.formats.bags.storage import Stored
from hand_retarget.formats.bags.writing import is_latched
from hand_retarget.ros.base_node import LATCHED, BaseNode, Inbox

_EVERY_MESSAGE = QoSProfile(depth=2000, reliability=ReliabilityPolicy.BEST_EFFORT)
_SHARED_TOPICS = {"body/smplh": JointState, "/tf": TFMessage, "/diagnostics": DiagnosticArray}
_SHARED_TOPICS |= {f"arm/{kind}joint_states": JointState for kind in ("", "commanded_", "measured_")}
_SHARED_TOPICS |= {"arm/robot_description": String, "arm/engaged": Bool, "head/pose": PoseStamped}
_HAND_TOPICS = {
    "keypoints": PoseArray,
    "points": PointCloud2,
    "object_pose": PoseStamped,
    "object": Marker,
    "status": DiagnosticArray,
    "robot_description": String,
    **dict.fromkeys(("mano", "joint_states", "commanded_joint_states", "measured_joint_states"), JointState),
    **dict.fromkeys(("forces", "contacts"), JointState),
}
_DRAIN_S = 0.05


class RawSubscriber:
    """`kinds` has the topics, with the names of their types.

    Messages queue in the middleware and are taken in batches. Waking rclpy's executor for each would cost six times as
    much: over half a core for two hands at 120 Hz.
    """

    def __init__(self, node: BaseNode, sides: Iterable[str], keep: Callable[[Stored], None]) -> None:
        topics = {f"hand/{side}/{name}": kind for side in sides for name, kind in _HAND_TOPICS.items()}
        types = {node.resolve_topic_name(topic): kind for topic, kind in (topics | _SHARED_TOPICS).items()}
        self.kinds = {topic: f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}" for topic, kind in types.items()}
        self._clock = node.get_clock()
        self._keep = keep
        self._inboxes = {
            topic: Inbox(node, kind, topic, LATCHED if is_latched(topic) else _EVERY_MESSAGE, raw=True)
            for topic, kind in types.items()
        }
        node.every(_DRAIN_S, self.drain)

    def drain(self) -> None:
        """Hand on what has come, in order, each with the time of its arrival. Simulated time knows only the present."""
        messages = []
        simulated_ns = self._clock.now().nanoseconds if self._clock.ros_time_is_active else None
        for topic, inbox in self._inboxes.items():
            for raw, information in inbox.take():
                at_ns = information["received_timestamp"] or time.time_ns()  # Some middleware leaves it zero.
                messages.append(Stored(topic, self.kinds[topic], at_ns, raw))
        for message in sorted(messages, key=lambda message: message.at_ns):
            self._keep(message if simulated_ns is None else message._replace(at_ns=simulated_ns))
