from pathlib import Path

import numpy as np
import pytest
import yaml
from operators import squeezed

from hand_retarget import Retargeter, read_motion
from hand_retarget.core.errors import ConfigError
from hand_retarget.human.gestures import GESTURES_DURATION_S, gesture_keypoints, gesture_pose
from hand_retarget.human.mano import ManoDecoder

T = np.arange(0, GESTURES_DURATION_S, 1 / 30)


def test_a_good_file_passes(cli, record):
    record("take.npz")
    run = cli("check take.npz")
    assert run.code == 0 and "FAULT" not in run.out
    assert "21 points" in run.out and "30.0 Hz" in run.out and "right, and the shape agrees" in run.out


def test_the_settings_that_it_names_mend_the_file(cli, record):
    record("clean.npz")
    record("take.npz", edit=lambda take: take.update(keypoints=take["keypoints"] * (-1e3, 1e3, 1e3), t=1e3 * take["t"]))
    run = cli("check take.npz")
    assert run.code == 1
    options = run.out.split("for run:")[1].splitlines()[0]
    assert cli(f"check take.npz {options}").code == 0
    cli(f"run take.npz -o a.npz {options}"), cli("run clean.npz -o b.npz")
    np.testing.assert_allclose(read_motion("a.npz").joint_positions, read_motion("b.npz").joint_positions, atol=1e-6)


def test_gaps_lost_and_frozen_frames_and_noise_are_counted(cli):
    keypoints = gesture_keypoints(1.0, "right") + np.random.default_rng(0).normal(0, 0.0002, (200, 21, 3))
    keypoints[:, 4::4] += np.random.default_rng(1).normal(0, 0.003, (200, 5, 3))
    keypoints[10:13], keypoints[50:58] = 0.0, keypoints[49]
    np.savez("take.npz", keypoints=keypoints, t=np.arange(200) / 50 + (np.arange(200) > 99), side="right")
    lines = {line[7:22].strip(): line[22:] for line in cli("check take.npz").out.splitlines()}
    assert lines["gaps"].startswith("1 ") and "1.020 s" in lines["gaps"]
    assert lines["bad frames"] == "3 of 200, 3 all_zeros." and lines["frozen frames"].startswith("8 ")
    assert float(lines["noise"].split()[0]) == pytest.approx(3.0, rel=0.2)


@pytest.mark.parametrize("value", [0.0, np.nan, -1.0])
def test_a_file_with_no_hand_is_a_fault(cli, value):
    np.savez("take.npz", keypoints=np.full((9, 21, 3), value), t=np.arange(9) / 30, side="right")
    run = cli("check take.npz")
    assert run.code == 1 and "No frame holds a hand" in run.out


def test_every_shared_recording_looks_like_its_side(cli, shared):
    for path in (shared / "data/hands").glob("*.npz"):
        assert "and the shape agrees" in cli(f"check {path}").out, path


def test_calibration_gives_a_stiff_hand_the_robots_whole_range(cli):
    decoder = ManoDecoder("right")
    limit = np.repeat([1.0, 0.6, 0.6, 0.6, 1.0], 9)
    keypoints = [decoder.keypoints({"hand_pose": gesture_pose(t)["hand_pose"] * limit}) for t in T]
    np.savez("take.npz", keypoints=keypoints, t=T, side="right")
    assert cli("calibrate take.npz -o me.yaml").code == 0
    cli("run take.npz -o plain.npz"), cli("run take.npz -o mine.npz --calibration me.yaml")
    plain = read_motion("plain.npz")
    mine = read_motion("mine.npz")
    ring = plain.joint_names.index("ring_proximal_joint")
    assert np.ptp(plain.joint_positions[:, ring]) < 1.2 < 1.45 < np.ptp(mine.joint_positions[:, ring])
    assert Retargeter(**mine.provenance.arguments).calibration.model_dump() == yaml.safe_load(
        Path("me.yaml").read_text()
    )
    with pytest.raises(ConfigError, match="is of a right hand"):
        Retargeter(side="left", calibration="me.yaml")


def test_calibration_names_the_missing_gesture_and_replaces_no_other_file(cli, record):
    record("fist.npz")
    np.savez("open.npz", keypoints=[gesture_keypoints(0, "right")] * 30, t=T[:30], side="right")
    assert "make a tight fist" in cli("calibrate open.npz -o me.yaml").err
    assert "Pinch them" in cli("calibrate fist.npz -o me.yaml").err
    assert not Path("me.yaml").exists()
    Path("robot.yaml").write_text("urdf: a")
    assert "would be lost" in cli("calibrate fist.npz -o robot.yaml").err


def test_a_version_1_profile_is_read_and_a_repeated_key_refused(tmp_path):
    text = "format_version: 1\nside: right\nopen_curl_deg: [9, 9, 9, 9]\nclosed_curl_deg: [150, 160, 170, 180]\n"
    (tmp_path / "me.yaml").write_text(text + "pinch_closed_m: 0.02\npinch_open_m: 5e-2\n")
    assert Retargeter(calibration=tmp_path / "me.yaml").calibration.pinch_open_m == 0.05
    (tmp_path / "me.yaml").write_text(text + "side: left\n")
    with pytest.raises(ConfigError, match=r"'side' is repeated.*line 5"):
        Retargeter(calibration=tmp_path / "me.yaml")


@pytest.mark.parametrize("curls_deg", [(-70, -30), (-60, 10), (0, 40)])
def test_a_poor_fist_is_called_that_and_not_the_other_hand(cli, curls_deg):
    keypoints = squeezed(gesture_keypoints(0, "right"), np.repeat(curls_deg, 60))
    np.savez("take.npz", keypoints=keypoints, t=np.arange(120) / 30, side="right")
    message = cli("calibrate take.npz -o me.yaml").err
    assert "make a tight fist" in message and "side" not in message.lower() and "left" not in message


def test_a_missing_rate_is_a_fault_beside_the_other_findings(cli, record):
    def in_millimetres_without_times(entries):
        entries["keypoints"] *= 1000
        del entries["t"]

    result = cli(f"check {record('take.npz', edit=in_millimetres_without_times)}")
    assert result.code == 1
    assert "Give its frame rate with --rate-hz" in result.out
    assert "--set units=mm\n" in result.out
    assert "rate_hz" not in result.out
