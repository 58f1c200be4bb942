"""What the viewer node hears from the other nodes. Large messages are decoded only if they are drawn."""

from __future__ import annotations

import time
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from hand_retarget.core.transforms import Array, from_poses
from hand_retarget.display.meshes import Piece, box
from hand_retarget.display.scene import RobotPose, object_piece
from hand_retarget.formats.bags.transforms import edges_in
from hand_retarget.formats.messages import read_object_pose, seconds
from hand_retarget.human.keypoints import KEYPOINT_COUNT
from hand_retarget.robot.geometry.objects import load_object
from hand_retarget.robot.robot import Robot
from hand_retarget.ros.base_node import NEWEST, Inbox
from hand_retarget.ros.display.frames import namespace_of
from hand_retarget.ros.display.markers import KEYPOINTS

_MOST_WAITING = 100
"""How many messages may come between two pictures, on a topic of which each one counts."""


class RobotWatcher:
    """Follows the joints of a whole robot, and its root if that floats.

    Args:
        node: The one that subscribes.
        robot: The same one as the node that moves it has.
        is_simulated: Whether to show a floating robot where the simulator has it, and not where it is sent.

    Attributes:
        is_heard: Whether any joint state has come.
    """

    def __init__(self, node: Node, robot: Robot, is_simulated: bool) -> None:
        self._robot = robot
        self._is_simulated = is_simulated and robot.floats
        self._joint_positions = robot.home
        self._measured: Array | None = None
        self._world_from_root = np.eye(4)
        self.is_heard = False
        namespace = namespace_of(robot.name)
        self._joint_states = Inbox(node, JointState, f"{namespace}/joint_states", NEWEST)
        self._measured_states = Inbox(node, JointState, f"{namespace}/measured_joint_states", NEWEST)
        prefix = f"{robot.name}/physics" if self._is_simulated else robot.name
        self._root_frame = f"{prefix}/{robot.model.link_names[0]}"
        self._tf = Inbox(node, TFMessage, "/tf", _MOST_WAITING, raw=True) if robot.floats else None

    def pose(self) -> RobotPose:
        """Return the robot as it was last heard of."""
        positions = self._take_joints(self._joint_states)
        if positions is not None:
            self._joint_positions = positions
            self.is_heard = True
        measured = self._take_joints(self._measured_states)
        if measured is not None:
            self._measured = measured
        self._take_root()
        if self._is_simulated and self._measured is not None:
            return RobotPose(self._robot, self._measured, self._world_from_root)
        return RobotPose(self._robot, self._joint_positions, self._world_from_root, self._measured)

    def _take_joints(self, inbox: Inbox) -> Array | None:
        for message, _ in inbox.take():
            if message.name == self._robot.model.joint_names and len(message.position) == len(message.name):
                return np.array(message.position)
        return None

    def _take_root(self) -> None:
        if self._tf is None:
            return
        name = f"{self._root_frame}\0".encode()
        mentions = [raw for raw, _ in self._tf.take() if name in raw]
        for raw in reversed(mentions):
            for edge in edges_in(raw):
                if edge.child == self._root_frame:
                    self._world_from_root = from_poses(edge.pose)
                    return


class OperatorWatcher:
    """Follows one hand node: the human hand that it retargets, and how soon its results come.

    Args:
        node: The one that subscribes.
        side: The hand.
        is_drawn: Whether to ask for keypoints, which the hand node sends only while somebody listens.

    Attributes:
        is_tracked: Set it to say whether the hand node's frames are good ones.
    """

    def __init__(self, node: Node, side: str, is_drawn: bool) -> None:
        self._clock = node.get_clock()
        self._keypoints: Array | None = None
        self._latencies_s: list[float] = []
        self.is_tracked = False
        self._markers = Inbox(node, MarkerArray, f"hand/{side}/markers", NEWEST) if is_drawn else None
        self._joint_states = Inbox(node, JointState, f"hand/{side}/joint_states", _MOST_WAITING)

    def keypoints(self) -> Array | None:
        """Return (21, 3): the human hand, while it is tracked."""
        if self._markers is None:
            return None
        for message, _ in self._markers.take():
            for marker in message.markers:
                if marker.ns == KEYPOINTS and len(marker.points) == KEYPOINT_COUNT:
                    self._keypoints = np.array([(point.x, point.y, point.z) for point in marker.points])
        return self._keypoints if self.is_tracked else None

    def take_latencies_s(self) -> list[float]:
        """Return the time from each pose's stamp to its joints' arrival here, for those since the last call."""
        latencies_s = self._latencies_s
        self._latencies_s = []
        return latencies_s

    def time_results(self) -> None:
        """Note the latencies of the joint states that have come. Their wait for this call does not count."""
        for message, information in self._joint_states.take():
            if self.is_tracked:
                received_ns = information["received_timestamp"] or time.time_ns()  # Some middleware leaves it zero.
                waited_ns = time.time_ns() - received_ns
                arrival_s = 1e-9 * (self._clock.now().nanoseconds - waited_ns)
                self._latencies_s.append(arrival_s - seconds(message.header.stamp))


class SimulatorWatcher:
    """Follows the markers of one hand's simulated world.

    Attributes:
        tables: Its table, once that is laid.
        objects: The objects on it.
    """

    def __init__(self, node: Node, side: str) -> None:
        self.tables: list[Piece] = []
        self.objects: list[Piece] = []
        self._reset = node.create_client(Trigger, f"hand/{side}/reset_objects")
        node.create_subscription(MarkerArray, f"hand/{side}/scene", self._on_scene, NEWEST)

    def reset_objects(self) -> None:
        """Ask the simulator to put its objects back."""
        self._reset.call_async(Trigger.Request())

    def _on_scene(self, scene: MarkerArray) -> None:
        self.tables = []
        self.objects = []
        for marker in scene.markers:
            pose = from_poses(read_object_pose(marker))
            if marker.type == Marker.CUBE:
                size_m = (marker.scale.x, marker.scale.y, marker.scale.z)
                colour = (marker.color.r, marker.color.g, marker.color.b)
                self.tables.append(Piece(box(size_m, colour), pose))
            elif marker.type == Marker.MESH_RESOURCE:
                file = Path(url2pathname(urlparse(marker.mesh_resource).path))
                self.objects.append(object_piece(load_object(file), pose))
