"""Each bridge against a mock of its tracker."""

import socket
import sys
import time
from queue import Queue
from types import SimpleNamespace

import numpy as np
import pytest
import tracker_mocks as mocks
from scipy.spatial.transform import Rotation

from hand_retarget import Source
from hand_retarget.core.errors import ConfigError, InputError
from hand_retarget.trackers.bridge import Connection, Sink
from hand_retarget.trackers.layouts import read_isaac, read_manus
from hand_retarget.trackers.streamer import Lines, Streamer
from hand_retarget.trackers.vision_pro import VisionPro
from hand_retarget.trackers.webcam import Webcam

HAND, LEFT, UNITY = mocks.hand(), mocks.hand("left") + 0.1, Source(axes="y_up", left_handed=True)


@pytest.fixture
def start():
    """Start a bridge. Its samples that hold a hand are queued."""
    bridges = []

    def run(kind, **connection):
        queue = Queue()
        bridges.append(kind(Connection(**connection), Sink(lambda sample: sample.hands and queue.put(sample))))
        bridges[-1].thread.start()
        return bridges[-1], queue

    yield run
    for bridge in bridges:
        bridge.close()
        assert not bridge.thread.is_alive()


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM])
@pytest.mark.parametrize("debug", ["", " | f = 12 | t = 345678"])
def test_the_streamers_lines_give_the_hand_in_the_room(start, kind, debug):
    bridge, samples = start(Streamer, tracker_port=0)
    text = b"Right wrist:, 1, 2\n\xff\xfe\n" + mocks.streamer_lines(HAND, debug=debug).encode()
    with socket.socket(type=kind) as client:
        client.connect(("127.0.0.1", bridge.ports[0]))
        for part in (text[:200], text[200:]) if kind == socket.SOCK_STREAM else (text,):
            client.send(part)
            time.sleep(0.02)
        points = samples.get(timeout=10).hands["right"]
    assert points @ UNITY.keypoints_to_ros == pytest.approx(HAND[mocks.COMMON], abs=1e-5)
    assert bridge.sink.tally().total() == 2 and "A wrist line does not have 7 numbers." in bridge.sink.tally()


@pytest.mark.parametrize(
    ("wrist", "words"),
    [("0, 0, nan, 0, 0, 0, 1", "NaN"), ("0, 0, 0, 0, 0, 0, 0", "unit quaternion"), ("a, b", "7 numbers")],
)
def test_landmarks_are_never_put_on_an_old_wrist(wrist, words):
    lines, (good, landmarks) = Lines(), mocks.streamer_lines(HAND).splitlines()
    lines.read(good, 0.0)
    with pytest.raises(InputError, match=words):
        lines.read(f"Right wrist:, {wrist}", 0.01)
    with pytest.raises(InputError, match="no wrist line"):
        lines.read(landmarks, 0.02)


def test_a_head_that_turns_left_in_unity_turns_left_in_ros():
    head = Lines().read("Head pose:, 0.1, 1.6, 0.2, 0, -0.70711, 0, 0.70711", 0.0).head
    pose = UNITY.head_poses_to_ros(head)
    assert pose[:3] == pytest.approx((0.2, -0.1, 1.6))
    assert Rotation.from_quat(pose[3:]).apply((1, 0, 0)) == pytest.approx((0, 1, 0), abs=1e-6)


def test_the_vision_pro_gives_only_what_changes(start, monkeypatch):
    good = mocks.vision_pro_frame(HAND, head_x=0.25)
    frames = iter([None, mocks.vision_pro_frame(HAND + 0.1), {**good, "right_fingers": np.zeros((3, 4, 4))}])
    streamer = SimpleNamespace(get_latest=lambda: next(frames, good))
    monkeypatch.setitem(sys.modules, "avp_stream", SimpleNamespace(VisionProStreamer=lambda ip, record: streamer))
    bridge, samples = start(VisionPro, tracker_host="127.0.0.1")
    sample = samples.get(timeout=10)
    assert list(sample.hands) == ["right"] and sample.hands["right"] == pytest.approx(HAND)
    assert sample.head == pytest.approx((0.25, 0, 1.6, 0, 0, 0, 1))
    time.sleep(0.05)
    assert samples.empty() and list(bridge.sink.tally()) == ["A frame's right_fingers is not 25 matrices of 4 by 4."]


