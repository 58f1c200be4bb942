import sys

import numpy as np
from sensor_msgs.msg import JointState, PointCloud2
from tf2_msgs.msg import TFMessage

from hand_retarget import Retargeter, Source, read_recording, retarget
from hand_retarget.core.resources import resource_path
from hand_retarget.formats.messages import seconds
from hand_retarget.human.gestures import gesture_keypoints, gesture_pose
from hand_retarget.retargeting.calibration import Calibration
from hand_retarget.ros.base_node import NEWEST
from hand_retarget.ros.messages import points_message, pose_message

READY = "Waiting for poses on"
COMMAND = (sys.executable, "-m", "hand_retarget")


def test_one_smplh_message_moves_both_hands_and_wrists_with_one_stamp(start_node, probe):
    nodes = [start_node(side=side, restamp_tf=False) for side in ("left", "right")]
    for node in nodes:
        node.await_output(READY)
    joints = [probe.listen(JointState, f"/hand/{side}/joint_states") for side in ("left", "right")]
    tf = probe.listen(TFMessage, "/tf")
    body = probe.publisher(JointState, "/body/smplh", listeners=2)
    fingers = {"left_hand_pose": np.zeros(45), "right_hand_pose": gesture_pose(1.8)["hand_pose"]}
    body.publish(pose_message(7.5, "room", body_pose=np.zeros(63), transl=(0, 0, 2), **fingers))

    def wrists():
        roots = (message.transforms[0] for message in tf)
        return {root.child_frame_id: root.transform.translation for root in roots if seconds(root.header.stamp) == 7.5}

    probe.until(lambda: all(joints) and len(wrists()) == 2)
    (left,), (right,) = joints
    assert seconds(left.header.stamp) == seconds(right.header.stamp) == 7.5
    assert max(left.position[4:]) < 0.2
    assert min(right.position[4:]) > 1.3
    assert wrists()["left/base"].x > 0.6
    assert wrists()["right/base"].x < -0.6
    assert wrists()["left/base"].z > 1.8
    assert "built-in skeleton" in nodes[0].output


def test_the_dexmv_clip_moves_the_robot_alike_as_mano_and_as_keypoints(shared, start_node, probe, tmp_path):
    clip = np.load(shared / "data/grasps/dexmv_mustard_right.npz")
    motions = []
    poses = [
        pose_message(1 + i / 30, global_orient=angles[:3], hand_pose=angles[3:], wrist=wrist)
        for i, (angles, wrist) in enumerate(zip(clip["axis_angle"], clip["wrist"], strict=True))
    ]
    points = [points_message(keypoints, 1 + i / 30) for i, keypoints in enumerate(clip["keypoints"])]
    for topic, messages in (("mano", poses), ("points", points)):
        node = start_node().await_output(READY)
        publisher = probe.publisher(type(messages[0]), f"/hand/right/{topic}")
        joints = probe.listen(JointState, "/hand/right/joint_states")
        motions.append([probe.exchange(publisher, message, joints).position for message in messages])
        node.interrupt()

    turns = {"global_orient": clip["axis_angle"][:, :3], "hand_pose": clip["axis_angle"][:, 3:]}
    np.savez(tmp_path / "mano.npz", **turns, wrist=clip["wrist"], t=np.arange(len(poses)) / 30, side="right")
    offline = retarget(Retargeter(), read_recording(tmp_path / "mano.npz", source=Source(preset="absolute")))
    np.testing.assert_allclose(motions[0], offline.joint_positions, atol=1e-4)

    # The built-in skeleton lacks this person's shape, which offsets each finger's curl but must not change its motion.
    difference = np.subtract(*motions)
    assert np.abs(difference - difference.mean(axis=0)).mean() < 0.01
    assert np.abs(difference).mean() < 0.051
    assert np.abs(difference).max() < 0.25


def test_the_example_publisher_drives_the_node(start_node, spawn, probe):
    start_node().await_output(READY)
    joints = probe.listen(JointState, "/hand/right/joint_states")
    example = spawn(sys.executable, resource_path("examples", "publish_mano.py"))
    probe.until(lambda: joints and max(joints[-1].position) > 1.0)
    assert example.interrupt() == 0


def feed(probe, command, frame_at):
    """Publish best effort at 30 Hz of stamps until the command ends."""
    publisher = probe.node.create_publisher(PointCloud2, "/hand/left/points", NEWEST)
    frames = 0
    while command.process.poll() is None:
        frames += 1
        publisher.publish(points_message(frame_at(frames / 30), frames / 30))
        probe.pause(0.01)
    return command.wait()


def test_check_finds_a_topics_units_and_a_subscriber_that_cannot_hear_it(spawn, probe):
    probe.node.create_subscription(PointCloud2, "/hand/left/points", lambda _: None, 10)
    check = spawn(*COMMAND, "check", "/hand/left/points", "--duration-s", "1")
    assert feed(probe, check, lambda t: 1000 * gesture_keypoints(t, "left")) == 1
    assert "side:=left units:=mm" in check.output
    assert "30.0 Hz" in check.output
    assert "probe hears nothing: it asks for reliable" in check.output


def test_calibrate_guides_from_a_topic_and_the_node_takes_its_profile(spawn, start_node, probe, tmp_path):
    calibrate = spawn(*COMMAND, "calibrate", "/hand/left/points", "-o", "me.yaml")
    assert feed(probe, calibrate, lambda t: gesture_keypoints(t, "left")) == 0, calibrate.output
    assert "Make a tight fist" in calibrate.output
    assert Calibration.load(tmp_path / "me.yaml").side == "left"
    node = start_node(side="right", calibration="me.yaml")
    assert node.wait() == 2
    assert "is of a left hand" in node.output


def test_check_says_that_nobody_publishes_a_topic_and_lists_those_that_fit(spawn, probe):
    probe.node.create_publisher(PointCloud2, "/tracker/hand", 1)
    probe.node.create_publisher(JointState, "/hand/right/joint_states", 1)
    probe.node.create_subscription(PointCloud2, "/hand/right/points", lambda _: None, 1)
    check = spawn(*COMMAND, "check", "/hand/right/points")
    assert check.wait() == 2
    assert "nobody publishes" in check.output
    assert "would fit: /tracker/hand." in check.output
