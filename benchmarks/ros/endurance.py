"""Run two hands at 120 Hz, with simulated hardware and recording, through a burst and a restart of their publisher.

    python benchmarks/ros/endurance.py [--minutes 20]

The nodes are those of `inspire.launch.py side:=both hardware:=sim record:=...`. A third of the way in, the poses come
at 2 kHz for five seconds. At two thirds, the publisher is killed, and another starts with its clock at zero. Exits with
1 if a node's memory or the latency grows, if frames are lost or left queued, or if a node does not end cleanly.
"""

from __future__ import annotations

import argparse
import array
import multiprocessing
import os
import re
import struct
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.serialization import serialize_message
from sensor_msgs.msg import JointState, PointCloud2

from hand_retarget.core.sides import SIDES
from hand_retarget.formats.bags.storage import read_storage
from hand_retarget.human.gestures import GESTURES_DURATION_S, gesture_keypoints
from hand_retarget.ros.demo import LOOPBACK, command_line
from hand_retarget.ros.launching.hands import plan_hands
from hand_retarget.ros.messages import points_message

RATE_HZ = 120.0
BURST_HZ = 2000.0
BURST_S = 5.0
PERIODS = 10
STAMP = struct.Struct("<iI")
"""After a message's first four bytes."""


def publish(zero_s: float, rate_hz: Any, sent: Any) -> None:
    """Publish the gestures for both hands at a shared rate, stamped with the time since `zero_s`."""
    rclpy.init()
    node = rclpy.create_node("tracker")
    loop_s = np.arange(0.0, GESTURES_DURATION_S, 1 / RATE_HZ)
    publishers = {side: node.create_publisher(PointCloud2, f"hand/{side}/points", 1) for side in SIDES}
    loops = {side: [serialize_message(points_message(gesture_keypoints(t, side), 0)) for t in loop_s] for side in SIDES}
    due_s = time.monotonic()
    while rate_hz.value:
        for side, publisher in publishers.items():
            now_s = time.monotonic() - zero_s
            raw = loops[side][int(now_s * RATE_HZ) % len(loop_s)]
            publisher.publish(raw[:4] + STAMP.pack(*divmod(round(1e9 * now_s), 10**9)) + raw[4 + STAMP.size :])
        sent.value += len(publishers)
        period_s = 1 / (rate_hz.value or RATE_HZ)
        due_s = max(due_s + period_s, time.monotonic() - 0.02)  # It makes up for a short stall.
        time.sleep(max(due_s - time.monotonic(), 0.0))


class Trial:
    """Runs the publisher, and notes when each joint state comes and how old its pose is."""

    def __init__(self) -> None:
        self.node = rclpy.create_node("endurance")
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._context = multiprocessing.get_context("spawn")
        self.rate_hz = self._context.RawValue("d", RATE_HZ)
        self.sent = self._context.RawValue("q", 0)
        self.heard_s = array.array("d")
        self.ages_s = array.array("d")
        self.zero_s = 0.0
        for side in SIDES:
            self.node.create_subscription(JointState, f"hand/{side}/joint_states", self._hear, 1000, raw=True)

    def start_publisher(self) -> None:
        """Return once its poses are answered."""
        self.zero_s = time.monotonic()
        heard = len(self.heard_s)
        self.publisher = self._context.Process(target=publish, args=(self.zero_s, self.rate_hz, self.sent), daemon=True)
        self.publisher.start()
        while len(self.heard_s) < heard + 2 * RATE_HZ:
            if time.monotonic() > self.zero_s + 180.0:
                raise TimeoutError("The nodes do not answer.")
            self.wait(0.1)

    def wait(self, duration_s: float) -> Any:
        """Listen, and return the latencies of that time in milliseconds."""
        end_s = time.monotonic() + duration_s
        first = len(self.ages_s)
        while (left_s := end_s - time.monotonic()) > 0.0:
            self._executor.spin_once(left_s)
        return 1e3 * np.array(self.ages_s[first:])

    def _hear(self, raw: bytes) -> None:
        seconds, nanoseconds = STAMP.unpack_from(raw, 4)
        self.heard_s.append(time.monotonic())
        self.ages_s.append(self.heard_s[-1] - self.zero_s - seconds - 1e-9 * nanoseconds)


def memory_mb(process: subprocess.Popen[bytes]) -> float:
    """Return its resident size."""
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]) / 1024


