"""The decoders against smplx, on made-up model files."""

import os
import pickle
import sys

import numpy as np
import pytest
import synthetic_models
from scipy.spatial.transform import Rotation

from hand_retarget.core.errors import InputError, ModelError
from hand_retarget.human.mano import ManoDecoder
from hand_retarget.human.smplh import SmplhDecoder
from hand_retarget.human.source import Source

torch = pytest.importorskip("torch")
smplx = pytest.importorskip("smplx")
Struct = smplx.utils.Struct
SIDES = pytest.mark.parametrize("side", ["left", "right"])
COMMON_ORDER = [0, 13, 14, 15, 16, 1, 2, 3, 17, 4, 5, 6, 18, 10, 11, 12, 19, 7, 8, 9, 20]
TOLERANCE_M = 1e-6


def drawn(**sizes):
    random = np.random.default_rng(0)
    return {name: random.normal(0, 0.5, size) for name, size in sizes.items()}


def by_smplx(kind, entries, pose, **options):
    """Return smplx's joints and vertices."""
    model = kind("", data_struct=Struct(**entries), dtype=torch.float64, **options)
    output = model(**{name.replace("_pca", "_pose"): torch.tensor(values)[None] for name, values in pose.items()})
    return output.joints[0].detach().numpy(), output.vertices[0].detach().numpy()


def mano(models, side, **source):
    return ManoDecoder(side, Source(mano_dir=str(models), **source))


@SIDES
@pytest.mark.parametrize(
    ("fingers", "preset", "options"),
    [
        ({"hand_pose": 45}, "absolute", {"use_pca": False, "flat_hand_mean": True}),
        ({"hand_pose": 45}, "smplx", {"use_pca": False}),
        ({"hand_pca": 6}, "smplx", {"num_pca_comps": 6}),
        ({"hand_pca": 44}, "absolute", {"num_pca_comps": 44}),
        ({"hand_pca": 12}, "manopth", {"num_pca_comps": 12, "flat_hand_mean": True}),
        ({"hand_pca": 15}, "hot3d", {"num_pca_comps": 15}),
    ],
)
def test_mano_agrees_with_smplx(models, side, fingers, preset, options):
    pose = drawn(global_orient=3, transl=3, betas=10, **fingers)
    entries = dict(synthetic_models.mano(side))
    if (preset, side) == ("hot3d", "left"):
        entries["shapedirs"] = entries["shapedirs"] * np.array([-1, 1, 1])[:, None]
    joints, vertices = by_smplx(smplx.MANO, entries, pose, **options)
    smplx_tips, manopth_right_tips, manopth_left_tips = synthetic_models.MANO_TIPS
    tips = smplx_tips
    if preset == "manopth":
        tips = manopth_right_tips if side == "right" else manopth_left_tips
    decoder = mano(models, side, preset=preset)
    expected = np.vstack([joints[:16], vertices[list(tips)]])[COMMON_ORDER]
    np.testing.assert_allclose(decoder.keypoints(pose), expected, atol=TOLERANCE_M)
    np.testing.assert_allclose(decoder.mesh(pose)[0], vertices, atol=TOLERANCE_M)
    assert "chumpy" not in sys.modules
    assert not decoder.notes


@SIDES
def test_pca_of_45_axis_angle_and_matrices_give_one_result(models, side):
    pose = drawn(global_orient=3, hand_pca=45)
    entries = synthetic_models.mano(side)
    decoder = mano(models, side)
    angles = entries["hands_mean"] + pose["hand_pca"] @ entries["hands_components"]
    matrices = Rotation.from_rotvec([pose["global_orient"], *angles.reshape(15, 3)]).as_matrix()
    for other in (
        {"global_orient": pose["global_orient"], "hand_pose": angles},
        {"global_orient": pose["global_orient"], "hand_pose": angles - entries["hands_mean"], "flat_hand_mean": 0},
        {"global_orient": matrices[0], "hand_pose": matrices[1:]},
    ):
        np.testing.assert_allclose(decoder.keypoints(other), decoder.keypoints(pose), atol=1e-12)


def test_a_change_of_frame_commutes_with_decoding(models):
    pose = drawn(global_orient=3, hand_pose=45, transl=3, betas=10)
    decoder = mano(models, "right")
    keypoints = decoder.keypoints(pose)
    turn = Rotation.from_rotvec((1, -2, 0.5))
    shift = np.array([0.3, 0.1, 20])
    pose.pop("transl")
    pose |= {"global_orient": (turn * Rotation.from_rotvec(pose["global_orient"])).as_rotvec()}
    moved = decoder.keypoints(pose | {"wrist": turn.apply(keypoints[0]) + shift})
    np.testing.assert_allclose(moved, turn.apply(keypoints) + shift, atol=1e-12)


def test_hamers_left_hand_is_a_mirrored_right_one(models):
    pose = drawn(global_orient=3, hand_pose=45, betas=10)
    left, right = (mano(models, side, preset="hamer").keypoints(pose) for side in ("left", "right"))
    np.testing.assert_allclose(left, right * (-1, 1, 1))


