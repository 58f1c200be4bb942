"""The object of `grasp` mode: its pose in, and its mesh and frame out to RViz."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from geometry_msgs.msg import PoseStamped
from std_msgs.msg import ColorRGBA, Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker

from hand_retarget.core.transforms import Array
from hand_retarget.formats.messages import read_object_pose
from hand_retarget.human.source import Source
from hand_retarget.robot.geometry.objects import OBJECT_RGBA
from hand_retarget.ros.base_node import LATCHED, NEWEST, BaseNode
from hand_retarget.ros.display.frames import edge
from hand_retarget.ros.display.markers import RESEND_S
from hand_retarget.ros.inputs.keypoints import Frame


class HeldObject:
    """The newest pose stands until another comes, so an object at rest need be stated only once."""

    def __init__(self, node: BaseNode, side: str, mesh: Path, source: Source) -> None:
        source.check_serves_objects()
        self._source = source
        self._frame = f"{side}/object"
        self._pose = np.full(7, np.nan)
        self._frame_id = ""
        self._tf = node.create_publisher(TFMessage, "/tf", 100)
        marker = Marker(header=Header(frame_id=self._frame), ns="object", type=Marker.MESH_RESOURCE)
        marker.mesh_resource = mesh.as_uri()
        marker.frame_locked = True
        red, green, blue, alpha = OBJECT_RGBA
        marker.color = ColorRGBA(r=red, g=green, b=blue, a=alpha)
        marker.scale.x = 1.0
        marker.scale.y = 1.0
        marker.scale.z = 1.0
        markers = node.create_publisher(Marker, f"hand/{side}/object", LATCHED)
        markers.publish(marker)
        node.every(RESEND_S, lambda: markers.publish(marker))
        self._poses = node.create_subscription(PoseStamped, f"hand/{side}/object_pose", self._on_pose, NEWEST)

    def pose_for(self, frame: Frame) -> tuple[tuple[Array, Array] | None, str]:
        """Return the pose to solve a frame with, or else the reason that there is none."""
        with self._poses.handle:  # The executor may wake for the hand, and overlook a pose that came just before it.
            waiting = self._poses.handle.take_message(PoseStamped, False)
            if waiting:
                self._on_pose(waiting[0])
        if frame.frame_id and self._frame_id and frame.frame_id != self._frame_id:
            return None, f"The object is in {self._frame_id!r} and the hand in {frame.frame_id!r}. Use one frame."
        return (self._pose[:3], self._pose[3:]), ""

    def publish(self, header: Header) -> None:
        """Publish the object's frame."""
        if np.isfinite(self._pose).all():
            self._tf.publish(TFMessage(transforms=[edge(header, self._frame, self._pose.tolist())]))

    def _on_pose(self, message: PoseStamped) -> None:
        self._pose = self._source.object_poses_to_ros(read_object_pose(message)[None])[0]
        self._frame_id = message.header.frame_id.lstrip("/")
