import signal
import time

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from rig import FIST, OPEN, count_map, sent_angles
from rosbags.highlevel import AnyReader
from sensor_msgs.msg import JointState, PointCloud2
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import SetBool, Trigger
from trajectory_msgs.msg import JointTrajectory

from hand_retarget.hardware.inspire.simulation.hand import SimulatedHand
from hand_retarget.hardware.inspire.simulation.server import SimulatedServer
from hand_retarget.hardware.inspire.simulation.wire import SimulatedWire
from hand_retarget.human.gestures import gesture_keypoints
from hand_retarget.ros.messages import points_message

DRIVER = "inspire_driver_node"
HALF = [500, 400, 600, 700, 900, 800]


def command(counts, prefix=""):
    joints = count_map().to_joints(counts)
    return JointState(name=[prefix + name for name in joints], position=list(joints.values()))


def counts_of(message):
    return count_map().to_counts(message.name, message.position).round().tolist()


def stream(probe, publisher, build):
    return probe.node.create_timer(0.02, lambda: publisher.publish(build()))


def test_two_hands_on_one_bus_from_enable_to_shutdown_and_into_a_killed_bag(start_node, probe, tmp_path):
    right = SimulatedHand(remembers=10**5)
    left = SimulatedHand(HALF, remembers=10**5)
    with SimulatedServer(SimulatedWire("rtu", {1: right, 2: left})) as server:
        recorder = start_node("hand_recorder_node", side="both", record="bag").await_output("Recording")
        node = start_node(
            DRIVER, hardware="rtu", side="both", port=server.address.port, right_hand_id=1, left_hand_id=2
        )
        node.await_output("disabled: ")
        measured = {side: probe.listen(JointState, f"/hand/{side}/measured_joint_states") for side in ("left", "right")}
        forces = probe.listen(JointState, "/hand/left/forces")
        diagnostics = probe.listen(DiagnosticArray, "/diagnostics")
        target = [command(FIST)]
        stream(probe, probe.publisher(JointState, "/hand/right/joint_states", listeners=2), lambda: target[0])
        probe.pause(0.5)
        assert (counts_of(measured["left"][-1]), counts_of(measured["right"][-1])) == (HALF, OPEN.tolist())
        assert not right.writes and forces[-1].effort[0] == pytest.approx(0.0981)

        assert probe.call(SetBool, "/hand/right/enable", data=True).success
        probe.until(lambda: counts_of(measured["right"][-1]) == FIST.tolist())
        target[0] = JointState(name=target[0].name, position=[np.nan] * 12)
        node.await_output("following")
        probe.until(lambda: "holding" in node.output and "Send radians" in node.output)
        target[0] = command(OPEN)
        probe.until(lambda: counts_of(measured["right"][-1])[0] > 50)
        assert probe.call(Trigger, "/hand/right/stop").success
        probe.pause(0.4)
        stopped = counts_of(measured["right"][-1])
        assert stopped == sent_angles(right)[1][-1].tolist() and stopped[0] < 900
        values = {pair.key: pair.value for pair in diagnostics[-1].status[0].values}
        assert "38 C" in values["index"]

        killed_ns = time.time_ns()
        recorder.process.send_signal(signal.SIGKILL)
        assert node.interrupt() == 0 and not left.writes
    with AnyReader([tmp_path / "bag"]) as bag:
        newest = {one.topic: bag.deserialize(raw, one.msgtype) for one, _, raw in bag.messages()}
        assert killed_ns - bag.end_time < 1e9 and bag.message_count > 200
    assert counts_of(newest["/hand/left/measured_joint_states"]) == HALF
    assert {"/hand/right/joint_states", "/hand/right/commanded_joint_states"} < set(newest)
    assert start_node("hand_recorder_node", record="bag").wait() == 2


def test_a_killed_retargeter_leaves_the_hand_holding_and_a_new_one_resumes(start_node, probe):
    retargeter = start_node()
    driver = start_node(DRIVER, hardware="sim", sim_protocol="tcp", start_enabled=True)
    retargeter.await_output("Waiting")
    driver.await_output("holding")
    measured = probe.listen(JointState, "/hand/right/measured_joint_states")
    gesture_s = [1.8]
    poses = probe.publisher(PointCloud2, "/hand/right/points")
    rng = np.random.default_rng(0)

    def pose():
        tremor = rng.normal(0.0, 1e-5, (21, 3))  # A tracker that repeats a pose exactly is soon taken for frozen.
        return points_message(gesture_keypoints(gesture_s[0], "right") + tremor, time.time())

    stream(probe, poses, pose)
    probe.until(lambda: counts_of(measured[-1])[0] < 20)
    retargeter.process.kill()
    gesture_s[0] = 0.0
    probe.pause(1.0)
    assert counts_of(measured[-1])[0] < 20
    start_node()
    probe.until(lambda: counts_of(measured[-1])[0] > 950)


@pytest.mark.parametrize(
    ("hardware", "kind", "topic"),
    [("forward_position", Float64MultiArray, "commands"), ("trajectory", JointTrajectory, "joint_trajectory")],
)
def test_a_ros2_control_hand_is_ramped_in_the_controllers_joint_order(start_node, probe, hardware, kind, topic):
    joints = sorted(f"r_{name}" for name in count_map().names)
    node = start_node(
        DRIVER, hardware=hardware, controller="fingers", controller_joints=",".join(joints), joint_prefix="r_"
    )
    node.await_output("no fresh r_pinky_proximal_joint")
    sent = probe.listen(kind, f"/fingers/{topic}")
    state = command(HALF, "r_")

    def positions(message):
        return dict(zip(joints, message.points[0].positions if kind is JointTrajectory else message.data, strict=True))

    def follow():
        now = dict(zip(state.name, state.position, strict=True)) | (positions(sent[-1]) if sent else {})
        return JointState(name=list(now), position=list(now.values()))

    stream(probe, probe.publisher(JointState, "/joint_states"), follow)
    stream(probe, probe.publisher(JointState, "/hand/right/joint_states"), lambda: command(FIST))
    probe.until(lambda: "disabled" in node.output)
    assert not sent and probe.call(SetBool, "/hand/right/enable", data=True).success
    probe.until(lambda: sent and positions(sent[-1])["r_index_proximal_joint"] > 1.469)
    index = [positions(message)["r_index_proximal_joint"] for message in sent]
    assert index[0] == pytest.approx(0.441) and np.abs(np.diff(index)).max() < 0.06
    if kind is JointTrajectory:
        assert sent[-1].joint_names == joints and sent[-1].header.stamp.sec == 0


@pytest.mark.parametrize(
    ("parameters", "words"),
    [({"hardware": "serial", "start_enabled": True}, "Only a simulated hand"), ({"hardware": "tcp"}, "no default")],
)
def test_a_real_hand_needs_its_address_and_never_starts_enabled(start_node, parameters, words):
    node = start_node(DRIVER, **parameters)
    assert node.wait() == 2 and words in node.output
