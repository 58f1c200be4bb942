"""Hands' files as other programs save them give the control's points, or a refusal that names the cause."""

import json

import h5py
import numpy as np
import pytest
from recordings import NAMINGS, axes_of, egodex, matrices, table

from hand_retarget import Retargeter, RetargetError, gesture_keypoints
from hand_retarget.formats.recordings.hands import read_recording
from hand_retarget.human.source import Source

T = np.arange(45) / 30
POINTS, LEFT = (np.array([gesture_keypoints(1.5 * t, side) for t in T]) for side in ("right", "left"))
FLAT = POINTS.reshape(len(T), -1)
NUMBERED = axes_of(f"p{i}" for i in range(21))
WITH_METACARPALS = np.insert(POINTS, [5, 9, 13, 17], POINTS[:, [5, 9, 13, 17]] * 0.3 + POINTS[:, :1] * 0.7, axis=1)
AT_30_HZ = Source(rate_hz=30)


@pytest.fixture
def read(tmp_path):
    def save_and_read(name, content=None, source=AT_30_HZ, **entries):
        if entries:
            np.savez(tmp_path / name, **entries)
        else:
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_recording(tmp_path / name, "right", source)

    return save_and_read


def assert_control(episode, points=POINTS):
    np.testing.assert_allclose(episode.human.values, points, atol=1e-6)
    np.testing.assert_allclose(episode.t - episode.t[0], T, atol=1e-4)


@pytest.mark.parametrize("naming", NAMINGS)
def test_named_points_in_alphabetical_order_beside_an_arm(read, naming):
    names = [*NAMINGS[naming], "arm", "forearm", "shoulder"]
    points = np.concatenate([POINTS, POINTS[:, :3] - 0.3], axis=1)
    order = np.argsort(names)
    header = ["t", *axes_of(np.array(names)[order])]
    assert_control(read("a.csv", table(header, np.c_[T, points[:, order].reshape(len(T), -1)])))


