"""What RViz draws: the robot's description and TF, and markers for the human hand."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import Point, TransformStamped
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, Header, String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from hand_retarget.human.keypoints import BONES
from hand_retarget.robot.model import RobotModel
from hand_retarget.robot.transforms import Array
from hand_retarget.ros.cdr import Template
from hand_retarget.ros.program import LATCHED
from hand_retarget.tracking.retargeter import Result

if TYPE_CHECKING:
    from hand_retarget.body.retargeter import BodyResult

_MARKER_PERIOD_S = 0.03
_MARKER_LIFETIME = Duration(nanosec=500_000_000)
_SKIN = ColorRGBA(r=0.95, g=0.55, b=0.2, a=1.0)


class RobotFrames:
    """Publishes the links on `/tf` as `<side>/<link>`, with the description, and the root link in the input's frame."""

    def __init__(self, node: Node, side: str, model: RobotModel, links: bool, wrist: bool, topic: str = "") -> None:
        self._model = model
        self._publisher = node.create_publisher(TFMessage, "/tf", 100) if links or wrist else None
        if links:
            description = node.create_publisher(String, topic or f"hand/{side}/robot_description", LATCHED)
            description.publish(String(data=model.description))
        self._frames = [f"{side}/{link}" for link in model.link_names]
        self._rows = slice(0 if wrist else 1, None if links else 1)
        self._template, self._last = lru_cache(maxsize=4)(self._new_template), b""

    def publish(self, result: Result | BodyResult, header: Header) -> None:
        """Publish a pose."""
        if self._publisher:
            poses = self._model.local_poses(result.joint_positions)
            poses[0, :3], poses[0, 3:] = result.base_position, result.base_quaternion
            self._last = self._template(header.frame_id).filled(header.stamp, poses[self._rows])
            self._publisher.publish(self._last)

    def repeat(self) -> None:
        """Publish the last pose again, for listeners that have just started."""
        if self._publisher:
            self._publisher.publish(self._last)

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
    shift, turn = message.transform.translation, message.transform.rotation
    shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w = pose
    return message


class HumanMarkers:
    """Publishes the keypoints and the bones between them, at a screen's rate and only while someone listens."""

    def __init__(self, node: Node, side: str) -> None:
        self._publisher = node.create_publisher(MarkerArray, f"hand/{side}/markers", 1)
        self._due_s = 0.0
        self._joints = _marker("keypoints", Marker.SPHERE_LIST, 0.009)
        self._bones = _marker("bones", Marker.LINE_LIST, 0.003)

    def publish(self, keypoints: Array, header: Header) -> None:
        """Draw a tracked hand. It fades by itself when no other follows."""
        if time.monotonic() < self._due_s or not self._publisher.get_subscription_count():
            return
        self._due_s = time.monotonic() + _MARKER_PERIOD_S
        points = [Point(x=x, y=y, z=z) for x, y, z in keypoints.tolist()]
        self._joints.points, self._bones.points = points, [points[end] for bone in BONES for end in bone]
        self._joints.header = self._bones.header = header
        self._publisher.publish(MarkerArray(markers=[self._joints, self._bones]))


def _marker(name: str, kind: int, size_m: float) -> Marker:
    marker = Marker(ns=name, type=kind, color=_SKIN, lifetime=_MARKER_LIFETIME)
    marker.scale.x = size_m
    if kind != Marker.LINE_LIST:  # RViz warns of a line with more than a width.
        marker.scale.y = marker.scale.z = size_m
    return marker
