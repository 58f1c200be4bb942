"""A camera or a video, through MediaPipe. It gives the hands' shapes and turns, but not where they are."""

from __future__ import annotations

import threading
import time
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np

from hand_retarget.core.errors import ConfigError
from hand_retarget.trackers.bridge import Bridge, Connection, Sample, Sink
from hand_retarget.trackers.handedness import Handedness
from hand_retarget.trackers.installing import missing_extra
from hand_retarget.trackers.pace import Pace

_USUAL_HZ = 30.0
_RETRY_S = 1.0
_POLL_S = 0.002


class Webcam(Bridge):
    """Tracks the hands in a camera's pictures. Those must not be mirrored, so that MediaPipe's sides are true."""

    def __init__(self, connection: Connection, sink: Sink) -> None:
        super().__init__(sink)
        try:
            import cv2
            import mediapipe
        except ImportError as error:
            raise missing_extra("webcam", error) from error
        model = Path(connection.landmarker).expanduser()
        if not model.is_file():
            raise ConfigError("Download hand_landmarker.task from MediaPipe's guide, and give its path as landmarker.")
        camera = str(connection.camera)
        self._video = cv2.VideoCapture(int(camera) if camera.isdigit() else camera)
        if not self._video.isOpened():
            raise ConfigError(f"Cannot open the camera {camera}. Give a camera's number or a video file.")
        self._is_file = not camera.isdigit() and Path(camera).is_file()
        stated_hz = self._video.get(cv2.CAP_PROP_FPS)
        self._rate_hz = stated_hz if stated_hz > 0.0 else _USUAL_HZ
        self._mediapipe = mediapipe
        self._landmarker = _landmarker(mediapipe, model)
        self._handedness = Handedness()
        self._time_ms = 0
        self.greeting = f"Watching the camera {camera}."

    def run(self) -> None:
        if self._is_file:
            self._play()
        else:
            self._watch()
        self._landmarker.close()
        self._video.release()

    def _play(self) -> None:
        due_s = time.monotonic()
        while not self.closing.wait(max(due_s - time.monotonic(), 0.0)):
            picture = self._read()
            if picture is not None:
                due_s = max(due_s + 1.0 / self._rate_hz, time.monotonic())  # After a stall, it does not hurry.
                self._track(picture)

    def _watch(self) -> None:
        """A camera queues the pictures that are not read in time. So a second thread reads, and keeps the newest."""
        newest = deque[Any](maxlen=1)
        reader = threading.Thread(target=self._drain, args=(newest,), daemon=True)
        reader.start()
        while reader.is_alive():
            if newest:
                self._track(newest.pop())
            else:
                reader.join(_POLL_S)

    def _drain(self, newest: deque[Any]) -> None:
        pace = Pace(max(self._rate_hz, _USUAL_HZ), self.sink)
        while not self.closing.is_set():
            picture = self._read()
            if picture is not None and pace.admits(time.monotonic()):
                newest.append(picture)

    def _read(self) -> Any:
        picture = self._video.read()[1]
        if picture is None:
            self.sink.refuse("The camera gives no picture, or the video has ended.")
            self.closing.wait(_RETRY_S)
        return picture

    def _track(self, picture: Any) -> None:
        self._time_ms = max(int(1000 * time.monotonic()), self._time_ms + 1)
        with self.sink.checking():
            image = self._mediapipe.Image(self._mediapipe.ImageFormat.SRGB, np.ascontiguousarray(picture[..., ::-1]))
            result = self._landmarker.detect_for_video(image, self._time_ms)
            self.sink.take(Sample(self._handedness.hands(result)))


def _landmarker(mediapipe: Any, model: Path) -> Any:
    vision = mediapipe.tasks.vision
    options = vision.HandLandmarkerOptions(
        mediapipe.tasks.BaseOptions(str(model)), vision.RunningMode.VIDEO, num_hands=2
    )
    try:
        return vision.HandLandmarker.create_from_options(options)
    except (RuntimeError, ValueError) as error:
        raise ConfigError(f"{model}: is not a hand landmarker ({error}). Download it again.") from error
