"""Natural motion on the built-in gestures, with MuJoCo as the judge of contact."""

import json
import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from benchmarks.quality import TARGETS
from hand_retarget import Retargeter, Status, read_recording, retarget, write_motion
from hand_retarget.human.gestures import GESTURES_DURATION_S, gesture_keypoints, gesture_name

TIMES = np.arange(0, GESTURES_DURATION_S, 1 / 50)
SIDES = pytest.mark.parametrize("side", ["left", "right"])
LAST_T = {gesture_name(t): t for t in TIMES[TIMES < GESTURES_DURATION_S - 0.6]}


def played(hand, frames, times=TIMES):
    return np.array([hand.step(frame, t).joint_positions for frame, t in zip(frames, times, strict=False)])


def named(hand, positions):
    return dict(zip(hand.joint_names, positions, strict=True))


@pytest.fixture(scope="module")
def gestures():
    return {side: np.array([gesture_keypoints(t, side) for t in TIMES]) for side in ("left", "right")}


@SIDES
@pytest.mark.parametrize("scale", [0.8, 1.0, 1.2])
def test_any_size_of_hand_opens_closes_and_pinches(gestures, overlap_m, side, scale):
    hand = Retargeter(side=side)
    motion = played(hand, scale * gestures[side])
    at = {name: named(hand, motion[round(50 * t)]) for name, t in LAST_T.items()}
    for finger in ("index", "middle", "ring", "pinky"):
        assert at["open"][f"{finger}_proximal_joint"] < 0.05 * 1.47
        assert at["fist"][f"{finger}_proximal_joint"] > 0.95 * 1.47
    assert abs(overlap_m(side, ("thumb", "index"))(at["pinch"])) < 0.001


@pytest.mark.parametrize("mode", ["teleop", "vector"])
def test_moving_the_input_moves_the_base_alone(gestures, mode):
    turn = Rotation.from_rotvec((0.4, -2.0, 1.1))
    shift = np.array([0.3, -0.2, 20.0])
    plain = Retargeter(mode=mode)
    moved = Retargeter(mode=mode)
    for frame, t in zip(gestures["right"], TIMES, strict=True):
        one = plain.step(frame, t)
        other = moved.step(turn.apply(frame) + shift, t)
        np.testing.assert_allclose(other.joint_positions, one.joint_positions, atol=1e-5)
    np.testing.assert_allclose(other.base_position, turn.apply(one.base_position) + shift, atol=1e-6)
    assert (
        Rotation.from_quat(other.base_quaternion).inv() * turn * Rotation.from_quat(one.base_quaternion)
    ).magnitude() < 1e-6


def test_the_hand_does_not_swing_about_a_distant_base(gestures, tmp_path):
    mount = (
        '<link name="far"/><joint name="mount" type="fixed"><parent link="far"/><child link="{}"/>'
        '<origin xyz="0 0 2"/></joint></robot>'
    )
    near = Retargeter()
    (tmp_path / "far.urdf").write_text(
        near.model.description.replace("</robot>", mount.format(near.model.link_names[0]))
    )
    far = Retargeter(urdf=tmp_path / "far.urdf")
    for frame, t in zip(gestures["right"], TIMES, strict=True):
        one = near.step(frame, t)
        other = far.step(frame, t)
        hand_position = other.base_position + Rotation.from_quat(other.base_quaternion).apply((0, 0, 2))
        np.testing.assert_allclose(hand_position, one.base_position, atol=1e-6)


def test_a_pinch_closes_and_releases_without_a_jump(overlap_m):
    hand = Retargeter()
    gap = overlap_m("right", ("thumb", "index"))
    opened = gesture_keypoints(0.0, "right")
    pinched = gesture_keypoints(LAST_T["pinch"], "right")
    pinched = Rotation.from_rotvec((0, 0, 55), degrees=True).apply(pinched - pinched[0]) + opened[0]
    shares = 0.5 - 0.5 * np.cos(np.linspace(0, 2 * np.pi, 300))
    motion = played(hand, opened + shares[:, None, None] * (pinched - opened))
    assert np.abs(np.diff(motion, axis=0)).max() < 0.06
    assert abs(gap(named(hand, motion[150]))) < 0.001
    assert gap(named(hand, motion[250])) <= -0.02


@SIDES
def test_fingers_never_collide_however_the_input_jumps(gestures, overlap_m, side):
    hand = Retargeter(side=side)
    deepest = overlap_m(side)
    random = np.random.default_rng(0)
    frames = gestures[side][random.integers(len(TIMES), size=60)].repeat(3, axis=0)
    motion = played(hand, frames + random.normal(0, 0.003, frames.shape))
    assert np.ptp(motion, axis=0).min() > 0.2
    assert max(deepest(named(hand, positions)) for positions in motion) < 0.001


def test_a_still_hand_gives_a_still_robot(gestures):
    motion = played(Retargeter(), [gestures["right"][50]] * 100)
    assert np.ptp(motion, axis=0).max() < 1e-6


def test_the_frame_rate_barely_matters():
    fine = np.arange(0, 6, 1 / 240)
    fast, slow = (played(Retargeter(), [gesture_keypoints(t, "right") for t in ts], ts) for ts in (fine, fine[::8]))
    assert np.abs(fast[::8] - slow).mean() < 0.01


def test_reset_forgets_everything(gestures):
    hand = Retargeter()
    first = played(hand, gestures["right"])
    hand.reset()
    assert np.array_equal(played(hand, gestures["right"]), first)


def test_a_stream_slower_than_the_timeout_still_follows():
    hand = Retargeter()
    results = [hand.step(gesture_keypoints(0.0 if t < 3 else LAST_T["fist"], "right"), t) for t in range(10)]
    assert results[-1].status is Status.OK
    assert results[-1].joint_positions.max() > 1.4


@pytest.mark.parametrize("name", ["webcam_right", "glove_right"])
def test_the_yardsticks_targets_on_one_noisy_and_one_clean_recording(shared, tmp_path, name):
    """benchmarks/quality.py checks all seven recordings, also mirrored, scaled and moved."""
    recording = shared / f"data/hands/{name}.npz"
    hand = Retargeter(urdf=shared / "robots/inspire_dexurdf/inspire_hand_right.urdf")
    write_motion(tmp_path / "motion.npz", retarget(hand, read_recording(recording)))
    command = [sys.executable, shared / "yardstick/score.py", recording, tmp_path / "motion.npz", "--json"]
    figures = json.loads(subprocess.check_output(command))
    for key, (low, high) in TARGETS[name].items():
        assert low <= figures[key] <= high, key
