"""A stored verdict counts only for the very episode, and the very gates, that it came from."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import trimesh
from demonstrations import record
from episodes import edited

from hand_retarget import AuditOptions, Episode, Retargeter, audit_file, gesture_keypoints, retarget, write_motion
from hand_retarget.audit import current
from hand_retarget.audit.current import current_reasons
from hand_retarget.audit.reports.outputs import QUALITY
from hand_retarget.formats.demonstration import read_note, write_note
from hand_retarget.pipeline.overrides import Overrides

QUICK = AuditOptions(renders=False)
STRICT = AuditOptions(QUICK.thresholds.model_copy(update={"tracked_s": 100.0}), renders=False)


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """`motions/good.npz` and `motions/stuck.npz`, with the first one's reports by the shipped and by strict limits."""
    folder = tmp_path_factory.mktemp("verdicts")
    t = np.arange(75) / 30
    good = retarget(Retargeter(), Episode.from_keypoints([gesture_keypoints(t_s, "right") for t_s in t], t, "right"))
    write_motion(folder / "motions/good.npz", good)
    write_motion(folder / "motions/stuck.npz", edited(good, joint_positions=good.joint_positions[[0] * len(t)]))
    assert audit_file(folder / "motions/good.npz", folder / "passed", QUICK).passed
    assert not audit_file(folder / "motions/good.npz", folder / "strict", STRICT).passed
    return folder


@pytest.fixture
def audits(originals, tmp_path, monkeypatch):
    """Work on a copy of those. The list gets each episode that has to be judged again."""
    shutil.copytree(originals, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    judged = []
    findings = current.Findings
    monkeypatch.setattr(current, "Findings", lambda path, *others: judged.append(path) or findings(path, *others))
    return judged


def rewrite(report, change):
    content = json.loads(Path(report, QUALITY).read_text())
    change(content)
    Path(report, QUALITY).write_text(json.dumps(content))


def failing(path, reports=None):
    return [reason.partition(":")[0] for reason in current_reasons(Path(path), reports and Path(reports))]


def test_an_episode_without_a_verdict_is_judged_and_nothing_is_written(audits):
    before = sorted(Path().rglob("*"))
    assert failing("motions/good.npz") == []
    assert "finger_level" in failing("motions/stuck.npz")
    assert failing("motions/gone.npz") == ["unreadable"]
    assert sorted(Path().rglob("*")) == before


@pytest.mark.parametrize("place", ["motions/good_audit", "motions_audit/good", "motions"])
def test_a_current_verdict_is_found_in_each_usual_place(audits, place):
    shutil.copytree("strict", place, dirs_exist_ok=True)
    assert "coverage" in failing("motions/good.npz")
    assert not audits


def test_a_failure_comes_before_a_pass_and_the_chosen_folder_before_both(audits):
    shutil.copytree("passed", "motions/good_audit")
    shutil.copytree("strict", "motions_audit/good")
    assert "coverage" in failing("motions/good.npz")
    assert failing("motions/good.npz", "passed") == []
    assert not audits


def test_another_episodes_report_is_no_verdict(audits):
    shutil.copytree("passed", "motions/stuck_audit")
    assert "finger_level" in failing("motions/stuck.npz", "passed")


@pytest.mark.parametrize(
    "change",
    [
        lambda report: report.pop("basis"),
        lambda report: report["basis"].update(program="of an earlier release"),
        lambda report: report.update(passed=False),
        lambda report: report.update(gates=None),
        lambda report: report["gates"]["physics"].update(outcome="not_computed"),
    ],
)
def test_an_old_or_damaged_verdict_is_not_believed(audits, change):
    rewrite("passed", change)
    assert failing("motions/good.npz", "passed") == []
    assert len(audits) == 1


def test_the_users_thresholds_outlive_an_upgrade(audits):
    rewrite("strict", lambda report: report["basis"].update(program="of an earlier release"))
    assert "coverage" in failing("motions/good.npz", "strict")
    assert len(audits) == 1


def test_a_changed_mesh_ends_a_verdict(audits):
    trimesh.creation.box((0.05, 0.05, 0.05)).export("box.obj")
    options = AuditOptions(overrides=Overrides(object_mesh=Path("box.obj")), renders=False)
    audit_file("motions/good.npz", "boxed", options)
    assert "object" in failing("motions/good.npz", "boxed")
    trimesh.creation.box((0.06, 0.05, 0.05)).export("box.obj")
    assert failing("motions/good.npz", "boxed") == []


def test_a_demonstrations_verdict_must_be_of_all_of_it_and_of_its_note(audits):
    folder = record(Path("episode"), 2.0, cameras={}, measured=None, sides=("right", "left"), rate_hz=30)
    audit_file(folder / "bag", "one_hand", AuditOptions(overrides=Overrides(side="left"), renders=False))
    assert failing(folder / "bag", "one_hand") == []
    assert audits == [folder / "bag"]

    audit_file(folder, folder / "audit", QUICK)
    assert failing(folder) == []
    assert len(audits) == 1
    write_note(folder, read_note(folder).model_copy(update={"outcome": "failed"}))
    assert failing(folder) == ["outcome"]
