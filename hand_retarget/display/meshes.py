"""Coloured meshes, their places in a picture, and the simple shapes that scenes are made of."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.transforms import Array, apply, frame_along

if TYPE_CHECKING:
    import trimesh

Colour = tuple[float, ...]
"""Red, green and blue from 0 to 1, and optionally the opacity."""

_FLOOR_COLOURS = ((0.9, 0.87, 0.8), (0.84, 0.81, 0.74))
_FLOOR_TILES = 12
_AXIS_COLOURS = ((0.8, 0.0, 0.0), (0.0, 0.8, 0.0), (0.0, 0.0, 0.8))
_SMOOTH_CAPSULE = (10, 20)
"""The rings of a capsule from end to end, and the sides around it."""
_LENGTH_STEP_M = 0.002
"""Capsules' lengths are rounded to this, so that a bone keeps one mesh from frame to frame."""


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles of one colour. Make one once and place it in every frame, since a browser is sent each only once.

    Attributes:
        vertices: (vertices, 3), in metres.
        faces: (faces, 3): indices of the vertices.
        colour: Its only one. The rasteriser ignores the opacity.
    """

    vertices: Array
    faces: NDArray[np.int64]
    colour: Colour

    @cached_property
    def is_solid(self) -> bool:
        """Whether it is closed, with every triangle facing outward, so that none can be seen from behind."""
        _, places = np.unique(self.vertices, axis=0, return_inverse=True)  # Sharp edges have split vertices.
        starts = places.ravel()[self.faces]
        ends = np.roll(starts, 1, axis=1)
        forward = np.sort(starts * len(self.vertices) + ends, axis=None)
        backward = np.sort(ends * len(self.vertices) + starts, axis=None)
        volume = np.linalg.det(self.vertices[self.faces]).sum() / 6
        return bool(np.array_equal(forward, backward) and volume > 0.0)


@dataclass(frozen=True, eq=False)
class Piece:
    """A mesh in its place. A picture is a list of these.

    Attributes:
        mesh: What is drawn.
        pose: (4, 4): `world_from_mesh`. Or (copies, 4, 4), for copies that may each be stretched along their own axes,
            but not mirrored. With NaN in it, nothing is drawn.
        tag: The name under which the rasteriser counts its pixels, if any.
    """

    mesh: Mesh
    pose: Array = field(default_factory=lambda: np.eye(4))
    tag: str = ""

    @property
    def points(self) -> Array:
        """(points, 3): the vertices of every copy, in the world."""
        turned = self.mesh.vertices @ self.pose[..., :3, :3].swapaxes(-1, -2)
        return np.reshape(turned + self.pose[..., None, :3, 3], (-1, 3))

    def moved(self, transform: Array) -> Piece:
        """Return the piece in another frame."""
        return Piece(self.mesh, transform @ self.pose, self.tag)


def merged(shapes: Sequence[trimesh.Trimesh], colour: Colour) -> Mesh:
    """Return some shapes as one mesh. Vertices are split at sharp edges, where a browser must not blend the shading."""
    import trimesh

    shaded = [shape.smooth_shaded for shape in shapes]
    vertices, faces = trimesh.util.append_faces([one.vertices for one in shaded], [one.faces for one in shaded])
    return Mesh(np.array(vertices), np.array(faces), colour)


def balls(centres: Array, radii_m: Array | float, colour: Colour) -> Piece:
    """Return a ball around each of (N, 3) centres."""
    poses = np.tile(np.eye(4), (len(centres), 1, 1))
    poses[:, :3, :3] *= np.reshape(radii_m, (-1, 1, 1))
    poses[:, :3, 3] = centres
    return Piece(_unit_ball(colour), poses)


def rods(starts: Array, ends: Array, radii_m: Array | float, colour: Colour) -> Piece:
    """Return a cylinder from each of (N, 3) points to another."""
    poses = _poses_between(starts, ends)
    poses[:, :3, :2] *= np.reshape(radii_m, (-1, 1, 1))
    poses[:, :3, 2] = ends - starts
    return Piece(_unit_rod(colour), poses)


def capsules(starts: Array, ends: Array, radius_m: float, colour: Colour, tag: str = "") -> list[Piece]:
    """Return a capsule from each of (N, 3) points to another. Unlike `rods`, each is a rigid piece, as a link is."""
    pieces = []
    lengths_m = np.linalg.norm(ends - starts, axis=1)
    for length_m, pose in zip(lengths_m, _poses_between(starts, ends), strict=True):
        if np.isfinite(length_m):
            rounded_m = _LENGTH_STEP_M * round(length_m / _LENGTH_STEP_M)
            pieces.append(Piece(_capsule(rounded_m, radius_m, colour), pose, tag))
    return pieces


def exact_capsule(start: Array, end: Array, radius_m: float, colour: Colour) -> Mesh:
    """Return a capsule between two points, whose surface is nowhere more than 3% of its radius from the true one."""
    (pose,) = _poses_between(start[None], end[None])
    unit = _capsule(1.0, 1.0, colour, _SMOOTH_CAPSULE)
    ends = np.sign(unit.vertices) * (0.0, 0.0, 0.5)
    vertices = radius_m * (unit.vertices - ends) + np.linalg.norm(end - start) * ends
    return Mesh(apply(pose, vertices), unit.faces, colour)


def joined(meshes: Sequence[Mesh]) -> Mesh:
    """Return meshes of one colour as one."""
    firsts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes[:-1])])
    faces = [mesh.faces + first for mesh, first in zip(meshes, firsts, strict=True)]
    return Mesh(np.vstack([mesh.vertices for mesh in meshes]), np.vstack(faces), meshes[0].colour)


def axes(pose: Array, length_m: float, radius_m: float) -> list[Piece]:
    """Return a frame's x, y and z axes, in red, green and blue."""
    return [Piece(mesh, pose) for mesh in _axes(length_m, radius_m)]


