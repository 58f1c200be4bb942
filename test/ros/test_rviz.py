"""What RViz shows of real nodes, by a listener with tf2's rules and each .rviz file's camera."""

import time

import numpy as np
import pytest
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from episodes import edited
from figures import write_figure
from rviz import KEPT, Buffer, Rviz
from scenes import save_ball_grasp
from sensor_msgs.msg import JointState, PointCloud2
from std_msgs.msg import Float64, Header
from std_srvs.srv import SetBool
from tf2_msgs.msg import TFMessage

from hand_retarget import Retargeter, gesture_keypoints, read_recording, retarget
from hand_retarget.formats.bags.motion import write_motion_bag
from hand_retarget.pipeline.loading import open_episode
from hand_retarget.ros.display.frames import edge
from hand_retarget.ros.launching.body import plan_body
from hand_retarget.ros.launching.hands import plan_any_hand, plan_hands
from hand_retarget.ros.launching.replay import plan_replay
from hand_retarget.ros.messages import header, points_message

FAR = np.array([0.3, -0.9, 0.6])
NOWHERE = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)


def start(start_node, process):
    return start_node(process.executable, **process.parameters)


class Tracker:
    """Publishes a trembling open hand at `place`, stamped by `clock`."""

    def __init__(self, probe, clock=time.time, frame_id="", side="right"):
        self.place = FAR
        self.clock = clock
        random = np.random.default_rng(0)
        publisher = probe.publisher(PointCloud2, f"/hand/{side}/points")

        def publish():
            keypoints = gesture_keypoints(0.0, side) + random.normal(0, 1e-5, (21, 3))
            publisher.publish(points_message(keypoints - keypoints[0] + self.place, self.clock(), frame_id))

        self.timer = probe.node.create_timer(0.02, publish)


def is_followed(probe, rviz, tracker, side="right"):
    """Move the hand, and wait for the picture to do the same."""
    keypoints = gesture_keypoints(0.0, side)
    before = tracker.place + Retargeter(side=side).step(keypoints, 0.0).base_position - keypoints[0]
    tracker.place = tracker.place + np.array([0.0, 0.0, 0.09])
    probe.until(lambda: rviz.position(f"{side}/base")[2] > before[2] + 0.06 and rviz.shows(side))
    return not rviz.buffer.faults


def test_the_listener_refuses_what_tf2_refuses():
    buffer = Buffer()
    for parent, child, at_s in (("world", "a", 100), ("world", "a", 95), ("world", "a", 89), ("a", "b", 0)):
        buffer.add(edge(header(at_s, parent), child, NOWHERE))
    assert len(buffer.faults) == 2
    assert buffer.pose("a", "world") is not None
    buffer.add(edge(header(200, "a"), "c", NOWHERE))
    assert buffer.pose("c", "world") is None


def test_a_far_hand_is_followed_through_restarts_of_its_node_and_of_its_tracker(start_node, probe):
    hand, viewer = plan_hands({})
    node = start(start_node, hand).await_output("Waiting")
    rviz = Rviz(probe, viewer)
    probe.until(lambda: rviz.shows("right"))
    tracker = Tracker(probe)
    assert is_followed(probe, rviz, tracker)

    tracker.timer.cancel()
    node.interrupt()
    start(start_node, hand).await_output("Waiting")
    probe.until(lambda: rviz.position("right/base")[2] < 0.1 and rviz.shows("right"))
    for first_stamp_s in (5000.0, 0.5, time.time() + 3600):
        offset_s = first_stamp_s - time.time()
        tracker.clock = lambda offset_s=offset_s: time.time() + offset_s
        tracker.timer.reset()
        assert is_followed(probe, rviz, tracker)


