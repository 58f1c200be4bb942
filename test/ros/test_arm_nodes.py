"""`arm.launch.py`'s nodes, the controllers and the trackers, against mocks of what is at their other ends."""

import os
import pty
import re
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
import tracker_mocks as mocks
from geometry_msgs.msg import PoseArray, PoseStamped
from sensor_msgs.msg import JointState, PointCloud2
from std_msgs.msg import Bool, Float64MultiArray
from std_srvs.srv import SetBool, Trigger
from trajectory_msgs.msg import JointTrajectory
from websockets.sync.client import connect

from hand_retarget.core.errors import ConfigError
from hand_retarget.formats.messages import read_object_pose, read_point_cloud, seconds
from hand_retarget.retargeting.arm.robot import load_arms
from hand_retarget.ros.base_node import LATCHED
from hand_retarget.ros.launching.arms import plan_arms
from hand_retarget.ros.launching.hands import plan_any_hand, plan_hands
from hand_retarget.ros.messages import keypoints_message, points_message

HAND = mocks.hand()


def launch(start_node, plan=plan_arms, **arguments):
    return {one.name: start_node(one.executable, **one.parameters) for one in plan({"rviz": "false", **arguments})}


class Robot:
    """A controller that is at its last command at once."""

    def __init__(self, probe, kind, topic, names, start):
        self.names, self.position, self.commands = list(names), np.array(start, float), []
        self._states = probe.node.create_publisher(JointState, "/joint_states", 10)
        probe.node.create_subscription(kind, topic, self._hear, 100)
        probe.node.create_timer(0.01, self._tell)

    def _hear(self, message):
        if isinstance(message, JointTrajectory):
            by_name = dict(zip(message.joint_names, message.points[0].positions, strict=True))
        else:
            by_name = dict(zip(self.names, getattr(message, "data", None) or message.position, strict=True))
        self.position = np.array([by_name[name] for name in self.names])
        self.commands.append(self.position)

    def _tell(self):
        self._states.publish(JointState(name=self.names[::-1], position=self.position[::-1].tolist()))
        self._states.publish(JointState(name=["another_robots_joint"], position=[1.0]))


class Operator:
    def __init__(self, probe, hand=HAND):
        self.shift, self.wanted, self.is_sending, rng = np.zeros(3), np.zeros(3), True, np.random.default_rng(0)
        publisher = probe.publisher(PointCloud2, "/hand/right/points")

        def send():
            self.shift += np.clip(self.wanted - self.shift, -0.003, 0.003)
            if self.is_sending:
                publisher.publish(points_message(hand + self.shift + rng.normal(0, 1e-5, hand.shape), time.time()))

        probe.node.create_timer(1 / 60, send)


def enable(probe, robot):
    deadline = time.monotonic() + 30
    while not (answer := probe.call(SetBool, f"{robot}/enable", data=True)).success:
        assert time.monotonic() < deadline, answer.message


@pytest.mark.parametrize(
    ("interface", "kind", "topic"),
    [("forward_position", Float64MultiArray, "commands"), ("trajectory", JointTrajectory, "joint_trajectory")],
)
def test_a_real_arm_moves_only_when_enabled_and_engaged_and_from_where_it_is(start_node, probe, interface, kind, topic):
    arm = load_arms("simple_arm")
    names, start = arm.arms.driven_names[::-1], (arm.home + 0.15)[::-1]
    robot = Robot(probe, kind, f"/arms/{topic}", names, start)
    launch(start_node, arm_hardware=interface, arm_controller="arms", arm_controller_joints=",".join(names))
    operator, targets = Operator(probe), probe.listen(PoseStamped, "/arm/right/target")
    probe.call(SetBool, "/arm/clutch", data=True)
    probe.pause(0.5)
    assert not robot.commands and not targets
    enable(probe, "/arm")
    probe.until(lambda: len(robot.commands) > 100)
    assert (robot.commands[0] == start).all() and np.abs(robot.position - start).max() < 0.05
    operator.wanted[:] = 0.0, 0.1, 0.05
    wanted = arm.flange("right", start[::-1])[:3, 3] + operator.wanted
    probe.until(lambda: np.abs(arm.flange("right", robot.position[::-1])[:3, 3] - wanted).max() < 0.002)
    assert targets[-1].header.frame_id == "base" and abs(seconds(targets[-1].header.stamp) - time.time()) < 5.0
    assert read_object_pose(targets[-1])[:3] == pytest.approx(wanted, abs=0.005)
    assert np.abs(np.diff(robot.commands, axis=0)).max() <= 3.0 * 0.05

    for halt in (lambda: setattr(operator, "is_sending", False), lambda: probe.call(Trigger, "/arm/stop")):
        halt(), probe.pause(0.8)
        count, operator.wanted[1] = len(robot.commands), -operator.wanted[1]
        probe.pause(1.2)
        assert len(robot.commands) == count
        operator.is_sending = True
        probe.pause(1.0)
        assert np.abs(arm.flange("right", robot.position[::-1])[:3, 3] - wanted).max() < 0.01


