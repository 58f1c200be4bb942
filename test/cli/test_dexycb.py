import csv
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import trimesh
from scenes import MASTER, OTHER

from hand_retarget import read_motion
from hand_retarget.core.resources import resource_path
from hand_retarget.core.transforms import from_poses
from hand_retarget.formats.dexycb.folders import DexYcbFolders
from hand_retarget.formats.dexycb.packed import PackedDexYcb
from hand_retarget.grasp.dexycb import retargeter
from hand_retarget.human.source import Source


def manifest(folder, name="manifest.csv"):
    return list(csv.DictReader(Path(folder, name).read_text().splitlines()))


def result(folder, name):
    return read_motion(Path(folder, f"{name.replace('/', '_')}.npz"))


@pytest.mark.parametrize("removed", [[], [MASTER], ["pose.npz"], [f"{MASTER}/labels_000030.npz"]])
def test_whole_or_partial_folders_read_as_the_packed_file(shared, dexycb, removed):
    root, (name, *_) = dexycb
    for path in (root / name / part for part in removed):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    found = DexYcbFolders(root / name).read(name, Source())
    expected = PackedDexYcb(shared / "data/grasps/dexycb_right.npz").read(name, Source())
    assert DexYcbFolders(root).label(name) == PackedDexYcb(shared / "data/grasps/dexycb_right.npz").label(name)
    assert np.isnan(found.human.values[0]).all()
    np.testing.assert_allclose(found.human.values, expected.human.values, atol=1e-6)
    np.testing.assert_allclose(*(from_poses(one.values("object/held")) for one in (found, expected)), atol=1e-6)
    np.testing.assert_allclose(found.values("table/frame"), expected.values("table/frame"), atol=1e-6)


def test_without_labels_it_needs_mano_and_one_bad_sequence_stops_no_other(cli, dexycb, models):
    root, names = dexycb
    for serial in (MASTER, OTHER):
        shutil.rmtree(root / names[0] / serial)
    (root / names[1] / "meta.yml").write_text("num_frames: !!python/object/apply:os.getpid []")
    assert cli(f"dexycb {root} -o out").code == 1
    rows = {row["sequence"]: row for row in manifest("out")}
    assert "MANO_RIGHT.pkl" in rows[names[0]]["remarks"] and "cannot be read as YAML" in rows[names[1]]["remarks"]
    assert (rows[names[2]]["result"], rows[names[2]]["side"]) == ("done", "left")
    keypoints = DexYcbFolders(root).read(names[0], Source(mano_dir=str(models))).human.values
    assert np.isnan(keypoints[0]).all() and np.isfinite(keypoints[-1]).all()


def test_without_calibration_it_says_that_there_is_no_table(cli, dexycb):
    root, names = dexycb
    shutil.rmtree(root / "calibration")
    run = cli(f"dexycb {root} -o out --side left")
    assert run.code == 0 and "no calibration" in run.err and result("out", names[2]).scene.table is None
    assert "no table frame" in cli(f"dexycb {root} -o out --side left --frame table").err


def test_frames_move_everything_together_and_the_reach_ends_at_4_mm(cli, dexycb):
    root, (name, *_) = dexycb
    for frame in ("camera", "table", "object"):
        assert cli(f"dexycb {root / name} -o out --frame {frame}").code == 0
        motion = result("out", name)
        poses = from_poses(motion.object_poses)
        rows = motion.tracked
        grip = (np.linalg.inv(poses) @ from_poses(np.hstack([motion.base_position, motion.base_quaternion])))[rows]
        if frame == "camera":
            expected = grip
        np.testing.assert_allclose(grip, expected, atol=1e-9)
        if frame == "table":
            assert 0 < poses[0, 2, 3] < 0.15 and poses[-1, 2, 3] > poses[0, 2, 3] + 0.05
    np.testing.assert_allclose(poses, np.tile(np.eye(4), (len(poses), 1, 1)), atol=1e-9)
    cli(f"dexycb {root / name} -o out --reach-only")
    places = result("out", name).object_poses[:, :3]
    assert 10 < len(places) < len(poses) - 10 and np.linalg.norm(places - places[0], axis=1).max() <= 0.004


