"""The bridge from Hand Tracking Streamer, against a mock of the app."""

import contextlib
import random
import shutil
import socket
import subprocess
import sys

import damage
import pytest
import tracker_mocks as mocks
from scipy.spatial.transform import Rotation
from tracker_mocks import soon

from hand_retarget import Source
from hand_retarget.core.errors import InputError
from hand_retarget.trackers.bridge import Sink
from hand_retarget.trackers.streamer.lines import Frames, parse_line
from hand_retarget.trackers.streamer.seat import Seat, Sender
from hand_retarget.trackers.streamer.server import MOST_CLIENTS, Streamer

HAND = mocks.hand()
LINES = mocks.streamer_lines(HAND).encode()
UNITY = Source(axes="y_up", left_handed=True)


def in_ros(sample):
    return sample.hands["right"] @ UNITY.keypoints_to_ros


def read(text):
    frames = Frames()
    return [frames.read(parse_line(line), 0.0) for line in text.encode().splitlines()][-1]


@pytest.mark.parametrize(("kind", "port"), [(socket.SOCK_STREAM, 0), (socket.SOCK_DGRAM, 1)])
@pytest.mark.parametrize("debug", ["", " | f = 12 | t = 345678"])
def test_the_lines_give_the_hand_in_the_room(start, kind, port, debug):
    bridge, samples = start(Streamer, tracker_port=0)
    text = mocks.streamer_lines(HAND, debug=debug).encode()
    with socket.socket(type=kind) as client:
        client.connect(("127.0.0.1", bridge.ports[port]))
        client.send(b"Right wrist:, 1, 2\n\xff\xfe\n")
        if kind == socket.SOCK_STREAM:
            client.send(text[:200])
            soon(lambda: samples, lambda: client.send(text[200:] + text[:200]))
        else:
            soon(lambda: samples, lambda: client.send(text.rstrip()))
    assert in_ros(samples[0]) == pytest.approx(HAND[mocks.COMMON], abs=1e-5)
    faults = bridge.sink.tally()
    assert faults["A wrist line does not have 7 numbers."] == 1
    assert sum(count for fault, count in faults.items() if "labels" in fault) == 1


@pytest.mark.parametrize(
    "signs", [{".": ","}, {".": ",", "-": "\N{MINUS SIGN}"}, {".": "\N{ARABIC DECIMAL SEPARATOR}"}, {" ": " \t"}]
)
def test_numbers_in_the_headsets_language_are_read(signs):
    text = LINES.decode().translate(str.maketrans(signs)).replace("Right \t", "Right ")
    assert in_ros(read(text)) == pytest.approx(HAND[mocks.COMMON], abs=1e-5)


@pytest.mark.parametrize("numbers", ["0,1,0,0,0,0,1", "0, 1, 0, 0, 0, 0, 1", "0.0,1.0,0, 0,0,0,1"])
def test_commas_that_only_separate_are_not_decimal(numbers):
    assert read(f"Head pose:, {numbers}").head.tolist() == [0, 1, 0, 0, 0, 0, 1]


@pytest.mark.parametrize(
    ("wrist", "words"),
    [
        ("0, 0, nan, 0, 0, 0, 1", "NaN"),
        ("0, 0, 0, 0, 0, 0, 0", "unit quaternion"),
        ("a, b", "7 numbers"),
        ("0,1, 0,0, 0,0, 1", "7 numbers"),
    ],
)
def test_landmarks_are_never_put_on_an_old_wrist(wrist, words):
    frames = Frames()
    good, landmarks = map(parse_line, LINES.splitlines())
    frames.read(good, 0.0)
    with pytest.raises(InputError, match=words):
        frames.read(parse_line(f"Right wrist:, {wrist}".encode()), 0.01)
    with pytest.raises(InputError, match="no wrist line"):
        frames.read(landmarks, 0.02)


def test_a_head_that_turns_left_in_unity_turns_left_in_ros():
    pose = UNITY.head_poses_to_ros(read("Head pose:, 0.1, 1.6, 0.2, 0, -0.70711, 0, 0.70711").head)
    assert pose[:3] == pytest.approx((0.2, -0.1, 1.6))
    assert Rotation.from_quat(pose[3:]).apply((1, 0, 0)) == pytest.approx((0, 1, 0), abs=1e-6)


