"""The webcam's bridge, against mocks of OpenCV and MediaPipe."""

import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest
import tracker_mocks as mocks
from tracker_mocks import soon

from hand_retarget.core.errors import ConfigError
from hand_retarget.trackers.handedness import Handedness
from hand_retarget.trackers.webcam import Webcam

RIGHT = mocks.hand()
LEFT = mocks.hand("left") + 0.1
PLACED = {"left": LEFT[mocks.COMMON] + (0.15, 0, 0), "right": RIGHT[mocks.COMMON] - (0.15, 0, 0)}


@pytest.fixture
def watch(start, monkeypatch, tmp_path):
    """Start the bridge on a camera whose pictures come from `read`. Return its samples, and what MediaPipe saw."""

    def run(camera, read):
        pictures = []

        def detect(picture, _):
            pictures.append(picture)
            return mocks.mediapipe_result(("Left", 0.9, 0.7, LEFT))

        landmarker = SimpleNamespace(detect_for_video=detect, close=list)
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
        video = SimpleNamespace(isOpened=lambda: True, read=lambda: (True, read()), release=list, get=float)
        monkeypatch.setitem(sys.modules, "mediapipe", mediapipe)
        monkeypatch.setitem(sys.modules, "cv2", SimpleNamespace(VideoCapture=lambda _: video, CAP_PROP_FPS=30))
        (tmp_path / "model.task").touch()
        _, samples = start(Webcam, camera=camera, landmarker=str(tmp_path / "model.task"))
        soon(lambda: samples)
        return samples, pictures

    return run


def test_a_video_gives_its_world_landmarks_by_side(watch, tmp_path):
    (tmp_path / "take.mp4").touch()
    samples, pictures = watch(str(tmp_path / "take.mp4"), lambda: np.array([[[1, 2, 3]]]))
    assert samples[0].hands["right"] is None
    assert samples[0].hands["left"] == pytest.approx(PLACED["left"])
    assert pictures[0].tolist() == [[[3, 2, 1]]]


def test_the_pictures_that_a_cameras_driver_has_queued_are_skipped(watch):
    queued = [np.zeros((1, 1, 3))] * 4

    def read():
        if queued:
            return queued.pop()
        time.sleep(1 / 30)
        return np.ones((1, 1, 3))

    _, pictures = watch(0, read)
    assert all(picture.all() for picture in pictures)


@pytest.mark.parametrize("label", ["Left", "Right"])
@pytest.mark.parametrize("order", [1, -1])
def test_two_hands_with_one_label_keep_their_sides(label, order):
    handedness = Handedness()
    handedness.hands(mocks.mediapipe_result(("Left", 0.9, 0.7, LEFT), ("Right", 0.9, 0.3, RIGHT)))
    for shift in (0.1, 0.2, 0.3):
        found = [(label, 0.6, 0.7 - shift, LEFT), (label, 0.99, 0.3 - shift, RIGHT)]
        hands = handedness.hands(mocks.mediapipe_result(*found[::order]))
        assert hands["left"] == pytest.approx(PLACED["left"])
        assert hands["right"] == pytest.approx(PLACED["right"])


def test_a_second_right_hand_takes_neither_side():
    handedness = Handedness()
    for own_score, other_score in ((0.9, 0.6), (0.6, 0.99)):
        found = mocks.mediapipe_result(("Right", own_score, 0.3, RIGHT), ("Right", other_score, 0.8, 2 * RIGHT))
        hands = handedness.hands(found)
        assert hands["left"] is None
        assert hands["right"] == pytest.approx(PLACED["right"])


def test_the_advice_to_install_mediapipe_keeps_numpy(start, monkeypatch):
    monkeypatch.setitem(sys.modules, "mediapipe", None)
    with pytest.raises(ConfigError, match=rf"pip install 'hand_retarget\[webcam\]' numpy=={np.__version__}"):
        start(Webcam)
