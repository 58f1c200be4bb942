"""Hands behind their makers' drivers, against mocks of those."""

import time

import numpy as np
import pytest
from interfaces import build_interfaces, use_interfaces
from mishaps import FINGERS_OVERLAP_M, HandJudge
from rig import FIST, count_map
from ros_robots import Diagnostics, Robot, enable, greatest_rates
from sensor_msgs.msg import JointState, PointCloud2
from std_srvs.srv import SetBool, Trigger

from hand_retarget import gesture_keypoints
from hand_retarget.robot.controller import JointMap
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile
from hand_retarget.ros.launching.hands import plan_any_hand
from hand_retarget.ros.messages import header, points_message

DAY_S = 86_400


class Policy:
    """Sends `target`, the driven joints, at 50 Hz."""

    def __init__(self, probe, names, target, late_s=0.0):
        self.target = target
        publisher = probe.publisher(JointState, "/hand/right/joint_states")

        def send():
            position = np.asarray(self.target, float).tolist()
            publisher.publish(JointState(header=header(time.time() - late_s), name=names, position=position))

        self.timer = probe.node.create_timer(0.02, send)


def launch(start_node, **arguments):
    for process in plan_any_hand({"rviz": "false", "hardware": "driver", **arguments}):
        start_node(process.executable, **process.parameters)


def play_gestures(probe, side, speed):
    publisher = probe.publisher(PointCloud2, f"/hand/{side}/points")
    played = []

    def send():
        played.append(gesture_keypoints(speed * len(played) / 60, side))
        publisher.publish(points_message(played[-1] + 1e-6 * (len(played) % 7), time.time()))

    probe.node.create_timer(1 / 60, send)
    return played


@pytest.fixture(scope="session")
def leap_messages(tmp_path_factory):
    return build_interfaces("leap_hand", tmp_path_factory.mktemp("leap_hand"))


def test_a_leap_hand_gets_its_order_and_offset_and_its_failed_read_is_not_believed(
    leap_messages, workspace, monkeypatch, start_node, probe, shared
):
    use_interfaces(leap_messages, workspace, monkeypatch)
    from leap_hand.srv import LeapPosition

    def read(_, answer):
        answer.position = robot.position.tolist() if has_read else [0.0] * 16
        return answer

    has_read = False
    robot = Robot(probe, "joint_state", map(str, range(16)), np.full(16, np.pi + 0.2), 8.0, 200.0, "/cmd_leap")
    probe.node.create_service(LeapPosition, "/leap_position", read)
    launch(start_node, robot="leap", urdf=str(shared / "robots/leap/leap_hand_right.urdf"))
    play_gestures(probe, "right", speed=0.0)
    joints = probe.listen(JointState, "/hand/right/joint_states")
    Diagnostics(probe).says("far outside its limits")
    assert not probe.call(SetBool, "/hand/right/enable", data=True).success
    assert not robot.commands

    def wanted():
        return np.array([joints[-1].position[joints[-1].name.index(str(i))] for i in range(16)]) + np.pi

    has_read = True
    enable(probe, "/hand/right")
    probe.until(lambda: np.abs(robot.position - wanted()).max() < 0.01)
    assert robot.commands[0] == pytest.approx(np.pi + 0.2, abs=1e-3)
    assert len(robot.commands) > 5


