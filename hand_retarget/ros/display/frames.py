"""A robot's links on `/tf`, and its description."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from builtin_interfaces.msg import Time
from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.publisher import Publisher
from std_msgs.msg import Header, String
from tf2_msgs.msg import TFMessage

from hand_retarget.core.sides import SIDES
from hand_retarget.retargeting.retargeter import Result
from hand_retarget.robot.model import RobotModel
from hand_retarget.ros.base_node import LATCHED
from hand_retarget.ros.cdr import Template

if TYPE_CHECKING:
    from hand_retarget.retargeting.body.retargeter import BodyResult

    Pose = Result | BodyResult

FOLLOWED_LINK = "base"
"""The shipped RViz views follow `<side>/base`. A robot that has no such link gets that frame on its root."""
OWN_STATIC_STAMP_NS = 1
"""tf2 ignores a static transform's stamp, so this one marks those of this package."""
_IDENTITY = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)


class RobotFrames:
    """Publishes the links on `/tf` as `<side>/<link>`, and the root link in the input's frame."""

    def __init__(self, node: Node, side: str, model: RobotModel, links: bool = True, wrist: bool = True) -> None:
        self._model = model
        self._publisher = node.create_publisher(TFMessage, "/tf", 100) if links or wrist else None
        self._frames = [f"{side}/{link}" for link in model.link_names]
        if self._publisher and FOLLOWED_LINK not in model.link_names:
            publish_identity(node, self._frames[0], f"{side}/{FOLLOWED_LINK}")
        self._rows = slice(0 if wrist else 1, None if links else 1)
        self._template = lru_cache(maxsize=4)(self._new_template)

    def publish(self, result: Pose, header: Header) -> None:
        """Publish a pose."""
        if self._publisher:
            poses = self._model.local_poses(result.joint_positions)
            poses[0, :3] = result.base_position
            poses[0, 3:] = result.base_quaternion
            self._publisher.publish(self._template(header.frame_id).filled(header.stamp, poses[self._rows]))

    def _new_template(self, frame_id: str) -> Template:
        parents = [frame_id, *(self._frames[parent] for parent in self._model.parents[1:])]
        names = list(zip(parents, self._frames, strict=True))[self._rows]

        def build(stamp: Time, numbers: Sequence[float]) -> TFMessage:
            edges = (
                edge(Header(stamp=stamp, frame_id=parent), child, numbers[7 * i : 7 * i + 7])
                for i, (parent, child) in enumerate(names)
            )
            return TFMessage(transforms=list(edges))

        return Template(build, 7 * len(names))


def edge(header: Header, child: str, pose: Sequence[float]) -> TransformStamped:
    """Return the transform of a position and an xyzw quaternion."""
    message = TransformStamped(header=header, child_frame_id=child)
    shift = message.transform.translation
    turn = message.transform.rotation
    shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w = pose
    return message


def publish_description(node: Node, side: str, model: RobotModel) -> None:
    """Publish a hand's URDF, or with the side `body` or `arm` a whole robot's, for every later subscriber too."""
    topic = f"{'hand/' * (side in SIDES)}{side}/robot_description"
    node.create_publisher(String, topic, LATCHED).publish(String(data=model.description))


def publish_identity(node: Node, parent: str, child: str) -> Publisher:
    """Make two frames the same, for every later subscriber too, until the publisher is destroyed."""
    publisher = node.create_publisher(TFMessage, "/tf_static", LATCHED)
    header = Header(stamp=Time(nanosec=OWN_STATIC_STAMP_NS), frame_id=parent)
    publisher.publish(TFMessage(transforms=[edge(header, child, _IDENTITY)]))
    return publisher
