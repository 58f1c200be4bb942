"""A file that is no recording, or that stands for a vast one, is refused with what it is."""

import gzip
import io
import pickle
import tracemalloc
import zipfile

import h5py
import numpy as np
import pytest
from recordings import bvh, egodex

from hand_retarget import RetargetError, Source, gesture_keypoints, read_recording
from hand_retarget.formats.reading import read_episode
from hand_retarget.formats.recordings.bodies import read_body_recording

POINTS = np.array([gesture_keypoints(t, "right") for t in (0.0, 0.1)])
AT_30_HZ = Source(rate_hz=30)
MOST_BYTES = 100 << 20
"""What the refusal of any file here may take."""


def as_a_hand(path):
    return read_recording(path, "right", AT_30_HZ)


def as_a_body(path):
    return read_body_recording(path, AT_30_HZ)


def zipped(members, method=zipfile.ZIP_STORED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def npz(**entries):
    return zipped({f"{name}.npy": npy(values) for name, values in entries.items()})


def header(descr, shape):
    """Return an `.npy` file that claims an array, and holds none of it."""
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(stream, {"descr": descr, "fortran_order": False, "shape": shape})
    return stream.getvalue()


FOREIGN = {
    "hmr4d_results.pt": (zipped({"archive/data.pkl": b""}), "a torch archive.*numpy.savez"),
    "results.npz": (zipped({"archive/data.pkl": b""}), "a torch archive"),
    "take.pkl": (pickle.dumps([1.0]), "a Python pickle.*numpy.savez"),
    "results.npy": (npy(np.array({"motion": 1})), "pickled Python objects.*numpy.savez"),
    "walk.bvh": (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    "take.csv": (b"\n<!DOCTYPE html>", "a web page"),
    "take.xlsx": (zipped({"xl/workbook.xml": b""}), "a spreadsheet. Save it as CSV"),
    "take.csv.gz": (gzip.compress(b"t,x"), "Unpack it"),
    "walk.FBX": (b"Kaydara FBX Binary", "an FBX scene.*BVH"),
    "walk.c3d": (b"\x02\x50", "markers.*BVH"),
    "clip": (b"\0\0\0\x20ftypisom", "a video.*tracker"),
    "take.mat": (b"MATLAB 5.0 MAT-file", "writematrix"),
    "take.bag": (b"#ROSBAG V2.0", "rosbags-convert"),
    "g1.npz": (npz(fps=50, joint_pos=np.zeros((2, 29))), "a robot's motion"),
}


@pytest.mark.parametrize("read", [as_a_hand, as_a_body])
@pytest.mark.parametrize("name", FOREIGN)
def test_a_foreign_file_is_named_with_what_to_give(tmp_path, read, name):
    content, words = FOREIGN[name]
    (tmp_path / name).write_bytes(content)
    with pytest.raises(RetargetError, match=f"{name}: .*{words}"):
        read(tmp_path / name)


def test_a_foreign_file_is_named_to_the_audit_too(tmp_path):
    (tmp_path / "motion.pkl").write_bytes(pickle.dumps({}))
    with pytest.raises(RetargetError, match=r"motion\.pkl: is a Python pickle"):
        read_episode(tmp_path / "motion.pkl")


@pytest.mark.parametrize(
    ("read", "name", "content", "words"),
    [
        (as_a_hand, "a.bvh", bvh().encode(), "Choose a humanoid"),
        (as_a_hand, "a.npy", npy(np.ones((2, 22, 3))), "Choose a humanoid"),
        (as_a_hand, "a.npz", npz(positions=np.ones((2, 22, 3))), "Choose a humanoid"),
        (as_a_hand, "a.jsonl", b'{"timestamp_ns": 1, "hand_poses": {"1": {"joint_angles": []}}}', "UmeTrack.*mano_"),
        (as_a_hand, "a.npz", npz(hand_pose=np.tile([0, 0, -0.5], (2, 15))), "bend backward.*--preset: smplx"),
        (as_a_body, "a.npz", npz(keypoints=POINTS), "Choose a hand"),
        (as_a_body, "a.hdf5", egodex(POINTS), "Choose a hand"),
        (as_a_body, "a.npy", npy(np.ones((2, 263))), "HumanML3D's features"),
        (as_a_body, "a.npz", npz(posed_joints=np.ones((2, 34, 3))), "a G1's joints"),
    ],
    ids=range(9),
)
def test_a_recording_of_something_else_is_named(tmp_path, read, name, content, words):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(RetargetError, match=words):
        read(tmp_path / name)


def assert_refused_cheaply(read, path, words):
    tracemalloc.start()
    try:
        with pytest.raises(RetargetError, match=words):
            read(path)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < MOST_BYTES


def overstated(size_bytes):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("keypoints.npy", b"")
        archive.getinfo("keypoints.npy").file_size = size_bytes
    return stream.getvalue()


MANY = 1_000_000
VAST = {
    "a frame.jsonl": (lambda: b'{"keypoints": [' + b"[],".ljust(50) * 100_000 + b"[]]}", "over 1 MiB"),
    "a list of points.jsonl": (
        lambda: b"[" + b"[0, 0, 0],".ljust(200) * 10_000 + b"[]]",
        r"shape \(3,\)",
    ),
    "a list of nothing.json": (lambda: b"[" + b"{},".ljust(200) * 10_000 + b"{}]", "no 'keypoints'"),
    "a line.csv": (lambda: b"0," * MANY, "over 1 MiB"),
    "a row of many lines.csv": (lambda: b'"\n",' * 10_000, "over 5000 columns"),
    "one frame of many points.csv": (lambda: b"t,x,y,z\n" + b"1,0,0,0\n" * 20_000, "for 1000 points"),
    "packed.npz": (lambda: overstated(1 << 30), "100 times its size"),
    "bzip2.npz": (lambda: zipped({"keypoints.npy": npy(POINTS)}, zipfile.ZIP_BZIP2), "compressed otherwise"),
    "empty rows.npz": (lambda: zipped({"keypoints.npy": header("<f8", (10**12, 0))}), "over 2 GiB"),
    "empty rows.npy": (lambda: header("<f8", (10**12, 0, 3)), "over 2 GiB"),
    "betas.npz": (lambda: npz(hand_pose=np.zeros((9, 45)), betas=np.zeros(5000)), "5000 values for one frame"),
}


@pytest.mark.parametrize("name", VAST)
def test_a_small_file_never_takes_much_memory(tmp_path, name):
    content, words = VAST[name]
    (tmp_path / name).write_bytes(content())
    assert_refused_cheaply(as_a_hand, tmp_path / name, words)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", "[]\n" * 2000),
        ("a.csv", "t," + ",".join(map(str, range(63))) + "\n0" * 2000),
        ("a.csv", "\n" * 2000),
    ],
    ids=["jsonl", "csv", "blank lines"],
)
def test_a_text_of_lost_frames_is_not_read_to_its_end(tmp_path, monkeypatch, name, text):
    monkeypatch.setattr("hand_retarget.formats.recordings.raw._SPARE_LOST_FRAMES", 1000)
    (tmp_path / name).write_text(text)
    with pytest.raises(RetargetError, match="only 0 of its first 1001 frames"):
        as_a_hand(tmp_path / name)


