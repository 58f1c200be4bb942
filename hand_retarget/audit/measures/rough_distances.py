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
from hand_retarget.kernels.jit import versioned
from hand_retarget.kernels.vectors import Frame, Vector, compose, dot, inverse, lerp, norm, place, row, sub
from hand_retarget.robot.geometry.cache import cached_array
from hand_retarget.robot.geometry.solids import Solid
from hand_retarget.robot.geometry.surface_points import Indices

SLACK_M = 0.0007
"""How far an estimate may be from the truth. Interpolation errs most at a sharp edge, by about a third of a cell."""
_CELL_M = 0.002
_BAND_M = 0.005
"""Farther than this from a shape's bounding box, the grid holds the distance to the box, which is never too great."""
_NOWHERE = ((0.0, 0.0, 0.0),) * 4
_REACH = 1.1
"""A cube is opened within this many of its radii. Over one, it leaves room to spare for the next frames."""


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


class NearPoints(NamedTuple):
    """Those of one part's points that may be the nearest to another part, each with the number of its frame."""

    frames: Indices
    points: Array
    """(points, 3), in the frame of the other part's link."""


def lower_gaps(
    gaps_m: Array, moving: RoughPart, fixed: RoughPart, poses: tuple[Array, Array], most_m: float
) -> NearPoints:
    """Lower each frame's gap to the estimated distance of one part's points from another part.

    Args:
        gaps_m: (frames,), none greater than `most_m`.
        moving: The part whose points are measured.
        fixed: The other.
        poses: The (frames, 4, 4) `root_from_link` of each, as contiguous arrays.
        most_m: Points that seem farther than this are of no interest.

    Returns:
        The points among which, whatever the estimates' errors, is the nearest of each frame.
    """
    tree = (moving.points, moving.radii, moving.children)
    found = _descend(*tree, fixed.grid, fixed.corner, *poses, most_m, gaps_m).reshape(-1, 4)
    return NearPoints(found[:, 0].astype(np.int64), found[:, 1:])


@compiled
@versioned
def _descend(
    points: Any, radii: Any, children: Any, grid: Any, corner: Any, moving: Any, fixed: Any, most_m: float, gaps_m: Any
) -> Any:
    """Open the cubes that may hold the nearest point. Return each point that is found as its frame, x, y and z.

    A frame is passed over if the parts have moved less than they had to spare when they were last measured.
    """
    found: list[float] = []
    stack = np.empty(len(radii), np.uint32)
    origin = (corner[0], corner[1], corner[2])
    measured = _NOWHERE
    spare_m = 0.0
    for frame in range(len(gaps_m)):
        fixed_from_moving = compose(inverse(_frame_at(fixed, frame)), _frame_at(moving, frame))
        if _greatest_move_m(measured, fixed_from_moving, row(points, 0), radii[0]) < spare_m:
            continue
        measured = fixed_from_moving
        spare_m = math.inf
        gap_m = gaps_m[frame]
        stack[0] = 0
        waiting = 1
        while waiting:
            waiting -= 1
            cube = stack[waiting]
            point = place(fixed_from_moving, row(points, cube))
            distance_m = _interpolated(grid, sub(point, origin))
            gap_m = min(gap_m, distance_m)
            is_near = distance_m - _REACH * radii[cube] < min(most_m, gap_m + 2 * SLACK_M)
            if is_near and radii[cube] > 0.0:
                for child in range(children[cube, 0], children[cube, 1]):
                    stack[waiting] = child
                    waiting += 1
                continue
            spare_m = min(spare_m, distance_m - radii[cube] - most_m)
            if is_near:
                found.extend((float(frame), point[0], point[1], point[2]))
        gaps_m[frame] = gap_m
    return np.array(found)


@compiled
@versioned
def _greatest_move_m(before: Frame, after: Frame, centre: Vector, radius_m: float) -> float:
    """Return how far any point of a ball may have moved between two poses."""
    x = sub(after[0], before[0])
    y = sub(after[1], before[1])
    z = sub(after[2], before[2])
    chord = math.sqrt((dot(x, x) + dot(y, y) + dot(z, z)) / 2)
    return norm(sub(place(after, centre), place(before, centre))) + chord * radius_m


@compiled
@versioned
def _frame_at(poses: Any, i: int) -> Frame:
    return (
        (poses[i, 0, 0], poses[i, 1, 0], poses[i, 2, 0]),
        (poses[i, 0, 1], poses[i, 1, 1], poses[i, 2, 1]),
        (poses[i, 0, 2], poses[i, 1, 2], poses[i, 2, 2]),
        (poses[i, 0, 3], poses[i, 1, 3], poses[i, 2, 3]),
    )


@compiled
@versioned
def _interpolated(grid: Any, from_corner: Vector) -> float:
    """Return a point's distance by trilinear interpolation. Outside the grid, it is never too great."""
    i, x, beyond_x = _cell(from_corner[0], grid.shape[0])
    j, y, beyond_y = _cell(from_corner[1], grid.shape[1])
    k, z, beyond_z = _cell(from_corner[2], grid.shape[2])
    low = lerp(lerp(grid[i, j, k], grid[i, j, k + 1], z), lerp(grid[i, j + 1, k], grid[i, j + 1, k + 1], z), y)
    i += 1
    high = lerp(lerp(grid[i, j, k], grid[i, j, k + 1], z), lerp(grid[i, j + 1, k], grid[i, j + 1, k + 1], z), y)
    distance_m = lerp(low, high, x)
    outside = beyond_x**2 + beyond_y**2 + beyond_z**2
    return math.sqrt(outside * _CELL_M**2 + distance_m**2) if outside > 0.0 else distance_m


@compiled
@versioned
def _cell(place_m: float, nodes: int) -> tuple[Any, Any, float]:
    """Return the nearest cell along one axis, the share of the way through it, and how many cells lie beyond."""
    at = place_m * (1.0 / _CELL_M)
    within = min(at, nodes - 1.001) if at > 0.0 else 0.0
    cell = np.uint32(within)  # An unsigned index is quicker, since it cannot count from the end.
    return cell, within - cell, at - within
