import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from hand_retarget.core.errors import ModelError
from hand_retarget.core.resources import resource_path
from hand_retarget.robot.description.urdf import Urdf
from hand_retarget.robot.model import RobotModel
from hand_retarget.robot.transforms import from_poses, to_poses
from hand_retarget.viewer.placement import rigid


def assert_agrees_with_pytorch_kinematics(path):
    torch, pytorch_kinematics = map(pytest.importorskip, ("torch", "pytorch_kinematics"))
    model = RobotModel(Urdf(path))
    chain = pytorch_kinematics.build_chain_from_urdf(path.read_bytes()).to(dtype=torch.float64)
    for driven in np.random.default_rng(0).uniform(-1, 1, (5, len(model.driven_names))):
        positions = model.expand(driven)
        by_name = dict(zip(model.joint_names, positions, strict=True))
        reference = chain.forward_kinematics(
            torch.tensor([by_name[name] for name in chain.get_joint_parameter_names()])
        )
        expected = np.array([reference[name].get_matrix()[0].numpy() for name in model.link_names])
        np.testing.assert_allclose(model.link_transforms(positions), expected, atol=2e-6)
        local = [rigid(pose[:3], pose[3:]) for pose in model.local_poses(positions)]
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
    model = RobotModel(Urdf(odd_urdf))
    assert model.driven_names == ["a_joint", "b_joint", "d_joint", "g_joint"]
    positions = dict(zip(model.joint_names, model.expand([1.0, 0, 0, 0]), strict=True))
    assert (positions["e_joint"], positions["f_joint"]) == pytest.approx((-0.4, -0.8))
    assert model.upper.tolist() == [2, 2, np.inf, 2]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("</robot>", "", "not valid XML"),
        ('type="prismatic"', 'type="planar"', "Unknown type 'planar'"),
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
        RobotModel(Urdf(path))


def test_poses_and_transforms_agree_with_scipy():
    turns = Rotation.concatenate([Rotation.random(200, random_state=0), Rotation.from_rotvec(np.pi * np.eye(3))])
    transforms = from_poses(np.hstack([np.ones((203, 3)), 3 * turns.as_quat()]))
    np.testing.assert_allclose(transforms[:, :3, :3], turns.as_matrix(), atol=1e-12)
    np.testing.assert_allclose(from_poses(to_poses(transforms)), transforms, atol=1e-12)
    assert np.isnan(to_poses(from_poses(np.zeros(7)))).all()
