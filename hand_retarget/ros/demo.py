"""`make demo`: the real nodes, a simulated hand that picks a block up and the browser view, without `launch`.

It takes the arguments of `inspire.launch.py` as NAME:=VALUE, and duration_s:=SECONDS. With arm:=PROFILE, it takes
those of `arm.launch.py`.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import time

from hand_retarget.core.errors import BAD_INPUT, ConfigError, RetargetError
from hand_retarget.ros.launching.arms import plan_arms
from hand_retarget.ros.launching.hands import plan_hands
from hand_retarget.ros.launching.plan import Process

LOOPBACK = {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
    "ROS_STATIC_PEERS": "",
    "ROS_LOCALHOST_ONLY": "1" if os.environ.get("ROS_DISTRO") == "humble" else "",  # Later ones warn of it.
}
_BYSTANDERS = ("hand_recorder_node", "hand_audit_node", "episode_recorder_node")
_DEFAULTS = {"demo": "true", "browser": "true"}
_UNATTENDED_S = 12.0


def main(words: list[str]) -> int:
    """Run until Ctrl-C or a node's end, and return the exit status."""
    try:
        processes = _plan(words)
    except RetargetError as error:
        print(f"error: {error}", file=sys.stderr)
        return BAD_INPUT
    stops: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: stops.append(received))
    environment = {
        "AMENT_PREFIX_PATH": sys.prefix,  # Where the ROS wheels are, unless a sourced ROS has set it.
        "RCUTILS_CONSOLE_OUTPUT_FORMAT": "[{name}] {message}",
        **os.environ,
        **LOOPBACK,
    }
    children = [subprocess.Popen(command_line(process), env=environment) for process in processes]
    try:
        while not stops and not any(map(_ends_the_demo, processes, children)):
            time.sleep(0.1)
    finally:
        statuses = _stop(children, max(process.ends_within_s for process in processes))
    return 0 if stops or not any(statuses) else max(1, *statuses)


def command_line(process: Process) -> list[str]:
    """Return the command that starts one of this package's nodes."""
    words = [sys.executable, "-m", "hand_retarget.ros.main", process.executable, "--ros-args"]
    words += ["-r", f"__node:={process.name}"]
    words += ["--params-file", process.parameter_file] if process.parameter_file else []
    for name, value in process.ros_parameters.items():
        words += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    return words


def _plan(words: list[str]) -> list[Process]:
    given = dict(_DEFAULTS)
    for word in words:
        name, assigns, value = word.partition(":=")
        if not assigns:
            raise ConfigError(f"{word!r} has no value. Write NAME:=VALUE, as in side:=both.")
        given[name] = value
    if arm := given.pop("arm", ""):
        given["robot"] = arm
    if given.get("source") or given.get("topic"):
        given["demo"] = "false"
    is_single = arm == "simple_arm" if arm else given.get("side") != "both"
    given.setdefault("hardware", "physics" if is_single else "none" if arm else "sim")
    attended = sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()
    duration_s = given.pop("duration_s", "" if attended else str(_UNATTENDED_S))
    processes = (plan_arms if arm else plan_hands)({**given, "rviz": "false"})
    for process in processes:
        if duration_s and process.executable.endswith("_viewer_node"):
            process.parameters["duration_s"] = duration_s
    return processes


def _ends_the_demo(process: Process, child: subprocess.Popen[bytes]) -> bool:
    """A recorder that fails later must not stop a driven hand."""
    return child.poll() is not None and (child.returncode == BAD_INPUT or process.executable not in _BYSTANDERS)


def _stop(children: list[subprocess.Popen[bytes]], within_s: float) -> list[int]:
    for child in children:
        child.terminate()
    for child in children:
        try:
            child.wait(within_s)
        except subprocess.TimeoutExpired:
            child.kill()
    return [0 if child.wait() == -signal.SIGTERM else child.returncode for child in children]


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
