import csv
import json
import re
import shutil

import numpy as np
import pytest
from episodes import edited

from hand_retarget import AuditOptions, read_motion, write_motion
from hand_retarget.audit.reports.outputs import QUALITY, STRICT, VISUAL
from hand_retarget.cli.auditing import audit_all
from hand_retarget.core.files import sha256_of
from hand_retarget.formats.bags.motion import write_motion_bag
from hand_retarget.formats.manifest import MANIFEST
from hand_retarget.pipeline.loading import open_episode


def report(folder, name=QUALITY):
    return json.loads((folder / name).read_text())


def test_a_sound_episode_passes_with_every_output(cli, ball_motions, tmp_path):
    before = sha256_of(ball_motions / "aware.npz")
    result = cli(f"audit {ball_motions}/aware.npz -o out")
    assert (result.code, result.out[:4]) == (0, "PASS") and sha256_of(ball_motions / "aware.npz") == before
    out = tmp_path / "out"
    assert report(out)["passed"] and report(out, MANIFEST)["final_motion"]["sha256"] == before
    assert report(out, VISUAL)["video"]["frames"] == 150 and (out / "review_strip.png").stat().st_size > 10_000
    strict = report(out, STRICT)
    assert [window["phase"] for window in strict["windows"]] == ["attach", "carry", "place", "release"]
    assert (
        strict["label_agreement"]["object_carried"] > 0.95
        and len(strict["labels"]["measured"]["object_support"]) == 150
    )
    assert {"thumb pad", "index pad"} <= {contact["region"] for contact in strict["closest_contacts"]["right"]["carry"]}
    assert {source[:5] for source in re.findall(r'(?:src|href)="([^"]*)', (out / "report.html").read_text())} == {
        "data:"
    }


def test_an_object_that_cannot_be_seen_fails(cli, ball_motions, tmp_path):
    motion = read_motion(ball_motions / "aware.npz")
    poses = motion.object_poses[:20]
    table = [0.0, 0.0, 1.0, 0.5]  # It is all under the table.
    poses[3:] = np.nan
    write_motion(tmp_path / "m.npz", edited(motion, rows=slice(20), object_poses=poses, table=table))
    result = cli("audit m.npz")
    assert result.code == 1 and "in_view: The object shows in 15%" in result.out


def test_a_folder_gets_a_summary_in_which_names_stay_text(cli, ball_motions, tmp_path):
    (tmp_path / "in").mkdir()
    shutil.copy(ball_motions / "aware.npz", tmp_path / "in" / "=<b>good.npz")
    shutil.copy(ball_motions / "blind.npz", tmp_path / "in")
    (tmp_path / "in" / "broken.npz").write_bytes(b"PK")
    result = cli("audit in -o out --no-render")
    assert result.code == 1 and "1 of 3 episodes pass" in result.out
    assert (tmp_path / "out" / "passing.txt").read_text() == f"{tmp_path}/in/=<b>good.npz\n"
    rows = list(csv.DictReader((tmp_path / "out" / "summary.csv").open()))
    assert [(row["episode"], row["carry.grasp"]) for row in rows] == [
        ("'=<b>good.npz", "pass"),
        ("blind.npz", "fail"),
        ("broken.npz", ""),
    ]
    assert "truncated" in rows[2]["reasons"]
    for page in ("summary.html", "=<b>good/report.html"):
        assert "<b>good" not in (text := (tmp_path / "out" / page).read_text()) and "&lt;b&gt;good" in text


def test_a_bag_gets_the_verdict_of_its_motion(cli, ball_motions, tmp_path):
    model = open_episode(ball_motions / "blind.npz").hands["right"].hand.model
    write_motion_bag(tmp_path / "bag", (read_motion(ball_motions / "blind.npz")), model, "mcap")
    assert [
        cli(f"audit {name} -o {i} --no-render").code for i, name in enumerate(("bag", ball_motions / "blind.npz"))
    ] == [1, 1]
    assert report(tmp_path / "0")["reasons"] == report(tmp_path / "1")["reasons"]
    assert cli("audit bag -o bag").code == 2


