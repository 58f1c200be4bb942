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

from hand_retarget.core.errors import ModelError
from hand_retarget.core.transforms import Array
from hand_retarget.robot.geometry.cache import cached_array
from hand_retarget.robot.geometry.objects import ObjectMesh

DEFAULT_MASS_KG = 0.2
DEFAULT_FRICTION = 1.0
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
_DENT_SHARE = 0.15
"""A dent that is shallower than both this and this share of the object's thickness, such as a can's lid, is filled."""
_THINNEST_M = 0.0005
_LONGEST_SPLIT_S = 600
_REMEDY = "Give a closed mesh of a solid."


@dataclass(frozen=True)
class RigidObject:
    """The mass is spread evenly through the convex parts. `friction` holds against the hand and the table."""

    mesh: ObjectMesh
    mass_kg: float
    friction: float


def rigid_object(mesh: ObjectMesh, mass_kg: float | None, friction: float | None) -> tuple[RigidObject, list[str]]:
    """Return an object with what was not given filled in, and a warning if its mass had to be guessed."""
    known_kg = mass_kg or ycb_mass_kg(mesh.path)
    found = RigidObject(mesh, known_kg or DEFAULT_MASS_KG, friction or DEFAULT_FRICTION)
    guess = (
        f"The mass of {mesh.path.name} is not known, so it is simulated with {found.mass_kg:g} kg and a friction of "
        f"{found.friction:g}. Give --mass-kg and --friction."
    )
    return found, [] if known_kg else [guess]


def ycb_mass_kg(path: Path) -> float | None:
    """Return the mass of a YCB object whose name is that of the file, or of one of the two folders above it."""
    names = (re.sub(r"[ -]", "_", name.lower()) for name in (path.stem, path.parent.name, path.parent.parent.name))
    return next((YCB_GRAMS[name] / 1000 for name in names if name in YCB_GRAMS), None)


@lru_cache(maxsize=32)
def convex_parts(mesh: ObjectMesh) -> list[Array]:
    """Return the vertices of each convex part. Splitting takes up to a minute, so it is cached on disk."""
    recipe = b"".join(Path(__file__).with_name(name).read_bytes() for name in ("objects.py", "decompose.py"))
    rows = cached_array("convex", recipe + mesh.vertices.tobytes() + mesh.faces.tobytes(), lambda: _split(mesh))
    parts = [rows[rows[:, 0] == part, 1:] for part in np.unique(rows[:, 0])]
    if not (solid := list(filter(has_volume, parts))):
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


def _split(mesh: ObjectMesh) -> Array:
    """Return rows of a part's number and one of its vertices. A mesh that is convex, or flat, is one part."""
    import trimesh

    if not has_volume(mesh.vertices):
        return np.insert(mesh.vertices, 0, 0.0, axis=1)
    welded = trimesh.Trimesh(mesh.vertices, mesh.faces)
    hull = welded.convex_hull
    dents_m = mesh.signed_distance(trimesh.sample.sample_surface(hull, 2000, seed=0)[0])
    if np.percentile(dents_m, 99) < min(_DENT_M, _DENT_SHARE * welded.extents.min()):
        return np.insert(np.asarray(hull.vertices), 0, 0.0, axis=1)
    np.savez(arrays := io.BytesIO(), vertices=welded.vertices, faces=welded.faces)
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
