"""4x4 rigid transforms. A name holds both frames: `parent_from_link` maps link coordinates to the parent's."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def unit(vector: ArrayLike) -> Array:
    """Return the vector scaled to length one."""
    values = np.asarray(vector, dtype=np.float64)
    return values / float(np.linalg.norm(values))


def rotation_about(axis: ArrayLike, angle_rad: float) -> Array:
    """Return the 3x3 rotation about a unit axis."""
    skew = np.cross(np.eye(3), np.asarray(axis, dtype=np.float64))
    rotation: Array = np.eye(3) + math.sin(angle_rad) * skew + (1.0 - math.cos(angle_rad)) * skew @ skew
    return rotation


def from_xyz_rpy(xyz: ArrayLike, rpy: ArrayLike = (0.0, 0.0, 0.0)) -> Array:
    """Return the transform of a URDF `<origin>`: roll, pitch and yaw about fixed axes."""
    roll, pitch, yaw = map(rotation_about, np.eye(3), np.asarray(rpy, dtype=np.float64))
    transform = np.eye(4)
    transform[:3, :3], transform[:3, 3] = yaw @ pitch @ roll, xyz
    return transform


def to_rpy(transform: Array) -> tuple[float, float, float]:
    """Return the roll, pitch and yaw of a transform."""
    yaw = math.atan2(transform[1, 0], transform[0, 0])
    rest = rotation_about((0.0, 0.0, 1.0), -yaw) @ transform[:3, :3]  # Stays exact at a pitch of 90 degrees.
    return math.atan2(-rest[1, 2], rest[1, 1]), math.atan2(-rest[2, 0], rest[0, 0]), yaw


def frame_along(z: ArrayLike, toward_y: ArrayLike | None = None, origin: ArrayLike = (0.0, 0.0, 0.0)) -> Array:
    """Return the frame with this z axis whose y axis is nearest to `toward_y` (by default, any)."""
    z_axis = unit(z)
    hint = np.eye(3)[np.abs(z_axis).argmin()] if toward_y is None else np.asarray(toward_y, dtype=np.float64)
    x_axis = unit(np.cross(hint, z_axis))
    frame = np.eye(4)
    frame[:3] = np.column_stack([x_axis, np.cross(z_axis, x_axis), z_axis, np.asarray(origin)])
    return frame


def apply(transform: Array, points: ArrayLike) -> Array:
    """Return a point, or rows of points, moved by a transform."""
    moved: Array = np.asarray(points, dtype=np.float64) @ transform[:3, :3].T + transform[:3, 3]
    return moved


def invert(transform: Array) -> Array:
    """Return the inverse transform."""
    return np.asarray(np.linalg.inv(transform), dtype=np.float64)


def from_poses(poses: ArrayLike) -> Array:
    """Return (..., 4, 4) transforms of (..., 7) positions and xyzw quaternions. What is no pose becomes NaN."""
    from scipy.spatial.transform import Rotation

    values = np.asarray(poses, dtype=np.float64)
    transforms = np.full((*values.shape[:-1], 4, 4), np.nan)
    if (good := np.isfinite(values).all(axis=-1) & values[..., 3:].any(axis=-1)).any():
        transforms[good] = np.eye(4)
        transforms[good, :3, :3] = Rotation.from_quat(values[good][:, 3:]).as_matrix()
        transforms[good, :3, 3] = values[good][:, :3]
    return transforms


def to_poses(transforms: Array) -> Array:
    """Return the reverse of `from_poses`."""
    from scipy.spatial.transform import Rotation

    poses, finite = np.full((*transforms.shape[:-2], 7), np.nan), np.isfinite(transforms).all(axis=(-2, -1))
    if (good := finite & (np.linalg.det(np.nan_to_num(transforms[..., :3, :3])) > 0.0)).any():
        poses[good] = np.hstack(
            [transforms[good][:, :3, 3], Rotation.from_matrix(transforms[good][:, :3, :3]).as_quat()]
        )
    return poses