def floor(plane: Sequence[float], centre: Array, size_m: float) -> list[Piece]:
    """Return a chequered square of the plane ax + by + cz = d, under a point."""
    normal = np.array(plane[:3])
    foot = centre - normal * (normal @ centre - plane[3]) / (normal @ normal)
    return [Piece(mesh, frame_along(normal, origin=foot)) for mesh in _chequers(float(size_m))]


@lru_cache(maxsize=16)
def box(size_m: tuple[float, float, float], colour: Colour) -> Mesh:
    """Return a box around the origin."""
    import trimesh

    return merged([trimesh.creation.box(size_m)], colour)


def _poses_between(starts: Array, ends: Array) -> Array:
    """Return (N, 4, 4) frames that lie midway between two points, with z toward the second."""
    x, y, z = (ends - starts).T
    tilt = np.arctan2(np.hypot(x, y), z)
    heading = np.arctan2(y, x)
    along = np.column_stack([np.sin(tilt) * np.cos(heading), np.sin(tilt) * np.sin(heading), np.cos(tilt)])
    level = np.column_stack([-np.sin(heading), np.cos(heading), np.zeros_like(heading)])
    poses = np.tile(np.eye(4), (len(starts), 1, 1))
    poses[:, :3] = np.stack([np.cross(level, along), level, along, (starts + ends) / 2], axis=2)
    return poses


@lru_cache(maxsize=16)
def _unit_ball(colour: Colour) -> Mesh:
    import trimesh

    ball = trimesh.creation.icosphere(subdivisions=2)
    return Mesh(np.array(ball.vertices), np.array(ball.faces), colour)


@lru_cache(maxsize=16)
def _unit_rod(colour: Colour) -> Mesh:
    import trimesh

    return merged([trimesh.creation.cylinder(radius=1.0, height=1.0, sections=20)], colour)


@lru_cache(maxsize=1024)
def _capsule(length_m: float, radius_m: float, colour: Colour, count: tuple[int, int] = (12, 12)) -> Mesh:
    """Return a capsule around the origin, along z."""
    import trimesh

    shape = trimesh.creation.capsule(height=max(length_m, 1e-6), radius=radius_m, count=count)
    return Mesh(np.array(shape.vertices - shape.bounds.mean(axis=0)), np.array(shape.faces), colour)


@lru_cache(maxsize=4)
def _axes(length_m: float, radius_m: float) -> list[Mesh]:
    import trimesh

    meshes = []
    for direction, colour in zip(np.eye(3), _AXIS_COLOURS, strict=True):
        shape = trimesh.creation.cylinder(radius_m, segment=[np.zeros(3), length_m * direction], sections=12)
        meshes.append(merged([shape], colour))
    return meshes


@lru_cache(maxsize=16)
def _chequers(size_m: float) -> list[Mesh]:
    """Return the light and the dark tiles of a square around the origin."""
    cells = np.indices((_FLOOR_TILES, _FLOOR_TILES)).reshape(2, -1).T
    corners = cells[:, None] + np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    vertices = np.zeros((4 * len(cells), 3))
    vertices[:, :2] = size_m * (corners.reshape(-1, 2) / _FLOOR_TILES - 0.5)
    faces = 4 * np.arange(len(cells))[:, None, None] + np.array([(0, 1, 2), (0, 2, 3)])
    shades = cells.sum(axis=1) % 2
    return [Mesh(vertices, faces[shades == k].reshape(-1, 3), colour) for k, colour in enumerate(_FLOOR_COLOURS)]
