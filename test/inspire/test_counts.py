import numpy as np
import pytest
from rig import count_map

from hand_retarget.core.errors import ConfigError, InputError
from hand_retarget.hardware.inspire.counts import CountMap, CountTable


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize(
    ("folder", "opened", "closed"),
    [
        ("inspire_dexurdf", (0, 0, 0), (1.47, 0.6, 1.308)),
        ("inspire_unitree_xr", (0, 0, -0.1), (1.7, 0.5, 1.3)),
        ("inspire_unitree_dfq", (0, 0, -0.1), (1.7, 0.5, 1.3)),
        ("inspire_unitree_ftp", (0, 0, 0), (1.4381, 0.5864, 1.1641)),
    ],
)
def test_each_urdfs_limits_are_the_hardwares_ends(shared, side, folder, opened, closed):
    counts = count_map(side, next((shared / "robots" / folder).glob(f"*{side}*.urdf")))
    words = [("pinky", "little"), ("ring",), ("middle",), ("index",), ("pitch", "thumb_2"), ("yaw", "thumb_1")]
    assert all(any(word in name for word in choices) for name, choices in zip(counts.names, words, strict=True))
    for radians, count in ((opened, 1000), (closed, 0)):
        np.testing.assert_allclose(counts.to_counts(counts.names, np.repeat(radians, (4, 1, 1))), count, atol=1)


def test_joints_are_matched_by_name_and_clamped():
    joints = count_map().to_joints([100, 200, 300, 400, 500, 600]) | {"ring_proximal_joint": 1.9, "elbow": np.nan}
    counts = count_map().to_counts(list(joints)[::-1], list(joints.values())[::-1])
    np.testing.assert_allclose(counts, [100, 0, 300, 400, 500, 600])


@pytest.mark.parametrize("positions", [[0.0] * 5, [np.nan] * 6, [np.inf] * 6, [500.0] * 6, []])
def test_a_command_that_is_not_six_angles_is_refused(positions):
    with pytest.raises(InputError):
        count_map().to_counts(count_map().names, positions)


def test_a_table_bends_one_joints_line(tmp_path):
    text = "format_version: 1\njoints:\n  index_proximal_joint: {radians: [0, 0.5, 1.4], counts: [1000, 800, 50]}\n"
    (tmp_path / "table.yaml").write_text(text)
    counts = CountMap(count_map().hand, CountTable.load(tmp_path / "table.yaml"))
    assert counts.to_counts(counts.names, [0.735, 0, 0, 0.25, 0, 0]).round().tolist() == [
        500,
        1000,
        1000,
        900,
        1000,
        1000,
    ]
    assert counts.to_joints([800] * 6)["index_proximal_joint"] == 0.5
    for old, new, cause in [
        ("800", "1000", "must fall"),
        ("index", "indx", "Did you mean"),
        ("0, 0.5, 1.4", "1.4, 0.5, 0", "other way"),
    ]:
        (tmp_path / "table.yaml").write_text(text.replace(old, new))
        with pytest.raises(ConfigError, match=cause):
            CountMap(count_map().hand, CountTable.load(tmp_path / "table.yaml"))
