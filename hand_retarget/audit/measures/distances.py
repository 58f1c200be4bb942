"""Find the point of a moving surface that is nearest to a solid.

A surface is thousands of points, and few of them matter. They are kept in an octree: a tree of ever smaller cubes. Two
points' distances from a solid differ by no more than the distance between them, so a cube that cannot hold the nearest
point is never opened. Distances are *signed*: negative inside the solid.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hand_retarget.core.transforms import Array
from hand_retarget.robot.geometry.solids import Solid
from hand_retarget.robot.geometry.surface_points import SPACING_M, Indices

_CUBES_M = (np.inf, 16 * SPACING_M, 8 * SPACING_M, 4 * SPACING_M, 2 * SPACING_M, 0.0)
_TOLERANCE_M = 0.0002
_FRAMES_AT_ONCE = 256


class Nearest(NamedTuple):
    """For each frame and surface: the least signed distance, the point that has it, and the solid's outward normal.

    The point and the normal are in the solid's frame.
    """

    distance: Array
    point: Array
    normal: Array


class Level(NamedTuple):
    """The cubes of one size. Each is represented by one of its points, and all its points are within `radius` of that.

    The cubes inside cube i are numbers `first[i]` to `first[i + 1] - 1` of the next level.
    """

    surface: Indices
    point: Array
    radius: Array
    first: Indices


class Surfaces:
    """One or more rigid sets of points, each of which moves by a transform of its own."""

    def __init__(self, point_sets: Sequence[Array]) -> None:
        self._count = len(point_sets)
        points = np.vstack(point_sets)
        surface = np.repeat(np.arange(self._count), [len(one) for one in point_sets])
        cubes = [np.floor(points / size_m).astype(np.int64) for size_m in _CUBES_M[1:-1]]
        keys = np.column_stack([surface, *cubes, np.arange(len(points))])
        order = np.lexsort(keys.T[::-1])
        points = points[order]
        surface = surface[order]
        differs = np.diff(keys[order], axis=0, prepend=-1) != 0
        starts = [np.flatnonzero(differs[:, : 1 + 3 * level].any(axis=1)) for level in range(len(_CUBES_M))]
        self.levels = []
        for start, finer in zip(starts, [*starts[1:], starts[-1]], strict=True):
            counts = np.diff(start, append=len(points))
            cube = np.repeat(np.arange(len(start)), counts)
            off_centre = np.linalg.norm(points - (np.add.reduceat(points, start) / counts[:, None])[cube], axis=1)
            chosen = points[np.lexsort((off_centre, cube))[start]]
            radius = np.maximum.reduceat(np.linalg.norm(points - chosen[cube], axis=1), start)
            first = np.append(np.searchsorted(finer, start), len(finer))
            self.levels.append(Level(surface[start], chosen, radius, first))

    def nearest(self, solid: Solid, solid_from_surface: Array, exact_m: float) -> Nearest:
        """Measure at (frames, surfaces, 4, 4) transforms. A distance over `exact_m` may be returned as infinite."""
        chunks = np.array_split(solid_from_surface, 1 + len(solid_from_surface) // _FRAMES_AT_ONCE)
        found = [self._descend(solid, chunk, exact_m) for chunk in chunks]
        return Nearest(
            distance=np.concatenate([one.distance for one in found]),
            point=np.concatenate([one.point for one in found]),
            normal=np.concatenate([one.normal for one in found]),
        )

    def _descend(self, solid: Solid, transforms: Array, exact_m: float) -> Nearest:
        shape = (len(transforms), self._count)
        best = Nearest(np.full(shape, np.inf), np.full((*shape, 3), np.nan), np.full((*shape, 3), np.nan))
        frame, cube = np.indices(shape).reshape(2, -1)
        for level in self.levels:
            moves = transforms[frame, level.surface[cube]]
            points = np.einsum("nij,nj->ni", moves[:, :3, :3], level.point[cube]) + moves[:, :3, 3]
            is_near = solid.box_distance(points) - level.radius[cube] < exact_m
            frame = frame[is_near]
            cube = cube[is_near]
            points = points[is_near]
            distance, normal = solid.nearest(points)
            surface = level.surface[cube]
            np.minimum.at(best.distance, (frame, surface), distance)
            least = best.distance[frame, surface]
            wins = distance == least
            best.point[frame[wins], surface[wins]] = points[wins]
            best.normal[frame[wins], surface[wins]] = normal[wins]
            is_open = distance - level.radius[cube] < np.minimum(least - _TOLERANCE_M, exact_m)
            frame = frame[is_open]
            cube = cube[is_open]
            if len(cube) == 0:
                break
            counts = level.first[cube + 1] - level.first[cube]
            frame = frame.repeat(counts)
            cube = np.arange(counts.sum()) + (level.first[cube + 1] - counts.cumsum()).repeat(counts)
        return best