def test_a_recording_of_a_tracker_on_its_own_clock_keeps_the_base_with_its_joints(start_node, probe, tmp_path):
    start_node().await_output("Waiting")
    recorder = start_node("hand_recorder_node", record="bag").await_output("Recording")
    joints = probe.listen(JointState, "/hand/right/joint_states")
    Tracker(probe, clock=lambda: time.monotonic() % 1e5)
    probe.until(lambda: len(joints) > 180)  # The recorder may find the tracker a second after the hand node does.
    assert recorder.interrupt() == 0
    positions = open_episode(tmp_path / "bag").hands["right"].world_from_root[10:-1, :3, 3]
    assert len(positions) > 20
    assert np.abs(positions - FAR).max() < 0.1


@pytest.mark.parametrize("is_calibrated", [False, True])
def test_poses_in_another_frame_are_shown_with_a_hint_until_tf_places_that_frame(start_node, probe, is_calibrated):
    hand, viewer = plan_hands({})
    node = start(start_node, hand).await_output("Waiting")
    rviz = Rviz(probe, viewer)
    diagnostics = probe.listen(DiagnosticArray, "/diagnostics")
    calibration = probe.publisher(TFMessage, "/tf_static", KEPT)

    def reports():
        return [entry for message in diagnostics for entry in message.status if entry.name.endswith("frames")]

    def calibrate():
        calibration.publish(TFMessage(transforms=[edge(header(0, "world"), "camera", (0.0, 0.0, 1.0, *NOWHERE[3:]))]))

    if is_calibrated:
        calibrate()
    Tracker(probe, frame_id="camera")
    if not is_calibrated:
        probe.until(lambda: rviz.shows("right") and rviz.is_at("right/base", FAR, 0.1) and reports())
        assert reports()[-1].level == DiagnosticStatus.WARN
        assert "frame:=camera" in reports()[-1].message
        calibrate()
    probe.until(lambda: reports() and reports()[-1].level == DiagnosticStatus.OK)
    probe.until(lambda: probe.node.count_publishers("/tf_static") == 1)
    assert rviz.shows("right")
    assert rviz.is_at("right/base", FAR + np.array([0, 0, 1]), 0.1)
    assert ("no_transform" in node.output) != is_calibrated


def test_a_fixed_frame_that_a_robot_uses_is_never_joined_to_the_poses(start_node, probe):
    node = start(start_node, plan_hands({})[0]).await_output("Waiting")
    static = probe.node.create_publisher(TFMessage, "/tf_static", KEPT)
    static.publish(TFMessage(transforms=[edge(header(0, "world"), "arm", NOWHERE)]))
    Tracker(probe, frame_id="camera")
    probe.until(lambda: "RViz cannot place the hand. Launch with frame:=camera" in node.output)
    assert probe.node.count_publishers("/tf_static") == 1


def test_the_idle_wrist_joins_the_links_of_robot_state_publisher(start_node, probe):
    hand, viewer = plan_hands({"publish_tf": "false", "publish_wrist_tf": "true"})
    start(start_node, hand).await_output("Waiting")
    rviz = Rviz(probe, viewer)
    links = probe.node.create_publisher(TFMessage, "/tf", 100)

    def as_robot_state_publisher(joints):
        links.publish(
            TFMessage(transforms=[edge(Header(stamp=joints.header.stamp, frame_id="right/base"), "tip", NOWHERE)])
        )

    probe.node.create_subscription(JointState, "/hand/right/joint_states", as_robot_state_publisher, 10)
    probe.until(lambda: np.isfinite(rviz.position("tip")).all())
    assert not rviz.buffer.faults


def test_restamp_tf_can_be_turned_off(start_node, probe):
    start_node(restamp_tf=False).await_output("Waiting")
    tf = probe.listen(TFMessage, "/tf")
    poses = probe.publisher(PointCloud2, "/hand/right/points")
    probe.exchange(poses, points_message(gesture_keypoints(0.0, "right"), 7.0), tf)
    assert tf[0].transforms[0].header.stamp == Time(sec=7)


def test_a_robot_whose_root_has_another_name_is_followed(start_node, probe):
    hand, viewer = plan_any_hand({"robot": "human", "side": "left"})
    start(start_node, hand).await_output("Waiting")
    rviz = Rviz(probe, viewer)
    assert is_followed(probe, rviz, Tracker(probe, side="left"), "left")
    assert "left/base" not in rviz.links["left"]


