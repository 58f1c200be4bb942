"""A Panda behind the real ros2_control. It runs where that is installed and `HAND_RETARGET_ROS2_CONTROL` is set.

With `-s`, it prints the lags.
"""

import os
import time

import numpy as np
import pytest
import yaml
from geometry_msgs.msg import PoseStamped
from rclpy.duration import Duration
from ros_robots import Diagnostics, enable, engage, greatest_rates
from sensor_msgs.msg import JointState, PointCloud2
from servos import ForwardController, Servo, TrajectoryController
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import SetBool, Trigger
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from hand_retarget.formats.messages import read_object_pose, seconds
from hand_retarget.profiles.arm import init_arm
from hand_retarget.robot.arm.loading import load_arms
from hand_retarget.ros.launching.arms import plan_arms
from hand_retarget.ros.messages import points_message

if not os.environ.get("HAND_RETARGET_ROS2_CONTROL"):
    pytest.skip("set HAND_RETARGET_ROS2_CONTROL where ros2_control is installed", allow_module_level=True)

from ros2_control import Manager, lag_s, rows_of

FRANKAS_ACCELERATIONS = (15.0, 7.5, 10.0, 12.5, 15.0, 20.0, 20.0)


@pytest.fixture(scope="module")
def panda(shared, tmp_path_factory):
    profile = tmp_path_factory.mktemp("panda") / "panda.yaml"
    init_arm(shared / "robots/panda/urdf/panda.urdf", profile, None, None, None, False)
    return profile


class Quest:
    """Plays the recording's tracked frames to and fro. The hand is still until `speed` is set."""

    def __init__(self, probe, shared):
        take = np.load(shared / "data/headset/quest3_right.npz")
        self._t = take["t"][take["valid"]] - take["t"][take["valid"]][0]
        self._frames = take["keypoints"][take["valid"]].astype(float)
        self._publisher = probe.publisher(PointCloud2, "/hand/right/points")
        self._sent_s = time.monotonic()
        self._rng = np.random.default_rng(0)
        self.length_s = self._t[-1]
        self.played_s = 0.0
        self.speed = 0.0
        probe.node.create_timer(1 / 90, self._send)

    def _send(self):
        now_s = time.monotonic()
        self.played_s += self.speed * (now_s - self._sent_s)
        self._sent_s = now_s
        t = self.length_s - abs(self.played_s % (2 * self.length_s) - self.length_s)
        frame = np.array([np.interp(t, self._t, column) for column in self._frames.reshape(-1, 63).T]).reshape(21, 3)
        self._publisher.publish(points_message(frame + self._rng.normal(0, 1e-6, (21, 3)), time.time()))


def print_figures(arm, states, commanded, wrists):
    names = arm.arms.driven_names
    t, measured = rows_of(states, names)
    wrist_t = np.array([seconds(one.header.stamp) for one in wrists])
    wrist = np.gradient([read_object_pose(one)[:3] for one in wrists], wrist_t, axis=0)
    flange = np.gradient(arm.flange("right", measured[::5])[:, :3, 3], t[::5], axis=0)
    print(f"  from command to joint {1e3 * lag_s(*rows_of(commanded, names), t, measured):.0f} ms")
    print(f"  from wrist to flange {1e3 * lag_s(wrist_t, wrist, t[::5], flange):.0f} ms")
    changes = np.abs(np.diff(measured, 2, axis=0)).max(axis=1)
    print(
        "  change of step between cycles, mrad: median, p90, p99", (1e3 * np.percentile(changes, [50, 90, 99])).round(3)
    )


