import numpy as np
import pytest
import synthetic_models
import yaml
from figures import write_figure
from scipy.spatial.transform import Rotation

from hand_retarget import BodyFit, BodyFitter, RetargetError
from hand_retarget.display.alignment import write_alignment
from hand_retarget.human.smplh import SmplhDecoder
from hand_retarget.human.source import Source
from hand_retarget.retargeting.body.fitting import ROBOT_FROM_SMPL

torch = pytest.importorskip("torch")
smplx = pytest.importorskip("smplx")
Struct = smplx.utils.Struct
FLAT = {"body_pose": np.zeros(63), "left_hand_pose": np.zeros(45), "right_hand_pose": np.zeros(45)}


def test_a_robot_built_from_a_shape_gives_its_joints_back(models, tmp_path):
    source = Source(smplh_model=str(models / "amass"), dmpl_model=str(models), gender="female")
    random = np.random.default_rng(0)
    joints = 0.8 * SmplhDecoder(source).joints(FLAT | {"betas": random.normal(size=16), "dmpls": random.normal(size=8)})
    fitter = BodyFitter(write_figure(tmp_path, joints, 52), source=source)
    told = []
    fit = fitter.fit(lambda *done: told.append(done))
    found = np.array(fit.rest_joints)
    assert np.linalg.norm(found - found[0] - joints + joints[0], axis=1).max() < 0.001
    assert told == [(1, 2), (2, 2)]
    assert (len(fit.betas), len(fit.dmpls), fit.diagnosis) == (16, 8, [])
    assert fit.poses[1].errors_mm["R_Thumb3"] < 1.0
    fit.save(tmp_path / "fit.json")
    assert BodyFit.read(tmp_path / "fit.json") == fit
    write_alignment(tmp_path / "fit.png", fitter, fit)
    assert (tmp_path / "fit.png").stat().st_size > 10_000


def test_adam_through_smplx_finds_no_better_fit(models, tmp_path):
    """The robot is no human's shape here, and the loss is GBC's."""
    rest = SmplhDecoder().joints(FLAT) * (0.9, 0.75, 1.0)
    profile = yaml.safe_load(write_figure(tmp_path, rest).read_text())
    profile["mapping"]["L_Wrist"] = {"link": "L_Wrist", "weight": 2.0, "offset": [0.01, 0.02, 0.0]}
    fitter = BodyFitter(profile, tmp_path / "figure.urdf", Source(smplh_model=str(models)), ridge_m=1e-6)
    fit = fitter.fit()
    weights = torch.tensor([marker.weight for marker in fitter.profile.mapping.values()])[:, None]
    entries = dict(synthetic_models.smplh())
    model = smplx.SMPLH("", data_struct=Struct(**entries), use_pca=False, num_betas=len(fit.betas), dtype=torch.float64)
    model.shapedirs = torch.tensor(entries["shapedirs"][..., : len(fit.betas)])  # It would keep only ten.
    robot = torch.tensor(np.array([fitter.kinematics.positions(pose.q, list(fit.mapping)) for pose in fitter.poses]))
    rotations = torch.tensor(np.array([pose.rotations for pose in fitter.poses]))
    regressed = model.J_regressor @ model.v_template, torch.einsum("jv,vib->jib", model.J_regressor, model.shapedirs)

    def figures(joints, scale):
        human = scale * (joints[:, :22] - joints[:, :1]) @ torch.tensor(ROBOT_FROM_SMPL.T)
        return 1e3 * (weights * (human - robot)).square().mean(dim=(1, 2))

    angles = torch.tensor(
        np.array([Rotation.from_matrix(pose.rotations[1:22]).as_rotvec().ravel() for pose in fitter.poses])
    )
    for angle, pose, places in zip(angles, fit.poses, range(2), strict=True):
        joints = model(betas=torch.tensor([fit.betas], dtype=torch.float64), body_pose=angle[None]).joints
        assert figures(joints, fit.scale)[places].item() == pytest.approx(pose.figure, rel=1e-4)
    betas = torch.zeros(len(fit.betas), dtype=torch.float64, requires_grad=True)
    scale = torch.ones(1, requires_grad=True)
    adam = torch.optim.Adam([{"params": [betas], "lr": 0.2}, {"params": [scale], "lr": 0.01}])
    for _ in range(600):
        rest = (regressed[0] + regressed[1] @ betas).expand(2, -1, -1)
        loss = figures(smplx.lbs.batch_rigid_transform(rotations, rest, model.parents)[0], scale).sum()
        adam.zero_grad(), loss.backward(), adam.step()
    assert sum(pose.figure for pose in fit.poses) <= loss.item() < 1.02 * sum(pose.figure for pose in fit.poses)


@pytest.mark.parametrize(
    "parts", [("Wrist",), ("Hip", "Knee", "Ankle", "Foot", "Collar", "Shoulder", "Elbow", "Wrist")]
)
def test_swapped_sides_are_named(tmp_path, parts):
    profile = yaml.safe_load(write_figure(tmp_path).read_text())
    for part in parts:
        profile["mapping"] |= {f"L_{part}": f"R_{part}", f"R_{part}": f"L_{part}"}
    fit = BodyFitter(profile, tmp_path / "figure.urdf").fit()
    assert fit.is_broken
    assert f"swapped in the mapping of: {', '.join(parts)}." in fit.diagnosis[0]
    assert fit.poses[0].band == "check the URDF"


def test_with_no_model_the_limbs_are_scaled(tmp_path):
    rest = SmplhDecoder().joints(FLAT)
    rest[[7, 10, 8, 11]] += 0.25 * (rest[[7, 7, 8, 8]] - rest[[4, 4, 5, 5]])
    fit = BodyFitter(write_figure(tmp_path, 0.7 * rest)).fit()
    assert fit.model == "built-in"
    assert fit.scale * fit.limb_scales["shins"] == pytest.approx(0.875, abs=1e-3)
    assert max(fit.poses[0].errors_mm.values()) < 0.1


def test_faults_are_named(tmp_path):
    profile = yaml.safe_load(write_figure(tmp_path, 1000 * SmplhDecoder().joints(FLAT)).read_text())
    assert "in metres" in BodyFitter(profile, tmp_path / "figure.urdf").fit().diagnosis[0]
    write_figure(tmp_path)
    assert (
        "check its angles"
        in BodyFitter(
            profile | {"rotation_map": {"L_Elbow": [0, 0.6, 0], **profile["rotation_map"]}}, tmp_path / "figure.urdf"
        )
        .fit()
        .diagnosis[0]
    )
    for mapping, words in (
        ({"L_Kne": "L_Knee"}, "Did you mean 'L_Knee'"),
        ({"L_Knee": "R_Kne"}, "Did you mean 'R_Knee'"),
    ):
        with pytest.raises(RetargetError, match=words):
            BodyFitter({"mapping": {"Pelvis": "Pelvis"} | mapping}, tmp_path / "figure.urdf")
