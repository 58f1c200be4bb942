import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import trimesh

from hand_retarget import read_motion
from hand_retarget.sim import extra


def gates_of(report):
    return json.loads(Path(report, "case_quality_audit.json").read_text())["gates"]


def test_a_planned_motion_passes_its_audit_and_the_video_is_simulated(cli, block_motions):
    done = cli(f"run {block_motions}/pick_up.npz -o m.npz --physics --mass-kg 0.2")
    assert done.code == 0
    assert "holds the object" in done.out
    assert "warning" not in done.err
    stored = np.load("m.npz")
    assert stored["joint_commands"].shape == stored["joint_positions"].shape
    assert cli("audit m.npz -o report").code == 0
    assert gates_of("report")["physics"]["outcome"] == gates_of("report")["physics_path"]["outcome"] == "pass"
    assert json.loads(Path("report/visual_qa_report.json").read_text())["video"]["simulated"]
    assert "physics" in cli("refine m.npz -o refined.npz --device cpu").err


def test_a_grasp_that_drops_is_written_marked_and_failed(cli, block_motions):
    done = cli(f"run {block_motions}/pick_up.npz -o m.npz --physics --mass-kg 40 --budget-s 0.01")
    assert done.code == 1 and "does NOT hold" in done.out and "--budget-s" in done.err
    assert read_motion("m.npz").physics["held"] is False
    assert cli("audit m.npz -o report --no-render").code == 1 and gates_of("report")["physics"]["outcome"] == "fail"


def test_a_plain_motion_is_simulated_only_on_request(cli, block_motions):
    cli(f"audit {block_motions}/plain.npz -o unasked --no-render")
    cli(f"audit {block_motions}/plain.npz -o asked --no-render --physics --mass-kg 5")
    assert [gates_of(report)["physics"]["outcome"] for report in ("unasked", "asked")] == ["not_applicable", "fail"]


def test_an_unknown_mass_is_refused(cli, block_motions):
    for line in ("run {}/pick_up.npz -o out.npz", "audit {}/plain.npz -o out"):
        done = cli(f"{line.format(block_motions)} --physics")
        assert done.code == 2
        assert "Give --mass-kg" in done.err
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--physics --mode teleop", "cannot go with --mode teleop"),
        ("--physics --no-object", "cannot go with --no-object"),
        ("--mass-kg 1", "Add --physics"),
        ("--physics --mass-kg 150", "mass_kg"),
        ("--physics --friction nan", "friction"),
    ],
)
def test_options_that_make_no_sense_are_refused(cli, record, options, words):
    done = cli(f"run {record('take.npz')} -o m.npz {options}")
    assert done.code == 2 and words in done.err and not Path("m.npz").exists()


def test_without_mujoco_it_says_how_to_install_it_and_no_audit_passes(cli, block_motions, monkeypatch):
    monkeypatch.setattr(extra, "find_spec", lambda name: None if name == "mujoco" else name)
    done = cli(f"run {block_motions}/pick_up.npz -o m.npz --physics")
    assert done.code == 2 and "hand_retarget[physics]" in done.err
    assert cli(f"audit {block_motions}/planned.npz -o report --no-render").code == 1
    assert "hand_retarget[physics]" in json.dumps(gates_of("report")["physics"])


def test_dexycb_goes_on_past_a_bad_mesh_resumes_and_puts_the_commands_in_its_bags(cli, dexycb):
    root, _ = dexycb
    line = f"dexycb {root} -o out --physics --bags --frame table --jobs 1"
    flat = trimesh.Trimesh([[0, 0, 0], [0.1, 0, 0], [0, 0.1, 0], [0.1, 0.1, 0]], [[0, 1, 2], [1, 3, 2]])
    flat.export(bad := max((root / "models").glob("*/*.obj")))
    assert cli(line).code == 1
    rows = list(csv.DictReader(Path("out/manifest.csv").read_text().splitlines()))
    assert all((row["result"] == "done") == (row["object"] != bad.parent.name) for row in rows)
    assert all("no volume" in row["reason"] for row in rows if row["result"] != "done")

    stem = next(row["sequence"].replace("/", "_") for row in rows if row["held"] == "1")
    first = read_motion(f"out/{stem}.npz")
    Path(f"out/{stem}.npz").unlink(), shutil.rmtree(f"out/{stem}")
    assert "2 from an earlier run" in cli(line).out
    assert np.array_equal(read_motion(f"out/{stem}.npz").joint_commands, first.joint_commands)
    cli(f"audit out/{stem} -o report --no-render")
    assert gates_of("report")["physics"]["outcome"] == "pass"
