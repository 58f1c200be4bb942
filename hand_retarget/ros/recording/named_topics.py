"""The cameras and other topics that a user names for recording. Their types are learnt from their publishers."""

from __future__ import annotations

import re
import time
from collections import deque
from collections.abc import Iterator
from importlib import import_module

import numpy as np
from rclpy.qos import QoSProfile

from hand_retarget.audit.gates.cameras import camera_gate
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.errors import ConfigError, InputError
from hand_retarget.formats.bags import pictures
from hand_retarget.formats.bags.storage import Stored
from hand_retarget.ros.base_node import BaseNode, Inbox
from hand_retarget.ros.inputs.discovered import resolved

_PICTURES_QUEUED = 60
_MESSAGES_QUEUED = 2000
_WATCHED_S = 2.0


class NamedTopic:
    """It subscribes as its publisher offers, so that a reliable publisher's messages all arrive."""

    depth = _MESSAGES_QUEUED

    def __init__(self, node: BaseNode, topic: str) -> None:
        self._node = node
        self.topic = resolved(node, topic)
        self.kind = ""
        self.problem = f"Nothing publishes {self.topic}."
        self.is_latched = False
        self._inbox: Inbox | None = None

    def take(self) -> Iterator[Stored]:
        """Yield the messages that wait."""
        for raw, information in self._inbox.take() if self._inbox else ():
            clock = self._node.get_clock()
            at_ns = clock.now().nanoseconds if clock.ros_time_is_active else information["received_timestamp"]
            yield Stored(self.topic, self.kind, at_ns or time.time_ns(), raw)

    def look(self) -> None:
        """Subscribe, if a publisher has appeared."""
        for publisher in () if self._inbox else self._node.get_publishers_info_by_topic(self.topic)[:1]:
            package, _, name = publisher.topic_type.split("/")
            offered = publisher.qos_profile
            try:
                kind = getattr(import_module(f"{package}.msg"), name)
            except (ImportError, AttributeError):
                self.problem = f"The type of {self.topic} is not known here. Source the package {package}."
                return
            qos = QoSProfile(depth=self.depth, reliability=offered.reliability, durability=offered.durability)
            self._inbox = Inbox(self._node, kind, self.topic, qos, raw=True)
            self.kind = publisher.topic_type
            self.problem = ""
            self.is_latched = offered.durability.name == "TRANSIENT_LOCAL"


class Camera(NamedTopic):
    """`given` is a topic, or `name=topic`. Its pictures are kept compressed, under a topic that has its name."""

    depth = _PICTURES_QUEUED

    def __init__(self, node: BaseNode, given: str) -> None:
        name, _, topic = given.rpartition("=")
        super().__init__(node, topic)
        self.name = name or pictures.camera_name(self.topic)
        self._times_s = deque[tuple[float, float]]()
        if not re.fullmatch(r"\w+", self.name, re.ASCII):
            raise ConfigError(f"{self.name!r} cannot name a camera. Use letters, digits and underscores.")

    def pictures(self, is_wanted: bool) -> Iterator[Stored]:
        """Watch the pictures that wait, and yield them if they are wanted."""
        for message in self.take():
            if message.kind not in pictures.KINDS:
                self.problem = f"{self.topic} is a {message.kind}. Give a topic of Image or CompressedImage."
                continue
            self._times_s.append((pictures.stamp_of(message.raw), 1e-9 * message.at_ns))
            if is_wanted or self.problem or len(self._times_s) == 1:
                try:
                    raw = pictures.compressed(message)
                    self.problem = ""
                    yield Stored(pictures.camera_topic(self.name), pictures.COMPRESSED, message.at_ns, raw)
                except InputError as error:
                    self.problem = str(error)

    def fault(self, limits: Thresholds) -> str:
        """Return what has been wrong with it in the last two seconds, if anything."""
        now_s = 1e-9 * self._node.get_clock().now().nanoseconds
        times_s = self._times_s
        while len(times_s) > 2 and times_s[0][1] < now_s - _WATCHED_S:
            times_s.popleft()
        stamps_s, arrivals_s = np.reshape(times_s, (-1, 2)).T
        reason = camera_gate(self.name, stamps_s, arrivals_s, (arrivals_s.min(initial=now_s), now_s), limits).reason
        return self.problem or (reason and f"Camera {self.name}: {reason}")
