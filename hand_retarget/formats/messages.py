"""Read the input messages, whether rclpy or rosbags made them. A malformed message raises `InputError`."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.errors import InputError
from hand_retarget.core.transforms import Array
from hand_retarget.human.keypoints import LAYOUTS, check_count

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


def point_table(message: Message) -> NDArray[np.floating] | None:
    """Return the numbers of a PoseArray or a cloud as it stores them, if each point is a row that begins x, y, z."""
    if hasattr(message, "poses"):
        return np.array([pose_values(pose) for pose in message.poses])
    fields = [(field.name, field.offset, field.datatype) for field in getattr(message, "fields", ())]
    for datatype, kind in _FLOATS.items():
        size = np.dtype(kind).itemsize
        if fields != [(name, axis * size, datatype) for axis, name in enumerate("xyz")]:
            continue
        is_one_row = message.height == 1 and len(message.data) == message.width * message.point_step
        if is_one_row and message.point_step in (3 * size, 4 * size) and not message.is_bigendian:
            return np.frombuffer(message.data, "<" + kind).reshape(message.width, -1)
    return None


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
    return np.array(pose_values(message.pose))


def pose_values(pose: Message) -> list[float]:
    """Return a Pose's position and xyzw quaternion."""
    position = pose.position
    turn = pose.orientation
    return [position.x, position.y, position.z, turn.x, turn.y, turn.z, turn.w]


def seconds(stamp: Any) -> float:
    """Return a stamp's time."""
    return float(stamp.sec + 1e-9 * stamp.nanosec)


@lru_cache(maxsize=8)
def _places(names: tuple[str, ...]) -> dict[str, NDArray[np.int64]]:
    groups: dict[str, list[tuple[str, int]]] = {}
    for place, name in enumerate(names):
        group, _, number = name.partition(".")
        groups.setdefault(group, []).append((number or "0", place))
    places = {}
    for group, members in groups.items():
        by_number = dict(members)
        if by_number.keys() != {str(number) for number in range(len(members))}:
            raise InputError(f"The values of {group!r} are misnumbered. Name them {group}.0, {group}.1 and so on.")
        places[group] = np.array([by_number[str(number)] for number in range(len(members))])
    return places