def test_a_pedal_and_a_key_work_the_clutch(start_node, probe, workspace):
    start_node("arm_retarget_node")
    engaged, pedal = probe.listen(Bool, "/arm/engaged", LATCHED), probe.publisher(Bool, "/arm/pedal")
    assert probe.exchange(pedal, Bool(data=True), engaged).data
    probe.node.destroy_publisher(pedal)
    probe.until(lambda: not engaged[-1].data)
    keyboard, terminal = pty.openpty()
    command = [sys.executable, "-m", "hand_retarget.ros.main", "teleop_keys_node"]
    with subprocess.Popen(command, stdin=terminal, env=workspace) as keys:
        try:
            probe.until(lambda: os.write(keyboard, b" ") and (probe.pause(0.2) or engaged[-1].data))
            os.write(keyboard, b"x")
            probe.until(lambda: not engaged[-1].data)
        finally:
            keys.terminate()


def test_the_arm_demo_lifts_the_block(start_node, probe):
    launch(start_node, hardware="physics", demo="true")
    poses = probe.listen(PoseArray, "/hand/right/object_poses")
    probe.until(lambda: poses and poses[-1].poses[0].position.z > 0.1, patience_s=120)
    assert poses[-1].poses[1].position.z < 0.06 and poses[-1].poses[0].position.x > 0.3


def test_a_leap_hand_gets_its_drivers_order_and_offset(start_node, probe, shared):
    urdf = shared / "robots/leap/leap_hand_right.urdf"
    robot = Robot(probe, JointState, "/cmd_leap", map(str, range(16)), np.full(16, np.pi + 0.2))
    launch(start_node, plan_any_hand, robot="leap", urdf=str(urdf), hardware="driver", state_topic="joint_states")
    Operator(probe)
    joints = probe.listen(JointState, "/hand/right/joint_states")
    probe.until(lambda: joints)
    assert not robot.commands
    enable(probe, "/hand/right")

    def wanted():
        return np.array([joints[-1].position[joints[-1].name.index(str(i))] for i in range(16)]) + np.pi

    probe.until(lambda: np.abs(robot.position - wanted()).max() < 0.01)
    assert robot.commands[0] == pytest.approx(np.pi + 0.2, abs=1e-3) and len(robot.commands) > 5


def test_the_page_and_the_streamer_reach_the_input_topic_in_ros_axes(start_node, probe):
    nodes = [start_node("hand_tracker_node", source=source, tracker_port=0) for source in ("webxr", "hts")]
    origin, query = re.search(r"Open (\S+)/\?(\S+)", nodes[0].await_output("Open").output).groups()
    port = int(re.search(r"UDP port (\d+)", nodes[1].await_output("UDP").output)[1])
    clouds, heads = probe.listen(PointCloud2, "/hand/right/points"), probe.listen(PoseStamped, "/head/pose")

    def arrives(send, shift):
        expected = HAND[mocks.COMMON] + shift
        probe.until(
            lambda: (
                (send(), probe.pause(0.05), clouds)[2]
                and np.allclose(read_point_cloud(clouds[-1]), expected, atol=1e-5)
            )
        )

    with connect(f"{origin.replace('http', 'ws')}/poses?{query}", origin=origin, proxy=None) as page:
        arrives(lambda: page.send(mocks.webxr_packet(HAND)), 0.0)
    with socket.socket(type=socket.SOCK_DGRAM) as app:
        arrives(lambda: app.sendto(b"?\n" + mocks.streamer_lines(HAND + 0.1).encode(), ("127.0.0.1", port)), 0.1)
    assert read_object_pose(heads[-1]) == pytest.approx((0, 0, 1.6, 0, 0, 0, 1))
    nodes[1].await_output("refused: A line has none of the labels")


@pytest.mark.parametrize(
    ("arguments", "topic", "points"),
    [
        ({"source": "isaac"}, "/xr_teleop/hand", mocks.y_up(np.vstack([0 * HAND, HAND]))),
        ({"topic": "/my/{side}", "units": "mm"}, "/my/right", 1000 * HAND),
    ],
)
def test_another_topic_moves_the_hand(start_node, probe, arguments, topic, points):
    publisher = probe.node.create_publisher(PoseArray, topic, 1)
    probe.node.create_timer(0.02, lambda: publisher.publish(keypoints_message(points, time.time())))
    launch(start_node, plan_hands, publish_wrist="true", **arguments)
    wrists = probe.listen(PoseStamped, "/hand/right/wrist")
    probe.until(lambda: wrists)
    assert read_object_pose(wrists[0])[:3] == pytest.approx(HAND[0])


@pytest.mark.parametrize(
    ("plan", "arguments", "words"),
    [
        (plan_arms, {"robot": "inspire"}, "init ROBOT.urdf --arm"),
        (plan_arms, {"arm_controller": "arms"}, "Add arm_hardware"),
        (plan_arms, {"source": "quest"}, "webxr"),
        (plan_hands, {"source": "webxr", "demo": "true"}, "one input"),
        (plan_hands, {"tracker_port": "1"}, "Add source"),
        (plan_any_hand, {"robot": "leap", "hardware": "serial"}, "inspire.launch.py"),
    ],
)
def test_arguments_that_cannot_work_are_refused(plan, arguments, words):
    with pytest.raises(ConfigError, match=words):
        plan(arguments)
