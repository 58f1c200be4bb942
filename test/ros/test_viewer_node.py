"""What the viewer node draws of the topics that it hears. It runs in the test's process, and the test publishes."""

import time

import numpy as np
import pytest
import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import Vector3
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from hand_retarget import gesture_keypoints
from hand_retarget.core.transforms import from_xyz_rpy
from hand_retarget.display.scene import RobotPose, robot_pieces
from hand_retarget.robot.robot import load_robot
from hand_retarget.ros.display.frames import edge
from hand_retarget.ros.display.markers import HumanMarkers
from hand_retarget.ros.messages import as_pose
from hand_retarget.ros.nodes.viewer import ArmViewerNode, ViewerNode

PATIENCE_S = 120


class Watched:
    """A viewer node, with the pieces that it drew last."""

    def __init__(self, node):
        self.node = node
        self.pieces = []
        self._publishers = {}
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)
        node._view.draw = self._draw

    def _draw(self, pieces):
        self.pieces = pieces

    def repeat(self, topic, message):
        """Publish a message again and again, in place of the topic's last one."""
        if topic in self._publishers:
            self.node.destroy_timer(self._publishers[topic])
        publisher = self.node.create_publisher(type(message), topic, 10)
        self._publishers[topic] = self.node.create_timer(0.05, lambda: publisher.publish(message))

    def report(self, name, message):
        self.repeat("/diagnostics", DiagnosticArray(status=[DiagnosticStatus(name=name, message=message)]))

    def until(self, condition):
        deadline_s = time.monotonic() + PATIENCE_S
        while not condition():
            assert time.monotonic() < deadline_s, "It never happened."
            self._executor.spin_once(timeout_sec=0.01)

    def has_human(self):
        return any(piece.pose.ndim == 3 for piece in self.pieces)

    def ends_with(self, pose):
        """Whether the last pieces are those of a robot in this pose."""
        wanted = [piece.pose for piece in robot_pieces(pose, "visual")]
        drawn = [piece.pose for piece in self.pieces[-len(wanted) :]]
        return len(drawn) == len(wanted) and np.allclose(drawn, wanted)


@pytest.fixture
def watch():
    nodes = []

    def start(kind, physics=False):
        arguments = ["--ros-args", "-p", "browser_port:=0", "-p", f"physics:={physics}"]
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
        nodes.append(kind())
        return Watched(nodes[-1])

    yield start
    for node in nodes:
        node.close()
        node.destroy_node()
    rclpy.try_shutdown()


def bent(robot):
    """Return a pose that is not the robot's home, and its message."""
    positions = robot.home + 0.2
    return positions, JointState(name=robot.model.joint_names, position=positions.tolist())


def test_the_human_hand_shows_only_while_it_is_tracked(watch):
    viewer = watch(ViewerNode)
    markers = HumanMarkers(viewer.node, "right")
    viewer.node.create_timer(0.05, lambda: markers.publish(gesture_keypoints(0.0, "right"), Header()))
    viewer.report("hand_retarget: right tracking", "ok: Tracking.")
    viewer.until(viewer.has_human)
    viewer.report("hand_retarget: right tracking", "frozen: The tracker repeats one pose.")
    viewer.until(lambda: not viewer.has_human())
    assert "frozen" in viewer.node._view._statuses.content


def test_an_arm_is_drawn_in_its_pose_with_its_status_and_its_clutch(watch):
    viewer = watch(ArmViewerNode)
    robot = load_robot("simple_arm")
    positions, message = bent(robot)
    viewer.repeat("arm/joint_states", message)
    viewer.report("hand_retarget: right arm", "blocked: The arm stops short.")
    viewer.until(lambda: viewer.ends_with(RobotPose(robot, positions)))
    viewer.until(lambda: "blocked" in viewer.node._view._statuses.content)
    assert viewer.node.get_name() == "arm_viewer"
    assert len(viewer.node._clutch_buttons) == 1


def test_a_simulated_hand_is_drawn_where_the_simulator_has_it_over_its_table(watch):
    viewer = watch(ViewerNode, physics=True)
    robot = load_robot("inspire")
    positions, message = bent(robot)
    table = Marker(
        type=Marker.CUBE, pose=as_pose(np.array([4.0, 0, 1, 0, 0, 0, 1])), scale=Vector3(x=1.0, y=1.0, z=0.1)
    )
    root = edge(Header(frame_id="world"), "right/physics/base", [4.0, 0.0, 1.3, 0.0, 0.0, 0.0, 1.0])
    viewer.repeat("hand/right/scene", MarkerArray(markers=[table]))
    viewer.repeat("hand/right/measured_joint_states", message)
    viewer.repeat("/tf", TFMessage(transforms=[root]))
    viewer.until(lambda: viewer.ends_with(RobotPose(robot, positions, from_xyz_rpy((0.0, 0.0, 0.3)))))
    assert not viewer.node._clutch_buttons
