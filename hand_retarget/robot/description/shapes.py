"""One visual or collision shape of a link."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from hand_retarget.core.transforms import Array, apply, frame_along, from_xyz_rpy, to_rpy
from hand_retarget.robot.description.mesh_files import Triangles, read_mesh

if TYPE_CHECKING:
    import trimesh

Rgba = tuple[float, ...]
PLAIN_GREY = (0.8, 0.8, 0.82, 1.0)
_STRETCHED_AXES = {"box": (True, True, True), "cylinder": (False, False, True)}
_DIAMETER_FACTORS = {"cylinder": (2, 2, 1), "sphere": (2, 2, 2)}


@dataclass(frozen=True, eq=False)
class Shape:
    """A box, cylinder, sphere or mesh. `size` is a primitive's extent along its own axes, or a mesh's scale."""

    kind: str
    link_from_shape: Array
    size: Array
    file: Path | None = None
    rgba: Rgba | None = None
    texture: Path | None = None

    @property
    def missing(self) -> bool:
        """Whether this is a mesh whose file is not there."""
        if self.kind != "mesh":
            return False
        return self.file is None or not os.path.exists(self.file) or self.file.is_dir()

    def stretched(self, new_from_link: Array) -> Shape:
        """Return a primitive moved by a transform that may also stretch it. Radii are not changed."""
        axes = new_from_link[:3, :3] @ self.link_from_shape[:3, :3]
        stretches = _STRETCHED_AXES.get(self.kind, (False, False, False))
        return replace(
            self,
            link_from_shape=frame_along(axes[:, 2], axes[:, 1], apply(new_from_link, self.link_from_shape[:3, 3])),
            size=self.size * np.where(stretches, np.linalg.norm(axes, axis=0), 1.0),
        )

    def rounded(self) -> Shape:
        """Return a computed shape with rounded numbers, so that floating-point noise cannot change its capsules."""
        pose = from_xyz_rpy(rounded(self.link_from_shape[:3, 3]), rounded(to_rpy(self.link_from_shape)))
        if self.kind == "mesh":
            return replace(self, link_from_shape=pose)
        # A URDF gives a radius where `size` has a diameter, so it is the radius that must be a round number.
        factors = np.array(_DIAMETER_FACTORS.get(self.kind, (1, 1, 1)))
        return replace(self, link_from_shape=pose, size=factors * rounded(self.size / factors))

    def vertices(self) -> Array:
        """Return (vertices, 3): the corners of the shape's triangles, in its link's frame."""
        return apply(self.link_from_shape @ np.diag([*self.size, 1.0]), self._unscaled().vertices)

    def mesh(self) -> trimesh.Trimesh:
        """Return the shape's triangles in its link's frame."""
        import trimesh  # Slow to import, and not needed once the capsules are cached.

        faces = self._unscaled().faces
        if np.prod(self.size) < 0.0:  # It is mirrored, which turns it inside out.
            faces = faces[:, ::-1]
        return trimesh.Trimesh(self.vertices(), faces.copy(), process=False)

    def _unscaled(self) -> Triangles:
        return read_mesh(self.file or Path()) if self.kind == "mesh" else _unit_primitive(self.kind)


@cache
def _unit_primitive(kind: str) -> Triangles:
    import trimesh

    if kind == "box":
        mesh = trimesh.creation.box()
    elif kind == "cylinder":
        mesh = trimesh.creation.cylinder(radius=0.5, height=1.0, sections=32)
    else:
        mesh = trimesh.creation.icosphere(subdivisions=3, radius=0.5)
    return Triangles(np.array(mesh.vertices), np.array(mesh.faces))


def rounded(values: Iterable[float], digits: int = 7) -> Array:
    """Return numbers with at most this many decimals and significant digits."""
    return np.array([float(f"{round(float(value), digits) + 0.0:.{digits}g}") for value in values])


def capsule_shapes(start: ArrayLike, end: ArrayLike, radius: float) -> list[Shape]:
    """Return a cylinder with a sphere at each end."""
    ends = np.array([start, end], np.float64)
    balls = [Shape("sphere", from_xyz_rpy(centre), np.full(3, 2 * radius)) for centre in ends]
    length = float(np.linalg.norm(ends[1] - ends[0]))
    if length < 1e-4:
        return balls[:1]
    frame = frame_along(ends[1] - ends[0], origin=ends.mean(0))
    return [Shape("cylinder", frame, np.array([2 * radius, 2 * radius, length])), *balls]
