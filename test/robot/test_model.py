import re
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from hand_retarget import Retargeter
from hand_retarget.core.errors import ModelError
from hand_retarget.core.resources import resource_path
from hand_retarget.core.transforms import from_poses, from_xyz_rpy, to_poses
from hand_retarget.robot.description.shapes import PLAIN_GREY
from hand_retarget.robot.description.urdf import read_urdf
from hand_retarget.robot.model import RobotModel


def assert_agrees_with_pytorch_kinematics(path):
    torch, pytorch_kinematics = map(pytest.importorskip, ("torch", "pytorch_kinematics"))
    model = RobotModel(read_urdf(path))
    chain = pytorch_kinematics.build_chain_from_urdf(path.read_bytes()).to(dtype=torch.float64)
    for driven in np.random.default_rng(0).uniform(-1, 1, (5, len(model.driven_names))):
        positions = model.expand(driven)
        by_name = dict(zip(model.joint_names, positions, strict=True))
        reference = chain.forward_kinematics(
            torch.tensor([by_name[name] for name in chain.get_joint_parameter_names()])
        )
        expected = np.array([reference[name].get_matrix()[0].numpy() for name in model.link_names])
        np.testing.assert_allclose(model.link_transforms(positions), expected, atol=2e-6)
        local = from_poses(model.local_poses(positions))
        np.testing.assert_allclose(expected[model.parents[1:]] @ local[1:], expected[1:], atol=2e-6)


def test_kinematics_of_every_joint_kind(odd_urdf):
    assert_agrees_with_pytorch_kinematics(odd_urdf)


@pytest.mark.parametrize("side", ["left", "right"])
def test_kinematics_of_our_inspire(side):
    assert_agrees_with_pytorch_kinematics(resource_path("urdf", f"inspire_{side}.urdf"))


@pytest.mark.parametrize("robot", ["inspire_dexurdf", "inspire_unitree_ftp", "allegro", "shadow", "schunk_svh"])
def test_kinematics_of_other_hands(shared, robot):
    assert_agrees_with_pytorch_kinematics(next((shared / "robots" / robot).glob("*right*.urdf")))


def test_chained_mimics_follow_their_driver(odd_urdf):
    model = RobotModel(read_urdf(odd_urdf))
    assert model.driven_names == ["a_joint", "b_joint", "d_joint", "g_joint"]
    positions = dict(zip(model.joint_names, model.expand([1.0, 0, 0, 0]), strict=True))
    assert (positions["e_joint"], positions["f_joint"]) == pytest.approx((-0.4, -0.8))
    assert model.upper.tolist() == [2, 2, np.inf, 2]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("</robot>", "", "not valid XML"),
        ('type="prismatic"', 'type="ball"', "Unknown type 'ball'"),
        ('<parent link="root"/>', '<parent link="rot"/>', "Did you mean 'root'"),
        ('<parent link="root"/>', '<parent link="g"/>', "closed loop"),
        ('mimic joint="a_joint"', 'mimic joint="f_joint"', "form a loop"),
        ('mimic joint="a_joint"', 'mimic joint="z"', "joint to mimic"),
        ('xyz="0 0.6 0.8"', 'xyz="0 0,6 0,8"', "decimal points"),
        ('xyz="0 0.6 0.8"', 'xyz="0 0 0"', "zero axis"),
        ('upper="2"', 'upper="-2"', "no range"),
        ('<link name="g"/>', '<link name="g"/><link name="g"/>', "repeated name"),
    ],
)
def test_a_faulty_urdf_is_named_with_its_fault(odd_urdf, tmp_path, old, new, words):
    path = tmp_path / "faulty.urdf"
    path.write_text(odd_urdf.read_text().replace(old, new))
    with pytest.raises(ModelError, match=f"faulty.urdf: .*{words}"):
        RobotModel(read_urdf(path))


def test_poses_and_transforms_agree_with_scipy():
    turns = Rotation.concatenate([Rotation.random(200, random_state=0), Rotation.from_rotvec(np.pi * np.eye(3))])
    transforms = from_poses(np.hstack([np.ones((203, 3)), 3 * turns.as_quat()]))
    np.testing.assert_allclose(transforms[:, :3, :3], turns.as_matrix(), atol=1e-12)
    np.testing.assert_allclose(from_poses(to_poses(transforms)), transforms, atol=1e-12)
    assert np.isnan(to_poses(from_poses(np.zeros(7)))).all()


