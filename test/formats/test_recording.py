import hashlib
import io
import os
import re
import zipfile

import numpy as np
import pytest

from hand_retarget import read_recording
from hand_retarget.core.errors import InputError
from hand_retarget.core.files import LARGEST_BYTES
from hand_retarget.human.gestures import gesture_keypoints
from hand_retarget.human.hand_statistics import survey
from hand_retarget.human.source import Source

T = np.arange(4) / 32
KEYPOINTS = np.array([gesture_keypoints(t_s, "right") + t_s for t_s in T], np.float32)
FLAT = survey(KEYPOINTS, "right").points * (0, 1, 1)
"""The hand pressed into the plane of its palm, where it is its own mirror image."""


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
        {"t": None, "time_ms": 1000 * T},
        {"t": None, "fps": 32},
        {"keypoints": None, "Keypoints": KEYPOINTS},
        {"keypoints": KEYPOINTS.reshape(4, 63)},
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
    assert (recording.side, recording.provenance.name) == ("right", "take.npz")
    assert recording.provenance.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()


def test_a_single_frame_is_a_recording(save):
    assert read_recording(save(keypoints=KEYPOINTS[:1], t=[0])).keypoints.shape == (1, 21, 3)


def test_bad_frames_are_kept_for_the_retargeter_to_judge(save):
    recording = read_recording(save(keypoints=KEYPOINTS * [[[1]], [[np.nan]], [[0]], [[1]]], t=[0, 1, np.nan, 0.5]))
    assert np.isnan(recording.keypoints[1]).all()
    np.testing.assert_array_equal(recording.t, [0, 1, np.nan, 0.5])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"keypoints": None, "joints": KEYPOINTS}, "no 'keypoints' entry and no pose, only .*'joints'"),
        ({"side": None, "keypoints": FLAT}, "no 'side' entry.*--side"),
        ({"side": None, "keypoints": KEYPOINTS * (1, 1, np.nan)}, "no frame in which all 21 points are given"),
        ({"keypoints": np.random.default_rng(0).random((4, 21, 3))}, "not built like a hand"),
        ({"keypoints": KEYPOINTS[:, :20]}, r"\(4, 20, 3\).*\(frames, 21, 3\)"),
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
    whole = path.read_bytes()
    npy = io.BytesIO()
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
    refused(path, "is a packed archive")
    refused(tmp_path / "absent.npz", "cannot be read")


def test_a_damaged_byte_anywhere_is_refused_or_harmless(save):
    path = save()
    whole = path.read_bytes()
    refusals = 0
    with path.open("r+b", buffering=0) as stream:
        for place in range(len(whole)):
            os.pwrite(stream.fileno(), whole[:place] + bytes([whole[place] ^ 0x81]), 0)
            try:
                assert np.array_equal(read_recording(path).keypoints, KEYPOINTS)
            except InputError:
                refusals += 1
    assert refusals > KEYPOINTS.nbytes


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_side_is_inferred_aloud_but_a_rate_never(tmp_path, side):
    np.save(tmp_path / "take.npy", [1000 * gesture_keypoints(t, side) for t in np.arange(0, 3, 0.1)])
    refused(tmp_path / "take.npy", "neither times nor a frame rate.*--rate-hz")
    inferred = read_recording(tmp_path / "take.npy", source=Source(rate_hz=30))
    assert (inferred.side, inferred.t[3]) == (side, pytest.approx(0.1))
    assert f"looks like a {side} hand" in inferred.provenance.notes[0]
    told = read_recording(tmp_path / "take.npy", side, Source(rate_hz=10, units="mm"))
    assert (told.provenance.notes, told.t[3], told.provenance.source) == (
        (),
        pytest.approx(0.3),
        {"rate_hz": 10, "units": "mm"},
    )
    np.testing.assert_allclose(told.keypoints[0], gesture_keypoints(0, side))


@pytest.mark.parametrize("name", ["take.npz", "take.npy", "take.csv", "take.jsonl"])
def test_a_file_over_the_limit_is_refused_unread(tmp_path, name):
    with (tmp_path / name).open("wb") as stream:
        stream.truncate(LARGEST_BYTES + 1)
    refused(tmp_path / name, "over 2 GiB")


def test_a_pickled_npy_is_never_loaded(tmp_path):
    np.save(tmp_path / "take.npy", KEYPOINTS.astype(object))
    refused(tmp_path / "take.npy", "plain array")
