"""Opaque triangles through a pinhole camera, with a depth buffer. It needs no GPU and no display."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.transforms import Array, frame_along, invert, unit
from hand_retarget.display.meshes import Mesh, Piece
from hand_retarget.display.viewpoints import Viewpoint
from hand_retarget.kernels.compiling import compiled

BACKGROUND = (244, 245, 247)
_NEAR_M = 0.01
"""A triangle with a corner nearer than this, or behind the lens, is left out."""
_LIGHT = unit((-0.35, -0.55, -0.75))
"""The direction of the light, in the camera's frame."""
_AMBIENT = 0.42
_SEAM = 1e-9
"""Triangles are widened by this share, so that rounding leaves no gap along an edge that two of them have."""
_Triple = tuple[float, float, float]


class Picture(NamedTuple):
    """What `render` draws.

    Attributes:
        rgb: (height, width, 3) bytes.
        pixels: How many pixels the pieces of each tag cover.
    """

    rgb: NDArray[np.uint8]
    pixels: dict[str, int]


class _Canvas(NamedTuple):
    """For each pixel its colour, one over its depth, and the number of the piece that shows there, counted from 1.

    `covered` has each piece's count of pixels, under its number.
    """

    rgb: NDArray[np.uint8]
    nearness: NDArray[np.float32]
    owner: NDArray[np.int32]
    covered: NDArray[np.int64]


class _Packed(NamedTuple):
    """A mesh in the one form that the kernels are compiled for. Its colour's channels are from 0 to 255."""

    vertices: Array
    faces: NDArray[np.int64]
    colour: Array
    is_solid: bool


_PACKED: WeakKeyDictionary[Mesh, _Packed] = WeakKeyDictionary()


def render(pieces: Sequence[Piece], viewpoint: Viewpoint, width: int, height: int) -> Picture:
    """Draw pieces.

    Args:
        pieces: In any order.
        viewpoint: Where they are seen from.
        width: In pixels.
        height: In pixels.

    Returns:
        The picture, and how much of it each tag covers.
    """
    camera_from_world = invert(frame_along(viewpoint.target - viewpoint.eye, -viewpoint.up, viewpoint.eye))
    focal = height / 2 / math.tan(math.radians(viewpoint.field_deg) / 2)
    canvas = _Canvas(
        rgb=_background(width, height).copy(),
        nearness=np.zeros((height, width), np.float32),
        owner=np.zeros((height, width), np.int32),
        covered=np.zeros(len(pieces) + 1, np.int64),
    )
    for number, piece in enumerate(pieces, start=1):
        camera_from_copies = (camera_from_world @ piece.pose).reshape(-1, 4, 4)
        _draw(_packed(piece.mesh), camera_from_copies, number, focal, canvas)

    pixels: dict[str, int] = {}
    for piece, count in zip(pieces, canvas.covered[1:].tolist(), strict=True):
        if piece.tag:
            pixels[piece.tag] = pixels.get(piece.tag, 0) + count
    return Picture(canvas.rgb, pixels)


def _packed(mesh: Mesh) -> _Packed:
    if mesh not in _PACKED:
        vertices = np.array(mesh.vertices, np.float64, order="C")
        faces = np.array(mesh.faces, np.int64, order="C")
        _PACKED[mesh] = _Packed(vertices, faces, 255.0 * np.array(mesh.colour[:3], np.float64), mesh.is_solid)
    return _PACKED[mesh]


@lru_cache(maxsize=4)
def _background(width: int, height: int) -> NDArray[np.uint8]:
    """Copying this is twenty times as quick as filling a picture with a colour."""
    return np.full((height, width, 3), BACKGROUND, np.uint8)


@compiled
def _draw(mesh: _Packed, camera_from_copies: Any, number: int, focal: float, canvas: _Canvas) -> None:
    """Draw every copy of one mesh, as the piece `number`."""
    height, width = canvas.owner.shape
    vertices = mesh.vertices
    points = np.empty((len(vertices), 3))
    projected = np.empty((len(vertices), 3))
    for pose in camera_from_copies:
        for row in range(len(vertices)):
            for axis in range(3):
                turned = pose[axis, 0] * vertices[row, 0] + pose[axis, 1] * vertices[row, 1]
                points[row, axis] = turned + pose[axis, 2] * vertices[row, 2] + pose[axis, 3]
            nearness = 1.0 / points[row, 2]
            # The centre of pixel (x, y) is at the whole numbers x and y.
            projected[row, 0] = (width - 1) / 2 + focal * points[row, 0] * nearness
            projected[row, 1] = (height - 1) / 2 + focal * points[row, 1] * nearness
            projected[row, 2] = nearness
        _draw_faces(mesh, points, projected, number, canvas)


