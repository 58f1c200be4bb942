import errno
import os
from pathlib import Path

import numpy as np
import pytest

from hand_retarget import Retargeter, read_motion, write_motion
from hand_retarget.core.errors import ConfigError, InputError

# The built-in gestures closing to a fist, with one lost frame. Every release must read this file: never rewrite it.
VERSION_1 = Path(__file__).with_name("motion_v1.npz")


def entries(path):
    with np.load(path, allow_pickle=False) as archive:
        return dict(archive)


def test_version_1_is_read():
    motion = read_motion(VERSION_1)
    assert (motion.provenance.name, motion.side) == ("gestures.npz", "right")
    np.testing.assert_allclose(motion.t, 0.6 + np.arange(8) / 8)
    assert motion.joint_positions.shape == (8, 12)
    assert motion.joint_positions[-1, motion.joint_names.index("ring_proximal_joint")] > 1.2
    assert motion.status[5] == "not_finite"
    assert np.isnan(motion.keypoints[5]).all()


def test_version_1_settings_still_build_a_retargeter():
    motion = read_motion(VERSION_1)
    assert Retargeter(**motion.provenance.arguments).joint_names == motion.joint_names


def test_writing_gives_the_entries_of_version_1(tmp_path):
    write_motion(tmp_path / "new/folder/copy.npz", read_motion(VERSION_1))
    np.testing.assert_equal(entries(tmp_path / "new/folder/copy.npz"), entries(VERSION_1) | {"source": "{}"})
    assert os.listdir(tmp_path / "new/folder") == ["copy.npz"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format_version": 2, "t": None}, "format_version 2.*Upgrade"),
        ({"format_version": 0}, "does not exist"),
        ({"format_version": None}, "not a motion file.*hand-retarget run"),
        ({"status": None}, "no 'status' entry"),
        ({"status": np.arange(8)}, "as text"),
        ({"t": []}, "no frames"),
        ({"joint_positions": np.zeros((8, 6))}, r"\(8, 6\).*\(8, 12\)"),
        ({"base_position": np.full((8, 3), np.nan)}, "row 0 is not a valid pose"),
        ({"base_quaternion": np.zeros((8, 4))}, "row 0 is not a valid pose"),
        ({"settings": "{"}, "'settings' is not JSON"),
        ({"settings": '{"robot": "inspire", "side": "up"}'}, "'settings' is not JSON"),
        ({"settings": {"robot": "inspire"}}, "Python objects"),
    ],
)
def test_a_faulty_file_is_named_with_its_cause(tmp_path, changes, cause):
    changed = {key: value for key, value in (entries(VERSION_1) | changes).items() if value is not None}
    np.savez(tmp_path / "bad.npz", **changed)
    with pytest.raises(InputError, match=rf"bad\.npz: .*{cause}"):
        read_motion(tmp_path / "bad.npz")


@pytest.mark.parametrize(
    ("fault", "raised"), [(OSError(errno.ENOSPC, "No space"), ConfigError), (KeyboardInterrupt(), KeyboardInterrupt)]
)
def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path, monkeypatch, fault, raised):
    def fail(_):
        raise fault

    (tmp_path / "out.npz").write_bytes(b"earlier")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        write_motion(tmp_path / "out.npz", read_motion(VERSION_1))
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"out.npz": b"earlier"}


def test_a_link_is_written_through_and_a_pipe_is_not_replaced(tmp_path):
    (tmp_path / "link.npz").symlink_to("real.npz")
    write_motion(tmp_path / "link.npz", read_motion(VERSION_1))
    assert len(read_motion(tmp_path / "real.npz").status) == 8
    os.mkfifo(tmp_path / "pipe.npz")
    with pytest.raises(ConfigError, match="not a regular file"):
        write_motion(tmp_path / "pipe.npz", read_motion(VERSION_1))