def test_thresholds_come_from_one_file(cli, ball_motions, tmp_path):
    (tmp_path / "strict.yml").write_text("slip_m: 0.0\n")
    result = cli(f"audit {ball_motions}/aware.npz -o out --no-render --thresholds strict.yml")
    assert result.code == 1 and [reason[:4] for reason in report(tmp_path / "out")["reasons"]] == ["slip"]
    (tmp_path / "strict.yml").write_text("slip: 0.0\n")
    result = cli(f"audit {ball_motions}/aware.npz -o out --thresholds strict.yml")
    assert result.code == 2 and "Did you mean 'slip_m'" in result.err


@pytest.mark.parametrize(
    ("words", "message"),
    [("nothing.npz", "does not exist"), ("{}/ball.npz -o o", "not a motion file"), (".", "holds no")],
)
def test_bad_input(cli, ball_motions, words, message):
    result = cli(f"audit {words.format(ball_motions)}")
    assert result.code == 2 and message in result.err


def verdicts_in(folder):
    names = ("passing.txt", "summary.csv", "summary.html", "report.html")
    files = [path for path in folder.rglob("*") if path.is_file()]
    return [path for path in files if path.name in names or b'"passed"' in path.read_bytes()]


@pytest.fixture(scope="module")
def audited(ball_motions, tmp_path_factory):
    """A folder with an input, `in/a.npz`, and the results of auditing it (`one`) and its folder (`all`)."""
    folder = tmp_path_factory.mktemp("audited")
    (folder / "in").mkdir()
    shutil.copy(ball_motions / "aware.npz", folder / "in/a.npz")
    for source, output in (("in/a.npz", "one"), ("in", "all")):
        assert audit_all(folder / source, folder / output, AuditOptions(renders=False), 1) == 0
    return folder


def interrupt(*_):
    raise KeyboardInterrupt


@pytest.mark.parametrize(("source", "output"), [("in/a.npz", "one"), ("in", "all")])
@pytest.mark.parametrize("fault", ["thresholds", "option", "unreadable", "missing", "emptied", "early", "late"])
def test_an_audit_that_does_not_finish_leaves_no_verdict(cli, audited, tmp_path, monkeypatch, source, output, fault):
    shutil.copytree(audited, tmp_path, dirs_exist_ok=True)
    (tmp_path / "bad.yml").write_text("slip: [")
    assert verdicts_in(tmp_path / output)
    if fault == "unreadable":
        (tmp_path / "in/a.npz").write_bytes(b"PK")
    elif fault == "missing":
        shutil.rmtree(tmp_path / "in")
    elif fault == "emptied":
        (tmp_path / "in/a.npz").unlink()
    elif fault in ("early", "late"):
        step = {"early": "Findings", "late": "write_manifest"}[fault]
        monkeypatch.setattr(f"hand_retarget.audit.run.{step}", interrupt)
        monkeypatch.setattr("hand_retarget.audit.run.write_report", lambda path, *_: path.write_text("PASS"))
    options = {"thresholds": "--thresholds bad.yml", "option": "--mode neither"}.get(fault, "")
    assert cli(f"audit {source} -o {output} --no-render {options}").code != 0
    if (fault, output) == ("unreadable", "all"):  # That audit does finish, and says that nothing passes.
        assert (tmp_path / "all/passing.txt").read_text() == "" and not verdicts_in(tmp_path / "all/a")
    else:
        assert verdicts_in(tmp_path / output) == []


def test_a_refusal_spares_what_is_not_this_audits(cli, audited, tmp_path):
    shutil.copytree(audited, tmp_path, dirs_exist_ok=True)
    own = [tmp_path / name for name in ("video.mp4", "summary.csv", "report.html")]
    for path in own:
        path.write_text("mine")
    assert cli("audit nothing.npz -o .").code == 2
    assert all(path.exists() for path in own) and report(tmp_path / "one")["passed"]
