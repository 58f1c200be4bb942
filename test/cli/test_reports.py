"""What the audit's pages say and mark."""

import csv
import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

import av
import numpy as np
import pytest
from demonstrations import record, shown_time

from hand_retarget import AuditOptions
from hand_retarget.audit.gates.result import GateResult, Verdict
from hand_retarget.audit.reports.outputs import QUALITY
from hand_retarget.audit.reports.plots import Panel, plot, thinned
from hand_retarget.audit.reports.report import Heading, timed_reasons, write_report
from hand_retarget.audit.reports.sections import Section
from hand_retarget.audit.reports.visuals import Clip, camera_clip
from hand_retarget.cli.auditing import audit_all
from hand_retarget.display.video import encode_video
from hand_retarget.formats.reading import read_episode

TASK = '=1+1 <script>alert("cup")</script>'
SHOTS_S = np.arange(0.011, 2.0, 1 / 30)


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    """`demos` has a good episode, one whose camera stalls from 0.7 to 1.5 s, a failed one and a broken one."""
    demos = tmp_path_factory.mktemp("reports") / "demos"
    record(demos / "good", 2.0, measured=None, rate_hz=30, task=TASK)
    stalled = SHOTS_S[(SHOTS_S < 0.7) | (SHOTS_S > 1.5)]
    record(demos / "stalled", 2.0, {"front": (stalled, 0.03, 0.0)}, measured=None, rate_hz=30)
    record(demos / "given_up", 2.0, {}, measured=None, rate_hz=30, outcome="failed")
    shutil.copytree(demos / "good", demos / "broken")
    (demos / "broken/episode.json").write_text("{")
    assert audit_all(demos, None, AuditOptions(renders=False), 1) == 1
    return demos.parent


def test_demonstrations_get_a_summary_that_leads_to_their_pages(audited):
    rows = list(csv.DictReader((audited / "demos_audit/summary.csv").read_text().splitlines()))
    assert [(row["episode"], row["verdict"], row["reasons"].partition(":")[0]) for row in rows] == [
        ("broken", "fail", "unreadable"),
        ("given_up", "fail", "outcome"),
        ("good", "pass", ""),
        ("stalled", "fail", "camera.front"),
    ]
    assert rows[2]["task"] == f"'{TASK}"
    assert float(rows[2]["collision_share"]) == 0.0
    assert (audited / "demos_audit/passing.txt").read_text() == f"{audited}/demos/good\n"
    links = re.findall(r'<a href="([^"]*)', (audited / "demos_audit/summary.html").read_text())
    pages = [(audited / "demos_audit" / unquote(link)).resolve(strict=True) for link in links]
    assert pages == [audited / "demos" / name / "audit/report.html" for name in ("given_up", "good", "stalled")]


@pytest.mark.parametrize(("folder", "name"), [("audit", "good"), ("audit/right", "good, right hand")])
def test_each_report_names_its_episode_and_its_task_as_text(audited, folder, name):
    page = (audited / "demos/good" / folder / "report.html").read_text()
    assert html.unescape(re.search("<title>(.*)</title>", page)[1]) == f"Audit of {name}: {TASK}"
    assert "<script>alert" not in page + (audited / "demos_audit/summary.html").read_text()
    verdict = json.loads((audited / "demos/good" / folder / QUALITY).read_text())
    assert (verdict["episode"], verdict["task"]) == ("good", TASK)


def test_a_chosen_folder_takes_every_report_and_a_bag_has_its_folders_name(cli, audited):
    shutil.copytree(audited / "demos/good", "demos/good", ignore=shutil.ignore_patterns("audit"))
    shutil.copytree(audited / "demos/good/bag", "demos/right_001/bag")
    assert cli("audit demos -o reports --no-render --jobs 1").code == 0
    assert not Path("demos/good/audit").exists()
    for name in ("good", "right_001"):
        assert f"PASS</span> {name}</h1>" in Path("reports", name, "report.html").read_text()
    assert cli("audit demos -o reports --mode neither").code == 2
    assert not list(Path("reports").rglob("*.html"))


