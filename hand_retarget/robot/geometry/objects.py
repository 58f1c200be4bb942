"""An object's mesh, and a grid of signed distances around it."""

from __future__ import annotations

import io
import os
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.errors import InputError, ModelError
from hand_retarget.core.files import read_file
from hand_retarget.core.transforms import Array
from hand_retarget.robot.geometry.cache import cached_array
from hand_retarget.robot.geometry.solids import Solid

CELL_M = 0.003
"""The grid is sampled at the centres of finger-sized spheres, where such cells are accurate to about 0.1 mm."""
MARGIN_M = 0.03
"""How far the grid reaches beyond the object."""
MOST_CELLS = 2_000_000
"""A large object gets larger cells, so that it has no more than this."""
OBJECT_RGBA = (0.45, 0.7, 0.45, 1.0)
SMALLEST_M = 0.003
LARGEST_M = 3.0


class DistanceGrid(NamedTuple):
    """`values[i, j, k]` is the signed distance at `corner + cell_m * (i, j, k)`, in the object's frame."""

    values: NDArray[np.float32]
    corner: Array
    cell_m: float


class ObjectMesh(Solid):
    """An object's mesh, read from a file that gives it in metres in the object's frame."""

    def __init__(self, path: Path) -> None:
        import trimesh

        self.path = path
        try:
            content = io.BytesIO(read_file(path))
            mesh = trimesh.load_mesh(content, file_type=path.suffix[1:].lower(), skip_materials=True)
        except InputError as error:
            raise ModelError(str(error)) from None
        except Exception as error:  # Each of trimesh's readers raises kinds of its own.
            remedy = "Give an OBJ, STL, PLY or GLB file."
            raise ModelError(f"{path}: cannot be read as a mesh ({error}). {remedy}") from error
        if len(mesh.faces) == 0:
            raise ModelError(f"{path}: has no triangles. Give the object's surface, not a point cloud.")
        super().__init__(mesh.vertices, mesh.faces)
        size_m = np.ptp(self.vertices, axis=0).max()
        if not SMALLEST_M <= size_m <= LARGEST_M:
            raise ModelError(f"{path}: is {size_m:.3g} m across, which no hand holds. Scale it to metres.")

    @cached_property
    def grid(self) -> DistanceGrid:
        """The signed distance grid around the object. It takes seconds to compute, so it is cached on disk."""
        corner = self.vertices.min(axis=0) - MARGIN_M
        span = np.ptp(self.vertices, axis=0) + 2 * MARGIN_M
        cell_m = max(CELL_M, float(span.prod() / MOST_CELLS) ** (1 / 3))

        def compute() -> Array:
            cells = np.moveaxis(np.indices(np.ceil(span / cell_m).astype(int) + 1), 0, -1)
            return self.signed_distance(corner + cell_m * cells).astype(np.float32)

        values = cached_array("distances", self.vertices.tobytes() + self.faces.tobytes(), compute)
        return DistanceGrid(np.array(values, np.float32), corner, cell_m)


def load_object(file: str | os.PathLike[str]) -> ObjectMesh:
    """Return a file's mesh. The last few are kept in memory while their files stay as they are."""
    path = Path(file).expanduser().absolute()
    return _load(path, path.stat().st_mtime_ns if path.is_file() else 0)


@lru_cache(maxsize=32)
def _load(path: Path, _modified_ns: int) -> ObjectMesh:
    return ObjectMesh(path)