def test_an_allegros_digits_go_around_each_other_and_outlive_bad_targets(start_node, probe, shared):
    urdf = shared / "robots/allegro/allegro_hand_right.urdf"
    profile = load_profile("allegro")
    hand = load_hand(profile, "right", urdf)
    joints = JointMap(hand.model, profile.drivers["right"])
    judge = HandJudge(hand)
    fist = np.array([0, 1.32, 1.69, 1.07, 0, 1.52, 1.67, 1.09, 0, 1.55, 1.62, 1.08, 0.98, 0.68, 0.85, 0.84])
    opened = np.array([0.21, 0, 0, 0, 0.1, 0, 0, 0, 0, 0.04, 0, 0, 0.55, 0.05, 0.57, 0.06])
    assert max(map(judge.overlap_m, np.linspace(opened, fist, 50))) > 0.005

    topic = f"/{profile.drivers['right'].controller}/commands"
    robot = Robot(probe, "forward_position", joints.names, joints.to_driver(opened), 8.0, 200.0, topic)
    start_node("hand_controller_node", robot="allegro", urdf=str(urdf), hardware="driver")
    policy = Policy(probe, hand.model.driven_names, fist)
    commanded = probe.listen(JointState, "/hand/right/commanded_joint_states")
    diagnostics = Diagnostics(probe)
    enable(probe, "/hand/right")
    probe.until(lambda: np.abs(robot.position - joints.to_driver(fist)).max() < 0.05)
    for bad, words in ((opened * np.nan, "no position"), (np.degrees(opened), "far outside")):
        policy.target = bad
        diagnostics.says(words)
    policy.target = opened
    probe.until(lambda: np.abs(robot.position - joints.to_driver(opened)).max() < 0.01)
    assert max(judge.overlap_m(joints.from_driver(joints.names, one)) for one in robot.commands) < FINGERS_OVERLAP_M
    assert (greatest_rates(commanded, 1 / 60)[1:] <= (100.001, 6000.1)).all()


@pytest.mark.parametrize("side", ["left", "right"])
def test_the_svhs_driver_takes_every_point(start_node, probe, shared, side):
    most = np.array([0.97, 0.99, 1.33, 0.8, 1.33, 0.8, 0.98, 0.98, 0.58])
    layout = load_profile("svh").drivers[side]
    names = [joint.name for joint in layout.joints]
    robot = Robot(probe, "trajectory", names, np.full(9, 0.05), 2.0, 200.0, f"/{side}_hand/joint_trajectory")
    points = []
    robot.accepts = lambda positions: points.append(positions) is None
    launch(start_node, robot="svh", side=side, urdf=str(shared / f"robots/schunk_svh/schunk_svh_hand_{side}.urdf"))
    play_gestures(probe, side, speed=0.5)
    enable(probe, f"/hand/{side}")
    probe.until(lambda: robot.position[6] > 0.95)
    assert np.min(points) >= 0.0
    assert (np.max(points, axis=0) <= most).all()
    assert robot.controller.rejected == 0


@pytest.mark.parametrize("is_enabled_first", [True, False])
def test_day_old_stamps_are_not_followed_even_as_the_first_input(start_node, probe, is_enabled_first):
    start_node("inspire_driver_node", hardware="sim", link_timeout_s=60.0)
    measured = probe.listen(JointState, "/hand/right/measured_joint_states")
    diagnostics = Diagnostics(probe)
    if is_enabled_first:
        enable(probe, "/hand/right")
    fist = count_map().to_joints(FIST)
    Policy(probe, list(fist), list(fist.values()), late_s=DAY_S)
    if not is_enabled_first:
        probe.pause(0.5)
        enable(probe, "/hand/right")
    diagnostics.says("replayed bag")
    probe.pause(0.5)
    assert np.ptp([state.position for state in measured], axis=0).max() == 0.0
    enable(probe, "/hand/right")
    probe.until(lambda: max(measured[-1].position) > 1.0)


def test_an_inspire_hand_behind_a_controller_is_never_sent_false_joint_states(start_node, probe):
    names = count_map().names
    fist = count_map().to_joints(FIST)
    closed = [fist[name] for name in names]
    robot = Robot(probe, "forward_position", names, closed, 3.0, 200.0)
    start_node("inspire_driver_node", hardware="forward_position", controller="c", controller_joints=",".join(names))
    Policy(probe, names, closed)
    diagnostics = Diagnostics(probe)
    enable(probe, "/hand/right")
    probe.until(lambda: robot.commands)
    forgotten = probe.node.create_publisher(JointState, "/joint_states", 10)
    probe.node.create_timer(0.01, lambda: forgotten.publish(JointState(name=names, position=[0.0] * 6)))
    diagnostics.says("leaps between two readings")
    probe.call(Trigger, "/hand/right/stop")
    assert not probe.call(SetBool, "/hand/right/enable", data=True).success
    assert np.abs(np.array(robot.commands) - closed).max() < 0.01
