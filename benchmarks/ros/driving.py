"""Play the glove recording in real time through the retargeter, the driver and a simulated hand, on each protocol.

    python benchmarks/ros/driving.py DATA [--own-model]

Both nodes are real processes. The yardstick judges the simulated hand's true poses on dex-urdf's meshes. Exits with 1
if commands come at under 50 Hz, if one breaks a limit, or if a pose overlaps by over 2 mm.
"""

from __future__ import annotations

import argparse
import os
import runpy
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import rclpy
from sensor_msgs.msg import PointCloud2
from std_srvs.srv import SetBool

from hand_retarget import Recording, read_recording
from hand_retarget.hardware.inspire.counts import CountMap
from hand_retarget.hardware.inspire.limits import Limits
from hand_retarget.hardware.inspire.simulation.hand import SimulatedHand
from hand_retarget.hardware.inspire.simulation.server import SimulatedServer
from hand_retarget.hardware.inspire.simulation.wire import SimulatedWire
from hand_retarget.hardware.inspire.wiring import WIRES
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile
from hand_retarget.ros.demo import LOOPBACK, command_line
from hand_retarget.ros.launching.hands import plan_hands
from hand_retarget.ros.messages import points_message


def play(recording: Recording, wire: str, urdf: str) -> SimulatedHand:
    """Return the hand, with every write that it received."""
    hand = SimulatedHand(remembers=10**6)
    node = rclpy.create_node("player")
    publisher = node.create_publisher(PointCloud2, "hand/right/points", 1)
    enable = node.create_client(SetBool, "hand/right/enable")
    with ExitStack() as running:
        address = running.enter_context(SimulatedServer(SimulatedWire(wire, {1: hand}))).address
        arguments = {name: str(value) for name, value in address.model_dump(exclude_unset=True).items()}
        for process in plan_hands({**arguments, "hardware": wire, "urdf": urdf, "rviz": "false"}):
            running.callback(running.enter_context(subprocess.Popen(command_line(process))).terminate)
        enable.wait_for_service(120.0)
        while not publisher.get_subscription_count():
            time.sleep(0.1)
        time.sleep(1.0)
        rclpy.spin_until_future_complete(node, enable.call_async(SetBool.Request(data=True)), timeout_sec=5.0)
        start_s = time.monotonic() - recording.t[0]
        for keypoints, t in zip(recording.keypoints, recording.t, strict=True):
            time.sleep(max(start_s + t - time.monotonic(), 0.0))
            publisher.publish(points_message(keypoints, 1000.0 + t))
    node.destroy_node()
    return hand


def true_poses(hand: SimulatedHand) -> list[list[float]]:
    """Return the pose every 5 ms, by giving a twin the same writes at the same times."""
    now_s = hand.writes[0].at_s
    twin = SimulatedHand(clock=lambda: now_s)
    poses = []
    for write in hand.writes:
        while now_s < write.at_s:
            now_s = min(now_s + 0.005, write.at_s)
            poses.append(twin.angles())
        twin.write(write.address, write.data)
    return poses


def main() -> int:
    """Print each protocol's figures."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--own-model", action="store_true", help="Give the nodes the shipped URDF, not dex-urdf's.")
    args = parser.parse_args()
    missed = False
    urdf = args.data / "robots/inspire_dexurdf/inspire_hand_right.urdf"
    counts = CountMap(load_hand(load_profile("inspire"), "right", urdf))
    judge = runpy.run_path(str(args.data / "yardstick/score.py"))["Hand"]("right")
    os.environ.update(LOOPBACK, AMENT_PREFIX_PATH=os.environ.get("AMENT_PREFIX_PATH", sys.prefix))
    rclpy.init()
    for wire in WIRES:
        hand = play(read_recording(args.data / "data/hands/glove_right.npz"), wire, "" if args.own_model else str(urdf))
        commands = [write for write in hand.writes if write.address == 1486][:-1]  # The last is the halt.
        times_s = np.array([one.at_s for one in commands])
        sent = np.array([np.frombuffer(one.data, "<i2") for one in commands])
        rate_hz = len(sent) / np.ptp(times_s)
        fastest = (np.abs(sent[10:] - sent[:-10]).max(1) / (times_s[10:] - times_s[:-10])).max()
        deepest_mm = 1e3 * max(judge.measure(counts.to_joints(pose))[2] for pose in true_poses(hand))
        registers = sorted({write.address for write in hand.writes})
        print(
            f"{wire}: {rate_hz:.1f} Hz; counts {sent.min()} to {sent.max()}, at most {fastest:.0f} a second;", end=" "
        )
        print(f"registers {registers}; deepest overlap {deepest_mm:.2f} mm")
        in_limits = sent.min() >= 0 and sent.max() <= 1000 and fastest <= 1.25 * Limits().speed
        missed |= not (rate_hz >= 50.0 and in_limits and registers == [1486, 1498, 1522] and deepest_mm <= 2.0)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
