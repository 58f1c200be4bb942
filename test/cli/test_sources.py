"""One motion, stated in every way that a source can state it."""

import json
from functools import cache

import numpy as np
import pytest
import synthetic_models
from scipy.spatial.transform import Rotation

from hand_retarget import Retargeter, read_motion
from hand_retarget.human.gestures import gesture_pose
from hand_retarget.human.mano import ManoDecoder
from hand_retarget.human.source import Source

T = np.arange(40) / 30
FORMS = ("21", "25", "26", "selfie", "unity", "npy", "csv", "jsonl")
FORMS += ("axis-angle", "hamer", "smplx", "pca", "dexycb", "amass", "amass-x")
FLIPS = {"right": np.ones(45), "left": np.tile([1, -1, -1], 15)}


@cache
def ring_curl(side):
    """MANO's (frames, 45) of an open hand whose ring finger alone closes."""
    angles = np.tile(gesture_pose(0.0)["hand_pose"], (len(T), 1))
    angles[:, 27:36] += np.minimum(T, 1)[:, None] * (gesture_pose(1.8)["hand_pose"] - angles[0])[27:36]
    return angles * FLIPS[side]


def save_as(form, side, models):
    """Save the ring finger's curl in the current folder, and return the arguments that read it."""
    angles = ring_curl(side)
    frames = len(T)
    other = "left" if side == "right" else "right"
    points = np.array([ManoDecoder(side).keypoints({"hand_pose": pose}) for pose in angles])
    webxr = np.insert(points, [5, 9, 13, 17], 0.3 * points[:, [5, 9, 13, 17]], axis=1)
    hands = {side: angles, other: np.zeros_like(angles)}
    model = synthetic_models.mano(side)
    pca = (angles - model["hands_mean"]) @ np.linalg.inv(model["hands_components"])

    def matrices(vectors):
        return Rotation.from_rotvec(vectors.reshape(-1, 3)).as_matrix().reshape(frames, 15, 3, 3)

    archives = {
        "21": ({"keypoints": points}, ""),
        "25": ({"keypoints": webxr}, ""),
        "26": ({"keypoints": np.insert(webxr, 0, webxr[:, 10], axis=1)}, ""),
        "selfie": ({"keypoints": points * (-1000, 1000, 1000)}, "--mirrored --units mm --axes optical"),
        "unity": ({"keypoints": points * (1, 1, -1)}, "--left-handed --axes y_up"),
        "axis-angle": ({"hand_pose": angles, "global_orient": np.ones((frames, 3))}, ""),
        "hamer": ({"hand_pose": matrices(ring_curl("right"))}, "--preset hamer"),
        "smplx": ({"hand_pose": angles - model["hands_mean"]}, f"--preset smplx --mano-dir {models}"),
        "pca": ({"hand_pose": pca, "use_pca": True}, f"--mano-dir {models}"),
        "dexycb": ({"pose_m": np.pad(pca, ((0, 0), (3, 3)))[:, None]}, f"--mano-dir {models}"),
        "amass": ({"poses": np.hstack([np.zeros((frames, 66)), hands["left"], hands["right"]])}, ""),
        "amass-x": ({"poses": np.hstack([np.ones((frames, 75)), hands["left"], hands["right"]])}, ""),
    }
    if form == "npy":
        np.save("in.npy", points)
    elif form == "csv":
        np.savetxt("in.csv", points.reshape(frames, 63), delimiter=",")
    elif form == "jsonl":
        with open("in.jsonl", "w") as stream:
            stream.writelines(json.dumps(frame) + "\n" for frame in points.tolist())
    else:
        np.savez("in.npz", mocap_framerate=30.0, **archives[form][0])
        return f"in.npz {archives[form][1]}"
    return f"in.{form} --rate-hz 30"


@pytest.fixture(scope="module")
def hands():
    return {side: Retargeter(side=side) for side in ("left", "right")}


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("form", FORMS)
def test_curling_the_ring_finger_moves_only_the_robots(cli, models, hands, monkeypatch, form, side):
    monkeypatch.setattr("hand_retarget.pipeline.job.Retargeter", lambda side, **_: hands[side])  # It is slow to build.
    run = cli(f"run {save_as(form, side, models)} --side {side} -o out.npz")
    assert run.code == 0, run.err
    motion = read_motion("out.npz")
    assert set(motion.status) == {"ok"}
    for name, travel in zip(motion.joint_names, np.ptp(motion.joint_positions, axis=0), strict=True):
        assert travel > 1.3 if name.startswith("ring") else travel < 0.02, name


@pytest.mark.parametrize(
    ("source", "point"),
    [
        ({"axes": "optical"}, (-2, -3, 1)),
        ({"axes": "y_up"}, (-2, 3, -1)),
        ({"axes": "y_up", "left_handed": True}, (-2, 3, 1)),
        ({"left_handed": True, "units": "cm"}, (100, -200, 300)),
        ({"axes": "optical", "mirrored": True}, (2, -3, 1)),
    ],
)
def test_a_point_forward_left_and_up_is_so_in_ros_axes(source, point):
    np.testing.assert_allclose(point @ Source(**source).keypoints_to_ros, (1, 2, 3))


def test_an_amass_clip_chooses_its_model_and_warns_of_still_fingers(cli, models):
    extras = {"gender": b"female", "betas": np.ones(16), "dmpls": np.ones((9, 8)), "markers": np.array([{}])}
    np.savez("clip.npz", poses=np.zeros((9, 156)), trans=np.ones((9, 3)), mocap_framerate=120.00004577, **extras)
    assert "Give --side" in cli("run clip.npz -o out.npz").err
    run = cli(f"run clip.npz -o out.npz --side left --smplh-model {models / 'amass'} --set dmpl_model={models}")
    assert run.code == 0 and "no finger motion" in run.err
    assert read_motion("out.npz").t[-1] == pytest.approx(8 / 120)


def test_pca_without_the_model_names_the_file(cli):
    np.savez("in.npz", pose_m=np.ones((3, 1, 51)), side="right")
    run = cli("run in.npz -o out.npz")
    assert run.code == 2 and "MANO_RIGHT.pkl" in run.err and "https://mano.is.tue.mpg.de" in run.err


def test_two_inputs_of_one_name_are_refused(cli, record, tmp_path):
    record("takes/a.npz")
    (tmp_path / "takes/a.csv").write_text("")
    assert "would both become" in cli("run takes -o out").err
