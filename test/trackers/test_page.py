"""The page's script, in Node.js and simulated time. benchmarks/ros/webxr_page.py runs it in a real browser."""

import json
import shutil
import subprocess
from importlib.resources import files
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")

GREEN = "#14632e"
RED = "#a31515"
REPORTS = """
const report = (delayS, is_dropped) => (
  {time_s: browser.nowMs / 1000 + 50 - delayS, is_dropped, status: {engaged: true, lines: ["Engaged."]}}
);
const engaged = () => report(0, false);
"""


def after(steps):
    script = files("hand_retarget.trackers.webxr") / "page.js"
    return json.loads(
        subprocess.check_output(["node", Path(__file__).with_name("browser.mjs"), script, REPORTS + steps])
    )


def test_a_silent_drop_turns_the_panel_red_and_no_wish_outlives_it():
    before, dropped, back, packets = after("""
        run(500, engaged);
        const before = browser.panel;
        run(1100);
        const dropped = browser.panel;
        document.onkeydown({code: "Space"});
        run(1000);
        run(500, engaged);
        return [before, dropped, browser.panel, browser.sockets[1].sent];
    """)
    assert before == back == {"colour": GREEN, "lines": ["Engaged."]}
    assert dropped["colour"] == RED
    assert dropped["lines"][0].startswith("Not connected")
    assert packets
    assert not any("clutch" in packet for packet in packets)


def test_frames_that_do_not_reach_the_server_turn_the_panel_red():
    panel = after("run(500, engaged); run(100, () => report(0, true)); return browser.panel;")
    assert panel["colour"] == RED
    assert "released" in panel["lines"][0]


def test_a_stamp_is_on_the_servers_clock_despite_a_late_report():
    packet = after("run(500, engaged); run(10, () => report(0.4, false)); return browser.sockets[0].sent.at(-1);")
    assert packet["time_s"] == pytest.approx(50.51)


def test_safari_gets_a_session_without_passthrough_and_is_offered_the_certificate():
    modes, elements, panel = after("""
        run(10);
        browser.sockets[0].onclose({reason: ""});
        run(10);
        return [browser.modes, elements, browser.panel];
    """)
    assert modes == ["immersive-ar", "immersive-vr"]
    assert "no passthrough" in elements["problem"]["textContent"]
    assert elements["trust"]["open"]
    assert "certificate" in panel["lines"][1]
