"""Exact distances to a triangle mesh."""

from __future__ import annotations

import weakref
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hand_retarget.core.transforms import Array


class Solid:
    """The volume that a triangle mesh encloses. The mesh may have seams or small holes, or be inside out."""

    def __init__(self, vertices: ArrayLike, faces: ArrayLike) -> None:
        self.vertices = np.array(vertices, np.float64, order="C")
        self.faces = np.array(faces, np.int64, order="C")
        self._corners = self.vertices.min(axis=0), self.vertices.max(axis=0)

    def signed_distance(self, points: Array) -> Array:
        """Return exact distances to the surface, negative inside it as judged by the winding number."""
        return self.nearest(points.reshape(-1, 3))[0].reshape(points.shape[:-1])

    def nearest(self, points: Array) -> tuple[Array, Array]:
        """Return the signed distances of (n, 3) points, and the surface's outward direction where it is nearest."""
        points = np.ascontiguousarray(points, np.float64)
        if len(points) == 0:
            return np.empty(0), np.empty((0, 3))
        tree, _ = self._trees
        squared, _, closest = tree.squared_distance(self.vertices, self.faces, points)
        distance = np.sqrt(squared)
        distance[self._inside(points)] *= -1.0
        return distance, (points - closest) / np.where(distance == 0.0, 1.0, distance)[:, None]

    def depth(self, points: Array) -> Array:
        """Return how far each of (n, 3) points is inside, or zero. Those outside cost far less than in `nearest`."""
        depth = np.zeros(len(points))
        inside = self._inside(points)
        if len(inside):
            tree, _ = self._trees
            depth[inside] = np.sqrt(tree.squared_distance(self.vertices, self.faces, points[inside])[0])
        return depth

    def box_distance(self, points: Array) -> Array:
        """Return distances to the bounding box: quick, and never more than the true ones outside it."""
        return np.linalg.norm(points - np.clip(points, *self._corners), axis=-1)

    def _inside(self, points: Array) -> NDArray[np.int64]:
        """Return the numbers of the points that it encloses."""
        in_box = np.flatnonzero(self.box_distance(points) == 0.0)
        if len(in_box) == 0:
            return in_box
        _, winding = self._trees
        return in_box[np.abs(winding.winding_number(points[in_box])) > 0.5]

    @cached_property
    def _trees(self) -> list[Any]:
        import igl

        tree = igl.AABB()
        winding = igl.FastWindingNumberBVH()
        tree.init(self.vertices, self.faces)
        winding.init(self.vertices, self._faces_wound_alike())
        trees = [tree, winding]
        weakref.finalize(self, trees.clear)  # At exit too, or libigl reports a cached mesh's as leaks.
        return trees

    def _faces_wound_alike(self) -> NDArray[np.int64]:
        """Return the faces with a consistent orientation. Flipped triangles would cancel the others' winding number."""
        import igl

        _, first, welded = np.unique(self.vertices.round(7), axis=0, return_index=True, return_inverse=True)
        faces = first[welded.ravel()][self.faces]
        turned, patch = igl.bfs_orient(faces)
        is_flipped = (turned != faces).any(axis=1)
        mostly_flipped = np.bincount(patch, is_flipped) > np.bincount(patch) / 2  # The majority's way is the true one.
        return np.ascontiguousarray(np.where(mostly_flipped[patch, None], turned[:, ::-1], turned))
