import hashlib
import io
import re
import zipfile

import numpy as np
import pytest

from hand_retarget.errors import InputError
from hand_retarget.formats.recording import read_recording

KEYPOINTS = np.random.default_rng(0).random((4, 21, 3)).astype(np.float32)
T = np.arange(4) / 32


@pytest.fixture
def save(tmp_path):
    def save(**changes):
        entries = {"keypoints": KEYPOINTS, "t": T, "side": "right", **changes}
        np.savez(tmp_path / "take.npz", **{key: value for key, value in entries.items() if value is not None})
        return tmp_path / "take.npz"

    return save


def refused(path, cause):
    with pytest.raises(InputError, match=f"{re.escape(str(path))}: .*{cause}"):
        read_recording(path)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"side": b"right"},
        {"side": " RIGHT\n"},
        {"side": ["Right"]},
        {"t": T[:, None]},
        {"t": T[None]},
        {"keypoints": KEYPOINTS[:, None]},
        {"keypoints": np.asfortranarray(KEYPOINTS.astype(">f8"))},
        {"notes": np.array([{"never": "loaded"}], dtype=object)},
    ],
)
def test_equivalent_files_read_alike(save, changes):
    path = save(**changes)
    recording = read_recording(path)
    np.testing.assert_array_equal(recording.keypoints, KEYPOINTS)
    np.testing.assert_array_equal(recording.t, T)
    assert (recording.side, recording.name) == ("right", "take.npz")
    assert recording.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()


def test_a_single_frame_is_a_recording(save):
    assert read_recording(save(keypoints=KEYPOINTS[:1], t=[0])).keypoints.shape == (1, 21, 3)


def test_bad_frames_are_kept_for_the_retargeter_to_judge(save):
    recording = read_recording(save(keypoints=KEYPOINTS * [[[1]], [[np.nan]], [[0]], [[1]]], t=[0, 1, np.nan, 0.5]))
    assert np.isnan(recording.keypoints[1]).all()
    np.testing.assert_array_equal(recording.t, [0, 1, np.nan, 0.5])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"keypoints": None, "joints": KEYPOINTS}, "no 'keypoints' entry, only .*'joints'"),
        ({"t": None}, "no 't' entry"),
        ({"side": None}, "no 'side' entry.*--side"),
        ({"keypoints": KEYPOINTS[:, :20]}, r"\(4, 20, 3\).*\(frames, 21, 3\)"),
        ({"keypoints": KEYPOINTS.reshape(4, 63)}, r"\(4, 63\).*\(frames, 21, 3\)"),
        ({"keypoints": KEYPOINTS[:0], "t": T[:0]}, "no frames"),
        ({"keypoints": KEYPOINTS.astype(str)}, "real numbers"),
        ({"keypoints": KEYPOINTS.astype(complex)}, "real numbers"),
        ({"keypoints": KEYPOINTS.astype(object)}, "Python objects"),
        ({"t": T[:3]}, r"\(3,\).*\(4,\)"),
        ({"t": (T + 1.7e9).astype(np.float32)}, "never increases.*float64"),
        ({"side": "rigth"}, "Did you mean 'right'"),
        ({"side": 1}, "as text"),
        ({"side": ["left", "right"]}, "a single value"),
        ({"keypoints": None, "joint_positions": T}, "is a motion file"),
    ],
)
def test_a_faulty_entry_is_named(save, changes, cause):
    refused(save(**changes), cause)


def test_a_given_side_fills_in_but_never_overrules(save):
    assert read_recording(save(side=None), "left").side == "left"
    assert read_recording(save(), "right").side == "right"
    with pytest.raises(InputError, match="is a right hand, but --side is left"):
        read_recording(save(), "left")


def test_files_that_are_no_archive_are_told_apart(save, tmp_path):
    path = save()
    whole, npy = path.read_bytes(), io.BytesIO()
    np.save(npy, KEYPOINTS)
    for content, cause in [
        (b"", "is empty"),
        (b"t,x,y,z\n", "not an .npz"),
        (npy.getvalue(), "not an .npz"),
        (whole[: len(whole) // 2], "truncated"),
        (whole[:500] + b"\0\0\0\0" + whole[504:], "'keypoints' is damaged"),
    ]:
        path.write_bytes(content)
        refused(path, cause)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("readme.txt", "hello")
    refused(path, "no 'keypoints' entry")
    refused(tmp_path / "absent.npz", "cannot be read")


def test_a_damaged_byte_anywhere_is_refused_or_harmless(save):
    path = save()
    whole = path.read_bytes()
    refusals = 0
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x81]) + whole[place + 1 :])
        try:
            np.testing.assert_array_equal(read_recording(path).keypoints, KEYPOINTS)
        except InputError:
            refusals += 1
    assert refusals > KEYPOINTS.nbytes
