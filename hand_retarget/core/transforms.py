"""4x4 rigid transforms. A name holds both frames: `parent_from_link` maps link coordinates to the parent's."""

from __future__ import annotations

import contextlib
import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hand_retarget.core.errors import ConfigError

Array = NDArray[np.float64]

_IDENTITY = np.eye(4)
# For each entry of a vector's cross-product matrix, which of its components stands there, and with which sign.
_SKEW_AXES = np.array([[0, 2, 1], [2, 0, 0], [1, 0, 0]])
_SKEW_SIGNS = np.array([[0.0, -1.0, 1.0], [1.0, 0.0, -1.0], [-1.0, 1.0, 0.0]])


def unit(vector: ArrayLike) -> Array:
    """Return the vector scaled to length one."""
    values = np.asarray(vector, dtype=np.float64)
    return values / float(np.linalg.norm(values))


def directions(vectors: Array) -> Array:
    """Return each of (..., 3) vectors scaled to length one. Zero stays zero."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))


def round_plainly(values: ArrayLike, decimals: int) -> list[float]:
    """Return rounded numbers to write into a profile. Adding zero turns -0.0 into 0.0."""
    return list((np.round(np.asarray(values, dtype=np.float64), decimals) + 0.0).tolist())


def rotation_about(axis: ArrayLike, angle_rad: float) -> Array:
    """Return the 3x3 rotation about a unit axis."""
    x, y, z = np.asarray(axis, dtype=np.float64).tolist()
    skew = np.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])
    return np.eye(3) + math.sin(angle_rad) * skew + (1.0 - math.cos(angle_rad)) * skew @ skew


def from_xyz_rpy(xyz: ArrayLike, rpy: ArrayLike = (0.0, 0.0, 0.0)) -> Array:
    """Return the transform of a URDF `<origin>`: roll, pitch and yaw about fixed axes."""
    roll, pitch, yaw = np.asarray(rpy, dtype=np.float64)
    x, y, z = np.eye(3)
    transform = np.eye(4)
    transform[:3, :3] = rotation_about(z, yaw) @ rotation_about(y, pitch) @ rotation_about(x, roll)
    transform[:3, 3] = xyz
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
    return np.asarray(points, dtype=np.float64) @ transform[:3, :3].T + transform[:3, 3]


def invert(transform: Array) -> Array:
    """Return the inverse transform."""
    return np.asarray(np.linalg.inv(transform), dtype=np.float64)


def read_plane(table: ArrayLike) -> Array:
    """Return a, b, c and d of the plane ax + by + cz = d, from numbers or from text."""
    with contextlib.suppress(TypeError, ValueError):
        numbers = table.strip("[]() ").replace(",", " ").split() if isinstance(table, str) else table
        plane = np.array(numbers, dtype=np.float64)
        if plane.shape == (4,) and np.isfinite(plane).all() and plane[:3].any():
            return plane
    raise ConfigError(f"The table {table!r} is no plane. Give its up direction and its height, such as (0, 0, 1, 0).")


# SciPy could do what `from_poses` and `to_poses` do, but its import adds half a second to every start.
def from_poses(poses: ArrayLike) -> Array:
    """Return (..., 4, 4) transforms of (..., 7) positions and xyzw quaternions. An invalid pose becomes NaN."""
    values = np.asarray(poses, dtype=np.float64)
    transforms = np.empty((*values.shape[:-1], 4, 4))
    transforms[:] = _IDENTITY
    with np.errstate(all="ignore"):
        quaternions = values[..., 3:] / np.linalg.norm(values[..., 3:], axis=-1, keepdims=True)
        skew = quaternions[..., _SKEW_AXES] * _SKEW_SIGNS
        transforms[..., :3, :3] += 2.0 * (quaternions[..., 3, None, None] * skew + skew @ skew)
    transforms[..., :3, 3] = values[..., :3]
    transforms[~np.isfinite(transforms).all(axis=(-2, -1))] = np.nan
    return transforms


def to_poses(transforms: Array) -> Array:
    """Return (..., 7) positions and xyzw quaternions of (..., 4, 4) transforms.

    A rotation gives the matrix 4 q q^T. Each of its rows is a multiple of q, and the largest is the most exact.
    """
    rotations = transforms[..., :3, :3]
    transposed = rotations.swapaxes(-2, -1)
    trace = np.trace(rotations, axis1=-2, axis2=-1)
    skew_part = (rotations - transposed)[..., (2, 0, 1), (1, 2, 0)]
    products = np.empty((*transforms.shape[:-2], 4, 4))
    products[..., :3, :3] = rotations + transposed + (1.0 - trace)[..., None, None] * np.eye(3)
    products[..., :3, 3] = skew_part
    products[..., 3, :3] = skew_part
    products[..., 3, 3] = 1.0 + trace

    largest = np.diagonal(products, axis1=-2, axis2=-1).argmax(axis=-1)
    quaternions = np.take_along_axis(products, largest[..., None, None], axis=-2)[..., 0, :]
    quaternions = quaternions / np.linalg.norm(quaternions, axis=-1, keepdims=True)
    return np.concatenate([transforms[..., :3, 3], quaternions], -1)
