"""Build the node's input messages from arrays."""

from __future__ import annotations

import array
from typing import TypeAlias

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, PoseArray, PoseStamped, Quaternion
from numpy.typing import ArrayLike
from sensor_msgs.msg import JointState, PointCloud2, PointField
from std_msgs.msg import Header

from hand_retarget.core.errors import InputError
from hand_retarget.core.transforms import Array

Stamp: TypeAlias = Time | float
"""A ROS time, or seconds."""

_FIELDS = [PointField(name=name, offset=8 * i, datatype=PointField.FLOAT64, count=1) for i, name in enumerate("xyz")]


def keypoints_message(keypoints: ArrayLike, stamp: Stamp, frame_id: str = "") -> PoseArray:
    """Return the message for the `keypoints` topic.

    Args:
        keypoints: A hand's points, of shape (21, 3), (25, 3) or (26, 3), in the node's `units`: metres by default.
        stamp: When they were measured, as a ROS time or in seconds.
        frame_id: The frame that they are in.
    """
    poses = [Pose(position=Point(x=x, y=y, z=z)) for x, y, z in _rows(keypoints).tolist()]
    return PoseArray(header=header(stamp, frame_id), poses=poses)


def points_message(keypoints: ArrayLike, stamp: Stamp, frame_id: str = "") -> PointCloud2:
    """Return the message for the `points` topic, which is much quicker to build and to read than a `PoseArray`.

    Args:
        keypoints: A hand's points, of shape (21, 3), (25, 3) or (26, 3), in the node's `units`: metres by default.
        stamp: When they were measured, as a ROS time or in seconds.
        frame_id: The frame that they are in.
    """
    rows = _rows(keypoints).astype("<f8")
    cloud = PointCloud2(header=header(stamp, frame_id), fields=_FIELDS, data=array.array("B", rows.tobytes()))
    cloud.height = 1
    cloud.width = len(rows)
    cloud.point_step = 3 * rows.itemsize
    cloud.row_step = rows.nbytes
    return cloud


def pose_message(stamp: Stamp, frame_id: str = "", **pose: ArrayLike) -> JointState:
    """Return the message for the `mano` or `smplh` topic.

    Args:
        stamp: When the pose was measured, as a ROS time or in seconds.
        frame_id: The frame that it is in.
        **pose: The model's parameters by name, such as `global_orient` (3,) and `hand_pose` (45,), in radians.
            Each is flattened, and its numbers are named `hand_pose.0`, `hand_pose.1` and so on.
    """
    names: list[str] = []
    positions: list[float] = []
    for name, value in pose.items():
        numbers = np.asarray(value, dtype=np.float64).ravel().tolist()
        names += [f"{name}.{index}" for index in range(len(numbers))]
        positions += numbers
    return JointState(header=header(stamp, frame_id), name=names, position=positions)


def stamped_pose(pose: ArrayLike, stamp: Stamp, frame_id: str = "") -> PoseStamped:
    """Return the message of a position and an xyzw quaternion, as for `head/pose`."""
    return PoseStamped(header=header(stamp, frame_id), pose=as_pose(pose))


def as_pose(values: ArrayLike) -> Pose:
    """Return the `Pose` of a position and an xyzw quaternion, which are given as seven numbers."""
    x, y, z, qx, qy, qz, qw = np.asarray(values, dtype=np.float64).tolist()
    return Pose(position=Point(x=x, y=y, z=z), orientation=Quaternion(x=qx, y=qy, z=qz, w=qw))


def header(stamp: Stamp, frame_id: str = "") -> Header:
    """Return a header, from a ROS time or from seconds."""
    if not isinstance(stamp, Time):
        seconds, nanoseconds = divmod(round(stamp * 1e9), 10**9)
        stamp = Time(sec=seconds, nanosec=nanoseconds)
    return Header(stamp=stamp, frame_id=frame_id)


def _rows(keypoints: ArrayLike) -> Array:
    rows = np.asarray(keypoints, dtype=np.float64)
    if rows.ndim != 2 or rows.shape[1] != 3:
        raise InputError(f"The keypoints have shape {rows.shape}. Give one row of x, y and z for each point.")
    return rows