@pytest.mark.parametrize("has_frankas_limits", [False, True])
@pytest.mark.parametrize("interface", ["forward_position", "trajectory"])
def test_a_panda_is_enabled_follows_is_deactivated_and_stops(
    spawn, start_node, probe, shared, tmp_path, panda, interface, has_frankas_limits
):
    arm = load_arms(panda)
    names = arm.arms.driven_names
    manager = Manager(spawn, probe, tmp_path, interface, names, arm.home)
    arguments = {"arm_hardware": interface, "arm_controller": "c", "arm_controller_joints": ",".join(names)}
    most = 0.3 * arm.speeds.max(), 5.0, 250.0
    if has_frankas_limits:
        limits = [{"max_acceleration": one, "max_jerk": 500.0 * one} for one in FRANKAS_ACCELERATIONS]
        (tmp_path / "joint_limits.yaml").write_text(
            yaml.safe_dump({"joint_limits": dict(zip(names, limits, strict=True))})
        )
        arguments |= {"arm_joint_limits": str(tmp_path / "joint_limits.yaml"), "arm_speed_share": "1.0"}
        most = arm.speeds.max(), 20.0, 10_000.0
    for process in plan_arms({"robot": str(panda), "rviz": "false", "axes": "y_up", **arguments}):
        start_node(process.executable, **process.parameters)
    quest = Quest(probe, shared)
    commanded = probe.listen(JointState, "/arm/commanded_joint_states", 5000)
    wrists = probe.listen(PoseStamped, "/hand/right/wrist", 5000)
    diagnostics = Diagnostics(probe)
    diagnostics.says("the controller c is inactive")
    assert "inactive" in probe.call(SetBool, "/arm/enable", data=True).message

    manager.switch(True)
    enable(probe, "/arm")
    engage(probe)
    probe.until(lambda: len(commanded) > 120)
    assert (manager.position == arm.home).all()
    quest.speed = 1.0
    probe.until(lambda: quest.played_s > quest.length_s)
    assert not diagnostics.ever("fault")
    assert not diagnostics.ever("reconnected")
    assert np.ptp(rows_of(manager.states, names)[1], axis=0).max() > 0.5
    print(f"\n{interface}, with Franka's limits {has_frankas_limits}:")
    print_figures(arm, manager.states, commanded, wrists)

    manager.switch(False)
    diagnostics.says("reconnected")
    halted = manager.position
    manager.switch(True)
    probe.pause(1.0)
    assert (manager.position == halted).all()
    enable(probe, "/arm")
    engage(probe)
    probe.until(lambda: np.abs(manager.position - halted).max() > 0.2)
    assert probe.call(Trigger, "/arm/stop").success
    stopped = manager.position
    probe.pause(0.5)
    assert (manager.position == stopped).all()

    assert (greatest_rates(commanded, 0.01) <= np.multiply(most, 1.0001)).all()
    assert np.abs(np.diff(rows_of(manager.states, names)[1], axis=0)).max() < 0.05 * most[0]
    assert "ERROR" not in manager.process.output


def test_the_forward_mock_forgets_what_the_real_controller_does(spawn, probe, tmp_path):
    manager = Manager(spawn, probe, tmp_path, "forward_position", ["joint"], [0.0])
    publisher = probe.publisher(Float64MultiArray, "/c/commands")  # It is heard, though inactive.
    mock = ForwardController()
    mock.switch(False, None)
    for command, is_active in ((0.5, True), (0.7, None)):
        publisher.publish(Float64MultiArray(data=[command]))
        mock.hear([command])
        probe.pause(0.3)
        if is_active:
            manager.switch(True)
            mock.switch(True, None)
            probe.pause(0.3)
        setpoint = mock.update(0.0, 0.002, None)
        assert manager.position == (0.0 if setpoint is None else setpoint)
    assert manager.position == 0.7


@pytest.mark.parametrize(
    ("times_s", "positions", "velocities"),
    [
        ([1.0], [[0.5]], None),
        ([0.0, 0.4, 1.0], [[0.2], [0.3], [0.5]], [[0.0], [0.6], [0.0]]),
        ([0.0, 1.0], [[0.2], [0.5]], [[0.0], [0.1]]),
        ([0.5, 0.5], [[0.2], [0.5]], None),
    ],
    ids=["from the measured pose", "from time zero", "ends moving", "times repeat"],
)
def test_the_trajectory_mock_plays_what_the_real_controller_does(
    spawn, probe, tmp_path, times_s, positions, velocities
):
    offset = -0.1
    manager = Manager(spawn, probe, tmp_path, "trajectory", ["joint"], [0.0], offset)
    manager.switch(True)
    publisher = probe.publisher(JointTrajectory, "/c/joint_trajectory")
    before = manager.position
    points = [
        JointTrajectoryPoint(positions=at, velocities=velocity, time_from_start=Duration(seconds=t).to_msg())
        for t, at, velocity in zip(times_s, positions, velocities or [[]] * len(times_s), strict=True)
    ]
    manager.states.clear()
    publisher.publish(JointTrajectory(joint_names=["joint"], points=points))
    probe.pause(1.5)
    t, measured = rows_of(manager.states, ["joint"])
    is_changed = (measured != before)[:, 0]

    mock = TrajectoryController()
    mock.hear(times_s, positions, velocities)
    assert is_changed.any() == (not mock.rejected)
    servo = Servo(before, 1.0, 1.0)
    for at_s, real in zip(t[is_changed], measured[is_changed], strict=True):
        assert mock.update(at_s, 0.002, servo) + offset == pytest.approx(real, abs=0.01)
