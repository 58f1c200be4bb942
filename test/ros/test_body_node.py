import numpy as np
import pytest
from figures import marching, write_figure
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage

from hand_retarget import BodyRetargeter, RetargetError
from hand_retarget.human.smplh import SmplhDecoder
from hand_retarget.ros.launching.body import plan_body
from hand_retarget.ros.messages import header, pose_message


def test_the_node_gives_the_offline_result_under_the_inputs_stamp(start_node, probe, tmp_path):
    profile = write_figure(tmp_path)
    clip = marching(5)
    (process,) = plan_body({"robot": str(profile), "rviz": "false", "floating_base": "true", "restamp_tf": "false"})
    robot = BodyRetargeter(profile)
    node = start_node(process.executable, **process.parameters)
    node.await_output("Waiting for poses")
    joints = probe.listen(JointState, "/body/joint_states")
    frames = probe.listen(TFMessage, "/tf")
    publisher = probe.publisher(JointState, "/body/smplh")
    for row, (angles, shift) in enumerate(zip(clip["poses"], clip["trans"], strict=True)):
        names = ("global_orient", "body_pose", "left_hand_pose", "right_hand_pose")
        pose = dict(zip(names, np.split(angles, (3, 66, 111)), strict=True))
        pose["transl"] = shift
        stamp = header(5 + row / 8).stamp
        reply = probe.exchange(publisher, pose_message(stamp, **pose), joints)
        body = SmplhDecoder().body(pose)
        expected = robot.step(body.points, row / 8, body.hands)
        assert reply.header.stamp == stamp
        assert reply.name == robot.joint_names
        np.testing.assert_allclose(reply.position, expected.joint_positions, atol=1e-6)
    probe.until(lambda: frames and frames[-1].transforms[0].header.stamp == stamp)
    root = frames[-1].transforms[0]
    assert root.child_frame_id == "body/Pelvis"
    assert root.transform.translation.z == pytest.approx(expected.base_position[2])
    assert node.interrupt() == 0


def test_a_launch_without_a_urdf_is_refused():
    with pytest.raises(RetargetError, match="urdf:=FILE"):
        plan_body({})