def burst(trial: Trial) -> bool:
    """Return whether the latency is back to normal within a second."""
    sent = trial.sent.value
    trial.rate_hz.value = BURST_HZ
    during = trial.wait(BURST_S)
    offered_hz = (trial.sent.value - sent) / 2 / BURST_S
    trial.rate_hz.value = RATE_HZ
    after = trial.wait(1.0)
    print(f"burst: {offered_hz:.0f} Hz offered, {len(during) / 2 / BURST_S:.0f} answered,", end=" ")
    print(f"median {np.median(during):.1f} ms; in the next second {np.median(after):.1f}, at most {after.max():.0f}")
    return bool(offered_hz > 0.9 * BURST_HZ and np.median(after) < 10.0 and after.max() < 250.0)


def restart(trial: Trial) -> bool:
    """Return whether nothing came late of the old publisher's, and the new one is followed."""
    trial.publisher.kill()
    killed_s = time.monotonic()
    trial.wait(1.0)
    late_ms = 1e3 * (trial.heard_s[-1] - killed_s)
    trial.start_publisher()
    after = trial.wait(1.0)
    print(f"restart: the last answer came {late_ms:.0f} ms after the kill; then median {np.median(after):.1f} ms")
    return bool(late_ms < 100.0 and np.median(after) < 10.0)


def endure(trial: Trial, nodes: dict[str, subprocess.Popen[bytes]], minutes: float) -> bool:
    """Print a line for each tenth of the time."""
    print(f"minute  answered  median, p99, most (ms)  MB of {', '.join(nodes)}")
    trial.start_publisher()
    trial.wait(5.0)
    is_well = True
    rows = []
    events = {PERIODS // 3: burst, 2 * PERIODS // 3: restart}
    for period in range(1, PERIODS + 1):
        sent = trial.sent.value
        ages_ms = trial.wait(60.0 * minutes / PERIODS)
        share = len(ages_ms) / (trial.sent.value - sent)
        times = np.percentile(ages_ms, (50, 99, 100))
        rows.append([share, times[0], *map(memory_mb, nodes.values())])
        figures = " ".join(f"{value:7.1f}" for value in (*times, *rows[-1][2:]))
        print(f"{minutes * period / PERIODS:6.1f}  {share:8.2%}  {figures}", flush=True)
        is_well &= events[period](trial) if period in events else True
    trial.rate_hz.value = 0.0
    trial.wait(1.0)
    shares, medians = np.array(rows)[:, :2].T
    memory = np.array(rows)[:, 2:]
    grown_mb = (memory[-1] - memory[PERIODS // 3]).max()  # From after the burst, whose buffers are kept.
    print(f"after the burst, memory grew by at most {grown_mb:.1f} MB; target 2")
    return bool(is_well and shares.min() > 0.95 and medians[-3:].mean() < 1.5 * medians[:3].mean() and grown_mb < 2.0)


def recorded(file: Path, answers: int) -> bool:
    """Return whether the bag has the joint states, and shows that the hands were commanded often enough."""
    times_s = defaultdict[str, list[float]](list)
    for message in read_storage(file):
        times_s[message.topic].append(1e-9 * message.at_ns)
    kept = sum(len(times_s[f"/hand/{side}/joint_states"]) for side in SIDES) / answers
    waits_s = np.sort([*np.diff(times_s["/hand/right/commanded_joint_states"])])[:-1]  # The longest is the restart.
    print(f"the bag has {file.stat().st_size / 1e6:.0f} MB, and {kept:.2%} of {answers:,} joint states")
    print(f"a hand was commanded at {1 / waits_s.mean():.1f} Hz, and waited at most {1e3 * waits_s[-1]:.0f} ms")
    return bool(kept > 0.99 and 1 / waits_s.mean() > 50.0)


def main() -> int:
    """Print the figures."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--minutes", type=float, default=20.0)
    minutes = parser.parse_args().minutes
    os.environ.update(LOOPBACK, AMENT_PREFIX_PATH=os.environ.get("AMENT_PREFIX_PATH", sys.prefix))
    rclpy.init()
    with tempfile.TemporaryDirectory() as folder:
        plan = plan_hands({"side": "both", "hardware": "sim", "record": folder, "rviz": "false"})
        # The nodes yield to the publisher, which two cores could not otherwise keep at the burst's rate.
        trial = Trial()
        nodes = {process.name: subprocess.Popen(["nice", *command_line(process)]) for process in plan}
        try:
            is_well = endure(trial, nodes, minutes)
        finally:
            for node in nodes.values():
                node.terminate()
            statuses = [node.wait() for node in nodes.values()]
        is_well &= recorded(Path(folder, "recording.db3"), len(trial.heard_s))
    print(f"the nodes ended with {statuses}")
    return int(not is_well or any(statuses))


if __name__ == "__main__":
    sys.exit(main())
