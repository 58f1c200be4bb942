"""The topics of `hardware:=physics`: the wrist's pose in, and the simulated hand, table and objects out."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseArray
from std_msgs.msg import ColorRGBA, Header
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from hand_retarget.core.status import Status
from hand_retarget.formats.bags.transforms import edges_in
from hand_retarget.hardware.inspire.simulation.physics import PhysicsHand, Snapshot
from hand_retarget.retargeting.retargeter import Result
from hand_retarget.robot.geometry.objects import OBJECT_RGBA
from hand_retarget.ros.base_node import BaseNode, Inbox
from hand_retarget.ros.diagnostics import Reporter
from hand_retarget.ros.display.frames import RobotFrames, edge
from hand_retarget.ros.driving.table_camera import TableCamera
from hand_retarget.ros.messages import as_pose

TABLE_M = (0.8, 1.0, 0.02)
TABLE_RGBA = (0.76, 0.68, 0.56, 1.0)
"""As it is drawn. The simulated table has no edge."""
_AIM_S = 1 / 120
_SHOW_S = 1 / 30


class TableTopics:
    """The wrist follows whichever transform places the hand's root link: the hand node's, or an arm's."""

    def __init__(self, node: BaseNode, side: str, hand: PhysicsHand) -> None:
        self._hand = hand
        self._now = node.get_clock().now
        self._frame_id = ""
        self._root = f"{side}/{hand.model.link_names[0]}"
        self._tf = Inbox(node, TFMessage, "/tf", 100, raw=True)
        self._frames = RobotFrames(node, f"{side}/physics", hand.model)
        self._table_frame = f"{side}/table"
        self._table_tf = node.create_publisher(TFMessage, "/tf", 100)
        self._poses = node.create_publisher(PoseArray, f"hand/{side}/object_poses", 10)
        self._scene = node.create_publisher(MarkerArray, f"hand/{side}/scene", 1)
        self._reporter = Reporter(node, f"hand_retarget: {side} physics", "mujoco")
        self._seen = (0.0, 0)
        self._camera = TableCamera(node, side, hand)
        node.create_service(Trigger, f"hand/{side}/reset_objects", self._on_reset)
        node.every(_AIM_S, self._aim)
        node.every(_SHOW_S, self._show)
        node.every(1.0, self._report)

    def _aim(self) -> None:
        """The table is laid only once the hand is driven, since an idle hand's wrist is not yet the operator's."""
        edges = (one for raw, _ in self._tf.take() if self._root.encode() in raw for one in edges_in(raw))
        wrists = [one for one in edges if one.child == self._root and _is_pose(one.pose)]
        if wrists and self._hand.is_driven:
            self._frame_id = wrists[-1].parent
            self._hand.aim(np.array(wrists[-1].pose))

    def _show(self) -> None:
        if world := self._hand.snapshot():
            header = Header(stamp=self._now().to_msg(), frame_id=self._frame_id)
            self._frames.publish(Result(world.joint_positions, world.base[:3], world.base[3:], Status.OK), header)
            table = edge(header, self._table_frame, [*world.table.tolist(), 0.0, 0.0, 0.0, 1.0])
            self._table_tf.publish(TFMessage(transforms=[table]))
            self._poses.publish(PoseArray(header=header, poses=list(map(as_pose, world.object_poses))))
            self._camera.publish(world, header)
            if self._scene.get_subscription_count():
                self._scene.publish(MarkerArray(markers=list(self._markers(world, header))))

    def _markers(self, world: Snapshot, header: Header) -> Iterator[Marker]:
        middle = np.array([*world.table[:2], world.table[2] - TABLE_M[2] / 2, 0.0, 0.0, 0.0, 1.0])
        yield _marker(Marker(header=header, ns="table", type=Marker.CUBE, pose=as_pose(middle)), TABLE_M, TABLE_RGBA)
        for one, pose in zip(self._hand.objects, world.object_poses, strict=True):
            marker = Marker(header=header, ns=one.mesh.path.name, type=Marker.MESH_RESOURCE, pose=as_pose(pose))
            marker.mesh_resource = one.mesh.path.as_uri()
            yield _marker(marker, (1.0, 1.0, 1.0), OBJECT_RGBA)

    def _report(self) -> None:
        lost_s, blow_ups = self._seen
        self._seen = (self._hand.lost_s, self._hand.blow_ups)
        level = DiagnosticStatus.WARN
        message = "waiting: The table is laid once the enabled hand follows a pose."
        if self._hand.blow_ups > blow_ups:
            message = "blew_up: The simulation became unstable, so the objects were put back. Check their meshes."
        elif self._hand.lost_s > lost_s + 0.1:
            message = "slow: The simulation is behind real time. Close other programs, or use a simpler mesh."
        elif self._frame_id:
            level = DiagnosticStatus.OK
            message = "ok: The simulation keeps real time."
        self._reporter.publish(level, message, {"lost_s": f"{self._hand.lost_s:.2f}"})

    def _on_reset(self, _: object, response: Trigger.Response) -> Trigger.Response:
        self._aim()
        response.success = self._hand.reset()
        response.message = "The objects stand under the hand." if response.success else "The hand has had no pose yet."
        return response


def _is_pose(values: tuple[float, ...]) -> bool:
    return bool(np.isfinite(values).all() and any(values[3:]))


def _marker(marker: Marker, size: tuple[float, float, float], rgba: tuple[float, ...]) -> Marker:
    marker.scale.x, marker.scale.y, marker.scale.z = size
    marker.color = ColorRGBA(**dict(zip("rgba", rgba, strict=True)))
    return marker