def test_an_npz_and_the_environment_variable_serve_too(models, tmp_path, monkeypatch):
    np.savez(tmp_path / "MANO_LEFT.npz", **synthetic_models.mano("left"))
    monkeypatch.setenv("HAND_RETARGET_MANO_DIR", str(tmp_path))
    pose = drawn(hand_pca=9, betas=10)
    assert np.array_equal(ManoDecoder("left").keypoints(pose), mano(models, "left").keypoints(pose))


@pytest.mark.parametrize("amass", [False, True])
def test_smplh_agrees_with_smplx(models, amass):
    entries = dict(synthetic_models.smplh())
    sizes = {"global_orient": 3, "body_pose": 63, "transl": 3, "betas": 10}
    if amass:
        source = Source(smplh_model=str(models / "amass"), dmpl_model=str(models), gender="female")
        pose = drawn(**sizes | {"betas": 6}, dmpls=4, left_hand_pose=45, right_hand_pose=45)
        entries["shapedirs"] = np.dstack([entries["shapedirs"][..., :6], synthetic_models.dmpl()[..., :4]])
        theirs = {name: values for name, values in pose.items() if name != "dmpls"}
        theirs["betas"] = np.hstack([pose["betas"], pose["dmpls"]])
        options = {"use_pca": False, "flat_hand_mean": True}
    else:
        source = Source(smplh_model=str(models), preset="smplx")
        options = {"num_pca_comps": 12}
        pose = drawn(**sizes, left_hand_pca=12, right_hand_pca=12)
        theirs = pose
    joints, vertices = by_smplx(smplx.SMPLH, entries, theirs, **options)
    decoder = SmplhDecoder(source)
    np.testing.assert_allclose(decoder.joints(pose), joints[:52], atol=TOLERANCE_M)
    np.testing.assert_allclose(decoder.mesh(pose)[0], vertices, atol=TOLERANCE_M)
    for side, wrist, fingers, tips in (("left", 20, 22, joints[-10:-5]), ("right", 21, 37, joints[-5:])):
        expected = np.vstack([joints[wrist], joints[fingers : fingers + 15], tips])[COMMON_ORDER]
        np.testing.assert_allclose(decoder.keypoints(pose, side), expected, atol=TOLERANCE_M)


def test_without_a_model_pca_is_refused_and_the_skeleton_says_that_it_stands_in():
    hand = ManoDecoder("left")
    body = SmplhDecoder()
    with pytest.raises(InputError, match=r"MANO_LEFT.pkl. Register at https://mano.is.tue.mpg.de"):
        hand.keypoints(drawn(hand_pca=45))
    hand.keypoints(drawn(hand_pose=45))
    body.keypoints(drawn(body_pose=63, left_hand_pose=45, right_hand_pose=45), "left")
    assert all("built-in skeleton" in decoder.notes[0] for decoder in (hand, body))


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_a_pickle_that_names_anything_off_the_list_is_refused_unrun(tmp_path, protocol):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "MANO_RIGHT.pkl").write_bytes(pickle.dumps(synthetic_models.mano("right") | {"J": Trap()}, protocol))
    with pytest.raises(ModelError, match="mkdir, which no model file needs"):
        mano(tmp_path, "right")
    assert not (tmp_path / "ran").exists()


def test_the_wrong_file_is_named(models, tmp_path):
    with pytest.raises(ModelError, match=r"no MANO_RIGHT\.pkl"):
        mano(tmp_path, "right")
    for content, cause in [
        ((models / "MANO_LEFT.pkl").read_bytes(), "not the model of a right hand"),
        ((models / "MANO_RIGHT.pkl").read_bytes()[:5000], "cannot be read as a model"),
        ((models / "SMPLH_NEUTRAL.pkl").read_bytes(), r"is SMPL\+H, not MANO"),
    ]:
        (tmp_path / "MANO_RIGHT.pkl").write_bytes(content)
        with pytest.raises(ModelError, match=cause):
            mano(tmp_path, "right")


@SIDES
def test_the_licensed_model_reproduces_dexycbs_keypoints(shared, licensed_mano_dir, side):
    if not licensed_mano_dir:
        pytest.skip("set HAND_RETARGET_MANO_DIR to the licensed MANO files")
    data = dict(np.load(shared / f"data/grasps/dexycb_{side}.npz"))
    decoder = mano(licensed_mano_dir, side, preset="dexycb")
    for row in np.flatnonzero(data["valid"])[::25]:
        values = data["pose_m"][row]
        betas = data["betas"][np.searchsorted(data["start"], row, side="right") - 1]
        pose = {"global_orient": values[:3], "hand_pca": values[3:48], "transl": values[48:], "betas": betas}
        assert np.linalg.norm(decoder.keypoints(pose) - data["keypoints"][row], axis=1).max() < 1e-4
