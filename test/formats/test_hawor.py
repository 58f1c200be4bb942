"""HaWoR's result, as the real joblib and torch write it."""

import io
import os
import random

import damage
import numpy as np
import pytest

from hand_retarget import RetargetError
from hand_retarget.formats.recordings.hands import read_recording
from hand_retarget.human.source import Source

joblib = pytest.importorskip("joblib")
torch = pytest.importorskip("torch")

NAMES = {"trans": 3, "rot": 3, "hand_pose": 45, "betas": 10}
VALUES = {name: np.random.default_rng(0).normal(0.0, 0.2, (2, 5, n)).astype(np.float32) for name, n in NAMES.items()}
IS_VALID = np.array([[True, True, False, True, True], [False, True, True, True, True]])
RESULT = [*map(torch.tensor, VALUES.values()), IS_VALID]


def saved(content, save=joblib.dump):
    stream = io.BytesIO()
    save(content, stream)
    return stream.getvalue()


@pytest.fixture
def read(tmp_path, models):
    def save_and_read(content, side="right"):
        (tmp_path / "world_space_res.pth").write_bytes(content)
        return read_recording(tmp_path / "world_space_res.pth", side, Source(mano_dir=str(models)))

    return save_and_read


@pytest.mark.parametrize(("row", "side"), [(0, "left"), (1, "right")])
def test_it_gives_what_the_same_poses_give_as_arrays(read, tmp_path, models, row, side):
    entries = {f"{side}_{name}": values[row] for name, values in (VALUES | {"valid": IS_VALID}).items()}
    np.savez(tmp_path / "fork.npz", **entries)
    source = Source(mano_dir=str(models), axes="optical", rate_hz=30)
    expected = read_recording(tmp_path / "fork.npz", side, source).human.values
    episode = read(saved(RESULT), side)
    np.testing.assert_allclose(episode.human.values, expected)
    np.testing.assert_allclose(episode.t, np.arange(5) / 30)
    assert np.isfinite(episode.human.values).all(axis=(1, 2)).tolist() == IS_VALID[row].tolist()


def test_a_tensor_that_views_part_of_its_storage_is_read(read):
    views = [torch.cat([one + 1.0, one], dim=2)[..., one.shape[2] :] for one in RESULT[:4]]
    np.testing.assert_array_equal(read(saved([*views, IS_VALID])).human.values, read(saved(RESULT)).human.values)


def test_nothing_in_it_is_run(read, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(RetargetError, match="mkdir, which may be unsafe"):
        read(saved([MakesAFolder()]))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("content", "side", "words"),
    [
        (saved(RESULT), None, "--side"),
        (saved(RESULT[1:]), "left", "two hands'"),
        (saved({"weights": RESULT[0]}), "left", "world_space_res.pth, or"),
        (saved(RESULT, torch.save), "left", "a model's weights"),
    ],
    ids=range(4),
)
def test_another_file_is_refused_with_what_to_give(read, content, side, words):
    with pytest.raises(RetargetError, match=words):
        read(content, side)


def test_damage_is_read_or_refused(read):
    chance = random.Random(0)
    content = saved(RESULT)
    refused = 0
    for _ in range(100):
        try:
            with np.errstate(all="ignore"):
                read(damage.in_bytes(content, chance))
        except RetargetError:
            refused += 1
    assert refused > 20
