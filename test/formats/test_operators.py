"""An arm goes the way that its operator does, whatever the file's axes; or the file is refused."""

import json

import numpy as np
import pytest
from recordings import NAMINGS, egodex, matrices

from hand_retarget import ArmRetargeter, Episode, RetargetError, Source, gesture_keypoints, read_recording, retarget
from hand_retarget.core.transforms import from_poses, from_xyz_rpy, to_poses
from hand_retarget.episode.episode import HEAD

T = np.arange(20) / 30
HAND = gesture_keypoints(0.0, "right") - gesture_keypoints(0.0, "right")[0]
WRISTS = np.array([0.3, -0.2, 1.1]) + np.outer(np.minimum(T / 0.4, 1.0), (0.1, 0.0, 0.0))
REACH = HAND + WRISTS[:, None]
"""In ROS's axes, the right hand reaches 10 cm forward."""
HEADS = np.tile(from_xyz_rpy((0.0, 0.0, 1.6), (0.0, 0.3, 0.0)), (len(T), 1, 1))


@pytest.fixture(scope="module")
def arm():
    return ArmRetargeter()


def in_axes(axes, heading_rad=0.0):
    """Return the reach and the head's matrices in a file's axes, of an operator who may face another way."""
    own_from_ros = np.eye(4)
    own_from_ros[:3, :3] = Source(axes=axes).to_ros_axes
    room_from_ros = own_from_ros @ from_xyz_rpy((0.0, 0.0, 0.0), (0.0, 0.0, heading_rad))
    return REACH @ room_from_ros[:3, :3].T, room_from_ros @ HEADS @ own_from_ros.T


def wrists_and_joints(points):
    wrists = matrices(points[:, 0])
    wrists[:, :3, :3] = from_xyz_rpy((0, 0, 0), (0.3, 0.5, 0.7))[:3, :3]
    return wrists, np.linalg.inv(wrists)[:, None] @ matrices(points)


def save_stream(folder, prefix=""):
    points, heads = in_axes("y_forward")
    wrists, joints = wrists_and_joints(np.insert(points, [5, 9, 13, 17], points[:, :1], axis=1))
    entries = {"right_wrist": wrists[:, None], "right_fingers": joints, "head": heads[:, None]}
    np.savez(folder / "a.npz", fps=30, **{prefix + name: values for name, values in entries.items()})
    return folder / "a.npz"


def save_app_lines(folder):
    points, heads = in_axes("y_up")
    wrists, joints = wrists_and_joints(points)
    joints[:, 0] = wrists
    with (folder / "tracking.jsonl").open("w") as stream:
        for t, head, frame in zip(T, heads, joints, strict=True):
            hand = {name: matrix.T.ravel().tolist() for name, matrix in zip(NAMINGS["ARKit"], frame, strict=True)}
            print(json.dumps({"timestamp": t, "headMatrix": head.T.ravel().tolist(), "rightHand": hand}), file=stream)
    return folder / "tracking.jsonl"


def save_egodex(folder, heading_rad=0.0):
    points, heads = in_axes("y_up", heading_rad)
    (folder / "a.hdf5").write_bytes(egodex(points, heads @ np.diag([1, -1, -1, 1])))
    return folder / "a.hdf5"


def save_keypoints(folder, axes, has_head=True):
    points, heads = in_axes(axes)
    np.savez(
        folder / "a.npz", keypoints=points, t=T, side="right", **{"head_pose": to_poses(heads)} if has_head else {}
    )
    return folder / "a.npz"


def assert_reaches_forward(motion):
    targets = motion.tracks["right/target"].values
    np.testing.assert_allclose(targets[-1, :3] - targets[0, :3], (0.1, 0.0, 0.0), atol=0.002)


SAVERS = {
    "avp_stream": save_stream,
    "avp_stream with a prefix": lambda folder: save_stream(folder, "stream_"),
    "Tracking Streamer": save_app_lines,
    "EgoDex": save_egodex,
    "EgoDex, facing backward": lambda folder: save_egodex(folder, 2.5),
    "a head in ros": lambda folder: save_keypoints(folder, "ros"),
    "a head in y_up": lambda folder: save_keypoints(folder, "y_up"),
    "a head in optical": lambda folder: save_keypoints(folder, "optical"),
    "a head in y_forward": lambda folder: save_keypoints(folder, "y_forward"),
}


@pytest.mark.parametrize("form", SAVERS)
def test_the_format_or_the_head_gives_the_axes(arm, tmp_path, form):
    motion = retarget(arm, read_recording(SAVERS[form](tmp_path)))
    assert_reaches_forward(motion)
    np.testing.assert_allclose(from_poses(motion.tracks[HEAD].values), HEADS, atol=1e-6)
    assert_reaches_forward(retarget(arm, motion))


def test_a_hand_alone_stays_in_its_files_axes(tmp_path):
    points, _ = in_axes("y_forward")
    np.testing.assert_allclose(read_recording(save_stream(tmp_path)).keypoints, points, atol=1e-9)


def test_axes_that_nothing_shows_must_be_given(arm, tmp_path):
    path = save_keypoints(tmp_path, "y_up", has_head=False)
    with pytest.raises(RetargetError, match=r"a\.npz: does not state its axes.*--axes"):
        retarget(arm, read_recording(path))
    assert_reaches_forward(retarget(arm, read_recording(path, source=Source(axes="y_up"))))
    assert_reaches_forward(retarget(arm, Episode.from_keypoints(REACH, T, "right")))


def test_a_head_that_was_never_tracked_shows_no_axes(arm, tmp_path):
    np.savez(tmp_path / "a.npz", keypoints=REACH, t=T, head_pose=np.zeros((len(T), 7)))
    with pytest.raises(RetargetError, match="--axes"):
        retarget(arm, read_recording(tmp_path / "a.npz"))


def test_given_axes_are_used_but_doubted_if_the_head_shows_others(arm, tmp_path):
    path = save_keypoints(tmp_path, "y_up")
    assert retarget(arm, read_recording(path, source=Source(axes="y_up"))).provenance.notes == ()
    doubted = retarget(arm, read_recording(path, source=Source(axes="optical")))
    assert "suggest y_up" in doubted.provenance.notes[0]


@pytest.mark.parametrize("points", [HAND, HAND - HAND.mean(axis=0)], ids=["a glove", "world landmarks"])
def test_an_input_without_a_wrist_position_is_named(arm, points):
    motion = retarget(arm, Episode.from_keypoints([points] * 3, T[:3], "right"))
    assert "no wrist position" in motion.provenance.notes[0]


def test_a_hand_that_the_headset_puts_in_the_head_is_lost(tmp_path):
    entries = dict(np.load(save_stream(tmp_path)))
    entries["right_wrist"][3] = entries["head"][3]
    np.savez(tmp_path / "a.npz", **entries)
    is_lost = np.isnan(read_recording(tmp_path / "a.npz").keypoints).any(axis=(1, 2))
    assert np.flatnonzero(is_lost).tolist() == [3]