def test_a_damaged_line_is_read_or_refused_by_name():
    chance = random.Random(0)
    lookalikes = [LINES.replace(b"i", "İ".encode()), LINES.replace(b"s", "\N{LATIN SMALL LETTER LONG S}".encode())]
    refused = 0
    for content in lookalikes + [damage.in_bytes(LINES, chance) for _ in range(500)]:
        try:
            frames = Frames()
            for line in content.splitlines():
                frames.read(parse_line(line), 0.0)
        except InputError:
            refused += 1
    assert refused > 100


def test_even_an_unforeseen_error_is_only_counted():
    sink = Sink(print)
    with sink.checking():
        raise KeyError("\ud800" * 1000)
    assert "KeyError" in sink.last_fault
    assert sink.last_fault.isascii()
    assert len(sink.last_fault) < 1000


def test_the_apps_three_sockets_share_the_seat_and_nobody_else_does():
    seat = Seat()
    app = {part: Sender("tcp", "127.0.0.1", port) for port, part in enumerate(("right", "head", "left"))}
    seat.give(app["right"], "right", 0.0)
    other = Sender("tcp", "127.0.0.1", 9)
    assert not seat.allows(other, "right", 0.1)
    assert not seat.allows(other, "left", 0.1)
    assert not seat.allows(Sender("udp", "127.0.0.1", 8), "left", 0.1)
    assert not seat.allows(Sender("tcp", "127.0.0.2", 8), "left", 0.1)
    assert all(seat.allows(sender, part, 0.2) for part, sender in app.items())
    seat.give(app["head"], "head", 1.9)
    assert not seat.allows(other, "right", 3.0)
    assert seat.allows(other, "right", 4.0)


def test_a_hand_that_is_out_of_view_keeps_its_connection_among_idle_ones(start):
    bridge, samples = start(Streamer, tracker_port=0)
    with contextlib.ExitStack() as stack:
        app = stack.enter_context(socket.create_connection(("127.0.0.1", bridge.ports[0])))
        soon(lambda: samples, lambda: app.sendall(LINES))
        for _ in range(MOST_CLIENTS):
            stack.enter_context(socket.create_connection(("127.0.0.1", bridge.ports[0])))
        soon(lambda: any("connections" in fault for fault in bridge.sink.tally()))
        moved = mocks.streamer_lines(HAND + 0.1).encode()
        soon(lambda: in_ros(samples[-1])[0, 0] > HAND[0, 0] + 0.09, lambda: app.sendall(moved))


TWO_NETWORKS = """
ip link set lo up
for n in 1 2; do
    ip link add near$n type veth peer name far$n
    ip address add 192.0.2.$((64 * n + 1))/26 dev near$n
    ip link set near$n up
    ip link set far$n up
done
"""
BROADCASTS = """
import socket
from hand_retarget.trackers.streamer.broadcasts import listen_for_broadcasts

listeners = listen_for_broadcasts("192.0.2.65", 9000)
for device, address in [("near2", "255.255.255.255"), ("near2", "192.0.2.191"), ("near1", "255.255.255.255"),
                        ("near1", "192.0.2.127")]:
    app = socket.socket(type=socket.SOCK_DGRAM)
    app.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
    app.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, device.encode())
    app.sendto(f"{device} {address}".encode(), (address, 9000))
for listener in listeners:
    listener.settimeout(60)
    print(listener.recv(100).decode())
"""


def test_broadcasts_are_heard_from_the_chosen_network_only():
    """It runs in a network namespace of its own, so no packet leaves it."""
    isolated = ["unshare", "--map-root-user", "--net", "sh", "-ec"]
    if not shutil.which("unshare") or subprocess.run([*isolated, TWO_NETWORKS], capture_output=True).returncode:
        pytest.skip("a network namespace cannot be made here, or iproute2 is not installed")
    heard = subprocess.check_output([*isolated, TWO_NETWORKS + '"$0" -c "$1"', sys.executable, BROADCASTS], text=True)
    assert heard.splitlines() == ["near1 255.255.255.255", "near1 192.0.2.127"]
