"""The simulator's topics: the wrist's target in, and the simulated hand, table and objects out."""

from __future__ import annotations

import numpy as np
from geometry_msgs.msg import PoseArray, Vector3
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from hand_retarget.core.status import Status
from hand_retarget.core.transforms import Array
from hand_retarget.formats.bags.transforms import edges_in
from hand_retarget.retargeting.retargeter import Result
from hand_retarget.robot.geometry.objects import OBJECT_RGBA
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.ros.base_node import Inbox
from hand_retarget.ros.display.frames import RobotFrames, edge
from hand_retarget.ros.messages import as_pose
from hand_retarget.sim.objects import RigidObject
from hand_retarget.sim.rows import OBJECT_POSES, Row, base_track, joints_track

TABLE_M = (0.8, 1.0, 0.02)
"""The table's size as it is drawn. The simulated table has no edge."""
TABLE_RGBA = (0.76, 0.68, 0.56, 1.0)
_UPRIGHT = (0.0, 0.0, 0.0, 1.0)


class WristTarget:
    """Hears whichever transform places a hand's root link: the hand node's, or an arm's."""

    def __init__(self, node: Node, hand: RobotHand) -> None:
        self._root = f"{hand.side}/{hand.model.link_names[0]}"
        self._tf = Inbox(node, TFMessage, "/tf", 100, raw=True)

    def take(self) -> tuple[str, Array] | None:
        """Return the frame and the pose of the newest target, if any has come since the last call."""
        newest = None
        for raw, _ in self._tf.take():
            if self._root.encode() not in raw:  # Most messages are not worth decoding.
                continue
            for transform in edges_in(raw):
                pose = np.array(transform.pose)
                if transform.child == self._root and np.isfinite(pose).all() and np.linalg.norm(pose[3:]) > 0.0:
                    newest = (transform.parent, pose)
        return newest


class ScenePublisher:
    """Publishes the simulated links and the table on `/tf`, the objects' poses, and markers that draw the scene."""

    def __init__(self, node: Node, hand: RobotHand, objects: list[RigidObject]) -> None:
        side = hand.side
        self._side = side
        self._objects = objects
        self._links = RobotFrames(node, f"{side}/physics", hand.model)
        self._tf = node.create_publisher(TFMessage, "/tf", 100)
        self._poses = node.create_publisher(PoseArray, f"hand/{side}/object_poses", 10)
        self._markers = node.create_publisher(MarkerArray, f"hand/{side}/scene", 1)

    def publish(self, row: Row, table: Array, header: Header) -> None:
        """Publish a world's row. `table` is the middle of the table's top."""
        base = row[base_track(self._side)]
        self._links.publish(Result(row[joints_track(self._side)], base[:3], base[3:], Status.OK), header)
        table_edge = edge(header, f"{self._side}/table", [*table.tolist(), *_UPRIGHT])
        self._tf.publish(TFMessage(transforms=[table_edge]))
        self._poses.publish(PoseArray(header=header, poses=[as_pose(pose) for pose in row[OBJECT_POSES]]))
        if self._markers.get_subscription_count():
            markers = [_table_marker(table, header)]
            for rigid, pose in zip(self._objects, row[OBJECT_POSES], strict=True):
                markers.append(_object_marker(rigid, pose, header))
            self._markers.publish(MarkerArray(markers=markers))


def _table_marker(table: Array, header: Header) -> Marker:
    length_m, width_m, thickness_m = TABLE_M
    middle = np.array([table[0], table[1], table[2] - thickness_m / 2, *_UPRIGHT])
    return Marker(
        header=header,
        ns="table",
        type=Marker.CUBE,
        pose=as_pose(middle),
        scale=Vector3(x=length_m, y=width_m, z=thickness_m),
        color=_colour(TABLE_RGBA),
    )


def _object_marker(rigid: RigidObject, pose: Array, header: Header) -> Marker:
    return Marker(
        header=header,
        ns=rigid.mesh.path.name,
        type=Marker.MESH_RESOURCE,
        mesh_resource=rigid.mesh.path.as_uri(),
        pose=as_pose(pose),
        scale=Vector3(x=1.0, y=1.0, z=1.0),
        color=_colour(OBJECT_RGBA),
    )


def _colour(rgba: tuple[float, ...]) -> ColorRGBA:
    red, green, blue, alpha = rgba
    return ColorRGBA(r=red, g=green, b=blue, a=alpha)
