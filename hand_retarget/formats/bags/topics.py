"""A bag's topics about hands, gathered into arrays in one pass, so that an hour's messages need not be held."""

from __future__ import annotations

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.errors import InputError, unknown_choice
from hand_retarget.core.files import check_size
from hand_retarget.core.status import STATUSES, Status
from hand_retarget.core.transforms import Array
from hand_retarget.episode.episode import HELD, SIMULATED
from hand_retarget.episode.tracks import SAME_TIME_S, latest
from hand_retarget.formats.bags.reading import POSE_KINDS, STATUS_KIND, Bag, decode
from hand_retarget.formats.bags.storage import Stored
from hand_retarget.formats.bags.transforms import edges_in
from hand_retarget.formats.messages import HandMessages, read_object_pose, seconds
from hand_retarget.human.source import Source

OBJECT_TOPICS = {HELD: "object_pose", SIMULATED: "simulated_object_pose"}
"""By track. TF shows the last of them that an episode has."""
_INPUT_TOPIC = re.compile(r".*/(hand/(left|right)/(keypoints|points|mano)|body/smplh)")
_POINT_KINDS = ("geometry_msgs/msg/PoseArray", "sensor_msgs/msg/PointCloud2")
_OUTPUTS = {
    **dict.fromkeys(("joint_states", "commanded_joint_states", "measured_joint_states", "forces"), "JointState"),
    **{"joint_commands": "JointState", OBJECT_TOPICS[SIMULATED]: "PoseStamped"},
    **{"status": STATUS_KIND, "robot_description": "String", "object": "Marker"},
}
_STATUS_CODES = {status.value: code for code, status in enumerate(STATUSES)}
_SAME_FRAME_NS = 1000
_SAME_CLOCK_S = 1.0


class Stream:
    """One topic's stamps, times of arrival and numbers. `names` are a joint state's, in the order of its first."""

    def __init__(self) -> None:
        self._stamps_s = array("d")
        self._arrivals_ns = array("q")
        self._numbers = array("d")
        self.names: tuple[str, ...] = ()

    def add(self, stamp_s: float, at_ns: int, numbers: Iterable[float] = ()) -> None:
        """Keep a message."""
        self._stamps_s.append(stamp_s)
        self._arrivals_ns.append(min(at_ns, 2**62))
        self._numbers.extend(numbers)

    @property
    def arrivals_ns(self) -> NDArray[np.int64]:
        """When each message was recorded."""
        return np.array(self._arrivals_ns, np.int64)

    @property
    def stamps_s(self) -> Array:
        """The stamps as they are."""
        return np.array(self._stamps_s)

    @property
    def t(self) -> Array:
        """The stamps, or the times of arrival if every stamp was left zero."""
        return np.array(self._stamps_s if any(self._stamps_s) else 1e-9 * self.arrivals_ns)

    @property
    def values(self) -> Array:
        """A row of numbers for each message."""
        return np.frombuffer(self._numbers).reshape(len(self._stamps_s), -1)

    def rows_for(self, t: Array, arrivals_ns: NDArray[np.int64], within_s: float) -> NDArray[np.intp]:
        """Return the row that belongs to each frame, or -1: the one that came with it, or else the latest by stamp."""
        own_t = np.append(self.t, np.inf)
        came_with = latest(self.arrivals_ns, arrivals_ns + _SAME_FRAME_NS)
        by_stamp = latest(self.t, t + SAME_TIME_S)
        by_stamp[t - own_t[by_stamp] > within_s] = -1
        return np.where(np.abs(own_t[came_with] - t) < SAME_TIME_S, came_with, by_stamp)

    def on_clock_of(self, joints: Stream, keeps_delay: bool) -> Stream:
        """Return it on the clock of the joint states, the tracker's, since TF and a driver use the ROS clock."""
        rows = np.maximum(latest(joints.arrivals_ns, self.arrivals_ns), 0)
        t = self.t
        delays_s = 1e-9 * (self.arrivals_ns - joints.arrivals_ns[rows])
        is_foreign = np.abs(t - joints.t[rows] - delays_s) >= _SAME_CLOCK_S
        self._stamps_s = array("d", np.where(is_foreign, joints.t[rows] + keeps_delay * delays_s, t).tobytes())
        return self


