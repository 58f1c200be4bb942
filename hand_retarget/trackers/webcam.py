"""A camera or a video, through MediaPipe. It gives the hands' shapes and turns, but not where they are."""

from __future__ import annotations

import time
from pathlib import Path

import numpy as np

from hand_retarget.core.errors import ConfigError
from hand_retarget.core.sides import SIDES
from hand_retarget.robot.transforms import Array
from hand_retarget.trackers.bridge import Bridge, Connection, Sample, Sink

_APART_M = {"left": 0.15, "right": -0.15}
"""Each hand's points lie around its own centre, so the two would be drawn in one place."""


class Webcam(Bridge):
    """The picture must not be mirrored, so that MediaPipe's sides are the true ones."""

    def __init__(self, connection: Connection, sink: Sink) -> None:
        super().__init__(sink)
        try:
            import cv2
            import mediapipe
        except ImportError as error:
            raise ConfigError(f"The source webcam needs MediaPipe ({error}). Run: pip install mediapipe") from error
        if not (model := Path(connection.landmarker).expanduser()).is_file():
            raise ConfigError("Download hand_landmarker.task from MediaPipe's guide, and give its path as landmarker.")
        camera, vision = str(connection.camera), mediapipe.tasks.vision
        self._video, self._mediapipe = cv2.VideoCapture(int(camera) if camera.isdigit() else camera), mediapipe
        if not self._video.isOpened():
            raise ConfigError(f"Cannot open the camera {camera}. Give a camera's number or a video file.")
        self._period_s = 0.0 if camera.isdigit() else 1.0 / (self._video.get(cv2.CAP_PROP_FPS) or 30.0)
        options = vision.HandLandmarkerOptions(
            mediapipe.tasks.BaseOptions(str(model)), vision.RunningMode.VIDEO, num_hands=2
        )
        try:
            self._landmarker = vision.HandLandmarker.create_from_options(options)
        except (RuntimeError, ValueError) as error:
            raise ConfigError(f"{model}: is not a hand landmarker ({error}). Download it again.") from error
        self.greeting = f"Watching the camera {camera}."

    def run(self) -> None:
        due_s, time_ms = time.monotonic(), 0
        while not self.closing.wait(max(due_s - time.monotonic(), 0.0)):
            if (picture := self._video.read()[1]) is None:
                self.sink.refuse("The camera gives no picture, or the video has ended.")
                due_s = time.monotonic() + 1.0
                continue
            due_s, time_ms = due_s + self._period_s, max(int(1000 * time.monotonic()), time_ms + 1)
            image = self._mediapipe.Image(self._mediapipe.ImageFormat.SRGB, np.ascontiguousarray(picture[..., ::-1]))
            found = self._landmarker.detect_for_video(image, time_ms)
            hands: dict[str, Array | None] = dict.fromkeys(map(str, SIDES))
            for labels, points in zip(found.handedness, found.hand_world_landmarks, strict=True):
                side = labels[0].category_name.lower()
                hands[side] = np.array([(point.x + _APART_M[side], point.y, point.z) for point in points])
            self.sink.take(Sample(hands))
        self._landmarker.close()
        self._video.release()
