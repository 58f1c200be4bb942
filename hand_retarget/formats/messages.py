"""Read the input messages, whether rclpy or rosbags made them. A malformed message raises `InputError`."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.errors import InputError
from hand_retarget.core.sides import SIDES
from hand_retarget.core.transforms import Array
from hand_retarget.formats.raw import RawRecording
from hand_retarget.human.keypoints import KEYPOINT_COUNT, LAYOUTS, check_count
from hand_retarget.human.mano import ManoDecoder
from hand_retarget.human.smplh import SmplhDecoder
from hand_retarget.human.source import Source

Message: TypeAlias = Any
_FLOATS = {7: "f4", 8: "f8"}  # PointField's FLOAT32 and FLOAT64.


def read_pose_array(message: Message) -> Array:
    """Return the positions of the 21 common keypoints."""
    check_count(len(message.poses))
    positions = [message.poses[row].position for row in LAYOUTS[len(message.poses)].tolist()]
    return np.array([(position.x, position.y, position.z) for position in positions])


def read_point_cloud(message: Message) -> Array:
    """Return the 21 common keypoints, whatever the cloud's other fields, padding and byte order."""
    shape = (message.height, message.width)
    check_count(shape[0] * shape[1])
    fields = {field.name: field for field in message.fields if field.datatype in _FLOATS}
    if not fields.keys() >= set("xyz"):
        raise InputError("The cloud lacks one of the fields x, y and z. Give each as FLOAT32 or FLOAT64.")
    points = np.empty((*shape, 3))
    order = ">" if message.is_bigendian else "<"
    strides = (message.row_step, message.point_step)
    try:
        for axis, name in enumerate("xyz"):
            field = fields[name]
            points[..., axis] = np.ndarray(shape, order + _FLOATS[field.datatype], message.data, field.offset, strides)
    except (TypeError, ValueError):
        raise InputError("The cloud's data is too short. Correct its point_step, row_step and offsets.") from None
    return points.reshape(-1, 3).take(LAYOUTS[shape[0] * shape[1]], axis=0)


def read_named_values(message: Message) -> dict[str, Array]:
    """Return a MANO or SMPL+H pose from names such as `hand_pose.7`, in any order."""
    if len(message.name) != len(message.position):
        raise InputError(
            f"The message has {len(message.name)} names and {len(message.position)} positions. Name each value."
        )
    values = np.asarray(message.position)
    return {name: values[places] for name, places in _places(tuple(message.name)).items()}


def read_object_pose(message: Message) -> Array:
    """Return a PoseStamped's position and xyzw quaternion."""
    position = message.pose.position
    turn = message.pose.orientation
    return np.array([position.x, position.y, position.z, turn.x, turn.y, turn.z, turn.w])


def seconds(stamp: Any) -> float:
    """Return a stamp's time."""
    return float(stamp.sec + 1e-9 * stamp.nanosec)


class HandMessages:
    """Decodes one topic's messages as they come. A side in its name counts as stated, unless one is given."""

    def __init__(self, topic: str, side: str | None, source: Source) -> None:
        self._topic = topic
        self._source = source
        self._side = side or next((name for name in SIDES if name in topic.lower()), "")
        self._reader: tuple[Callable[[Message], Array], str] | None = None
        self._points = array("d")
        self._problems = Counter[str]()
        self._count = 0

    def add(self, message: Message) -> None:
        """Keep a message's keypoints, or NaN if it has none."""
        try:
            read, model = self._reader = self._reader or _reader(message, self._side, self._source)
            self._points.frombytes(np.asarray(read(message), np.float64).tobytes())
            self._count = max(self._count, KEYPOINT_COUNT if model else _count(message))
        except InputError as error:
            self._points.extend([np.nan] * 3 * KEYPOINT_COUNT)
            self._problems[str(error)] += 1

    def take(self, t: Array) -> RawRecording:
        """Return all that was added, with its times."""
        if not (self._reader and self._count):
            problem = next(iter(self._problems), "has no message that can be read. Record it again.")
            raise InputError(f"{self._topic}: {problem}")
        points = np.frombuffer(self._points).reshape(-1, KEYPOINT_COUNT, 3)
        notes = tuple(f"{count} messages could not be read. {text}" for text, count in self._problems.items())
        return RawRecording(points, t, "s", [self._side], self._reader[1], notes, stated_count=self._count)


def _reader(first: Message, side: str, source: Source) -> tuple[Callable[[Message], Array], str]:
    if hasattr(first, "poses") or hasattr(first, "fields"):
        return read_pose_array if hasattr(first, "poses") else read_point_cloud, ""
    if not hasattr(first, "name"):
        raise InputError("holds no hand. Choose a topic of PoseArray, PointCloud2 or JointState.")
    if not side:
        raise InputError("a pose does not show which hand is meant. Give --side.")
    if any(name.startswith("body_pose") for name in first.name):
        body = SmplhDecoder(source)
        return lambda message: body.keypoints(read_named_values(message), side), "SMPL+H"
    hand = ManoDecoder(side, source)
    return lambda message: hand.keypoints(read_named_values(message)), "MANO"


def _count(message: Message) -> int:
    return len(message.poses) if hasattr(message, "poses") else int(message.width * message.height)


@lru_cache(maxsize=8)
def _places(names: tuple[str, ...]) -> dict[str, NDArray[np.int64]]:
    groups: dict[str, list[tuple[str, int]]] = {}
    for place, name in enumerate(names):
        group, _, number = name.partition(".")
        groups.setdefault(group, []).append((number or "0", place))
    places = {}
    for group, members in groups.items():
        by_number = dict(members)
        if by_number.keys() != set(map(str, range(len(members)))):
            raise InputError(f"The values of {group!r} are misnumbered. Name them {group}.0, {group}.1 and so on.")
        places[group] = np.array([by_number[str(number)] for number in range(len(members))])
    return places
