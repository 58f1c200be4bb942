"""The WebXR server, against clients that do as the page does, and clients that do not."""

import contextlib
import json
import shutil
import ssl
import subprocess
import time
import urllib.request
from types import SimpleNamespace

import pytest
import tracker_mocks as mocks
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from hand_retarget.core.errors import ConfigError
from hand_retarget.trackers.bridge import Connection, Sink
from hand_retarget.trackers.webxr.server import WebXr

PACKET = mocks.webxr_packet(mocks.hand())


@contextlib.contextmanager
def serving(**connection):
    rig = SimpleNamespace(samples=[], clutch=[])
    rig.bridge = WebXr(
        Connection(tracker_port=0, **connection), Sink(rig.samples.append), lambda: "fine", rig.clutch.append
    )
    rig.bridge.thread.start()
    rig.origin, _, rig.query = rig.bridge.url.partition("/?")
    rig.connect = lambda query=rig.query, origin=rig.origin, **options: connect(
        f"{rig.origin.replace('http', 'ws')}/poses?{query}", origin=origin, proxy=None, **options
    )
    yield rig
    rig.bridge.close()


@pytest.fixture
def rig():
    with serving() as rig:
        yield rig


def soon(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return True


def test_the_operator_gets_the_page_sends_poses_and_works_the_clutch(rig):
    assert rig.bridge.url.startswith("http://127.0.0.1:")
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(rig.bridge.url) as page:
        assert page.headers["Content-Type"].startswith("text/html") and b"requestSession" in page.read()
    with rig.connect() as client:
        client.send(mocks.webxr_packet(mocks.hand(), clutch=True))
        assert json.loads(client.recv(10)) == "fine"
    assert soon(lambda: rig.clutch == [True, False])
    assert rig.samples[0].hands["left"] is None and (rig.samples[0].hands["right"] == mocks.y_up(mocks.hand())).all()


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"query": ""}, "token"),
        ({"query": "token=%C3%A9"}, "token"),
        ({"origin": "http://127.0.0.1:1"}, "origin"),
        ({"origin": None}, "origin"),
    ],
)
def test_a_stranger_is_refused(rig, wrong, words):
    with pytest.raises(InvalidStatus, match="403"):
        rig.connect(**wrong)
    assert words in rig.bridge.sink.last_fault and not rig.samples and not rig.clutch


def test_a_second_operator_neither_moves_the_robot_nor_releases_the_first(rig):
    with rig.connect() as first:
        first.send(PACKET), first.recv(10)
        with rig.connect() as second, pytest.raises(ConnectionClosed, match="Another operator"):
            second.send(PACKET), second.recv(10)
        assert len(rig.samples) == 1 and not rig.clutch


@pytest.mark.parametrize(
    ("packet", "words"),
    [
        ("{", "not JSON"),
        (b"\xff", "not JSON"),
        ("[" * 9000, "not JSON"),
        (mocks.webxr_packet(mocks.hand()[:24], clutch=True), "right"),
        (mocks.webxr_packet(mocks.hand() * float("nan")), "finite"),
        (mocks.webxr_packet(mocks.hand(), head=[0] * 7), "unit quaternion"),
        (mocks.webxr_packet(mocks.hand(), clutch="yes"), "clutch"),
    ],
    ids=range(7),
)
def test_a_malformed_packet_is_counted_and_moves_nothing(rig, packet, words):
    with rig.connect() as client:
        client.send(packet), client.recv(10)
        assert not rig.samples and not rig.clutch
    assert [(words in fault, count) for fault, count in rig.bridge.sink.tally().items()] == [(True, 1)]


@pytest.mark.parametrize(("packets", "words"), [([" " * 20_000], "bytes long"), (["{}"] * 20_000, "a second")])
def test_a_client_that_sends_too_much_is_dropped(rig, packets, words):
    with rig.connect() as client, contextlib.suppress(ConnectionClosed):
        for packet in packets:
            client.send(packet)
    assert soon(lambda: words in rig.bridge.sink.last_fault and rig.clutch == [False])


def test_a_network_needs_https():
    with pytest.raises(ConfigError, match=r"needs HTTPS.*openssl"):
        WebXr(Connection(tracker_host="0.0.0.0"), Sink(print), dict, print)


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_the_certificate_that_the_error_suggests_serves(tmp_path):
    with pytest.raises(ConfigError) as refusal, serving(certificate=str(tmp_path / "cert.pem")):
        pass
    subprocess.run(str(refusal.value).split("`")[1].split(), cwd=tmp_path, check=True, capture_output=True)
    trust = ssl.create_default_context(cafile=tmp_path / "cert.pem")
    trust.check_hostname = False
    with serving(certificate=str(tmp_path / "cert.pem"), private_key=str(tmp_path / "key.pem")) as rig:
        with rig.connect(ssl=trust) as client:
            client.send(PACKET), client.recv(10)
        assert rig.bridge.url.startswith("https://") and len(rig.samples) == 1