def test_a_skeleton_of_many_joints_without_channels_is_refused(tmp_path):
    joints = "JOINT a\n{\n}\n" * 1900
    text = f"ROOT a\n{{\nCHANNELS 1 Xposition\n{joints}}}\nMOTION\nFrames: 1\nFrame Time: 1\n" + "0\n" * 10_000
    (tmp_path / "a.bvh").write_text(text)
    assert_refused_cheaply(as_a_body, tmp_path / "a.bvh", "100 times its size")


@pytest.mark.parametrize(
    ("description", "words"),
    [
        ({"shape": (2, 4, 4), "dtype": np.dtype(("f8", (5000, 5000)))}, "plain numbers"),
        ({"shape": (2, 4, 4), "dtype": h5py.vlen_dtype("f8")}, "plain numbers"),
        ({"shape": (600_000, 4, 4), "dtype": "f4", "compression": "gzip"}, "100 times its size"),
        ({"shape": (2, 4, 4), "dtype": "f4", "chunks": (10**7, 4, 4), "maxshape": (None, 4, 4)}, "over 2 GiB"),
        ({"shape": (50_000, 4, 4), "dtype": "f4", "chunks": (1, 1, 1)}, "more chunks"),
        ({"shape": (2, 4, 4), "dtype": "f4", "external": [("other", 0, 128)]}, "in another file"),
        ({"shape": (2, 3), "dtype": "f4"}, r"shape \(frames, 4, 4\)"),
    ],
    ids=range(7),
)
def test_an_hdf5_data_set_is_judged_before_it_is_read(tmp_path, description, words):
    (tmp_path / "a.hdf5").write_bytes(egodex(POINTS))
    with h5py.File(tmp_path / "a.hdf5", "a") as file:
        del file["transforms/rightHand"]
        file.create_dataset("transforms/rightHand", **description)
    assert_refused_cheaply(as_a_hand, tmp_path / "a.hdf5", words)
