"""Time from publishing a pose to receiving its joints, at 100 Hz with TF on, beside a relay that does no work.

    python benchmarks/ros/latency.py

Also the time from starting Python to its first result, and the node's memory. Exits with 1 if a target is missed.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import JointState, PointCloud2

from hand_retarget.human.gestures import gesture_keypoints
from hand_retarget.ros.demo import LOOPBACK, command_line
from hand_retarget.ros.launching.plan import Process
from hand_retarget.ros.messages import points_message

RELAY = """
import rclpy
from sensor_msgs.msg import JointState, PointCloud2
from hand_retarget.ros.base_node import NEWEST
rclpy.init()
node, reply = rclpy.create_node("relay"), JointState(name=["finger_proximal_joint"] * 12, position=[0.0] * 12)
publisher = node.create_publisher(JointState, "hand/left/joint_states", 10)
def relay(message):
    reply.header = message.header
    publisher.publish(reply)
node.create_subscription(PointCloud2, "hand/left/points", relay, NEWEST)
rclpy.spin(node)
"""
FIRST_RESULT = """
import time, numpy
from hand_retarget import Retargeter
Retargeter().step(numpy.ones((21, 3)), 0.0)
print(time.monotonic())
"""
ROUNDS = 5
FRAMES = 200
PERIOD_S = 0.01


def latencies_us() -> tuple[dict[str, list[float]], str]:
    """Return the node's and the relay's, measured in turns, and the node's /proc status and maps."""
    node = rclpy.create_node("timer")
    executor = SingleThreadedExecutor()
    heard: list[float] = []
    executor.add_node(node)
    sides = {"node": "right", "relay": "left"}
    times_us = dict[str, list[float]](node=[], relay=[])
    publishers = {name: node.create_publisher(PointCloud2, f"hand/{side}/points", 1) for name, side in sides.items()}
    for side in sides.values():
        node.create_subscription(JointState, f"hand/{side}/joint_states", lambda _: heard.append(time.monotonic()), 1)
    with ExitStack() as running:
        commands = command_line(Process("hand_retarget_node", "hand", {})), [sys.executable, "-c", RELAY]
        processes = [running.enter_context(subprocess.Popen(command)) for command in commands]
        hand = processes[0]
        for process in processes:
            running.callback(process.kill)
        while not all(publisher.get_subscription_count() for publisher in publishers.values()):
            time.sleep(0.1)
        time.sleep(1.0)
        for frame in range(2 * ROUNDS * FRAMES):
            name = list(sides)[frame // FRAMES % 2]
            message = points_message(gesture_keypoints(frame * PERIOD_S, "right"), 1.0 + frame * PERIOD_S)
            heard.clear()
            start_s = time.monotonic()
            publishers[name].publish(message)
            while not heard and time.monotonic() < start_s + 0.5:
                executor.spin_once(0.5)
            times_us[name].append(1e6 * ((heard or [time.monotonic()])[0] - start_s))
            time.sleep(max(start_s + PERIOD_S - time.monotonic(), 0.0))
        return times_us, "".join(Path(f"/proc/{hand.pid}/{name}").read_text() for name in ("status", "maps"))


def main() -> int:
    """Print the figures."""
    os.environ.update(LOOPBACK, AMENT_PREFIX_PATH=os.environ.get("AMENT_PREFIX_PATH", sys.prefix))
    rclpy.init()
    times_us, process = latencies_us()
    (median, p99), (relay_median, relay_p99) = (np.percentile(values, (50, 99)) for values in times_us.values())
    print(f"node {median:.0f} us (p99 {p99:.0f}), relay {relay_median:.0f} us (p99 {relay_p99:.0f}):", end=" ")
    print(f"{median / relay_median:.2f} times (p99 {p99 / relay_p99:.2f}); target 1.3")
    peak_mb = int(re.findall(r"VmHWM:\s*(\d+)", process)[0]) / 1024
    has_torch = "libtorch" in process
    starts_s = []
    for _ in range(5):
        start_s = time.monotonic()
        starts_s.append(float(subprocess.check_output([sys.executable, "-c", FIRST_RESULT])) - start_s)
    print(f"first result after {np.median(starts_s):.2f} s; target 2")
    print(f"the node takes {peak_mb:.0f} MB, {'with' if has_torch else 'without'} torch; target 300, without")
    return int(median > 1.3 * relay_median or np.median(starts_s) > 2.0 or peak_mb > 300.0 or has_torch)


if __name__ == "__main__":
    sys.exit(main())
