import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from hand_retarget.core.resources import resource_path

ROOT = Path(__file__).resolve().parents[2]


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "hand_retarget", "--help"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert all(name in done.stdout for name in ("run", "demo", "view"))
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "numba", "viser", "rclpy", "torch"}


def test_the_demo_reports_and_ends_by_itself_with_no_terminal(cli, monkeypatch):
    monkeypatch.setattr("hand_retarget.cli.gestures.GESTURES_DURATION_S", 2.0)
    result = cli("demo --side both --port 0")
    assert result.code == 0
    assert re.search(r"http://127\.0\.0\.1:\d+.*rate [\d.]+ Hz, median step \d+ us", result.out, re.DOTALL)


def test_view_serves_its_page_until_ctrl_c():
    command = [sys.executable, "-m", "hand_retarget", "view", "test/formats/motion_v1.npz", "--port", "0"]
    with subprocess.Popen(
        [*command, "--duration-s", "60"],
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits it ignored.
    ) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())[0]
            with build_opener(ProxyHandler({})).open(url, timeout=20) as page:
                assert b"<html" in page.read().lower()
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=20) == ("", "")
            assert process.returncode == 0
        finally:
            process.kill()


def test_view_takes_a_urdf_that_has_moved_but_not_another(cli, record):
    record("in.npz")
    shutil.copy(resource_path("urdf", "inspire_right.urdf"), "old.urdf")
    assert cli("run in.npz -o out.npz --urdf old.urdf").code == 0
    moved = Path("old.urdf").rename("new.urdf")
    assert re.search(r"old\.urdf.*--urdf", cli("view out.npz --port 0 --duration-s 0").err)
    assert cli("view out.npz --port 0 --duration-s 0 --urdf new.urdf").code == 0
    moved.write_text(moved.read_text().replace("ring_proximal_joint", "renamed_joint"))
    result = cli("view out.npz --port 0 --duration-s 0 --urdf new.urdf")
    assert result.code == 2
    assert "renamed_joint" in result.err


@pytest.mark.parametrize(
    ("line", "cause"),
    [("view in.npz", "not a motion file"), ("view absent.npz", "cannot be read"), ("demo --side top", "both")],
)
def test_bad_input_starts_no_server(cli, record, line, cause):
    record("in.npz")
    result = cli(f"{line} --port 0 --duration-s 0")
    assert result.code == 2
    assert cause in result.err
    assert "http" not in result.out
