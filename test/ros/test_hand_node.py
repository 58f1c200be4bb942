import time
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseArray
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState, PointCloud2
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from hand_retarget import Retargeter
from hand_retarget.core.transforms import from_poses
from hand_retarget.formats.messages import seconds
from hand_retarget.human.gestures import gesture_keypoints, gesture_pose, held_keypoints
from hand_retarget.ros.base_node import LATCHED, NEWEST
from hand_retarget.ros.messages import header, keypoints_message, points_message, pose_message

READY = "Waiting for poses on"
EPOCH = 1_700_000_000


def transforms_in(message, frame):
    """Chain a TF message's edges, which come parents first."""
    found = {frame: np.eye(4)}
    for edge in message.transforms:
        shift = edge.transform.translation
        turn = edge.transform.rotation
        local = from_poses(np.array([shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w]))
        found[edge.child_frame_id] = found[edge.header.frame_id] @ local
    return found


def has_said(diagnostics, text):
    return any(text in entry.message for message in diagnostics for entry in message.status)


def test_every_input_topic_gives_the_offline_result_with_the_inputs_stamp(start_node, probe):
    node = start_node().await_output(READY)
    joints = probe.listen(JointState, "/hand/right/joint_states")
    tf = probe.listen(TFMessage, "/tf")
    markers = probe.listen(MarkerArray, "/hand/right/markers")
    routes = [
        (probe.publisher(PoseArray, "/hand/right/keypoints", NEWEST), keypoints_message),
        (probe.publisher(PointCloud2, "/hand/right/points"), points_message),
        (probe.publisher(JointState, "/hand/right/mano"), None),
    ]
    offline = Retargeter()
    for frame in range(90):
        t = frame / 50
        publisher, build = routes[frame % 3]
        keypoints = gesture_keypoints(t, "right")
        stamp = header(t).stamp
        stamp.sec += EPOCH
        message = build(keypoints, stamp, "camera") if build else pose_message(stamp, "camera", **gesture_pose(t))
        reply = probe.exchange(publisher, message, joints)
        expected = offline.step(keypoints, t)
        assert (reply.header.stamp, reply.name) == (stamp, offline.joint_names)
        np.testing.assert_allclose(reply.position, expected.joint_positions, atol=1e-6)
    assert max(reply.position) > 1.0

    stamp = header(time.time() + 0.5).stamp  # TF keeps a stamp that is from the ROS clock.
    probe.exchange(routes[1][0], points_message(keypoints, stamp, "camera"), joints)
    expected = offline.step(keypoints, seconds(stamp) - EPOCH)
    probe.until(lambda: tf[-1].transforms[0].header.stamp == stamp and markers)
    links = transforms_in(tf[-1], "camera")
    base = from_poses(np.concatenate([expected.base_position, expected.base_quaternion]))
    true = base @ offline.model.link_transforms(expected.joint_positions)
    np.testing.assert_allclose([links[f"right/{name}"] for name in offline.model.link_names], true, atol=1e-6)
    assert [(len(marker.points), marker.header.frame_id) for marker in markers[-1].markers] == [
        (21, "camera"),
        (40, "camera"),
    ]
    assert node.interrupt() == 0
    assert "Traceback" not in node.output


def test_before_any_pose_it_shows_an_open_hand_and_commands_nothing(start_node, probe):
    node = start_node(side="left").await_output(READY)
    assert "/hand/left/keypoints, /hand/left/points, /hand/left/mano, /body/smplh" in node.output
    description = probe.listen(String, "/hand/left/robot_description", LATCHED)
    tf = probe.listen(TFMessage, "/tf")
    joints = probe.listen(JointState, "/hand/left/joint_states")
    probe.publisher(PointCloud2, "/hand/left/points").publish(points_message(np.zeros((21, 3)), 1.0))
    node.await_output("all_zeros")
    probe.until(lambda: description and tf)
    probe.pause(0.2)
    links = transforms_in(tf[-1], "world")
    assert {f"left/{link.get('name')}" for link in ET.fromstring(description[0].data).findall("link")} < set(links)
    assert links["left/middle_tip"][2, 3] - links["left/hand_base_link"][2, 3] > 0.2
    assert not joints
    (mode,) = probe.call(DescribeParameters, "/hand_retarget/describe_parameters", names=["mode"]).descriptors
    assert mode.read_only
    assert "teleop" in mode.description


