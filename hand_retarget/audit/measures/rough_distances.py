"""Estimate the distance between two parts of a hand quickly, so that only close pairs need an exact measurement.

Each part's signed distance is sampled once on a grid. The other part's surface points then look their distances up in
that grid, in compiled code. This takes microseconds a frame, where the exact meshes take milliseconds.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hand_retarget.audit.measures.distances import Surfaces
from hand_retarget.core.transforms import Array
from hand_retarget.kernels.compiling import compiled
from hand_retarget.robot.geometry.cache import cached_array
from hand_retarget.robot.geometry.solids import Solid
from hand_retarget.robot.geometry.surface_points import Indices

SLACK_M = 0.0007
"""How far an estimate may be from the truth. Interpolation errs most at a sharp edge, by about a third of a cell."""
_CELL_M = 0.002
_BAND_M = 0.005
"""Farther than this from a shape's bounding box, the grid holds the distance to the box, which is never too great."""


class RoughPart(NamedTuple):
    """A part's surface as an octree, whose root is cube 0, and its signed distances on a grid from `corner`."""

    points: Array
    radii: Array
    children: Indices
    """(cubes, 2): the start and stop of the cubes inside each."""
    grid: Array
    corner: Array


def rough_part(surface: Surfaces, solids: Sequence[Solid]) -> RoughPart:
    """Prepare a part, given its surface points and its collision shapes, both in the link's frame."""
    levels = surface.levels
    offsets = np.cumsum([len(level.point) for level in levels])
    children = np.vstack(
        [np.column_stack([one.first[:-1], one.first[1:]]) + at for one, at in zip(levels, offsets, strict=True)]
    )
    children[offsets[-2] :] = 0
    vertices = np.vstack([solid.vertices for solid in solids])
    corner = vertices.min(axis=0) - _BAND_M
    shape = np.ceil((vertices.max(axis=0) + _BAND_M - corner) / _CELL_M).astype(int) + 1
    inputs = Path(__file__).read_bytes() + bytes_of(solids)
    grid = cached_array("part_distances", inputs, lambda: _sample(solids, corner, tuple(shape)))
    points = np.vstack([one.point for one in levels])
    radii = np.concatenate([one.radius for one in levels])
    return RoughPart(points, radii, children, grid, corner)


def bytes_of(solids: Sequence[Solid]) -> bytes:
    """Return all that defines some solids, for a key of the disk cache."""
    return b"".join(solid.vertices.tobytes() + solid.faces.tobytes() for solid in solids)


def _sample(solids: Sequence[Solid], corner: Array, shape: tuple[int, ...]) -> Array:
    nodes = corner + _CELL_M * np.indices(shape).reshape(3, -1).T
    grid = np.full(len(nodes), np.inf)
    for solid in solids:
        distances = solid.box_distance(nodes)
        is_near = distances < np.clip(grid, 1e-9, _BAND_M)
        distances[is_near] = solid.signed_distance(nodes[is_near])
        grid = np.minimum(grid, distances)
    return grid.reshape(shape)


def estimate_gaps(
    first: RoughPart, second: RoughPart, root_from_first: Array, root_from_second: Array, most_m: float
) -> Array:
    """Return two parts' signed distance in each frame, or `most_m` where it is greater."""
    gaps_m = np.full(len(root_from_first), most_m)
    stack = np.empty(len(first.radii) + len(second.radii), np.int64)
    one = np.ascontiguousarray(root_from_first)
    other = np.ascontiguousarray(root_from_second)
    _descend(first.points, first.radii, first.children, second.grid, second.corner, one, other, stack, gaps_m)
    _descend(second.points, second.radii, second.children, first.grid, first.corner, other, one, stack, gaps_m)
    return gaps_m


def _lower_gaps(
    points: Any, radii: Any, children: Any, grid: Any, corner: Any, moving: Any, fixed: Any, stack: Any, gaps_m: Any
) -> None:
    """Lower each of `gaps_m` to the least distance of the moving part's points from the fixed part."""
    move = np.empty((3, 4))
    cell = np.empty(3, np.int64)
    share = np.empty(3)
    for frame in range(len(gaps_m)):
        # From the moving part's frame to the grid's, as a rotation and a shift.
        for i in range(3):
            for j in range(4):
                move[i, j] = -corner[i] if j == 3 else 0.0
                for k in range(3):
                    move[i, j] += fixed[frame, k, i] * (moving[frame, k, j] - (fixed[frame, k, 3] if j == 3 else 0.0))
        stack[0] = 0
        waiting = 1
        while waiting:
            waiting -= 1
            cube = stack[waiting]
            outside = 0.0
            for i in range(3):
                at = move[i, 0] * points[cube, 0] + move[i, 1] * points[cube, 1] + move[i, 2] * points[cube, 2]
                at = (at + move[i, 3]) / _CELL_M
                within = min(at, grid.shape[i] - 1.001) if at > 0.0 else 0.0
                outside += ((at - within) * _CELL_M) ** 2
                cell[i] = int(within)
                share[i] = within - cell[i]
            distance = 0.0  # Trilinear interpolation.
            for i in range(2):
                for j in range(2):
                    weight = (share[0] if i else 1.0 - share[0]) * (share[1] if j else 1.0 - share[1])
                    low = grid[cell[0] + i, cell[1] + j, cell[2]]
                    high = grid[cell[0] + i, cell[1] + j, cell[2] + 1]
                    distance += weight * (low + share[2] * (high - low))
            if outside > 0.0:
                distance = math.sqrt(outside + distance**2)
            gaps_m[frame] = min(gaps_m[frame], distance)
            if distance - radii[cube] < gaps_m[frame]:
                for child in range(children[cube, 0], children[cube, 1]):
                    stack[waiting] = child
                    waiting += 1


_descend = compiled(_lower_gaps)
