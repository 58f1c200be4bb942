import json
import shutil

import numpy as np
import pytest
from episodes import edited

from hand_retarget import read_motion, write_motion
from hand_retarget.audit.gates.provenance import changes
from hand_retarget.grasp.files import RefineOptions, refine_file
from hand_retarget.grasp.settings import TERMS, RefineSettings
from hand_retarget.pipeline.loading import open_episode

torch = pytest.importorskip("torch")


@pytest.fixture(scope="module")
def refined_once(ball_motions, tmp_path_factory):
    folder = tmp_path_factory.mktemp("refined")
    shutil.copy(ball_motions / "blind.npz", folder)
    refine_file(folder / "blind.npz", folder / "refined.npz", RefineOptions("cpu", RefineSettings(steps=30)))
    return folder


@pytest.fixture
def refined(refined_once, tmp_path):
    """A copy elsewhere, since the files must be able to move together."""
    shutil.copytree(refined_once, tmp_path, dirs_exist_ok=True)
    return read_motion(tmp_path / "refined.npz")


def test_it_mends_the_grasp_and_changes_nothing_else(cli, refined, tmp_path):
    record = refined.provenance.refinement
    assert "carry.grasp" in record["failed_gates"]["before"] and record["failed_gates"]["after"] == []
    assert record["device"] == "cpu" and all(record["terms"][term]["on"] for term in TERMS)
    old, new = (np.load(tmp_path / name) for name in ("blind.npz", "refined.npz"))
    assert [key for key in old if old[key].tobytes() != new[key].tobytes()] == ["joint_positions"]
    change = changes(*(open_episode(tmp_path / name).hands["right"] for name in ("blind.npz", "refined.npz")))[
        "joints_rad"
    ]
    ((start, stop),) = record["allowance"]["frames"]["right"]
    assert start > 0 and not change[:start].any() and not change[stop:].any()
    assert change[[start, stop - 1]].max() < 0.1 * record["allowance"]["delta_rad"] < change.max()
    assert 0.05 < change.max() == pytest.approx(record["deltas"]["right"]["joints_rad"], abs=1e-5)
    assert cli("audit refined.npz -o out --no-render").code == 0
    manifest = json.loads((tmp_path / "out" / "pipeline_manifest.json").read_text())
    assert [stage["name"] for stage in manifest["stages"]] == ["refine", "audit"]
    assert cli("audit out/pipeline_manifest.json -o again --no-render").code == 0


def nudge_object(motion):
    motion.object_poses[70, 0] = np.nextafter(motion.object_poses[70, 0], 1.0)


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (nudge_object, "not bit-identical"),
        (lambda motion: np.add.at(motion.base_position, (70, 1), 3e-4), "wrist_m changed"),
        (lambda motion: np.add.at(motion.joint_positions, (0, 0), 1e-3), "joints_rad changed by 0.00100 in frame 0"),
    ],
)
def test_the_freeze_check(cli, refined, tmp_path, edit, reason):
    edit(refined)
    write_motion(tmp_path / "edited.npz", refined)
    result = cli("audit edited.npz --no-render")
    assert result.code == 1 and "freeze: " in result.out and reason in result.out


def test_the_freeze_check_needs_the_very_input(cli, refined, tmp_path):
    (tmp_path / "blind.npz").rename(tmp_path / "moved.npz")
    assert "--unrefined" in cli("audit refined.npz --no-render").out
    assert "is not the file that was refined" in cli("audit refined.npz --no-render --unrefined refined.npz").out
    assert cli("audit refined.npz --no-render --unrefined moved.npz").code == 0


def test_a_swapped_final_file_fails_every_time(cli, refined, ball_motions, tmp_path):
    shutil.copy(ball_motions / "aware.npz", tmp_path / "refined.npz")
    for source in ("refined.npz", "out/pipeline_manifest.json"):
        result = cli(f"audit {source} -o out --no-render")
        assert result.code == 1 and result.out.count("\n") == 2 and "final_motion" in result.out


def test_the_wrist_moves_only_as_far_as_it_is_let(cli, ball_motions, tmp_path):
    options = "--device cpu --wrist-m 0.002 --wrist-deg 1 --set steps=10 --set force_closure=0 --set delta_rad=0.1"
    result = cli(f"refine {ball_motions}/blind.npz -o r.npz {options}")
    assert result.code == 0 and "force_closure off" in result.out
    most = read_motion(tmp_path / "r.npz").provenance.refinement["deltas"]["right"]
    assert (
        0.001 < most["wrist_m"] <= 0.002001 and 0 < most["wrist_rad"] <= np.radians(1.001) and most["joints_rad"] <= 0.1
    )
    assert "freeze" not in cli("audit r.npz --no-render").out


def test_a_change_that_would_spoil_a_clean_grasp_is_not_made(cli, ball_motions, tmp_path):
    options = (
        "--device cpu --set steps=25 --set penetration=0 --set contact=0 --set force_closure=1000 --set nearness=0"
    )
    assert "passes every gate as it is" in cli(f"refine {ball_motions}/aware.npz -o r.npz --device cpu").out
    (tmp_path / "t.yml").write_text("slip_m: 0.0")  # So that it has a fault, though not in its grasp.
    assert "would have failed" in cli(f"refine {ball_motions}/aware.npz -o r.npz {options} --thresholds t.yml").out
    assert (
        read_motion(tmp_path / "r.npz").joint_positions == read_motion(ball_motions / "aware.npz").joint_positions
    ).all()


def test_a_start_too_far_from_a_grasp_is_refused(cli, ball_motions, tmp_path):
    motion = read_motion(ball_motions / "blind.npz")
    write_motion(tmp_path / "far.npz", edited(motion, base_position=motion.base_position + np.array([0, 0.2, 0])))
    result = cli("refine far.npz -o r.npz --device cpu")
    assert result.code == 1 and "too far from a grasp" in result.err and not (tmp_path / "r.npz").exists()


def test_bad_input(cli, refined):
    assert "would be lost" in cli("refine blind.npz -o blind.npz --device cpu").err
    assert "refined already" in cli("refine refined.npz -o twice.npz --device cpu").err


def test_cuda_is_the_default_and_has_no_fallback(cli, refined, tmp_path):
    result = cli("refine blind.npz -o r.npz")
    if torch.cuda.is_available():
        record = read_motion(tmp_path / "r.npz").provenance.refinement
        assert record["device"] == "cuda" and record["failed_gates"]["after"] == []
    else:
        assert result.code == 2 and "--device cpu" in result.err and not (tmp_path / "r.npz").exists()
