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
_POSE_SIZE = len(_IDENTITY)


class RobotFrames:
    """Publishes a robot's links on `/tf`.

    Args:
        node: The one that publishes.
        prefix: Each link's frame is `<prefix>/<link>`.
        model: The robot's.
        links: Whether to publish each link in its parent's frame.
        wrist: Whether to publish the root link in the input's frame.
    """

    def __init__(self, node: Node, prefix: str, model: RobotModel, links: bool = True, wrist: bool = True) -> None:
        self._model = model
        self._publisher = node.create_publisher(TFMessage, "/tf", 100) if links or wrist else None
        self._frames = [f"{prefix}/{link}" for link in model.link_names]
        if self._publisher and FOLLOWED_LINK not in model.link_names:
            publish_identity(node, self._frames[0], f"{prefix}/{FOLLOWED_LINK}")
        first = 0 if wrist else 1  # The root is link 0.
        stop = len(self._frames) if links else 1
        self._published = slice(first, stop)
        self._template = lru_cache(maxsize=4)(self._new_template)

    def publish(self, result: Pose, header: Header) -> None:
        """Publish a pose."""
        if self._publisher:
            poses = self._model.local_poses(result.joint_positions)
            poses[0, :3] = result.base_position
            poses[0, 3:] = result.base_quaternion
            self._publisher.publish(self._template(header.frame_id).filled(header.stamp, poses[self._published]))

    def _new_template(self, frame_id: str) -> Template:
        parents = [frame_id, *(self._frames[parent] for parent in self._model.parents[1:])]
        names = list(zip(parents, self._frames, strict=True))[self._published]

        def build(stamp: Time, numbers: Sequence[float]) -> TFMessage:
            edges = []
            for place, (parent, child) in enumerate(names):
                pose = numbers[_POSE_SIZE * place : _POSE_SIZE * (place + 1)]
                edges.append(edge(Header(stamp=stamp, frame_id=parent), child, pose))
            return TFMessage(transforms=edges)

        return Template(build, _POSE_SIZE * len(names))


def edge(header: Header, child: str, pose: Sequence[float]) -> TransformStamped:
    """Return the transform of a position and an xyzw quaternion."""
    message = TransformStamped(header=header, child_frame_id=child)
    shift = message.transform.translation
    turn = message.transform.rotation
    shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w = pose
    return message


def namespace_of(part: str) -> str:
    """Return what the topics of a robot's part begin with: `hand/left`, `hand/right`, `arm` or `body`."""
    return f"hand/{part}" if part in SIDES else part


def publish_description(node: Node, name: str, model: RobotModel) -> None:
    """Publish the URDF of the robot of this name, for every later subscriber too."""
    publisher = node.create_publisher(String, f"{namespace_of(name)}/robot_description", LATCHED)
    publisher.publish(String(data=model.description))


def publish_identity(node: Node, parent: str, child: str) -> Publisher:
    """Make two frames the same, for every later subscriber too, until the publisher is destroyed."""
    publisher = node.create_publisher(TFMessage, "/tf_static", LATCHED)
    header = Header(stamp=Time(nanosec=OWN_STATIC_STAMP_NS), frame_id=parent)
    publisher.publish(TFMessage(transforms=[edge(header, child, _IDENTITY)]))
    return publisher
