import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from hand_retarget.core.errors import ConfigError, InputError
from hand_retarget.human.keypoints import BONES, TIPS
from hand_retarget.human.mano import ManoDecoder

ZERO = np.zeros(3)
FLAT = np.zeros(45)


def mano_keypoints(global_orient, hand_pose, wrist, side):
    return ManoDecoder(side).keypoints({"global_orient": global_orient, "hand_pose": hand_pose, "wrist": wrist})


def wrist_from_transl(transl, side):
    return ManoDecoder(side).keypoints({"hand_pose": FLAT, "transl": transl})[0]


def random_pose(seed):
    rng = np.random.default_rng(seed)
    return rng.normal(0, 2.0, 3), rng.normal(0, 0.5, (15, 3)), rng.normal(0, 0.5, 3)


def dexmv(shared):
    with np.load(shared / "data/grasps/dexmv_mustard_right.npz") as data:
        return data["axis_angle"][:, :3], data["axis_angle"][:, 3:], data["keypoints"]


def wilor(shared):
    with np.load(shared / "data/grasps/wilor_stills_right.npz") as data:
        return data["global_orient"], data["hand_pose"], data["keypoints"]


@pytest.mark.parametrize("samples", [dexmv, wilor])
def test_every_point_of_real_poses_is_within_12_mm(shared, samples):
    orients, poses, truth = samples(shared)
    decoded = [mano_keypoints(*sample, "right") for sample in zip(orients, poses, truth[:, 0], strict=True)]
    errors_mm = 1e3 * np.linalg.norm(decoded - truth, axis=-1)
    tips_mm = errors_mm[:, TIPS]
    print(f"tips, mm: mean {tips_mm.mean():.1f}, by digit {tips_mm.mean(0).round(1)}, worst {tips_mm.max():.1f}")
    assert errors_mm.max() < 12.0
    assert tips_mm.mean() < 5.0


def test_zero_transl_puts_the_wrist_where_real_poses_have_it(shared):
    wrists = wilor(shared)[2][:, 0]
    assert np.linalg.norm(wrists - wrist_from_transl(ZERO, "right"), axis=1).max() < 0.004


@pytest.mark.parametrize("side", ["left", "right"])
def test_transl_gives_the_wrist_of_real_sequences(shared, side):
    with np.load(shared / f"data/grasps/dexycb_{side}.npz") as data:
        rows = np.flatnonzero(data["valid"])[::200]
        transl = data["pose_m"][rows, 48:]
        wrists = data["keypoints"][rows, 0]
    assert np.linalg.norm([wrist_from_transl(row, side) for row in transl] - wrists, axis=1).max() < 0.01


def test_the_flat_right_hand_follows_manos_axes():
    keypoints = mano_keypoints(ZERO, FLAT, ZERO, "right")
    assert keypoints.shape == (21, 3)
    assert -0.20 < keypoints[12, 0] < -0.16
    assert np.all(np.diff(keypoints[TIPS, 2]) < 0)


@pytest.mark.parametrize(
    ("first_row", "moved"),
    [(12, [2, 3, 4]), (0, [6, 7, 8]), (3, [10, 11, 12]), (9, [14, 15, 16]), (6, [18, 19, 20])],
    ids=["thumb", "index", "middle", "ring", "little"],
)
def test_curling_one_digit_moves_only_it(first_row, moved):
    pose = np.zeros((15, 3))
    pose[first_row : first_row + 3, 2] = 0.7
    shift = mano_keypoints(ZERO, pose, ZERO, "right") - mano_keypoints(ZERO, FLAT, ZERO, "right")
    assert np.flatnonzero(np.abs(shift).max(axis=1) > 1e-12).tolist() == moved
    assert shift[moved[-1], 1] < -0.03


@pytest.mark.parametrize("seed", range(5))
def test_left_mirrors_right(seed):
    orient, pose, transl = random_pose(seed)
    right = mano_keypoints(orient, pose, wrist_from_transl(transl, "right"), "right")
    left = mano_keypoints(
        orient * (1, -1, -1), pose * (1, -1, -1), wrist_from_transl(transl * np.array([-1, 1, 1]), "left"), "left"
    )
    np.testing.assert_allclose(left, right * (-1, 1, 1), atol=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_bones_are_rigid_and_the_hand_turns_about_the_wrist(seed):
    orient, pose, wrist = random_pose(seed)
    posed = mano_keypoints(orient, pose, wrist, "right")
    flat = mano_keypoints(ZERO, FLAT, ZERO, "right")
    for start, end in BONES:
        assert np.linalg.norm(posed[end] - posed[start]) == pytest.approx(np.linalg.norm(flat[end] - flat[start]))
    expected = Rotation.from_rotvec(orient).apply(mano_keypoints(ZERO, pose, ZERO, "right")) + wrist
    np.testing.assert_allclose(posed, expected, atol=1e-12)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_value_that_is_not_finite_shows_in_the_keypoints(bad):
    assert not np.isfinite(mano_keypoints(ZERO, np.r_[bad, FLAT[1:]], ZERO, "right")).all()


def test_a_wrong_count_or_side_is_refused():
    with pytest.raises(InputError, match=r"hand_pose has 15 values\. Give 45"):
        mano_keypoints(ZERO, np.zeros(15), ZERO, "right")
    with pytest.raises(ConfigError, match="left, right"):
        mano_keypoints(ZERO, FLAT, ZERO, "both")