class Topics:
    """`streams` are keyed by topic, and for TF by the frame that is placed. `latched` has last messages."""

    def __init__(self, bag: Bag, side: str | None, source: Source, inputs_only: bool) -> None:
        self._bag = bag
        self._side = side
        self._source = source
        self._chosen = source.topic and "/" + source.topic.lstrip("/")
        self.streams = defaultdict[str, Stream](Stream)
        self.latched: dict[str, Any] = {}
        self.hands: dict[str, HandMessages] = {}
        self._damaged = Counter[str]()
        size_bytes = 0
        other_side = {"left": "right", "right": "left"}.get(side or "", "no side")
        for message in bag.scan():
            topic = message.topic
            name = message.topic.rpartition("/")[2]
            if topic == "/tf" and not inputs_only:
                self._add_wrists(message)
            elif topic == self._chosen or other_side not in topic.lower():
                is_output = not inputs_only and message.kind.endswith(_OUTPUTS.get(name, "no kind"))
                if (
                    is_output
                    or (name == "object_pose" and message.kind.endswith("PoseStamped"))
                    or self._is_input(message)
                ):
                    self._add(message, name)
                    check_size(bag.path, size_bytes := size_bytes + len(message.raw))
        bag.notes += [f"{count} messages on {topic} are damaged." for topic, count in self._damaged.items()]

    def input_topic(self) -> str:
        """Return the topic of the hand's poses, or nothing if the bag has none."""
        if self._chosen and self._chosen not in self._bag.counts:
            raise InputError(unknown_choice("topic", self._chosen, self._bag.counts))
        if self._chosen and self._chosen not in self.hands:
            raise InputError(f"{self._chosen} holds no pose that can be read. Choose another with --topic.")
        topics = [topic for topic in self.hands if _INPUT_TOPIC.fullmatch(topic)] or sorted(self.hands)
        if len(topics) > 1:
            raise InputError(f"has poses on {' and '.join(topics)}. Choose with --side, or with --topic.")
        return topics[0] if topics else ""

    def wrist(self, side: str) -> Stream | None:
        """Return the poses of a hand's root link: of the frames that TF places from outside it, that with the most."""
        placed = [stream for name, stream in self.streams.items() if name.startswith(f"{side}/")]
        return self.streams.get(f"{side}/base") or max(placed, key=lambda stream: len(stream.t), default=None)

    def _is_input(self, message: Stored) -> bool:
        if self._chosen:
            return message.topic == self._chosen and message.kind in POSE_KINDS
        return message.kind in _POINT_KINDS or (
            message.kind in POSE_KINDS and bool(_INPUT_TOPIC.fullmatch(message.topic))
        )

    def _add(self, message: Stored, name: str) -> None:
        topic = message.topic
        numbers: list[float] = []
        if (content := decode(message)) is None:
            self._damaged[topic] += 1
            return
        if self._is_input(message):
            self.hands[topic] = self.hands.get(topic) or HandMessages(topic, self._side, self._source)
            self.hands[topic].add(content)
        elif name in ("robot_description", "object"):
            self.latched[topic] = content
            return
        elif name in OBJECT_TOPICS.values():
            numbers = read_object_pose(content).tolist()
        elif name == "status":
            numbers = [
                _STATUS_CODES.get(content.status[0].message if content.status else "", _STATUS_CODES[Status.SILENT])
            ]
        else:
            stream = self.streams[topic]
            by_name = dict(
                zip(content.name, (content.effort if name == "forces" else content.position).tolist(), strict=False)
            )
            stream.names = stream.names or tuple(by_name) or ("",)
            numbers = [by_name.get(joint, np.nan) for joint in stream.names]
        self.streams[topic].add(seconds(content.header.stamp), message.at_ns, numbers)

    def _add_wrists(self, message: Stored) -> None:
        """A hand's own message has its wrist first, or just after its object, so the rest of it is not read."""
        for edge in edges_in(message.raw):
            side, _, link = edge.child.partition("/")
            if edge.parent.startswith(f"{side}/") or side == "arm":
                return
            if link not in ("", "object", "table", "target") and not link.startswith("physics/"):
                self.streams[edge.child].add(1e-9 * edge.stamp_ns, message.at_ns, edge.pose)
