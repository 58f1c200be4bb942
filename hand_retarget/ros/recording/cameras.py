"""A camera that a user names for recording, and the watch that is kept on it."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator

import numpy as np
from rclpy.qos import QoSProfile

from hand_retarget.audit.gates.cameras import camera_gate
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.errors import ConfigError, InputError
from hand_retarget.episode.pictures import Reception
from hand_retarget.formats.bags import pictures
from hand_retarget.formats.bags.storage import Stored
from hand_retarget.ros.base_node import BaseNode
from hand_retarget.ros.recording.topics import RecordedTopic

_WATCHED_S = 2.0


class CameraTopic(RecordedTopic):
    """`given` is a topic, or `name=topic`. Its pictures are kept compressed, under a topic that has its name."""

    queue_depth = 60

    def __init__(self, node: BaseNode, given: str) -> None:
        camera, _, topic = given.rpartition("=")
        super().__init__(node, topic)
        self.camera = camera or pictures.camera_name(self.name)
        if not re.fullmatch(r"\w+", self.camera, re.ASCII):
            raise ConfigError(f"{self.camera!r} cannot name a camera. Use letters, digits and underscores.")
        self.stored_name = pictures.camera_topic(self.camera)
        self.stored_kind = pictures.COMPRESSED
        self._stamps_s = deque[float]()
        self._arrivals_s = deque[float]()

    def take(self, is_recording: bool) -> Iterator[Stored]:
        """Watch the pictures that wait. Between episodes, only enough are decoded to know that they can be."""
        clock = self._node.get_clock()
        for message in super().take(is_recording):
            if message.kind not in pictures.KINDS:
                self.problem = f"{self.name} is a {message.kind}. Give a topic of Image or CompressedImage."
                continue
            is_first = not self._stamps_s
            self._stamps_s.append(pictures.stamp_of(message.raw))
            self._arrivals_s.append(1e-9 * (clock.now().nanoseconds if clock.ros_time_is_active else message.at_ns))
            if is_first or self.problem:
                self.problem = _problem_of(message)
            if not is_recording:
                continue
            try:
                raw = pictures.compressed(message)
            except InputError as error:
                self.problem = str(error)
                continue
            yield Stored(self.stored_name, self.stored_kind, message.at_ns, raw)

    def subscribe(self, kind: str, qos: QoSProfile) -> None:
        """An old picture must not begin an episode, even if its camera latches it."""
        super().subscribe(kind, qos)
        self.stands = False

    def fault(self, limits: Thresholds) -> str:
        """Return what has been wrong with it in the last two seconds, if anything."""
        now_s = 1e-9 * self._node.get_clock().now().nanoseconds
        while len(self._arrivals_s) > 2 and self._arrivals_s[0] < now_s - _WATCHED_S:
            self._stamps_s.popleft()
            self._arrivals_s.popleft()
        if self.problem:
            return self.problem
        arrivals_s = np.array(self._arrivals_s)
        reception = Reception(np.array(self._stamps_s), arrivals_s, (arrivals_s.min(initial=now_s), now_s))
        gate = camera_gate(self.camera, reception, limits)
        return f"Camera {self.camera}: {gate.reason}" if gate.fails else ""


def _problem_of(message: Stored) -> str:
    """Return why a picture cannot be decoded, if it cannot."""
    try:
        pictures.read_picture(message)
    except InputError as error:
        return str(error)
    return ""