@compiled
def _draw_faces(mesh: _Packed, points: Any, projected: Any, number: int, canvas: _Canvas) -> None:
    """Draw triangles, whose `points` are in the camera's frame. `projected` has each one's x, y and nearness."""
    _, faces, colour, is_solid = mesh
    rgb, near, owner, covered = canvas
    height, width = owner.shape
    for face in range(len(faces)):
        a = faces[face, 0]
        b = faces[face, 1]
        c = faces[face, 2]
        if not (points[a, 2] > _NEAR_M and points[b, 2] > _NEAR_M and points[c, 2] > _NEAR_M):
            continue

        # Twice the signed area in the picture, which is positive for a triangle that faces away.
        ax, ay, a_nearness = _row(projected, a)
        bx, by, b_nearness = _row(projected, b)
        cx, cy, c_nearness = _row(projected, c)
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if is_solid and area > 0.0:
            continue

        # The pixels whose centres lie in the triangle's bounding box. A small triangle often has none.
        top = max(0.0, np.ceil(min(ay, by, cy)))
        bottom = min(height - 1.0, np.floor(max(ay, by, cy)))
        left = max(0.0, np.ceil(min(ax, bx, cx)))
        right = min(width - 1.0, np.floor(max(ax, bx, cx)))
        if not (top <= bottom and left <= right and abs(area) > 1e-12):
            continue

        # The weight of each corner changes linearly across the picture. A pixel is inside if none is negative.
        b_per_x = (cy - ay) / area
        b_per_y = (ax - cx) / area
        c_per_x = (ay - by) / area
        c_per_y = (bx - ax) / area
        nearness_per_x = b_per_x * (b_nearness - a_nearness) + c_per_x * (c_nearness - a_nearness)
        nearness_per_y = b_per_y * (b_nearness - a_nearness) + c_per_y * (c_nearness - a_nearness)
        shade = _shade(_row(points, a), _row(points, b), _row(points, c))
        red = np.uint8(shade * colour[0])
        green = np.uint8(shade * colour[1])
        blue = np.uint8(shade * colour[2])

        for y in range(int(top), int(bottom) + 1):
            # The weights and the nearness at x = 0.
            b_weight = b_per_y * (y - ay) - b_per_x * ax
            c_weight = c_per_y * (y - ay) - c_per_x * ax
            first_nearness = a_nearness + nearness_per_y * (y - ay) - nearness_per_x * ax
            span = _narrowed((left, right), b_weight, b_per_x)
            span = _narrowed(span, c_weight, c_per_x)
            first, last = _narrowed(span, 1.0 - b_weight - c_weight, -b_per_x - c_per_x)
            if not first <= last:
                continue
            for x in range(int(np.ceil(first)), int(last) + 1):
                nearness = np.float32(first_nearness + nearness_per_x * x)
                if nearness > near[y, x]:
                    near[y, x] = nearness
                    covered[owner[y, x]] -= 1
                    covered[number] += 1
                    owner[y, x] = number
                    rgb[y, x, 0] = red
                    rgb[y, x, 1] = green
                    rgb[y, x, 2] = blue


@compiled
def _row(array: Any, row: int) -> _Triple:
    return array[row, 0], array[row, 1], array[row, 2]


@compiled
def _narrowed(span: tuple[float, float], weight: float, per_x: float) -> tuple[float, float]:
    """Return the part of a span of x in which `weight + per_x * x` is not negative. It may end before it begins."""
    first, last = span
    weight += _SEAM
    if per_x > 0.0:
        return max(first, -weight / per_x), last
    if per_x < 0.0:
        return first, min(last, -weight / per_x)
    return span if weight >= 0.0 else (first, -1.0)


@compiled
def _shade(a: _Triple, b: _Triple, c: _Triple) -> float:
    """Return the brightness of a triangle, which is lit alike from both sides."""
    ux = b[0] - a[0]
    uy = b[1] - a[1]
    uz = b[2] - a[2]
    vx = c[0] - a[0]
    vy = c[1] - a[1]
    vz = c[2] - a[2]
    nx = uy * vz - uz * vy
    ny = uz * vx - ux * vz
    nz = ux * vy - uy * vx
    facing = abs(nx * _LIGHT[0] + ny * _LIGHT[1] + nz * _LIGHT[2]) / math.sqrt(nx**2 + ny**2 + nz**2)
    return float(_AMBIENT + (1.0 - _AMBIENT) * facing)
