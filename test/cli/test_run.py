import hashlib
import os
from pathlib import Path

import numpy as np
import pytest

from hand_retarget import Retargeter, read_motion
from hand_retarget.core.resources import resource_path
from hand_retarget.human.gestures import gesture_keypoints


def millimetres(entries):
    entries["keypoints"] *= 1000


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("mode", ["teleop", "vector"])
def test_a_motion_file_holds_what_the_retargeter_gives(cli, record, side, mode):
    source = record("in.npz", side)
    assert cli(f"run in.npz -o out.npz --mode {mode} --set smoothing_s=0.1 --set recovery_s=1").code == 0
    motion = read_motion("out.npz")
    hand = Retargeter(side=side, mode=mode, settings={"smoothing_s": 0.1, "recovery_s": 1})
    with np.load(source) as data:
        results = [hand.step(*frame) for frame in zip(data["keypoints"], data["t"], strict=True)]
    assert (motion.provenance.arguments, motion.joint_names) == (hand.arguments, hand.joint_names)
    assert motion.provenance.sha256 == hashlib.sha256(source.read_bytes()).hexdigest()
    for field in ("joint_positions", "base_position", "base_quaternion"):
        np.testing.assert_array_equal(getattr(motion, field), [getattr(result, field) for result in results])
    assert np.ptp(motion.joint_positions, axis=0).max() > 1.0


def test_a_folder_keeps_names_and_no_file_affects_the_next(cli, record):
    for name, side in [("a.npz", "right"), ("b.npz", "left"), ("c é.NPZ", "right"), ("._a.npz", "right")]:
        record(f"in/{name}", side)
    Path("in/notes.txt").write_text("not a recording")
    result = cli("run in -o out")
    assert (result.code, result.err) == (0, "")
    assert sorted(os.listdir("out")) == ["a.npz", "b.npz", "c é.NPZ"]
    assert read_motion("out/b.npz").side == "left"
    np.testing.assert_array_equal(read_motion("out/a.npz").joint_positions, read_motion("out/c é.NPZ").joint_positions)
    assert cli("run in -o out").code == 0


def test_bad_files_do_not_stop_the_rest(cli, record):
    record("in/a.npz").write_bytes(b"PK broken")
    record("in/b.npz", edit=millimetres)
    record("in/c.npz", "left")
    record("in/d.npz")
    result = cli(f"run in -o out --urdf {resource_path('urdf', 'inspire_right.urdf')}")
    assert (result.code, os.listdir("out")) == (1, ["d.npz"])
    assert "1 of 4 files" in result.out
    assert all(f"error: in/{name}.npz" in result.err for name in "abc")


def test_held_frames_are_counted_by_cause(cli, record):
    def lose_frames(entries):
        entries["keypoints"][10:13] = np.nan
        entries["keypoints"][30:32] = 0.0

    record("in.npz", edit=lose_frames)
    result = cli("run in.npz -o out.npz")
    assert result.code == 0
    assert all(text in result.out for text in ("60 frames", "5 held", "3 not_finite: ", "2 all_zeros: "))
    assert read_motion("out.npz").status[10:13] == ["not_finite"] * 3


@pytest.mark.parametrize("line", ["run in/a.npz -o out/a.npz", "run in -o out"])
def test_no_usable_frame_is_bad_input_and_keeps_the_old_output(cli, record, line):
    record("in/a.npz", edit=millimetres)
    record("out/a.npz").write_bytes(b"earlier")
    result = cli(line)
    assert result.code == 2
    assert "60 wrong_units" in result.err
    assert "give --units mm" in result.err
    assert Path("out/a.npz").read_bytes() == b"earlier"


def test_a_file_of_the_other_hand_is_bad_input(cli, tmp_path):
    t = np.arange(450) / 30
    np.savez("in.npz", keypoints=[gesture_keypoints(t_s + 1.0, "left") for t_s in t], t=t, side="right")
    result = cli("run in.npz -o out.npz")
    assert (result.code, os.listdir(tmp_path)) == (2, ["in.npz"])
    assert "is not a right hand" in result.err


def test_times_in_milliseconds_draw_a_warning(cli, record):
    record("in.npz", edit=lambda entries: entries.update(t=entries["t"] * 1000))
    assert "taken to be in ms" in cli("run in.npz -o out.npz").err
    np.testing.assert_allclose(np.load("out.npz")["t"], np.load("in.npz")["t"] / 1000)


@pytest.mark.parametrize(
    "paths",
    ["in/a.npz -o in/a.npz", "in/a.npz -o in", "in -o in/../in", "in -o alias", "in/a.npz -o in/b.npz", "bad -o bad"],
)
def test_no_recording_is_overwritten(cli, record, paths):
    files = [record("in/a.npz"), record("in/b.npz"), record("bad/a.npz")]
    files[-1].write_bytes(b"PK broken")
    Path("alias").symlink_to("in")
    before = [path.read_bytes() for path in files]
    result = cli(f"run {paths}")
    assert result.code == 2
    assert "would be lost" in result.err
    assert [path.read_bytes() for path in files] == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.npz -o out.npz", "does not exist"),
        ("empty -o out", "holds no .npz"),
        (". -o in.npz", "Give a folder"),
        ("in.npz -o out.csv", "is an .npz"),
        ("in.npz -o in.npz/out.npz", "cannot be written"),
        ("in.npz -o out.npz --side left", "is a right hand"),
        ("in.npz -o out.npz --side both", "left, right"),
        ("in.npz -o out.npz --mode telop", "Did you mean 'teleop'"),
        ("in.npz -o out.npz --device cuda", "cuda"),
        ("in.npz -o out.npz --robot inspir", "Did you mean 'inspire'"),
        ("in.npz -o out.npz --robot my_robot.yaml", "my_robot.yaml: this profile does not exist"),
        ("in.npz -o out.npz --robot G1", "Choose from: "),
        ("in.npz -o out.npz --urdf absent.urdf", "absent.urdf"),
        ("in.npz -o out.npz --set smoothing_s", "NAME=VALUE"),
        ("in.npz -o out.npz --set smoothing=1", "Did you mean 'smoothing_s'"),
        ("in.npz -o out.npz --set smoothing_s=fast", "smoothing_s"),
        ("in.npz -o out.npz --set smoothing_s=-1", "smoothing_s"),
        ("in.npz", "--output"),
    ],
)
def test_bad_arguments_exit_2_with_the_cause_and_write_nothing(cli, record, arguments, cause):
    record("in.npz")
    os.mkdir("empty")
    result = cli(f"run {arguments}")
    assert result.code == 2
    assert cause in result.err
    assert sorted(os.listdir()) == ["empty", "in.npz"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--robot simple_arm --mode grasp --side right", "An arm takes no --mode, --side."),
        ("--robot simple_arm --device cuda", "An arm takes no --device."),
        ("--robot g1 --calibration me.yaml", "A humanoid takes no --calibration."),
        ("--fit fit.json", "A hand takes no --fit."),
    ],
)
def test_an_option_that_the_robots_solver_would_ignore_is_refused(cli, record, options, words):
    result = cli(f"run {record('take.npz')} -o motion.npz {options}")
    assert result.code == 2
    assert words in result.err
