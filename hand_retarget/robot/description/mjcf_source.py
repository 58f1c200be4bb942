"""Reduce an MJCF file and those that it includes to the bodies, joints and shapes, before MuJoCo sees any of it.

MuJoCo opens whatever a file names, and builds whatever it asks for. A few lines can ask for gigabytes.
"""

from __future__ import annotations

import math
import os
import xml.etree.ElementTree as ET
from pathlib import Path

from hand_retarget.core.errors import InputError, ModelError
from hand_retarget.core.files import read_file, reading
from hand_retarget.robot.description.mesh_files import LARGEST_MESH_BYTES

_LARGEST_BYTES = 8 << 20
_MOST_ELEMENTS = 10_000
_MOST_FILES = 200
_DEEPEST = 100
_MOST_PIXELS = 8192 * 8192
_GRID_SIDES = {"texture": ("width", "height"), "hfield": ("nrow", "ncol")}
_IN_BODY = {"body", "frame", "replicate", "attach", "inertial", "joint", "freejoint", "geom", "site"}
_KEPT_IN = {
    "mujoco": {"compiler", "default", "asset", "worldbody", "equality"},
    "default": {"default", "mesh", "material", "joint", "geom", "site", "equality"},
    "asset": {"mesh", "material", "model"},
    "equality": {"joint", "connect"},
    "worldbody": _IN_BODY,
    "body": _IN_BODY,
    "frame": _IN_BODY,
    "replicate": _IN_BODY,
}
"""The children that are kept of each element. The rest, such as textures, actuators and plugins, is never loaded."""
_DROPPED_ATTRIBUTES = ("texture", "user", "builtin", "params", "meshdir", "assetdir", "strippath")


class MjcfSource:
    """A MuJoCo model without includes, whose meshes have absolute paths.

    Attributes:
        text: Its XML.
        models: The XML of each model that it attaches, by the file name that `text` gives it.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._files = 0
        self._text_bytes = 0
        self._mesh_bytes = 0
        self.models: dict[str, bytes] = {}
        try:
            root, _ = self._model(path.resolve(), depth=0)
        except InputError as error:
            raise ModelError(f"{path}: needs a file that cannot be used. {error}") from error
        self.text = ET.tostring(root, encoding="unicode")

    def _refusal(self, problem: str) -> ModelError:
        return ModelError(f"{self._path}: {problem}, unlike any robot's file. Mend that.")

    def _model(self, file: Path, depth: int) -> tuple[ET.Element, float]:
        """Return a model's reduced XML, and the number of elements that MuJoCo will make of it."""
        root = self._parsed(file)
        folder_of: dict[ET.Element, Path] = {}
        self._include(root, [file.parent], folder_of, depth)
        for element in root.iter():
            self._check_grid(element)

        largest_attached = 0.0
        for model in root.findall("asset/model"):
            attached_file = _first_found(model.get("file", ""), [file.parent, folder_of[model]])
            attached, size = self._model(attached_file, depth + 1)
            largest_attached = max(largest_attached, size)
            name = f"attached_{len(self.models)}.xml"
            self.models[name] = ET.tostring(attached)
            model.set("file", name)
        size = self._size(root, largest_attached)

        self._place_meshes(root, file.parent, folder_of)
        _prune(root)
        return root, size

    def _parsed(self, file: Path) -> ET.Element:
        content = read_file(file, _LARGEST_BYTES)
        self._files += 1
        self._text_bytes += len(content)
        if self._files > _MOST_FILES or self._text_bytes > _LARGEST_BYTES:
            raise self._refusal(f"includes over {_MOST_FILES} files or {_LARGEST_BYTES >> 20} MiB")
        try:
            return ET.fromstring(content.lstrip())
        except (ET.ParseError, LookupError, ValueError) as error:
            raise ModelError(f"{file}: is not valid XML ({error}). Mend that.") from error

    def _include(self, parent: ET.Element, folders: list[Path], folder_of: dict[ET.Element, Path], depth: int) -> None:
        """Put each included file in its place. `folders` are the model's, and then that of the element's own file."""
        if depth > _DEEPEST:
            raise self._refusal(f"includes itself, or is nested over {_DEEPEST} deep")
        children = []
        for child in parent:
            if child.tag == "include":
                file = _first_found(child.get("file", ""), folders)
                included = self._parsed(file)
                self._include(included, [folders[0], file.parent], folder_of, depth + 1)
                children += list(included)
            else:
                folder_of[child] = folders[-1]
                self._include(child, folders, folder_of, depth + 1)
                children.append(child)
        parent[:] = children

    def _check_grid(self, element: ET.Element) -> None:
        sides = [element.get(side, "1") for side in _GRID_SIDES.get(element.tag, ())]
        if self._product(element, sides) > _MOST_PIXELS:
            raise self._refusal(f"has a <{element.tag}> of {' by '.join(sides)}")

    def _size(self, element: ET.Element, attached_size: float) -> float:
        """Return how many elements one stands for, with those inside it and every copy."""
        own_size = attached_size if element.tag == "attach" else 1
        inner_size = sum(self._size(child, attached_size) for child in element)
        copies = self._product(element, element.get("count", "").split())
        size = copies * (own_size + inner_size)
        if size > _MOST_ELEMENTS:
            raise self._refusal(f"has a <{element.tag}> that makes over {_MOST_ELEMENTS:,} elements")
        return size

    def _product(self, element: ET.Element, words: list[str]) -> float:
        try:
            return math.prod(max(1.0, float(word)) for word in words)
        except ValueError:
            raise self._refusal(f"has a <{element.tag}> whose size is no number") from None

    def _place_meshes(self, root: ET.Element, folder: Path, folder_of: dict[ET.Element, Path]) -> None:
        """Give each mesh the absolute path at which MuJoCo would find it, and check that file."""
        settings: dict[str, str] = {}
        for compiler in root.findall("compiler"):
            settings.update(compiler.attrib)
        mesh_folder = settings.get("meshdir", settings.get("assetdir", ""))
        for mesh in root.findall("asset/mesh[@file]"):
            name = mesh.attrib["file"]
            if settings.get("strippath") == "true":
                name = Path(name).name
            own_folder = folder_of[mesh]
            file = _first_found(name, [folder / mesh_folder, own_folder, own_folder / mesh_folder])
            with reading(file, LARGEST_MESH_BYTES):
                self._mesh_bytes += file.stat().st_size
            if self._mesh_bytes > 2 * LARGEST_MESH_BYTES:
                raise self._refusal(f"has over {2 * LARGEST_MESH_BYTES >> 20} MiB of meshes")
            mesh.set("file", str(file))


def _first_found(name: str, folders: list[Path]) -> Path:
    """Return a file in the first of some folders that has it, or else in the first of them."""
    places = [folder / name for folder in folders]
    return next(filter(os.path.exists, places), places[0])


def _prune(element: ET.Element) -> None:
    kept_tags = _KEPT_IN.get(element.tag, ())
    element[:] = [child for child in element if child.tag in kept_tags and "hfield" not in child.attrib]
    for key in _DROPPED_ATTRIBUTES:
        element.attrib.pop(key, None)
    for child in element:
        _prune(child)
