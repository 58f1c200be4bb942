"""Rotation vectors: an axis whose length is the angle in radians."""

from __future__ import annotations

import math

from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.vectors import (
    Frame,
    Vector,
    add,
    compose,
    cross,
    dot,
    inverse,
    norm,
    quaternion_of,
    scale,
    unit,
)


@kernel
def turn_between(start: Frame, end: Frame) -> Vector:
    """Return the shortest rotation that takes one frame's axes to another's, in their common parent."""
    x, y, z, w = quaternion_of(compose(end, inverse(start)))
    return scale(unit((x, y, z)), math.copysign(2.0 * math.atan2(norm((x, y, z)), abs(w)), w))


@kernel
def spun(v: Vector, turn: Vector) -> Vector:
    """Return a vector after a rotation, by Rodrigues' formula."""
    axis = unit(turn)
    cos = math.cos(norm(turn))
    sin = math.sin(norm(turn))
    return add(add(scale(v, cos), scale(cross(axis, v), sin)), scale(axis, dot(axis, v) * (1.0 - cos)))


@kernel
def moved(frame: Frame, turn: Vector, origin: Vector) -> Frame:
    """Return a frame with its axes turned, at a new origin."""
    return spun(frame[0], turn), spun(frame[1], turn), spun(frame[2], turn), origin