@pytest.mark.parametrize("layout", [48, 50, "named"])
def test_every_layout_of_isaac_teleop_gives_both_hands(layout):
    hands = read_isaac(mocks.isaac_message(layout, LEFT, HAND)).hands
    for side, expected in (("left", LEFT), ("right", HAND)):
        assert hands[side] == pytest.approx(mocks.y_up(expected), abs=0.002 if layout == 48 else 1e-9)
    assert read_isaac(mocks.isaac_message(layout, 0 * LEFT, HAND)).hands["left"] is None


def test_isaac_teleops_flags_and_faults_are_heeded():
    message = mocks.isaac_message("named", LEFT, HAND)
    message.is_valid[30] = False
    assert read_isaac(message).hands["right"] is None
    with pytest.raises(InputError, match="21 poses"):
        read_isaac(SimpleNamespace(poses=mocks.poses(HAND[:21])))


def test_a_manus_glove_is_read_by_its_chains():
    message = mocks.manus_message(LEFT, "Left")
    assert read_manus(message).hands["left"] == pytest.approx(LEFT[mocks.COMMON])
    message.raw_nodes = [node for node in message.raw_nodes if node.node_id != 4]
    with pytest.raises(InputError, match="four nodes"):
        read_manus(message)


def test_a_webcam_gives_its_world_landmarks_by_side(start, monkeypatch, tmp_path):
    landmarks = [SimpleNamespace(x=x, y=y, z=z) for x, y, z in LEFT[mocks.COMMON]]
    found = SimpleNamespace(handedness=[[SimpleNamespace(category_name="Left")]], hand_world_landmarks=[landmarks])
    pictures = []
    landmarker = SimpleNamespace(detect_for_video=lambda image, _: pictures.append(image) or found, close=list)
    vision = SimpleNamespace(
        HandLandmarkerOptions=lambda *_, num_hands: None,
        RunningMode=SimpleNamespace(VIDEO=0),
        HandLandmarker=SimpleNamespace(create_from_options=lambda _: landmarker),
    )
    mediapipe = SimpleNamespace(
        tasks=SimpleNamespace(vision=vision, BaseOptions=str),
        Image=lambda _, rgb: rgb,
        ImageFormat=SimpleNamespace(SRGB=0),
    )
    video = SimpleNamespace(
        isOpened=lambda: True, read=lambda: (True, np.array([[[1, 2, 3]]])), release=list, get=float
    )
    monkeypatch.setitem(sys.modules, "mediapipe", mediapipe)
    monkeypatch.setitem(sys.modules, "cv2", SimpleNamespace(VideoCapture=lambda _: video, CAP_PROP_FPS=30))
    (tmp_path / "model.task").touch()
    hands = start(Webcam, camera="take.mp4", landmarker=str(tmp_path / "model.task"))[1].get(timeout=10).hands
    assert hands["right"] is None and hands["left"] == pytest.approx(LEFT[mocks.COMMON] + (0.15, 0, 0))
    assert pictures[0].tolist() == [[[3, 2, 1]]]


@pytest.mark.parametrize(
    ("kind", "connection", "words"),
    [
        (VisionPro, {}, "tracker_host"),
        (VisionPro, {"tracker_host": "127.0.0.1"}, "pip install"),
        (Webcam, {}, "pip install"),
    ],
)
def test_what_a_bridge_lacks_is_named(start, monkeypatch, kind, connection, words):
    for package in ("avp_stream", "mediapipe"):
        monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ConfigError, match=words):
        start(kind, **connection)
