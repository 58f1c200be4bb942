"""The real tracker node, against mocks of the headsets, as its public topics show it."""

import contextlib
import fcntl
import itertools
import os
import pty
import re
import resource
import select
import signal
import socket
import subprocess
import sys
import termios
from pathlib import Path

import numpy as np
import pytest
import tracker_mocks as mocks
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray, PoseStamped
from rcl_interfaces.msg import Log
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Bool
from websockets.sync.client import connect

from hand_retarget.formats.messages import read_object_pose, read_point_cloud
from hand_retarget.ros.base_node import LATCHED

HAND = mocks.hand()
ROSOUT = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Watcher:
    """Each frame is the same hand, moved by a shift that tells who sent it and when."""

    def __init__(self, probe):
        self._probe = probe
        self._clouds = probe.listen(PointCloud2, "/hand/right/points")

    @property
    def shifts(self):
        found = [read_point_cloud(cloud) - HAND[mocks.COMMON] for cloud in self._clouds]
        assert all(np.ptp(one) < 2e-5 for one in found)
        return {round(float(one.mean()), 4) for one in found}

    def stream(self, send, shift, until=lambda: True):
        """Send a frame again and again until it is published."""

        def has_arrived():
            send(HAND + shift)
            self._probe.pause(0.02)
            if not self._clouds:
                return False
            return np.allclose(read_point_cloud(self._clouds[-1]), HAND[mocks.COMMON] + shift, atol=1e-5) and until()

        self._probe.until(has_arrived)


def lines(points):
    return mocks.streamer_lines(points).encode()


def start_streamer(start_node):
    node = start_node("hand_tracker_node", source="hts", tracker_port=0).await_output("UDP port")
    tcp, udp = re.search(r"TCP port (\d+) and UDP port (\d+)", node.output).groups()
    return node, ("127.0.0.1", int(tcp)), ("127.0.0.1", int(udp))


def address_of(output):
    return Path(re.search(r"cat (\S+)", output)[1]).read_text().strip()


def faults_in(reports):
    return {value.key for report in reports for entry in report.status for value in entry.values}


def open_page(address):
    origin, _, query = address.partition("/?")
    return connect(f"{origin.replace('http', 'ws')}/poses?{query}", origin=origin, proxy=None)


def test_the_page_and_the_streamer_reach_the_input_topic_in_ros_axes(start_node, probe):
    server = start_node("hand_tracker_node", source="webxr", tracker_port=0)
    streamer, _, udp = start_streamer(start_node)
    address = address_of(server.await_output("adb reverse").output)
    watcher = Watcher(probe)
    heads = probe.listen(PoseStamped, "/head/pose")
    with open_page(address) as client:
        page = mocks.Page(client)
        watcher.stream(page.send, 0.0, until=lambda: heads)
    assert read_object_pose(heads[-1]) == pytest.approx((0, 0, 1.6, 0, 0, 0, 1))

    with socket.socket(type=socket.SOCK_DGRAM) as app:
        app.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        watcher.stream(lambda points: app.sendto(lines(points), udp), 0.1, until=lambda: "Head Pose" in streamer.output)
        watcher.stream(lambda points: app.sendto(lines(points).replace(b".", b","), ("127.255.255.255", udp[1])), 0.2)
        watcher.stream(lambda points: app.sendto(lines(points) + b"?", udp), 0.3)
    reports = probe.listen(DiagnosticArray, "/diagnostics")
    probe.until(lambda: any("A line has none of the labels" in key for key in faults_in(reports)))


def test_the_streamer_follows_only_its_operator_whatever_else_connects(start_node, probe):
    node, tcp, udp = start_streamer(start_node)
    watcher = Watcher(probe)
    reports = probe.listen(DiagnosticArray, "/diagnostics")
    with contextlib.ExitStack() as stack:
        for _ in range(100):
            stack.enter_context(socket.create_connection(tcp))
        stranger = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        stranger.sendto("Right wrİst:, 0,1,0,0,0,0,1".encode(), udp)
        browser = stack.enter_context(socket.create_connection(tcp, timeout=60))
        browser.sendall(b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/plain\r\n\r\n" + lines(HAND + 0.5))
        assert browser.recv(1) == b""

        app = stack.enter_context(socket.create_connection(tcp))
        watcher.stream(lambda points: app.sendall(lines(points) + "Right wrİst:, 0,1,0,0,0,0,1\n".encode()), 0.0)
        second = stack.enter_context(socket.create_connection(tcp))

        def send_from_all(points):
            app.sendall(lines(points))
            second.sendall(lines(points + 0.5))
            stranger.sendto(lines(points + 0.5), udp)

        shifts = [round(0.01 * step, 4) for step in range(15)]
        for shift in shifts:
            watcher.stream(send_from_all, shift)
    assert watcher.shifts == set(shifts)
    probe.until(lambda: "A second sender is ignored. Stop all but one." in faults_in(reports))
    assert node.process.poll() is None


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM])
def test_what_has_queued_for_a_stalled_streamer_node_is_not_played(start_node, probe, kind):
    node, tcp, udp = start_streamer(start_node)
    watcher = Watcher(probe)
    reports = probe.listen(DiagnosticArray, "/diagnostics")
    with socket.socket(type=kind) as app:
        app.connect(tcp if kind == socket.SOCK_STREAM else udp)
        watcher.stream(lambda points: app.sendall(lines(points)), 0.0)
        node.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, node.process.pid, os.WSTOPPED)
        for shift in np.linspace(0.1, 0.2, 50):
            app.sendall(lines(HAND + shift))
            probe.pause(0.01)
        node.process.send_signal(signal.SIGCONT)
        probe.until(lambda: any("backlog" in fault for fault in faults_in(reports)))
        watcher.stream(lambda points: app.sendall(lines(points)), 0.3)
    assert watcher.shifts == {0.0, 0.3}


