"""The bridge from a Vision Pro, against a gRPC server that does as its app does."""

import itertools
import sys
import threading

import numpy as np
import psutil
import pytest
import tracker_mocks as mocks
from tracker_mocks import soon

from hand_retarget.core.errors import ConfigError, InputError
from hand_retarget.trackers.vision_pro import client
from hand_retarget.trackers.vision_pro.client import VisionPro
from hand_retarget.trackers.vision_pro.updates import Changes, update_type

HAND = mocks.hand()
TREMBLING = [mocks.vision_pro_update(HAND + shift) for shift in (0.0, 1e-4, 2e-4)]


@pytest.fixture
def app():
    pytest.importorskip("grpc")
    app = mocks.VisionProApp()
    yield app
    app.stop()


@pytest.fixture
def decode():
    pytest.importorskip("google.protobuf")
    return update_type().FromString


def trembling(app, until=lambda: False):
    for update in itertools.cycle(TREMBLING):
        if until() or app.stopped.wait(0.005):
            return
        yield update


def test_only_what_changes_is_given(decode):
    changes = Changes()
    assert changes.read(decode(mocks.vision_pro_update(HAND + 0.1))) == ({}, None)
    update = decode(mocks.vision_pro_update(HAND, head_x=0.25))
    sample = changes.read(update)
    assert list(sample.hands) == ["right"]
    assert sample.hands["right"] == pytest.approx(HAND, abs=1e-6)
    assert sample.head == pytest.approx((0.25, 0, 1.6, 0, 0, 0, 1))
    assert changes.read(update) == ({}, None)


@pytest.mark.parametrize(
    ("update", "words"),
    [(b"", "too old"), (mocks.vision_pro_update(HAND[:3]), "25 joints"), (mocks.vision_pro_update(HAND + 1e9), "huge")],
    ids=range(3),
)
def test_a_faulty_update_is_named(decode, update, words):
    with pytest.raises(InputError, match=words):
        Changes().read(decode(update))


def test_it_connects_again_after_any_number_of_ends_errors_and_silences(start, app, monkeypatch):
    monkeypatch.setattr(client, "_RETRY_S", 0.0)

    def stream():
        if app.calls < 6:
            yield b"\xff"
        elif app.calls < 12:
            raise RuntimeError("The app has crashed.")
        elif app.calls == 12:
            monkeypatch.setattr(client, "SILENT_S", 0.1)
            app.stopped.wait()
        else:
            monkeypatch.setattr(client, "SILENT_S", 3.0)
            yield from trembling(app)

    app.stream = stream
    _, samples = start(VisionPro, tracker_host="127.0.0.1", tracker_port=app.port)
    soon(lambda: samples)
    assert app.calls > 12
    assert samples[0].hands["right"] == pytest.approx(HAND, abs=1e-3)


def test_neither_a_backlog_nor_the_pose_of_a_hand_that_was_lost_meanwhile_is_given(start, app):
    backlog = [mocks.vision_pro_update(HAND + shift) for shift in np.linspace(0.1, 0.2, 100)]
    is_stalling = threading.Event()

    def stream():
        yield from trembling(app, is_stalling.is_set)
        app.stopped.wait(0.5)
        yield from backlog
        for _ in range(100):
            app.stopped.wait(0.005)
            yield backlog[-1]
        while not app.stopped.wait(0.005):
            yield b"\xff"

    app.stream = stream
    bridge, samples = start(VisionPro, tracker_host="127.0.0.1", tracker_port=app.port)
    soon(lambda: samples)
    is_stalling.set()
    soon(lambda: any("could not be read" in fault for fault in bridge.sink.tally()))
    assert all(sample.hands["right"] == pytest.approx(HAND, abs=1e-3) for sample in samples)


def test_it_listens_on_no_port(start, app):
    def listening():
        return {one.laddr for one in psutil.Process().net_connections() if one.status == psutil.CONN_LISTEN}

    before = listening()
    app.stream = lambda: trembling(app)
    _, samples = start(VisionPro, tracker_host="127.0.0.1", tracker_port=app.port)
    soon(lambda: samples)
    assert listening() <= before


def test_what_it_lacks_is_named(start, monkeypatch):
    with pytest.raises(ConfigError, match="tracker_host"):
        start(VisionPro)
    monkeypatch.setitem(sys.modules, "grpc", None)
    with pytest.raises(ConfigError, match=rf"pip install 'hand_retarget\[avp\]' numpy=={np.__version__}"):
        start(VisionPro, tracker_host="127.0.0.1")
