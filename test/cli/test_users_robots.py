"""Robot hands as their makers publish them."""

from pathlib import Path

import mujoco
import numpy as np
import pytest
import yaml
from box_arms import part
from box_hands import FINGERS, hand_mjcf, hand_parts, hand_urdf
from scipy.spatial.transform import Rotation

from hand_retarget import Retargeter, gesture_keypoints
from hand_retarget.core.errors import ModelError
from hand_retarget.robot.description.urdf import read_urdf
from hand_retarget.robot.hand.discovery import discover
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import Profile
from hand_retarget.robot.model import RobotModel

TIPS = [f"{name}_tip" for name in ("thumb", *FINGERS)]
DEX = {"type": "DexPilot", "urdf_path": "hand.urdf", "wrist_link_name": "palm", "finger_tip_link_names": TIPS}


def init(cli, text, name="hand.urdf"):
    Path(name).write_text(text)
    result = cli(f"init {name} -o hand.yaml --force")
    assert result.code == 0, result.err
    return result


def played(robot):
    hand = Retargeter(robot)
    poses = [hand.step(gesture_keypoints(t, "right"), t).joint_positions for t in np.arange(0, 6, 0.05)]
    return dict(zip(hand.joint_names, np.transpose(poses), strict=True))


def assert_as_control(robot):
    found = played(robot)
    Path("control.urdf").write_text(hand_urdf())
    Path("control.yaml").write_text("urdf: {right: control.urdf}")
    assert np.mean([np.abs(found[name] - own) for name, own in played("control.yaml").items()]) < 0.01


def test_joints_that_bend_both_ways_are_straight_in_the_open_hand(cli):
    result = init(cli, hand_urdf(outer=(-1.5, 1.5)))
    hand = Retargeter("hand.yaml")
    opened = dict(zip(hand.joint_names, hand.open_positions, strict=True))
    assert max(abs(opened[f"{name}_{joint}_joint"]) for name in FINGERS for joint in (1, 2)) < 0.1
    assert "a right hand" in result.out and "curl:" not in result.err


def test_names_or_a_configurations_order_settle_which_digit_is_the_thumb(tmp_path):
    """The little finger is turned so far that geometry alone takes it for the thumb."""
    text = hand_urdf(fan=0.2).replace('0 -0.033 0.095" rpy="0.30000000000000004 0 0', '0.03 -0.06 0.05" rpy="1.2 0 0.6')
    text = text.replace("0 -1.1 -1.5708", "-0.3 0 0")

    def thumb_of(text):
        (tmp_path / "hand.urdf").write_text(text)
        return discover(RobotModel(read_urdf(tmp_path / "hand.urdf"))).naming.fingers["thumb"].tip

    assert thumb_of(text) == "thumb_tip"
    for letter, name in zip("abcde", ("thumb", *FINGERS), strict=True):
        text = text.replace(name, letter)
    assert thumb_of(text) != "a_tip"
    tips = [f"{letter}_tip" for letter in "abcde"]
    (tmp_path / "a.yml").write_text(yaml.dump({"retargeting": DEX | {"finger_tip_link_names": tips}}))
    assert list(Retargeter(tmp_path / "a.yml").tip_links) == tips


def test_fingers_that_stand_a_millimetre_apart_do_not_collide(cli):
    result = init(cli, hand_urdf(pitch_m=0.016, spreads=True))
    assert "built-in gestures" in result.out + result.err and "self_collision" not in result.err


def test_three_digits(cli):
    result = init(cli, hand_urdf(fingers=FINGERS[:2]))
    assert "a right hand with 3 digits and 10 motors" in result.out and "curl:" not in result.err


def centred_hand(prefix, parent, place):
    """Two fingers along z, with a thumb before the middle of the palm, so that it could be either side's."""
    parts = [part(f"{prefix}palm", parent, place, "revolute")]
    for name, start in (("a", "0 0.03 0.09"), ("b", "0 -0.03 0.09"), ("thumb", "0.03 0 0.02")):
        axis = "0 -1 0" if name == "thumb" else "0 1 0"
        parts.append(part(f"{prefix}{name}0", f"{prefix}palm", start, "revolute", axis, (0, 1.6), 0.045, 0.015))
        parts.append(
            part(f"{prefix}{name}1", f"{prefix}{name}0", "0 0 0.045", "revolute", axis, (0, 1.6), 0.045, 0.015)
        )
    return "".join(parts)


def model_of(folder, *parts):
    (folder / "robot.urdf").write_text(f'<robot><link name="base"/>{"".join(parts)}</robot>')
    return RobotModel(read_urdf(folder / "robot.urdf"))


def test_the_side_of_a_symmetric_hand_is_its_arms_or_its_names_and_never_a_guess(tmp_path):
    both = model_of(tmp_path, centred_hand("p_", "base", "0 -0.3 0"), centred_hand("q_", "base", "0 0.3 0"))
    assert discover(both, "right").naming.fingers["index"].end == "p_a1"
    assert discover(both, "left").naming.fingers["index"].end == "q_b1"
    assert discover(model_of(tmp_path, centred_hand("L_", "base", "0 0 0"))).side == "left"
    unnamed = model_of(tmp_path, centred_hand("", "base", "0 0 0"))
    assert discover(unnamed, "left").side == "left"
    with pytest.raises(ModelError, match=r"could be left or right.*Give --side"):
        discover(unnamed)