def test_the_page_outlasts_idle_connections_and_its_backlog_is_not_played(start_node, probe):
    node = start_node("hand_tracker_node", source="webxr", tracker_port=0).await_output("adb reverse")
    address = address_of(node.output)
    watcher = Watcher(probe)
    limits = resource.prlimit(node.process.pid, resource.RLIMIT_NOFILE)
    open_files = len(os.listdir(f"/proc/{node.process.pid}/fd"))
    resource.prlimit(node.process.pid, resource.RLIMIT_NOFILE, (open_files + 20, limits[1]))
    with contextlib.ExitStack() as stack:
        for _ in range(40):
            stack.enter_context(socket.create_connection(("127.0.0.1", int(re.search(r":(\d+)/", address)[1]))))
        node.await_output("too many connections")
    resource.prlimit(node.process.pid, resource.RLIMIT_NOFILE, limits)

    with open_page(address) as client:
        page = mocks.Page(client)
        watcher.stream(page.send, 0.0)
        backlog = []
        while not page.report["is_dropped"]:
            backlog.append(page.packet(HAND + 0.1))
            probe.pause(0.02)
            page.listen()
        for packet in backlog:
            client.send(packet)
        watcher.stream(page.send, 0.3)
    assert watcher.shifts == {0.0, 0.3}


def test_a_page_that_falls_silent_releases_the_clutch_and_is_told(start_node, probe):
    start_node("arm_retarget_node", robot="simple_arm", engaged=False)
    node = start_node("hand_tracker_node", source="webxr", tracker_port=0).await_output("adb reverse")
    states = probe.listen(Bool, "/arm/engaged", LATCHED)
    watcher = Watcher(probe)
    with open_page(address_of(node.output)) as client:
        page = mocks.Page(client)

        def is_engaged():
            return page.report["status"]["engaged"] and states and states[-1].data

        watcher.stream(lambda points: page.send(points, clutch=True), 0.0, until=is_engaged)
        probe.until(lambda: page.listen() or page.report["is_dropped"])
        probe.until(lambda: not states[-1].data)


def test_the_token_reaches_the_terminal_and_no_log(probe, tmp_path):
    """As under `ros2 launch`, the node has a terminal, and its output goes somewhere else."""
    terminal, its_end = pty.openpty()
    words = [sys.executable, "-m", "hand_retarget.ros.main", "hand_tracker_node", "--ros-args"]
    with (tmp_path / "output.log").open("w") as output:
        node = subprocess.Popen(
            [*words, "-p", "source:=webxr", "-p", "tracker_port:=0"],
            env=os.environ | {"ROS_LOG_DIR": str(tmp_path)},
            stdin=its_end,
            stdout=output,
            stderr=output,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
    try:
        logged = probe.listen(Log, "/rosout", ROSOUT)
        probe.until(lambda: any("secret address" in one.msg for one in logged))
        rosout = "\n".join(one.msg for one in logged)
        address = address_of(rosout)
        probe.until(lambda: select.select([terminal], [], [], 0.0)[0])
        assert address in os.read(terminal, 4096).decode()
    finally:
        node.terminate()
        node.wait()
        os.close(terminal)
        os.close(its_end)
    logs = [file.read_text() for file in tmp_path.glob("*.log")]
    assert len(logs) == 2 and all("secret address" in text for text in logs)
    assert not any(address.partition("token=")[2] in text for text in (rosout, *logs))


def test_a_vision_pro_is_followed_again_after_its_stream_ends(start_node, probe):
    pytest.importorskip("grpc")
    app = mocks.VisionProApp()
    steady = app.stream
    app.stream = lambda: steady() if app.calls > 1 else iter([app.update])
    tremors = itertools.cycle([0.0, 2e-6])
    try:
        start_node("hand_tracker_node", source="avp", tracker_host="127.0.0.1", tracker_port=app.port)
        watcher = Watcher(probe)
        watcher.stream(lambda points: setattr(app, "update", mocks.vision_pro_update(points + next(tremors))), 0.1)
    finally:
        app.stop()
    assert app.calls > 1 and watcher.shifts == {0.1}


def test_isaac_teleop_in_its_default_mode_is_told_the_right_one(start_node, probe):
    probe.node.create_publisher(PoseArray, "/xr_teleop/hand", 10)
    start_node("hand_tracker_node", source="isaac")
    reports = probe.listen(DiagnosticArray, "/diagnostics")
    probe.until(lambda: any("sends no hand" in report.status[0].message for report in reports))
    assert "mode:=hand_teleop" in reports[-1].status[0].message
