"""A skinned model of the SMPL family, such as MANO or SMPL+H, posed by compiled code."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.transforms import Array
from hand_retarget.kernels.compiling import compiled


class HandSpace(NamedTuple):
    """MANO's PCA space of hand poses: the (45, 45) principal components as rows, and the (45,) mean."""

    components: Array
    mean: Array


@dataclass(frozen=True, eq=False)
class SkinnedModel:
    """A linear blend skinning model. Its *points* are J joints, then V vertices. At rest no joint is rotated."""

    parents: NDArray[np.int64]
    rest: Array  # (J + V, 3)
    shape_directions: Array  # (betas, J + V, 3)
    dmpl_directions: Array  # The same for DMPL's soft-tissue coefficients.
    pose_directions: Array  # (V, 3, 9 (J - 1)): how each entry of each joint's R - I moves a vertex.
    weights: Array  # (V, J)
    faces: NDArray[np.int64]
    hand_spaces: Mapping[str, HandSpace] = field(default_factory=dict)

    def with_vertices(self, vertices: Sequence[int]) -> SkinnedModel:
        """Return the model with these vertices only, which is quick to pose."""
        joints = len(self.parents)
        kept = np.array(vertices)
        points = np.concatenate([np.arange(joints), joints + kept])
        return replace(
            self,
            rest=self.rest[points],
            shape_directions=np.ascontiguousarray(self.shape_directions[:, points]),
            dmpl_directions=np.ascontiguousarray(self.dmpl_directions[:, points]),
            pose_directions=self.pose_directions[kept],
            weights=self.weights[kept],
            faces=self.faces[:0],
        )

    def posed(self, rotations: Array, betas: Array, dmpls: Array) -> Array:
        """Return the points, given each joint's (3, 3) rotation. Values beyond the model's shape spaces do nothing."""
        points = self.rest.copy()
        _add_blend(self.shape_directions, betas, points)
        _add_blend(self.dmpl_directions, dmpls, points)
        _skin(self.parents, self.pose_directions, self.weights, rotations, points)
        return points


@compiled
def rotation_matrices(vectors: Array) -> Array:
    """Return (n, 3, 3) from 3n axis-angle values: cos I + sin [axis]x + (1 - cos) axis axis^T."""
    matrices = np.empty((len(vectors) // 3, 3, 3))
    for n in range(len(matrices)):
        v = vectors[3 * n : 3 * n + 3]
        angle = math.sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2] + 1e-300)
        cos = math.cos(angle)
        sin = math.sin(angle)
        for i in range(3):
            for j in range(3):
                matrices[n, i, j] = (1.0 - cos) * (v[i] / angle) * (v[j] / angle)
        for i in range(3):
            matrices[n, i, i] += cos
            matrices[n, (i + 2) % 3, (i + 1) % 3] += sin * v[i] / angle
            matrices[n, (i + 1) % 3, (i + 2) % 3] -= sin * v[i] / angle
    return matrices


@compiled
def _add_blend(directions: Array, amounts: Array, points: Array) -> None:
    """Add each direction, times its amount, to the points."""
    for k in range(min(len(directions), len(amounts))):
        for point in range(len(points)):
            for i in range(3):
                points[point, i] += amounts[k] * directions[k, point, i]


@compiled
def _chain(parents: NDArray[np.int64], rotations: Array, points: Array) -> Array:
    """Move the joints from rest to their pose. Return each one's (3, 4) posed_from_rest."""
    moves = np.zeros((len(parents), 3, 4))
    rest = points[: len(parents)].copy()
    for joint, parent in enumerate(parents):
        for i in range(3):
            # The joint goes where its parent's move takes it, and its rotation follows its parent's.
            if parent < 0:
                for j in range(3):
                    moves[joint, i, j] = rotations[joint, i, j]
            else:
                points[joint, i] = moves[parent, i, 3]
                for j in range(3):
                    points[joint, i] += moves[parent, i, j] * rest[joint, j]
                    for k in range(3):
                        moves[joint, i, j] += moves[parent, i, k] * rotations[joint, k, j]
            # The translation is the one that takes the joint from its rest to there.
            moves[joint, i, 3] = points[joint, i]
            for j in range(3):
                moves[joint, i, 3] -= moves[joint, i, j] * rest[joint, j]
    return moves


@compiled
def _skin(parents: NDArray[np.int64], pose_directions: Array, weights: Array, rotations: Array, points: Array) -> None:
    """Pose the points in place: add the pose correctives to each vertex, then blend its joints' transforms."""
    moves = _chain(parents, rotations, points)
    corrected = np.ones(4)
    bends = rotations[1:].flatten()  # It becomes R - I, for every joint but the root.
    for first in range(0, len(bends), 9):
        for diagonal in (0, 4, 8):
            bends[first + diagonal] -= 1.0
    for vertex in range(len(weights)):
        point = len(parents) + vertex
        for i in range(3):
            total = points[point, i]
            for k in range(pose_directions.shape[2]):
                total += pose_directions[vertex, i, k] * bends[k]
            corrected[i] = total
            points[point, i] = 0.0
        for joint in range(len(parents)):
            if weights[vertex, joint] != 0.0:
                for i in range(3):
                    for j in range(4):
                        points[point, i] += weights[vertex, joint] * moves[joint, i, j] * corrected[j]