def test_of_three_digits_the_thumb_is_the_one_out_of_line(tmp_path):
    hand = centred_hand("", "base", "0 0 0").replace("thumb", "c")
    assert discover(model_of(tmp_path, hand), "left").naming.fingers["thumb"].end == "c1"
    with pytest.raises(ModelError, match="either could be the thumb"):
        discover(model_of(tmp_path, hand.replace("0.03 0 0.02", "0.05 0 0.09")), "left")


def test_fingers_that_are_closed_linkages_are_named_as_the_cause(cli):
    sliders = [part(f"{name}_slider", "palm", "0 0 0.05", "prismatic", limits=(0, 0.016)) for name in FINGERS]
    Path("hand.urdf").write_text(hand_urdf().replace("</robot>", "".join(sliders) + "</robot>"))
    pins = "".join(f'<connect body1="{name}_1" body2="palm" anchor="0 0 0"/>' for name in FINGERS)
    Path("hand.xml").write_text(hand_mjcf().replace("<equality>", f"<equality>{pins}"))
    for name, words in (("hand.urdf", "driven by the sliders index_slider_joint"), ("hand.xml", "pinned at index_1")):
        result = cli(f"init {name} -o hand.yaml")
        assert result.code == 2
        assert f"closed linkages, {words}" in result.err


def test_the_rods_of_linkages_are_no_digits(cli):
    assert "5 digits and 16 motors" in init(cli, hand_urdf(rods=True)).out
    assert_as_control("hand.yaml")


def test_mjcf_with_its_couplings(cli):
    assert "a right hand with 5 digits and 11 motors" in init(cli, hand_mjcf(), "hand.xml").out
    ours = RobotModel(read_urdf(Path("hand.xml")))
    theirs = mujoco.MjModel.from_xml_path("hand.xml")
    data = mujoco.MjData(theirs)
    positions = ours.expand(np.linspace(0.1, 1.2, 11))
    for name, position in zip(ours.joint_names, positions, strict=True):
        data.joint(name).qpos = position
    mujoco.mj_kinematics(theirs, data)
    assert data.joint("ring_1").qpos == pytest.approx(0.1 + 0.8 * data.joint("ring_2").qpos)
    for name in ("ring_1", "thumb_1"):
        pose = ours.link_transforms(positions)[ours.link_index(name)]
        body = data.body(name)
        np.testing.assert_allclose(pose[:3, 3], body.xpos, atol=1e-9)
        np.testing.assert_allclose(pose[:3, :3], Rotation.from_quat(np.roll(body.xquat, -1)).as_matrix(), atol=1e-9)


def test_a_xacro_that_only_defines_a_macro(cli):
    macro = '<xacro:macro name="hand" params="{}">' + "".join(hand_parts()) + "</xacro:macro>"
    text = f'<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">{macro}</robot>'
    init(cli, text.format("scale:=1"), "hand.xacro")
    assert_as_control("hand.yaml")
    Path("hand.xacro").write_text(text.format("parent prefix:='' *origin"))
    assert "needs parent, *origin" in cli("init hand.xacro -o other.yaml").err


def test_a_part_of_a_xacro_robot_with_arguments(tmp_path):
    text = hand_urdf().replace('"palm"', '"$(arg name)/palm"')
    (tmp_path / "hand.xacro").write_text(text)
    hand = load_hand(Profile(), "right", tmp_path / "hand.xacro?name=my#my/palm")
    assert hand.anatomy.palm == "my/palm"


def test_a_configuration_with_a_block_for_each_side(cli):
    Path("hand.urdf").write_text(hand_urdf())
    indices = {"target_link_human_indices_vector": [[0] * 5, [4, 9, 14, 19, 24]]}
    block = DEX | indices | {"type": "vector", "target_origin_link_names": ["palm"] * 5, "target_task_link_names": TIPS}
    Path("a.yml").write_text(yaml.dump({"left": block | {"urdf_path": "absent.urdf"}, "right": block}))
    assert_as_control("a.yml")


def test_init_says_when_its_own_profile_fails(cli):
    result = init(cli, hand_urdf().replace("0.02 0.036 0.02", "0.02 0.036 -0.03"))
    assert "the built-in gestures fail the audit" in result.err and "pinch_hits" in result.err


def test_a_hand_with_a_wrist_of_its_own_can_be_given_its_urdf_again(cli, record):
    wrist = (
        '<link name="arm"/><joint name="wrist" type="revolute"><parent link="arm"/><child link="palm"/>'
        '<origin xyz="0 0 0.2"/><limit lower="-1" upper="1" effort="1" velocity="1"/></joint></robot>'
    )
    init(cli, hand_urdf().replace("</robot>", wrist))
    assert cli(f"run {record('take.npz')} -o out.npz --robot hand.yaml --urdf hand.urdf").code == 0
