"""Publish a recording at its own rate through a running node, and compare with the offline result.

    python benchmarks/ros/node_parity.py RECORDING.npz

The offline run is given the frames that the node processed. Exits with 1 if those are under 95%, or if a joint differs
by over 1e-4 rad. Latency runs from the call to publish until the joints arrive back here.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import rclpy
from geometry_msgs.msg import PoseArray
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import JointState, PointCloud2

from hand_retarget import Recording, Retargeter, read_recording
from hand_retarget.ros.demo import LOOPBACK, command_line
from hand_retarget.ros.launching.plan import Process
from hand_retarget.ros.messages import keypoints_message, points_message

ROUTES = {"points": (PointCloud2, points_message), "keypoints": (PoseArray, keypoints_message)}


def play(recording: Recording, topic: str) -> dict[int, tuple[list[float], float]]:
    """Return the joints and the latency in seconds of each frame that the node answered."""
    kind, build = ROUTES[topic]
    times_s = recording.t - recording.t[0]
    messages = [build(keypoints, 1000.0 + t) for keypoints, t in zip(recording.keypoints, times_s, strict=True)]
    frames = {(message.header.stamp.sec, message.header.stamp.nanosec): i for i, message in enumerate(messages)}
    sent_s: list[float] = []
    replies = {}

    def on_joints(message: JointState) -> None:
        frame = frames[message.header.stamp.sec, message.header.stamp.nanosec]
        replies[frame] = list(message.position), time.monotonic() - sent_s[frame]

    def spin_until(end_s: float) -> None:
        while (left_s := end_s - time.monotonic()) > 0.0:
            executor.spin_once(left_s)

    node = rclpy.create_node("parity")
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    node.create_subscription(JointState, f"hand/{recording.side}/joint_states", on_joints, 100)
    publisher = node.create_publisher(kind, f"hand/{recording.side}/{topic}", 10)
    with subprocess.Popen(command_line(Process("hand_retarget_node", "hand", {"side": recording.side}))) as hand:
        try:
            while not publisher.get_subscription_count() and hand.poll() is None:
                time.sleep(0.1)
            start_s = time.monotonic() + 1.0
            for message, t in zip(messages, times_s, strict=True):
                spin_until(start_s + t)
                sent_s.append(time.monotonic())
                publisher.publish(message)
            spin_until(time.monotonic() + 0.5)
        finally:
            hand.terminate()
    node.destroy_node()
    return replies


def main() -> int:
    """Print the figures of each input topic."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("recording", type=Path)
    recording = read_recording(parser.parse_args().recording)
    missed = False
    os.environ.update(LOOPBACK, AMENT_PREFIX_PATH=os.environ.get("AMENT_PREFIX_PATH", sys.prefix))
    rclpy.init()
    for topic in ROUTES:
        replies = play(recording, topic)
        hand = Retargeter(side=recording.side)
        offline = [hand.step(recording.keypoints[frame], recording.t[frame]).joint_positions for frame in replies]
        live, latencies_s = zip(*replies.values(), strict=True)
        share = len(replies) / len(recording.t)
        difference = np.abs(np.subtract(live, offline)).max()
        median_ms, p99_ms = 1e3 * np.percentile(latencies_s, (50, 99))
        print(f"{topic}: {share:.2%} of {len(recording.t)} frames, differing by at most {difference:.1e} rad;", end=" ")
        print(f"latency {median_ms:.2f} ms, p99 {p99_ms:.2f} ms")
        missed |= share < 0.95 or difference > 1e-4
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
