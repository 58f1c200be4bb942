"""Opaque triangles through a pinhole camera, with a depth buffer. It needs no GPU and no display."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.transforms import frame_along, invert, unit
from hand_retarget.display.meshes import Piece
from hand_retarget.display.viewpoints import Viewpoint
from hand_retarget.kernels.compiling import compiled

BACKGROUND = (244, 245, 247)
_NEAR_M = 0.01
"""A triangle with a corner nearer than this, or behind the lens, is left out."""
_LIGHT = unit((-0.35, -0.55, -0.75))
"""The direction of the light, in the camera's frame."""
_AMBIENT = 0.42


class Picture(NamedTuple):
    """What `render` draws.

    Attributes:
        rgb: (height, width, 3) bytes.
        pixels: How many pixels the pieces of each tag cover.
    """

    rgb: NDArray[np.uint8]
    pixels: dict[str, int]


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
    rgb = np.full((height, width, 3), BACKGROUND, np.uint8)
    owner = np.zeros((height, width), np.int32)
    nearness = np.zeros((height, width))
    for number, piece in enumerate(pieces, start=1):
        copies = piece.moved(camera_from_world).points.reshape(-1, len(piece.mesh.vertices), 3)
        faces = np.ascontiguousarray(piece.mesh.faces, np.int64)
        colour = 255.0 * np.array(piece.mesh.colour[:3])
        for vertices in copies:
            _draw(vertices, faces, colour, number, focal, rgb, owner, nearness)

    counts = np.bincount(owner.ravel(), minlength=len(pieces) + 1)[1:]
    pixels: dict[str, int] = {}
    for piece, count in zip(pieces, counts, strict=True):
        if piece.tag:
            pixels[piece.tag] = pixels.get(piece.tag, 0) + int(count)
    return Picture(rgb, pixels)


@compiled
def _draw(vertices: Any, faces: Any, colour: Any, number: int, focal: float, rgb: Any, owner: Any, near: Any) -> None:
    """Draw one mesh, whose vertices are in the camera's frame.

    For each pixel, `owner` keeps the `number` of the piece that shows there, and `near` one over its depth.
    """
    height, width = owner.shape
    for face in faces:
        a = vertices[face[0]]
        b = vertices[face[1]]
        c = vertices[face[2]]
        if not (a[2] > _NEAR_M and b[2] > _NEAR_M and c[2] > _NEAR_M):
            continue

        # The corners in the picture, and twice the signed area between them.
        ax = width / 2 + focal * a[0] / a[2]
        ay = height / 2 + focal * a[1] / a[2]
        bx = width / 2 + focal * b[0] / b[2]
        by = height / 2 + focal * b[1] / b[2]
        cx = width / 2 + focal * c[0] / c[2]
        cy = height / 2 + focal * c[1] / c[2]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if not abs(area) > 1e-12:
            continue

        # The normal, which gives the shade.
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
        shade = _AMBIENT + (1.0 - _AMBIENT) * facing

        top = int(max(0.0, min(ay, by, cy, height)))
        bottom = int(min(height, max(ay, by, cy, 0.0) + 1))
        left = int(max(0.0, min(ax, bx, cx, width)))
        right = int(min(width, max(ax, bx, cx, 0.0) + 1))
        for y in range(top, bottom):
            for x in range(left, right):
                # The weights of the corners b and c at the pixel's centre.
                wc = ((bx - ax) * (y + 0.5 - ay) - (by - ay) * (x + 0.5 - ax)) / area
                wb = ((x + 0.5 - ax) * (cy - ay) - (y + 0.5 - ay) * (cx - ax)) / area
                nearness = (1.0 - wb - wc) / a[2] + wb / b[2] + wc / c[2]
                if wb >= 0.0 and wc >= 0.0 and wb + wc <= 1.0 and nearness > near[y, x]:
                    near[y, x] = nearness
                    owner[y, x] = number
                    for channel in range(3):
                        rgb[y, x, channel] = shade * colour[channel]
