"""Read the triangles of a link's mesh file, within limits. Its materials and textures are never opened."""

from __future__ import annotations

import io
import json
import zlib
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.errors import InputError, ModelError
from hand_retarget.core.files import read_file
from hand_retarget.core.transforms import Array, apply

LARGEST_MESH_BYTES = 128 << 20
_MOST_TRIANGLES = 3_000_000
_MOST_NODES = 20_000
_FORMATS = ("stl", "obj", "dae", "glb", "gltf", "ply", "off")
_GLB_HEADER_BYTES = 20
_ENTRIES_PER_TRIANGLE = 10
"""Three indices, and a position and a normal for each corner, come to fewer than this."""
_REMEDY = (
    "If it is a Git LFS pointer, run `git lfs pull`. Otherwise export it again as STL, OBJ or GLB, or "
    "remove the file to use a stand-in shape."
)


class Triangles(NamedTuple):
    """A mesh. Its arrays may be shared, so they must not be changed."""

    vertices: Array  # (vertices, 3)
    faces: NDArray[np.int64]  # (triangles, 3)


def mesh_content(file: Path) -> bytes:
    """Return a mesh file's bytes."""
    try:
        return read_file(file, LARGEST_MESH_BYTES)
    except InputError as error:
        raise ModelError(f"{error} It should be a mesh.") from error


def read_mesh(file: Path) -> Triangles:
    """Return a file's triangles, in metres if it states its unit. It is parsed again only if it has changed."""
    return _parsed(file, zlib.crc32(mesh_content(file)))


@lru_cache(maxsize=128)
def _parsed(file: Path, _checksum: int) -> Triangles:
    import trimesh  # Slow to import, and not needed once the capsules are cached.

    content = mesh_content(file)
    kind = file.suffix.lower().removeprefix(".")
    try:
        if kind not in _FORMATS:
            raise ValueError(f"its name ends in none of {', '.join(_FORMATS)}")
        parts = _collada_parts(content) if kind == "dae" else _trimesh_parts(file, content, kind)
        _check_count(sum(len(part.faces) for _, part in parts))
        meshes = [_placed(part, transform) for transform, part in parts if len(part.faces)]
    except Exception as error:  # Each reader raises errors of its own.
        raise ModelError(f"{file}: cannot read this mesh ({error}). {_REMEDY}") from error
    if not meshes:
        raise ModelError(f"{file}: this mesh has no triangles. {_REMEDY}")
    whole: Any = trimesh.util.concatenate(meshes)
    whole.remove_unreferenced_vertices()
    return Triangles(np.array(whole.vertices), np.array(whole.faces))


def _placed(part: Triangles, transform: Array) -> Any:
    import trimesh

    is_mirrored = np.linalg.det(transform) < 0.0
    faces = part.faces[:, ::-1] if is_mirrored else part.faces
    return trimesh.Trimesh(apply(transform, part.vertices), faces, process=False)


def _check_count(triangles: int) -> None:
    if triangles > _MOST_TRIANGLES:
        raise ValueError(f"it has over {_MOST_TRIANGLES:,} triangles")


def _trimesh_parts(file: Path, content: bytes, kind: str) -> list[tuple[Array, Triangles]]:
    """Return each part of a file that trimesh reads, with its pose."""
    import trimesh

    buffers = _gltf_buffers(file, content, kind) if kind in ("glb", "gltf") else {}
    scene = trimesh.load_scene(io.BytesIO(content), kind, resolver=buffers, skip_materials=True)  # type: ignore[arg-type]
    parts = []
    for node in scene.graph.nodes_geometry:
        transform, name = scene.graph[node]
        mesh = scene.geometry[name]
        if isinstance(mesh, trimesh.Trimesh):
            parts.append((transform, Triangles(mesh.vertices, mesh.faces)))
    return parts


def _gltf_buffers(file: Path, content: bytes, kind: str) -> dict[str, bytes]:
    """Return the files that hold a glTF's arrays. An array with no data stands for zeros, and may be of any length."""
    if kind == "glb":
        length = int.from_bytes(content[12:16], "little")
        content = content[_GLB_HEADER_BYTES : _GLB_HEADER_BYTES + length]
    header = json.loads(content)
    entries = sum(abs(accessor["count"]) for accessor in header.get("accessors", ()))
    _check_count(entries // _ENTRIES_PER_TRIANGLE)
    names = {buffer.get("uri", "data:") for buffer in header.get("buffers", ())}
    return {name: mesh_content(file.parent / name) for name in names if not name.startswith("data:")}


def _collada_parts(content: bytes) -> list[tuple[Array, Triangles]]:
    """Return each part of a COLLADA file, with its pose. As in RViz, the unit is applied and the up axis is not."""
    import collada

    harmless = [collada.common.DaeUnsupportedError, collada.common.DaeBrokenRefError]  # Such as a lost texture.
    document = collada.Collada(io.BytesIO(content), ignore=harmless)
    unit_m = document.assetInfo.unitmeter or 1.0
    metres_from_units = np.diag([unit_m, unit_m, unit_m, 1.0])
    pending = [(metres_from_units, node) for node in document.scene.nodes]
    parts: list[tuple[Array, Triangles]] = []
    for _ in range(_MOST_NODES):  # Nodes may be used many times over, and so may those that use them.
        if not pending:
            return parts
        transform, node = pending.pop()
        if isinstance(node, collada.scene.GeometryNode):
            parts += [(transform, part) for part in _collada_triangles(node.geometry)]
        elif isinstance(node, collada.scene.Node):
            inner_transform = transform @ node.matrix
            pending += [(inner_transform, child) for child in node.children]
        if len(pending) > _MOST_NODES:
            break
    raise ValueError(f"it has over {_MOST_NODES:,} nodes")


def _collada_triangles(geometry: Any) -> list[Triangles]:
    import collada

    parts = []
    for primitive in geometry.primitives:
        surface = primitive.triangleset() if isinstance(primitive, collada.polylist.Polylist) else primitive
        if isinstance(surface, collada.triangleset.TriangleSet) and len(surface):
            parts.append(Triangles(surface.vertex, surface.vertex_index))
    return parts