def test_both_hands_of_the_demo_are_in_view(start_node, probe):
    *nodes, viewer = plan_hands({"side": "both", "demo": "true"})
    for node in [start(start_node, process) for process in nodes][:2]:
        node.await_output("ok: ")
    rviz = Rviz(probe, viewer)
    probe.until(
        lambda: (
            rviz.shows("left", "right") and rviz.position("left/base")[1] > 0.1 > -0.1 > rviz.position("right/base")[1]
        )
    )
    assert not rviz.buffer.faults


def test_the_idle_humanoid_stands_on_the_floor_in_view(start_node, probe, tmp_path):
    body, viewer = plan_body({"robot": str(write_figure(tmp_path))})
    start(start_node, body).await_output("Waiting")
    rviz = Rviz(probe, viewer)
    probe.until(lambda: rviz.shows("body"))
    assert 0.0 < min(rviz.position(link)[2] for link in rviz.links["body"]) < 0.1
    assert rviz.position("body/base")[2] > 0.5
    assert not rviz.buffer.faults


@pytest.fixture
def far_grasp(tmp_path):
    """A 15 s grasp, which is longer than tf2's memory, far from the origin. The hand enters after a second."""
    recording = read_recording(save_ball_grasp(tmp_path))
    hand = Retargeter(mode="grasp")
    keypoints = recording.keypoints + FAR
    poses = recording.object_poses + np.r_[FAR, 0, 0, 0, 0]
    keypoints[:10] = np.nan
    motion = retarget(hand, edited(recording, keypoints=keypoints, object_poses=poses, t=3 * recording.t))
    write_motion_bag(tmp_path / "bag", motion, hand.model, "mcap")
    return tmp_path / "bag", motion


@pytest.mark.parametrize("retargets", ["false", "true"])
def test_a_replay_stays_in_view_through_a_pause_seeks_and_three_loops(far_grasp, start_node, probe, retargets):
    bag, motion = far_grasp
    *processes, viewer = plan_replay({"bag": str(bag), "paused": "true", "rate": "8", "retarget": retargets})
    nodes = [start(start_node, process) for process in processes]
    nodes[-1].await_output("Waiting" if retargets == "true" else "Playing")
    probe.pause(1.5)  # RViz is slower to start.
    rviz = Rviz(probe, viewer)

    def shows_row(row):
        is_placed = rviz.is_at("right/object", motion.object_poses[row, :3])
        human = [(point.x, point.y, point.z) for marker in rviz.humans.values() for point in marker.points]
        is_drawn = human and np.allclose(human, motion.keypoints[row])
        # A live node solves a sought frame afresh, and may find another grasp than it would have eased into.
        is_near = rviz.is_at("right/thumb_tip", motion.keypoints[row, 4], 0.03)
        is_near &= retargets == "true" or rviz.is_at("right/base", motion.base_position[row])
        return is_placed and is_drawn and is_near and rviz.shows("right", objects=1)

    def lifts_in_view():
        probe.pause(0.05)  # Checking after every message would leave this listener behind, and it would lose some.
        assert rviz.shows("right", objects=1)
        return rviz.position("right/object")[2] > motion.object_poses[0, 2] + 0.05

    probe.until(lambda: shows_row(10))
    seek = probe.publisher(Float64, "/hand_replay/seek")
    for row in (145, 78, 20, 80):
        seek.publish(Float64(data=motion.t[row]))
        probe.until(lambda row=row: shows_row(row))

    probe.call(SetBool, "/hand_replay/pause", data=False)
    for _ in range(4):  # The ball is lifted once in each loop.
        for is_lifted in (True, False):
            probe.until(lambda is_lifted=is_lifted: lifts_in_view() == is_lifted)
    probe.call(SetBool, "/hand_replay/pause", data=True)
    seek.publish(Float64(data=motion.t[75]))
    probe.until(lambda: shows_row(75))
    assert not rviz.buffer.faults
    assert not rviz.resets
