"""An object as a simulator needs it: convex parts, a mass and a friction."""

from __future__ import annotations

import io
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from hand_retarget.core.errors import InputError, ModelError
from hand_retarget.core.transforms import Array
from hand_retarget.robot.geometry.cache import cached_array
from hand_retarget.robot.geometry.objects import ObjectMesh

DEFAULT_FRICTION = 1.0
"""That of a rubber pad on a dry surface."""
YCB_GRAMS = {
    "002_master_chef_can": 414,
    "003_cracker_box": 411,
    "004_sugar_box": 514,
    "005_tomato_soup_can": 349,
    "006_mustard_bottle": 603,
    "007_tuna_fish_can": 171,
    "008_pudding_box": 187,
    "009_gelatin_box": 97,
    "010_potted_meat_can": 370,
    "011_banana": 66,
    "019_pitcher_base": 178,
    "021_bleach_cleanser": 1131,
    "024_bowl": 147,
    "025_mug": 118,
    "035_power_drill": 895,
    "036_wood_block": 729,
    "037_scissors": 82,
    "040_large_marker": 16,
    "052_extra_large_clamp": 202,
    "061_foam_brick": 28,
}
"""The objects of DexYCB, as Calli et al. weighed them for the YCB set."""
_DENT_M = 0.006
"""A shallower dent, such as a can's lid, is filled."""
_DENT_SHARE = 0.15
"""In a thin object, the dent must also be shallower than this share of its thickness."""
_THINNEST_M = 0.0005
_LONGEST_SPLIT_S = 600
_REMEDY = "Give a closed mesh of a solid."


@dataclass(frozen=True)
class RigidObject:
    """An object to simulate.

    Attributes:
        mesh: Its shape, in metres.
        mass_kg: It is spread evenly through the mesh's convex parts.
        friction: The coefficient in all its contacts, with a robot as with the table.
    """

    mesh: ObjectMesh
    mass_kg: float
    friction: float


def rigid_object(mesh: ObjectMesh, mass_kg: float | None, friction: float | None) -> RigidObject:
    """Return an object to simulate.

    Args:
        mesh: Its shape.
        mass_kg: Only an object of the YCB set can do without.
        friction: `DEFAULT_FRICTION` if None.

    Returns:
        The object.

    Raises:
        InputError: Its mass is not known. Whether a hand can lift it depends on that, so none is assumed.
    """
    known_kg = mass_kg or ycb_mass_kg(mesh.path)
    if known_kg is None:
        raise InputError(
            f"{mesh.path}: its mass is not known, and decides whether a hand can lift it. Give --mass-kg, or mass_kg "
            "to a launch file or in Python."
        )
    return RigidObject(mesh, known_kg, friction or DEFAULT_FRICTION)


def ycb_mass_kg(path: Path) -> float | None:
    """Return the mass of a YCB object whose name is that of the file, or of one of the two folders above it."""
    for written in (path.stem, path.parent.name, path.parent.parent.name):
        name = re.sub(r"[ -]", "_", written.lower())
        if name in YCB_GRAMS:
            return YCB_GRAMS[name] / 1000
    return None


@lru_cache(maxsize=32)
def convex_parts(mesh: ObjectMesh) -> list[Array]:
    """Return the vertices of each convex part. Splitting takes up to a minute, so it is cached on disk."""
    code = b"".join(Path(__file__).with_name(name).read_bytes() for name in ("objects.py", "decompose.py"))
    rows = cached_array("convex", code + mesh.vertices.tobytes() + mesh.faces.tobytes(), lambda: _split(mesh))
    parts = [rows[rows[:, 0] == part, 1:] for part in np.unique(rows[:, 0])]
    solid = [vertices for vertices in parts if has_volume(vertices)]
    if not solid:
        raise ModelError(f"{mesh.path}: has no volume, so it cannot be simulated. {_REMEDY}")
    return solid


def has_volume(vertices: Array) -> bool:
    """Return whether the points' hull is thick enough to collide."""
    from scipy.spatial import ConvexHull, QhullError

    try:
        hull = ConvexHull(vertices)
    except QhullError:
        return False
    return bool(hull.volume > _THINNEST_M * hull.area / 6)


def _as_one_part(vertices: Array) -> Array:
    return np.insert(vertices, 0, 0.0, axis=1)


def _split(mesh: ObjectMesh) -> Array:
    """Return rows of a part's number and one of its vertices. A mesh that is convex, or flat, is one part."""
    import trimesh

    if not has_volume(mesh.vertices):
        return _as_one_part(mesh.vertices)
    welded = trimesh.Trimesh(mesh.vertices, mesh.faces)
    hull = welded.convex_hull
    on_hull = trimesh.sample.sample_surface(hull, 2000, seed=0)[0]
    dents_m = mesh.signed_distance(on_hull)
    if np.percentile(dents_m, 99) < min(_DENT_M, _DENT_SHARE * welded.extents.min()):
        return _as_one_part(np.asarray(hull.vertices))
    arrays = io.BytesIO()
    np.savez(arrays, vertices=welded.vertices, faces=welded.faces)
    command = [sys.executable, str(Path(__file__).with_name("decompose.py"))]
    try:
        answer = subprocess.run(
            command,
            input=arrays.getvalue(),
            capture_output=True,
            check=True,
            timeout=_LONGEST_SPLIT_S,
            env=os.environ | {"OMP_NUM_THREADS": "1"},  # With more, the parts differ from run to run.
        )
    except subprocess.SubprocessError as error:
        raise ModelError(f"{mesh.path}: CoACD cannot split it into convex parts. {_REMEDY}") from error
    return np.asarray(np.load(io.BytesIO(answer.stdout)))