def test_each_failing_stretch_is_marked_at_its_seconds(tmp_path):
    gate = GateResult("thumb", "fail", "It is stuck.", {}, ((1.0, 2.5), (7.0, 8.0)))
    section = Section("", [gate], (-2.0, 8.0), b"<svg/>", {})
    write_report(tmp_path / "page.html", Heading("take", "", "", "0", []), Verdict([gate]), [section])
    page = (tmp_path / "page.html").read_text()
    for kind in ("stretch", "shade"):
        marks = re.findall(rf'class="{kind}".*left: (.*)%; width: (.*)%" title="thumb: (.*)"', page)
        assert marks == [("30.000", "15.000", "1.00 to 2.50 s"), ("90.000", "10.000", "7.00 to 8.00 s")]
    assert timed_reasons(Verdict([gate])) == ["thumb: It is stuck. (1.00 to 2.50 s, 7.00 to 8.00 s)"]


def test_a_cameras_video_shows_each_second_where_it_says(audited, tmp_path):
    episode = read_episode(audited / "demos/stalled")
    clip = camera_clip(episode.cameras["front"], episode.t[0], (0.0, 2.0))
    (tmp_path / "clip.mp4").write_bytes(clip.mp4)
    with av.open(str(tmp_path / "clip.mp4")) as video:
        shown_s = np.array([shown_time(frame.to_ndarray(format="rgb24")) for frame in video.decode(video=0)])
    in_stall = (clip.times_s > 0.7) & (clip.times_s < 1.51)
    assert shown_s[in_stall] == pytest.approx(0.678, abs=0.002)
    assert shown_s[~in_stall] == pytest.approx(clip.times_s[~in_stall], abs=0.035)


def test_plots_do_not_grow_with_the_episode_and_keep_its_spikes():
    noisy = np.random.default_rng(0).uniform(0.0, 1.0, (100_000, 6))
    noisy[54_321, 2] = 9.0
    times_s, values = thinned(np.arange(len(noisy)) / 30, noisy)
    assert times_s[values[:, 2].argmax()] == pytest.approx(54_321 / 30, abs=4.0)
    assert len(plot([Panel("Noise", lambda axes: axes.plot(times_s, values))], (0.0, times_s[-1]))) < 600_000


CLICKS = """<script>
  const video = document.querySelector("video");
  const plots = document.querySelector(".plots");
  const box = plots.getBoundingClientRect();
  document.querySelectorAll(".stretch")[1].click();
  const afterStretch = video.currentTime;
  plots.dispatchEvent(new MouseEvent("click", { clientX: box.left + 0.49 * box.width }));
  document.title = JSON.stringify([afterStretch, video.currentTime]);
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_a_click_takes_a_late_and_quickened_video_to_that_second(tmp_path):
    times_s = np.arange(2.0, 10.0, 0.5)
    mp4 = encode_video([np.zeros((16, 16, 3), np.uint8)] * len(times_s), (16, 16), 10.0)
    gate = GateResult("thumb", "fail", "It is stuck.", {}, ((1.0, 2.5), (7.0, 8.0)))
    section = Section("", [gate], (0.0, 10.0), b"<svg/>", {"": Clip(mp4, times_s, 10.0)})
    page = tmp_path / "page.html"
    write_report(page, Heading("take", "", "", "0", []), Verdict([gate]), [section])
    page.write_text(page.read_text() + CLICKS)
    flags = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--no-proxy-server"]
    flags += ["--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path}"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    shown = subprocess.run(["chromium", *flags, "--dump-dom", page.as_uri()], capture_output=True, text=True).stdout
    frames = [int(10 * at_s) for at_s in json.loads(re.search("<title>(.*)</title>", shown)[1])]
    assert times_s[frames].tolist() == [7.0, 5.0]