def test_filters_and_shards(cli, shared):
    command = f"dexycb {shared}/data/grasps/dexycb_left.npz --subject 2,subject-03 --object mug --no-object -o"
    assert (
        cli(f"{command} all").code
        == cli(f"{command} parts --shard 1/2").code
        == cli(f"{command} parts --shard 2/2").code
        == 0
    )
    rows = manifest("all")
    parts = manifest("parts", "manifest-1-of-2.csv") + manifest("parts", "manifest-2-of-2.csv")
    assert {(row["sequence"][17:19], row["object"]) for row in rows} == {("02", "025_mug"), ("03", "025_mug")}
    assert sorted(parts, key=lambda row: row["sequence"]) == rows
    for option, words in [
        ("--object mugg", "025_mug"),
        ("--shard 3/2", "I/N"),
        ("--side right", "Loosen"),
        ("--frame x", "table"),
    ]:
        run = cli(f"{command} none {option}")
        assert run.code == 2 and words in run.err and not Path("none").exists()


def test_a_killed_run_resumes_to_the_same_output(cli, shared):
    words = f"dexycb {shared}/data/grasps/dexycb_right.npz --object banana --bags --storage mcap -o"
    with subprocess.Popen([sys.executable, "-m", "hand_retarget", *words.split(), "killed", "-j", "2"]) as run:
        while len(list(Path("killed").glob("*.npz"))) < 3 and run.poll() is None:
            time.sleep(0.005)
        run.kill()
    time.sleep(0.3)
    assert not Path("killed/manifest.csv").exists()
    assert " 0 from an earlier run" not in cli(f"{words} killed -j 1").out
    cli(f"{words} whole -j 1")
    killed, whole = (
        {path.relative_to(top): path.is_file() and path.read_bytes() for path in top.rglob("*")}
        for top in map(Path, ("killed", "whole"))
    )
    assert killed == whole and len(whole) > 60


def test_a_sample_of_the_data_set_meets_the_yardstick(cli, shared):
    packed = shared / "data/grasps/dexycb_left.npz"
    urdf = shared / "robots/inspire_dexurdf/inspire_hand_{side}.urdf"
    assert cli(f"dexycb {packed} -o out --shard 0/40 -j 1 --urdf {urdf}").code == 0
    command = [sys.executable, shared / "yardstick/score_grasp.py", packed, "out", "--every", "40", "--json"]
    score = json.loads(subprocess.check_output(command))
    assert score["clean_grasp_pct"] >= 90 and score["tip_mm"] <= 8 and score["shake"] <= 1.2


def test_a_result_is_made_again_if_its_mesh_or_its_robot_has_changed_in_place(cli, dexycb, tmp_path):
    root, (name, *_) = dexycb
    shutil.copy(resource_path("urdf", "inspire_right.urdf"), urdf := tmp_path / "hand.urdf")
    line = f"dexycb {root / name} -o out --urdf hand.urdf"
    assert "0 from an earlier run" in cli(f"{line} --bags").out and "1 from an earlier run" in cli(f"{line} --bags").out
    mesh = Path(read_motion(next((tmp_path / "out").glob("*.npz"))).scene.held_mesh)
    trimesh.load(mesh, force="mesh").apply_scale(0.9).export(mesh)
    assert "0 from an earlier run" in cli(line).out and "1 from an earlier run" in cli(line).out
    assert "0 from an earlier run" in cli(f"{line} --bags").out  # Its bag was of the old mesh.
    urdf.write_text(urdf.read_text().replace('upper="1.47"', 'upper="1.4"'))
    retargeter.cache_clear()  # As in a new process.
    assert "0 from an earlier run" in cli(line).out
