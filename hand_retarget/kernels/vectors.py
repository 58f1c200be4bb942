"""Three-vectors as tuples, which compiled code keeps in registers. A frame is four rows: x, y, z and the origin."""

from __future__ import annotations

import math

from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats

Vector = tuple[float, float, float]
Frame = tuple[Vector, Vector, Vector, Vector]


@kernel
def row(rows: Floats, i: int) -> Vector:
    """Return row i of an (n, 3) array."""
    return rows[i, 0], rows[i, 1], rows[i, 2]


@kernel
def set_row(rows: Floats, i: int, v: Vector) -> None:
    rows[i, 0], rows[i, 1], rows[i, 2] = v


@kernel
def frame_in(rows: Floats) -> Frame:
    """Return the frame that is stored in a (4, 3) array."""
    return row(rows, 0), row(rows, 1), row(rows, 2), row(rows, 3)


@kernel
def set_frame(rows: Floats, frame: Frame) -> None:
    for axis in range(4):
        set_row(rows, axis, frame[axis])


@kernel
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@kernel
def sub(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@kernel
def scale(a: Vector, k: float) -> Vector:
    return a[0] * k, a[1] * k, a[2] * k


@kernel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def norm(a: Vector) -> float:
    return math.sqrt(dot(a, a))


@kernel
def unit(a: Vector) -> Vector:
    """Return the direction of a vector; zero stays zero."""
    return scale(a, 1.0 / max(norm(a), 1e-12))


@kernel
def rotate(frame: Frame, v: Vector) -> Vector:
    """Return a direction given in a frame, in that frame's parent."""
    return add(add(scale(frame[0], v[0]), scale(frame[1], v[1])), scale(frame[2], v[2]))


@kernel
def unrotate(frame: Frame, v: Vector) -> Vector:
    """Return a direction given in a frame's parent, in that frame."""
    return dot(frame[0], v), dot(frame[1], v), dot(frame[2], v)


@kernel
def place(frame: Frame, point: Vector) -> Vector:
    """Return a point given in a frame, in that frame's parent."""
    return add(frame[3], rotate(frame, point))


@kernel
def compose(a: Frame, b: Frame) -> Frame:
    """Return frame b, given in a, in a's parent."""
    return rotate(a, b[0]), rotate(a, b[1]), rotate(a, b[2]), place(a, b[3])


@kernel
def inverse(frame: Frame) -> Frame:
    """Return a frame's parent, in that frame."""
    x, y, z, origin = frame
    return (x[0], y[0], z[0]), (x[1], y[1], z[1]), (x[2], y[2], z[2]), unrotate(frame, scale(origin, -1.0))


@kernel
def orthonormal(frame: Frame) -> Frame:
    """Return a frame without the rounding errors that many products leave."""
    x = unit(frame[0])
    z = unit(cross(frame[0], frame[1]))
    return x, cross(z, x), z, frame[3]


@kernel
def frame_of_pose(pose: Floats) -> Frame:
    """Return the frame of a position and an xyzw quaternion of any length."""
    x = pose[3]
    y = pose[4]
    z = pose[5]
    w = pose[6]
    k = 2.0 / (x * x + y * y + z * z + w * w)
    return (
        (1.0 - k * (y * y + z * z), k * (x * y + z * w), k * (x * z - y * w)),
        (k * (x * y - z * w), 1.0 - k * (x * x + z * z), k * (y * z + x * w)),
        (k * (x * z + y * w), k * (y * z - x * w), 1.0 - k * (x * x + y * y)),
        (pose[0], pose[1], pose[2]),
    )


@kernel
def quaternion_of(frame: Frame) -> tuple[float, float, float, float]:
    """Return a frame's rotation as xyzw, built from its largest component so that it is exact at half turns."""
    x, y, z, _ = frame
    trace = x[0] + y[1] + z[2]
    if trace > 0.0:
        q = y[2] - z[1], z[0] - x[2], x[1] - y[0], 1.0 + trace
    elif x[0] > y[1] and x[0] > z[2]:
        q = 1.0 + 2.0 * x[0] - trace, x[1] + y[0], z[0] + x[2], y[2] - z[1]
    elif y[1] > z[2]:
        q = x[1] + y[0], 1.0 + 2.0 * y[1] - trace, y[2] + z[1], z[0] - x[2]
    else:
        q = z[0] + x[2], y[2] + z[1], 1.0 + 2.0 * z[2] - trace, x[1] - y[0]
    k = 1.0 / math.sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3])
    return q[0] * k, q[1] * k, q[2] * k, q[3] * k


@kernel
def set_pose(pose: Floats, start: int, frame: Frame, previous: Floats) -> None:
    """Write a position and a quaternion from index `start`. Its sign matches `previous`, so blends go the short way."""
    quaternion = quaternion_of(frame)
    agreement = 0.0
    for i in range(4):
        agreement += quaternion[i] * previous[start + 3 + i]
    for i in range(4):
        pose[start + 3 + i] = quaternion[i] if agreement >= 0.0 else -quaternion[i]
    pose[start], pose[start + 1], pose[start + 2] = frame[3]


@kernel
def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@kernel
def lerp(start: float, end: float, share: float) -> float:
    """Return the value that lies a share of the way from start to end."""
    return start + share * (end - start)


@kernel
def smoothstep(value: float, zero_at: float, one_at: float) -> float:
    """Return a share that rises from 0 to 1 between two values, in either order, with no kink."""
    x = clip((value - zero_at) / (one_at - zero_at), 0.0, 1.0)
    return x * x * (3.0 - 2.0 * x)
