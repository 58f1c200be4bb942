"""Record twenty episodes back to back, of two hands at 120 Hz and two raw cameras of 640 by 480 pixels at 30 Hz.

    python benchmarks/ros/recording.py [--episode-s 5]

Exits with 1 if a message is lost, the recorder's memory grows, or the hands' latency rises by over 30%.
"""

from __future__ import annotations

import argparse
import array
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import rclpy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image, JointState, PointCloud2
from std_srvs.srv import Trigger

from hand_retarget import gesture_keypoints
from hand_retarget.core.sides import SIDES
from hand_retarget.formats.bags.pictures import stamp_of
from hand_retarget.formats.bags.reading import Bag
from hand_retarget.ros.demo import LOOPBACK, command_line
from hand_retarget.ros.launching.hands import plan_hands
from hand_retarget.ros.messages import header, points_message

sys.path.append(str(Path(__file__).parents[2] / "test/support"))
from demonstrations import clock_picture

EPISODES = 20
CAMERAS = ("front", "top")
QUIET_S = 15.0
MOST_RATIO = 1.3
MOST_GROWTH_MB = 20.0


def film() -> None:
    """Publish both cameras. Their stamps are exactly a thirtieth of a second apart, so that a loss shows."""
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("cameras")
    pixels = array.array("B", clock_picture(1.0, (640, 480)).tobytes())
    publishers = [node.create_publisher(Image, name, 30) for name in CAMERAS]
    due_s = time.time()
    message = Image(height=480, width=640, encoding="rgb8", step=1920, data=pixels)
    while True:
        due_s += 1 / 30
        time.sleep(max(due_s - time.time(), 0.0))
        message.header = header(due_s)
        for publisher in publishers:
            publisher.publish(message)


class Operator:
    """Publishes both hands, and notes every stamp that it sends or is answered with."""

    def __init__(self) -> None:
        self.node = rclpy.create_node("operator")
        self.stamps_s = defaultdict[str, list[float]](list)
        self.latencies_s: list[float] = []
        self._hands = {side: self.node.create_publisher(PointCloud2, f"/hand/{side}/points", 1) for side in SIDES}
        for topic in (f"/hand/{side}/joint_states" for side in SIDES):
            self.node.create_subscription(
                JointState, topic, lambda raw, topic=topic: self._hear(topic, raw), 200, raw=True
            )
        self.node.create_timer(1 / 120, self._send)

    def median_latency_s(self, duration_s: float) -> float:
        """Go on for a while."""
        self.latencies_s = []
        end_s = time.monotonic() + duration_s
        while time.monotonic() < end_s:
            rclpy.spin_once(self.node, timeout_sec=0.01)
        return float(np.median(self.latencies_s or np.inf))

    def _send(self) -> None:
        for side, publisher in self._hands.items():
            points = gesture_keypoints(time.monotonic(), side) + 0.001 * np.sin(time.monotonic())
            now_s = time.time()
            publisher.publish(points_message(points, now_s))
            self.stamps_s[publisher.topic_name].append(now_s)

    def _hear(self, topic: str, raw: bytes) -> None:
        self.stamps_s[topic].append(stamp_of(raw))
        self.latencies_s.append(time.time() - stamp_of(raw))


def memory_mb(process: subprocess.Popen[bytes]) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]) / 1024


def count_lost(folder: Path, sent: dict[str, list[float]]) -> int:
    """Print and return how many messages between each topic's first and last are in no episode."""
    kept = defaultdict[str, list[float]](list)
    total = 0
    for bag in sorted(folder.glob("*/bag")):
        for message in Bag(bag).scan():
            kept[message.topic].append(stamp_of(message.raw))
    for topic in (*sent, *(f"/cameras/{name}/compressed" for name in CAMERAS)):
        first_s = min(kept[topic]) - 1e-5
        last_s = max(kept[topic]) + 1e-5
        due = (
            sum(first_s < one < last_s for one in sent[topic]) if topic in sent else round(30 * (last_s - first_s)) + 1
        )
        print(f"{topic}: {len(kept[topic])} of {due} messages.")
        total += max(due - len(kept[topic]), 0)
    return total


def main() -> int:
    """Print the figures."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--episode-s", type=float, default=5.0)
    episode_s = parser.parse_args().episode_s
    os.environ.update(LOOPBACK, AMENT_PREFIX_PATH=os.environ.get("AMENT_PREFIX_PATH", sys.prefix))
    multiprocessing.get_context("spawn").Process(target=film, daemon=True).start()
    rclpy.init(args=[])
    with tempfile.TemporaryDirectory() as folder:
        given = {
            "side": "both",
            "rviz": "false",
            "episodes": folder,
            "cameras": ",".join(CAMERAS),
            "idle_joint_states": "false",
        }
        *hands, recorder = map(command_line, plan_hands(given))
        nodes = [subprocess.Popen(one, stderr=subprocess.DEVNULL) for one in hands]
        operator = Operator()
        try:
            while len(operator.stamps_s) < 4:
                operator.median_latency_s(3.0)
            alone_s = operator.median_latency_s(QUIET_S)
            start = operator.node.create_client(Trigger, "/episodes/start")
            nodes.append(subprocess.Popen(recorder, stderr=subprocess.DEVNULL))
            operator.median_latency_s(QUIET_S)
            rounds = []
            for _ in range(EPISODES + 1):
                start.call_async(Trigger.Request())
                rounds.append((operator.median_latency_s(episode_s), memory_mb(nodes[-1])))
        finally:
            for node in nodes:
                node.terminate()
                node.wait()
        lost = count_lost(Path(folder), operator.stamps_s)
        count = len(list(Path(folder).glob("*/bag")))
        audited = len(list(Path(folder).glob("*/audit/case_quality_audit.json")))
    latency_s, _ = np.median(rounds, axis=0)
    early_mb = rounds[2][1]
    late_mb = rounds[-1][1]
    print(f"{count - 1} episodes were finished, {audited} were audited meanwhile, and {lost} messages were lost.")
    print(f"The recorder's peak memory went from {early_mb:.0f} to {late_mb:.0f} MB.")
    print(f"Latency: {1e3 * alone_s:.2f} ms alone, {1e3 * latency_s:.2f} recording ({latency_s / alone_s:.2f} times).")
    return int(lost > 0 or count <= EPISODES or late_mb > early_mb + MOST_GROWTH_MB or latency_s > MOST_RATIO * alone_s)


if __name__ == "__main__":
    sys.exit(main())
