"""Opaque triangles through a pinhole camera, with a depth buffer."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.transforms import Array, apply, frame_along, invert, unit
from hand_retarget.kernels.compiling import compiled

BACKGROUND = (244, 245, 247)
_NEAR_M = 0.01
_LIGHT = unit((-0.35, -0.55, -0.75))


class Piece(NamedTuple):
    """Triangles of one colour. Pixels are counted by `tag`, if there is one."""

    vertices: Array
    faces: NDArray[np.int64]
    rgb: Sequence[float]
    tag: str = ""

    def moved(self, transform: Array) -> Piece:
        """Return it in another frame."""
        return self._replace(vertices=apply(transform, self.vertices))


class Camera(NamedTuple):
    """`field_deg` is the picture's height."""

    eye: Array
    target: Array
    up: Array
    field_deg: float


class Picture(NamedTuple):
    """(height, width, 3) bytes, and how many pixels each tag has."""

    rgb: NDArray[np.uint8]
    pixels: dict[str, int]


def render(pieces: Sequence[Piece], camera: Camera, width: int, height: int) -> Picture:
    """Draw the pieces. One with no pose, and so with NaN, is left out."""
    camera_from_world = invert(frame_along(camera.target - camera.eye, -camera.up, camera.eye))
    focal = height / 2 / math.tan(math.radians(camera.field_deg) / 2)
    rgb = np.full((height, width, 3), BACKGROUND, np.uint8)
    owner = np.zeros((height, width), np.int32)
    nearness = np.zeros((height, width))
    for number, piece in enumerate(pieces, start=1):
        vertices = apply(camera_from_world, piece.vertices)
        faces = np.ascontiguousarray(piece.faces, np.int64)
        _draw(vertices, faces, 255.0 * np.array(piece.rgb[:3]), number, focal, rgb, owner, nearness)
    pixels = dict.fromkeys((piece.tag for piece in pieces if piece.tag), 0)
    for piece, count in zip(pieces, np.bincount(owner.ravel(), minlength=len(pieces) + 1)[1:], strict=True):
        if piece.tag:
            pixels[piece.tag] += int(count)
    return Picture(rgb, pixels)


@compiled
def _draw(vertices: Any, faces: Any, colour: Any, number: int, focal: float, rgb: Any, owner: Any, near: Any) -> None:
    height, width = owner.shape
    for face in faces:
        a = vertices[face[0]]
        b = vertices[face[1]]
        c = vertices[face[2]]
        if not (a[2] > _NEAR_M and b[2] > _NEAR_M and c[2] > _NEAR_M):
            continue
        ax = width / 2 + focal * a[0] / a[2]
        ay = height / 2 + focal * a[1] / a[2]
        bx = width / 2 + focal * b[0] / b[2]
        by = height / 2 + focal * b[1] / b[2]
        cx = width / 2 + focal * c[0] / c[2]
        cy = height / 2 + focal * c[1] / c[2]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if not abs(area) > 1e-12:
            continue
        ux = b[0] - a[0]
        uy = b[1] - a[1]
        uz = b[2] - a[2]
        vx = c[0] - a[0]
        vy = c[1] - a[1]
        vz = c[2] - a[2]
        nx = uy * vz - uz * vy
        ny = uz * vx - ux * vz
        nz = ux * vy - uy * vx
        shade = 0.42 + 0.58 * abs(nx * _LIGHT[0] + ny * _LIGHT[1] + nz * _LIGHT[2]) / math.sqrt(nx**2 + ny**2 + nz**2)
        for y in range(int(max(0.0, min(ay, by, cy, height))), int(min(height, max(ay, by, cy, 0.0) + 1))):
            for x in range(int(max(0.0, min(ax, bx, cx, width))), int(min(width, max(ax, bx, cx, 0.0) + 1))):
                wc = ((bx - ax) * (y + 0.5 - ay) - (by - ay) * (x + 0.5 - ax)) / area
                wb = ((x + 0.5 - ax) * (cy - ay) - (y + 0.5 - ay) * (cx - ax)) / area
                nearness = (1.0 - wb - wc) / a[2] + wb / b[2] + wc / c[2]
                if wb >= 0.0 and wc >= 0.0 and wb + wc <= 1.0 and nearness > near[y, x]:
                    near[y, x] = nearness
                    owner[y, x] = number
                    for channel in range(3):
                        rgb[y, x, channel] = shade * colour[channel]