@pytest.mark.parametrize(
    ("header", "times"),
    [
        (["stamp_sec", "stamp_nanosec"], np.c_[1_700_000_000 + T // 1, (T % 1 * 1e9).round()]),
        (["time (µs)"], T * 1e6),
        (["timestamp"], 1.7e18 + T * 1e9),
        (["time"], 46082.5 + T / 86400),
    ],
)
def test_times_in_other_units(read, header, times):
    assert_control(read("a.csv", table([*header, *NUMBERED], np.c_[times, FLAT]).encode("cp1252")))


def test_rows_of_all_x_then_all_y_then_all_z(read):
    episode = read("a.csv", table(None, POINTS.swapaxes(1, 2).reshape(len(T), -1)))
    assert_control(episode)
    assert "all x" in episode.provenance.notes[0]


def test_a_hand_column_that_only_numbers_the_detections(read):
    rows = [(frame, 0, point, *POINTS[frame, point].tolist()) for frame in range(len(T)) for point in range(21)]
    text = "frame,hand,landmark,x,y,z\n" + "\n".join(",".join(map(str, row)) for row in rows)
    assert_control(read("a.csv", text))


@pytest.mark.parametrize("hands", [(LEFT, POINTS), (POINTS, LEFT)])
def test_two_hands_in_a_row_are_told_by_their_shapes(read, hands):
    assert_control(read("a.json", json.dumps(np.hstack(hands).reshape(len(T), 126).tolist())))


def test_vision_pro_matrices_are_relative_to_the_wrist(read):
    wrists = matrices(POINTS[:, 0])
    wrists[:, :3, :3] = [[0, -1, 0], [1, 0, 0], [0, 0, 1]]
    fingers = np.linalg.inv(wrists)[:, None] @ matrices(WITH_METACARPALS)
    assert_control(read("a.npz", right_wrist=wrists, right_fingers=fingers))


def test_egodex_and_its_lost_frames(read, tmp_path):
    assert_control(read("a.hdf5", egodex(POINTS), Source()))
    with h5py.File(tmp_path / "a.hdf5", "a") as file:
        file["confidences/rightHand"][3] = 0.0
    assert np.flatnonzero(np.isnan(read_recording(tmp_path / "a.hdf5").human.values[:, 0, 0])).tolist() == [3]


def test_an_hdf5_file_never_leads_to_another(read, tmp_path):
    read("other.hdf5", egodex(POINTS))
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        file["transforms"] = h5py.ExternalLink(str(tmp_path / "other.hdf5"), "transforms")
    with pytest.raises(RetargetError, match="no group 'transforms'"):
        read_recording(tmp_path / "a.hdf5")


def test_side_prefixed_joints_go_before_poses(read):
    assert_control(read("a.npz", left_joints=LEFT, right_joints=POINTS, right_hand_pose=np.ones((len(T), 45))))


def test_hot3d_needs_mano_and_has_two_lines_a_frame(read, models):
    hand = {"pose": [0.1] * 15, "betas": [0.0] * 10, "wrist_xform": {"t_xyz": [0, 0, 1], "q_wxyz": [1, 0, 0, 0]}}
    stamps = [10**12 + round(t * 1e9) + late for t in T[:4] for late in (0, 90_000)]
    text = "\n".join(json.dumps({"timestamp_ns": at, "hand_poses": {"0": hand, "1": hand}}) for at in stamps)
    with pytest.raises(RetargetError, match=r"MANO_RIGHT\.pkl"):
        read("a.jsonl", text)
    episode = read("a.jsonl", text, Source(mano_dir=str(models)))
    np.testing.assert_allclose(episode.t, T[:4], atol=1e-6)
    assert np.abs(episode.human.values[..., 2] - 1.0).max() < 0.3


def test_image_landmarks_need_the_pictures_shape(read):
    seen = (POINTS - POINTS[:, :1])[..., [1, 2, 0]] * (1, -1, -1)
    seen *= (1, 1, -np.sign(seen[..., 2].mean()))
    text = table(["t", *NUMBERED], np.c_[T, (seen * (1, 16 / 9, 1) + (0.5, 0.6, 0)).reshape(len(T), -1)])
    with pytest.raises(RetargetError, match="image landmarks"):
        read("a.csv", text)
    assert_control(read("a.csv", text, Source(image_aspect=16 / 9)), seen + np.array([0.5, 0.6 * 9 / 16, 0]))


def scrambled(chance):
    """Return the control as a table, with some of: other names, another order, another unit, and its axes outermost."""
    names = chance.choice([*NAMINGS.values(), *[[f"joint {chr(97 + i)}{chr(97 + i)}" for i in range(21)]] * 7]).tolist()
    first, second = chance.choice(21, 2, replace=False)
    swapped = np.arange(21)
    digits = np.r_[0, np.arange(1, 21).reshape(5, 4)[chance.permutation(5)].ravel()]
    swapped[[first, second]] = second, first
    order = (np.arange(21), chance.permutation(21), swapped, digits, np.roll(range(21), first))[chance.integers(5)]
    values = POINTS[:, order] * chance.choice([1.0, 1.0, 0.8, 100.0, 1000.0])
    header = np.array(axes_of(np.array(names)[order] if names in NAMINGS.values() else names)).reshape(21, 3)
    if chance.random() < 0.3:
        values = values.swapaxes(1, 2)
        header = header.T
    return table(header.ravel().tolist() if chance.random() < 0.7 else None, values.reshape(len(T), -1))


def test_a_scrambled_recording_gives_the_controls_joints_or_is_refused(read):
    hand = Retargeter()
    chance = np.random.default_rng(0)
    same = 0
    solved = {}

    def joints(points):
        hand.reset()
        results = [hand.step(frame, t) for frame, t in zip(points, T, strict=True)]
        return np.array([one.joint_positions for one in results]), np.array([one.status == "ok" for one in results])

    control, _ = joints(POINTS)
    for _ in range(200):
        try:
            points = read("a.csv", scrambled(chance)).human.values
        except RetargetError:
            continue
        if points.tobytes() not in solved:
            solved[points.tobytes()] = joints(points)
        found, is_ok = solved[points.tobytes()]
        np.testing.assert_allclose(found[is_ok], control[is_ok], atol=0.01)
        same += is_ok.all()
    assert 40 < same < 160
