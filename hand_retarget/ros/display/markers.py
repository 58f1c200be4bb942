"""The human hand, as markers."""

from __future__ import annotations

import time

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from hand_retarget.core.transforms import Array
from hand_retarget.human.keypoints import BONES

KEYPOINTS = "keypoints"
"""The namespace of the marker that has the human hand's points."""
LIFETIME_NS = 500_000_000
"""How long RViz shows a human hand that no other follows."""
RESEND_S = 1.0
"""How often a latched marker is published again. RViz forgets it whenever it is reset, or its clock jumps back."""
_MARKER_PERIOD_S = 0.03
_SKIN = ColorRGBA(r=0.95, g=0.55, b=0.2, a=1.0)


class HumanMarkers:
    """Publishes the keypoints and the bones between them, at a screen's rate and only while someone listens."""

    def __init__(self, node: Node, side: str) -> None:
        self._publisher = node.create_publisher(MarkerArray, f"hand/{side}/markers", 1)
        self._due_s = 0.0
        self._joints = _marker(KEYPOINTS, Marker.SPHERE_LIST, 0.009)
        self._bones = _marker("bones", Marker.LINE_LIST, 0.003)

    def publish(self, keypoints: Array, header: Header) -> None:
        """Draw a tracked hand. It fades by itself when no other follows."""
        if time.monotonic() < self._due_s or not self._publisher.get_subscription_count():
            return
        self._due_s = time.monotonic() + _MARKER_PERIOD_S
        points = [Point(x=x, y=y, z=z) for x, y, z in keypoints.tolist()]
        self._joints.points = points
        self._bones.points = [points[end] for bone in BONES for end in bone]
        self._joints.header = header
        self._bones.header = header
        self._publisher.publish(MarkerArray(markers=[self._joints, self._bones]))


def _marker(name: str, kind: int, size_m: float) -> Marker:
    marker = Marker(ns=name, type=kind, color=_SKIN, lifetime=Duration(nanosec=LIFETIME_NS))
    marker.scale.x = size_m
    if kind != Marker.LINE_LIST:  # RViz warns of a line with more than a width.
        marker.scale.y = size_m
        marker.scale.z = size_m
    return marker