def test_bad_frames_hold_one_hand_and_are_named_while_the_other_goes_on(start_node, probe):
    for node in [start_node(side=side) for side in ("right", "left")]:
        node.await_output(READY)
    diagnostics = probe.listen(DiagnosticArray, "/diagnostics")
    tf = probe.listen(TFMessage, "/tf")
    joints = {side: probe.listen(JointState, f"/hand/{side}/joint_states") for side in ("right", "left")}
    inputs = {side: probe.publisher(PointCloud2, f"/hand/{side}/points") for side in joints}

    def send(side, keypoints, t):
        return np.array(probe.exchange(inputs[side], points_message(keypoints, t), joints[side]).position)

    fist = gesture_keypoints(1.8, "right")
    opened = gesture_keypoints(0.0, "right")
    held = send("right", fist, 10.0)
    faults = {
        "not_finite": fist * np.nan,
        "all_zeros": fist * 0,
        "wrong_count: The hand has 20 points": fist[:20],
        "wrong_units": fist * 1000,
        "collapsed": fist * 0.01,
        "backward_stamp": opened,
    }
    for step, (cause, keypoints) in enumerate(faults.items(), start=1):
        assert np.array_equal(send("right", keypoints, 5.0 if "stamp" in cause else 10 + step / 50), held)
        left = send("left", gesture_keypoints(0.3 * step, "left"), 10 + step / 50)
        probe.until(lambda cause=cause: has_said(diagnostics, cause))
    assert left.max() > 1.0

    diagnostics.clear()
    probe.until(lambda: has_said(diagnostics, "silent: No pose is arriving"))
    assert all(entry.level != DiagnosticStatus.OK for message in diagnostics[-1:] for entry in message.status)
    path = np.array([held, *(send("right", opened, 20 + step / 50) for step in range(60))])
    assert np.abs(np.diff(path, axis=0)).max() < 0.15
    assert np.abs(path[-1] - held).max() > 1.0
    assert {message.transforms[0].child_frame_id for message in tf} == {"right/base", "left/base"}


def test_simulated_time_stamps_unstamped_poses_and_silence_is_seen_while_it_stands_still(start_node, probe):
    start_node(use_sim_time=True, publish_tf=False, units="mm").await_output(READY)
    diagnostics = probe.listen(DiagnosticArray, "/diagnostics")
    joints = probe.listen(JointState, "/hand/right/joint_states")
    probe.publisher(Clock, "/clock").publish(Clock(clock=header(42.0).stamp))
    poses = probe.publisher(PointCloud2, "/hand/right/points")
    for t in np.linspace(0.7, 1.8, 20):
        reply = probe.exchange(poses, points_message(1000 * gesture_keypoints(t, "right"), 0.0), joints)
        probe.pause(0.02)
    assert seconds(reply.header.stamp) == 42.0
    assert max(reply.position) > 1.0
    probe.until(lambda: has_said(diagnostics, "No pose is arriving"))
    assert not probe.node.count_publishers("/tf")


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"smothing_s": 0.1}, "Did you mean 'smoothing_s'"),
        ({"side": "up"}, "Choose from: left, right"),
        ({"urdf": "absent.urdf"}, "absent.urdf: cannot be read"),
    ],
)
def test_bad_configuration_stops_the_start(start_node, parameters, words):
    node = start_node(**parameters)
    assert node.wait() == 2
    assert words in node.output
    assert "Traceback" not in node.output


def test_the_torch_solver_runs_in_the_node(start_node, probe):
    pytest.importorskip("torch")
    node = start_node(solver="torch", torch_learning_rate=0.02).await_output(READY)
    joints = probe.listen(JointState, "/hand/right/joint_states")
    poses = probe.publisher(PointCloud2, "/hand/right/points")
    opened = probe.exchange(poses, points_message(gesture_keypoints(0.0, "right"), 1.0), joints).position
    for step in range(1, 200):
        closed = probe.exchange(poses, points_message(gesture_keypoints(1.8, "right"), 1 + step / 30), joints).position
        if closed[8] > opened[8] + 0.4:
            break
    assert closed[8] > opened[8] + 0.4
    assert "The torch solver runs on cpu" in node.output


def test_settings_are_changed_while_it_runs_and_bad_ones_are_refused(start_node, probe):
    def set_value(name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return probe.call(SetParameters, "/hand_retarget/set_parameters", parameters=parameters).results[0]

    start_node().await_output(READY)
    joints = probe.listen(JointState, "/hand/right/joint_states")
    publisher = probe.publisher(PointCloud2, "/hand/right/points", NEWEST)
    frames = iter(range(10**6))

    def little_finger(count):
        messages = (points_message(held_keypoints("release", "right"), EPOCH + next(frames) / 60) for _ in range(count))
        replies = [probe.exchange(publisher, message, joints) for message in messages]
        return [reply.position[reply.name.index("pinky_proximal_joint")] for reply in replies]

    before = little_finger(5)
    assert "less than" in set_value("pinch_closed_m", 0.09).reason
    assert not set_value("smoothing_s", -1.0).successful
    assert not set_value("side", "left").successful
    assert set_value("closed_curl_deg", 40).successful
    after = little_finger(120)
    hand = Retargeter(settings={"closed_curl_deg": 40})
    result = hand.step(held_keypoints("release", "right"), 0.0)
    wanted = result.joint_positions[hand.joint_names.index("pinky_proximal_joint")]
    assert after[-1] == pytest.approx(wanted, abs=0.02)
    assert wanted > before[-1] + 0.5
    assert np.abs(np.diff(before + after)).max() < 0.1