RICH = """<robot name="rich"><material name="wood"><color rgba="0.5 0.25 0 1"/><texture filename="wood.png"/></material>
<link name="base"><visual><geometry><mesh filename="a b.stl" scale="1 2 3"/></geometry><material name="wood"/></visual>
  <collision><geometry><capsule radius="1" length="1"/></geometry></collision>
  <inertial><origin xyz="0.123456789 0 0" rpy="0 1.5707963 0"/><mass value="2.5"/>
    <inertia ixx="1" ixy="0.1" ixz="0.2" iyy="2" iyz="0.3" izz="3"/></inertial></link>
<link name="arm"><visual><geometry><mesh filename="absent.stl"/></geometry></visual>
  <visual><geometry><cylinder radius="0.1" length="0.3"/></geometry></visual></link><link name="wheel"/>
<joint name="turn" type="revolute"><parent link="base"/><child link="arm"/><axis xyz="0 0 1"/>
  <limit lower="-1" upper="2" effort="30" velocity="4"/></joint>
<joint name="spin" type="continuous"><parent link="arm"/><child link="wheel"/>
  <mimic joint="turn" multiplier="-2" offset="0.5"/></joint></robot>"""


@pytest.fixture
def rich(tmp_path):
    for name in ("a b.stl", "wood.png"):
        (tmp_path / name).touch()
    (tmp_path / "rich.urdf").write_text(RICH)
    return read_urdf(tmp_path / "rich.urdf")


def published(robot, folder):
    (folder / "elsewhere").mkdir()
    (folder / "elsewhere/again.urdf").write_text(RobotModel(robot).description)
    return read_urdf(folder / "elsewhere/again.urdf")


@pytest.mark.parametrize("is_published", [False, True])
def test_dynamics_mimics_and_materials_are_read_and_published(rich, tmp_path, is_published):
    robot = published(rich, tmp_path) if is_published else rich
    turn, spin = robot.joints
    inertial = robot.links["base"].inertial
    (mesh,) = robot.shapes("base", "visual")
    assert (turn.lower, turn.upper, turn.effort, turn.velocity) == (-1, 2, 30, 4)
    assert (spin.leader, spin.multiplier, spin.offset, spin.upper) == ("turn", -2, 0.5, np.inf)
    assert inertial.mass_kg == 2.5
    assert robot.links["arm"].inertial is None
    assert robot.name == "rich"
    assert inertial.inertia_kg_m2.tolist() == [[1, 0.1, 0.2], [0.1, 2, 0.3], [0.2, 0.3, 3]]
    expected = from_xyz_rpy((0.123456789, 0, 0), (0, 1.5707963, 0))
    np.testing.assert_allclose(inertial.link_from_inertial, expected, rtol=0, atol=1e-14)
    assert (mesh.file, mesh.texture, mesh.rgba) == (tmp_path / "a b.stl", tmp_path / "wood.png", (0.5, 0.25, 0, 1))
    assert mesh.size.tolist() == [1, 2, 3]


def test_the_published_text_has_what_urdfdom_and_rviz_need(rich, tmp_path):
    (cylinder,) = published(rich, tmp_path).shapes("arm", "visual")
    assert cylinder.rgba == PLAIN_GREY
    assert cylinder.size.tolist() == [0.2, 0.2, 0.3]
    limits = [limit.attrib for limit in ET.fromstring(RobotModel(rich).description).iter("limit")]
    assert limits[1] == {"effort": "0", "velocity": "0"}


def test_an_unreadable_shape_is_refused_only_where_it_is_used(rich):
    assert RobotModel(rich).driven_names == ["turn"]
    with pytest.raises(ModelError, match="link 'base': Unknown geometry 'capsule'"):
        rich.shapes("base", "collision")


def test_amendments_leave_the_original_as_it_was(rich):
    amended = rich.with_only_links(["base", "arm"]).with_fixed_joints(["turn"]).with_shapes("arm", "visual", [])
    model = RobotModel(amended.with_marker("tip", "arm", np.array([0, 0, 0.25])))
    assert (model.link_names, model.joint_names) == (["base", "arm", "tip"], [])
    assert model.link_transforms([])[2, 2, 3] == 0.25
    assert amended.shapes("arm", "visual") == []
    assert RobotModel(rich).joint_names == ["turn", "spin"]
    assert len(rich.shapes("arm", "visual")) == 2
    with pytest.raises(ModelError, match="repeated name 'tip_joint'"):
        model.robot.with_marker("tip", "arm", np.zeros(3))


def test_what_only_other_programs_or_physics_need_is_passed_on_or_passed_over(tmp_path):
    text = resource_path("urdf", "inspire_right.urdf").read_text()
    text = text.replace("</robot>", '<ros2_control name="hand"><hardware/></ros2_control></robot>')
    text = text.replace("<limit ", '<dynamics damping="0.2"/><limit ', 1)
    (tmp_path / "hand.urdf").write_text(re.sub(r'effort="[^"]*"', 'effort="0,5"', text, count=1))
    model = Retargeter(urdf=tmp_path / "hand.urdf").model
    published = ET.fromstring(model.description)
    assert published.find("ros2_control/hardware") is not None
    assert published.find("joint/dynamics") is not None
    assert sum(np.isnan(joint.effort) for joint in model.joints) == 1
    assert "nan" not in model.description
