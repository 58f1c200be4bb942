"""How a message of each type becomes a row of a track, and a row a message."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from hand_retarget.core.transforms import Array
from hand_retarget.episode.channels import JOINT_STATE, POSE, POSE_ARRAY, Channel
from hand_retarget.formats.messages import Message, pose_values


class Codec(NamedTuple):
    """One message type's two conversions.

    Attributes:
        read: Given a message and its channel, it returns the message's items by name. An item is a number or a pose.
        write: Given a header, a row, the track's names and the channel, it returns a message.
        row_shape: The shape of a row, with -1 for the number of items.
    """

    read: Callable[[Message, Channel], dict[str, Any]]
    write: Callable[[Message, Array, Sequence[str], Channel], Message]
    row_shape: tuple[int, ...]


@cache
def typestore() -> Typestore:
    """Return Jazzy's message types. Those used here are the same from Humble on."""
    return get_typestore(Stores.ROS2_JAZZY)


def new_message(kind: str, *values: Any, **fields: Any) -> Message:
    """Return a message of a type such as `std_msgs/msg/String`."""
    return typestore().types[kind](*values, **fields)


def serialized(message: Message) -> bytes:
    """Return a message as a bag stores it."""
    return bytes(typestore().serialize_cdr(message, message.__msgtype__))


def new_pose(pose: Sequence[float]) -> Message:
    """Return the Pose of a position and an xyzw quaternion."""
    position = new_message("geometry_msgs/msg/Point", *pose[:3])
    orientation = new_message("geometry_msgs/msg/Quaternion", *pose[3:])
    return new_message("geometry_msgs/msg/Pose", position, orientation)


def _read_joint_state(message: Message, channel: Channel) -> dict[str, Any]:
    return dict(zip(message.name, getattr(message, channel.field).tolist(), strict=False))


def _write_joint_state(header: Message, row: Array, names: Sequence[str], channel: Channel) -> Message:
    fields = {"position": np.empty(0), "velocity": np.empty(0), "effort": np.empty(0)}
    fields[channel.field] = np.ascontiguousarray(row, np.float64)
    return new_message(JOINT_STATE, header, list(names), **fields)


def _read_pose(message: Message, _: Channel) -> dict[str, Any]:
    return {"pose": pose_values(message.pose)}


def _write_pose(header: Message, row: Array, *_: object) -> Message:
    return new_message(POSE, header, new_pose(row.tolist()))


def _read_poses(message: Message, _: Channel) -> dict[str, Any]:
    return {str(place): pose_values(pose) for place, pose in enumerate(message.poses)}


def _write_poses(header: Message, row: Array, *_: object) -> Message:
    return new_message(POSE_ARRAY, header, [new_pose(pose) for pose in row.tolist()])


CODECS = {
    JOINT_STATE: Codec(_read_joint_state, _write_joint_state, (-1,)),
    POSE: Codec(_read_pose, _write_pose, (7,)),
    POSE_ARRAY: Codec(_read_poses, _write_poses, (-1, 7)),
}
