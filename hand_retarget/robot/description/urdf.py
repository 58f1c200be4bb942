"""Read and amend a URDF document."""

from __future__ import annotations

import copy
import math
import xml.etree.ElementTree as ET
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from hand_retarget.core.documents import DEEPEST
from hand_retarget.core.errors import InputError, ModelError, unknown_choice
from hand_retarget.core.files import read_file
from hand_retarget.robot.description.macros import expand_xacro, package_folders
from hand_retarget.robot.description.shapes import PLAIN_GREY, Rgba, Shape
from hand_retarget.robot.transforms import Array, from_xyz_rpy, to_rpy, unit

JOINT_TYPES = ("revolute", "continuous", "prismatic", "fixed")
SHAPE_KINDS = ("box", "cylinder", "sphere", "mesh")
ROLES = ("visual", "collision")
_LARGEST_BYTES, _MOST_LINKS = 8 << 20, 1000


@dataclass(frozen=True, eq=False)
class Joint:
    """One `<joint>`. A follower's position is `multiplier * leader + offset`."""

    name: str
    kind: str
    parent: str
    child: str
    parent_from_joint: Array
    axis: Array
    lower: float = -math.inf
    upper: float = math.inf
    leader: str | None = None
    multiplier: float = 1.0
    offset: float = 0.0


class Urdf:
    """A URDF's XML, with typed access to its joints and shapes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.root = ET.fromstring(read_file(path, _LARGEST_BYTES).lstrip())
        except InputError as error:
            raise ModelError(f"{error} It should be a URDF file.") from error
        except (ET.ParseError, LookupError, ValueError) as error:
            raise self.error(f"is not valid XML ({error}). Give the path of a URDF file.") from error
        if any("xacro" in element.tag or "${" in "".join(element.attrib.values()) for element in self.root.iter()):
            self.root = ET.fromstring(expand_xacro(path))
        if self.root.tag != "robot":
            raise self.error(f"begins with <{self.root.tag}>, not <robot>. Give the path of a URDF file.")
        self.links = self._by_name("link")
        self._check_extent()

    def error(self, problem: str) -> ModelError:
        """Return an error that names this file."""
        return ModelError(f"{self.path}: {problem}")

    def joints(self) -> list[Joint]:
        """Return the joints in the file's order."""
        return [self._joint(name, element) for name, element in self._by_name("joint").items()]

    def shapes(self, link: str, role: str) -> list[Shape]:
        """Return a link's `visual` or `collision` shapes."""
        return [self._shape(element, f"link {link!r}") for element in self.links[link].findall(role)]

    def replace_shapes(self, link: str, role: str, primitives: Iterable[Shape]) -> None:
        """Put primitives in place of a link's `visual` or `collision` shapes."""
        for element in self.links[link].findall(role):
            self.links[link].remove(element)
        self.links[link].extend(shape_element(role, shape) for shape in primitives)

    def draw_as_they_collide(self, links: Iterable[str]) -> None:
        """Put copies of links' collision shapes in place of their visual ones."""
        for link in links:
            self.replace_shapes(link, "visual", ())
            for collision in self.links[link].findall("collision"):
                ET.SubElement(self.links[link], "visual").extend(copy.deepcopy(collision))

    def add_marker(self, name: str, parent: str, xyz: Array) -> None:
        """Add an empty link, fixed to a parent."""
        self.links[name] = ET.SubElement(self.root, "link", name=name)
        self.root.append(joint_element(f"{name}_joint", "fixed", parent, name, from_xyz_rpy(xyz)))

    def fix_joints(self, names: Iterable[str]) -> None:
        """Hold joints at zero."""
        joints = self._by_name("joint")
        for name in names:
            joints[name].set("type", "fixed")

    def keep_links(self, names: Iterable[str]) -> None:
        """Remove every other link, the joints that touch one, and what else may refer to them."""
        kept = set(names)
        for element in list(self.root):
            links = (
                {element.get("name")}
                if element.tag == "link"
                else {end.get("link") for end in element.findall("*[@link]")}
            )
            if element.tag != "material" and not (element.tag in ("link", "joint") and links <= kept):
                self.root.remove(element)
        self.links = self._by_name("link")

    def unused_name(self, wanted: str) -> str:
        """Return a name that no link has."""
        return self.unused_name(f"{wanted}_") if wanted in self.links else wanted

    def centre_of_mass(self, link: str) -> Array:
        """Return it in the link's frame: the origin, if the file does not say."""
        return self._numbers(self.links[link].find("inertial/origin"), "xyz", (0, 0, 0), f"link {link!r}")

    def text(self) -> str:
        """Return the document as RViz needs it.

        Meshes have `file://` addresses, which it finds from anywhere. A shape whose mesh is missing is left out, since
        it loads even hidden ones. Every visual has a colour, since it draws a link without one in bright red.
        """
        root = copy.deepcopy(self.root)
        coloured = {one.get("name") for one in root.iter("material") if len(one)}
        for link in root.findall("link"):
            for shape in [*link.findall("visual"), *link.findall("collision")]:
                for mesh in shape.iter("mesh"):
                    file = self._mesh_file(mesh.get("filename", ""))
                    mesh.set("filename", file.as_uri())
                    if not file.is_file():
                        link.remove(shape)
            for visual in link.findall("visual"):
                if not any(material.get("name") in coloured for material in visual.findall("material")):
                    visual[:] = [*(part for part in visual if part.tag != "material"), _material_element(PLAIN_GREY)]
        return ET.tostring(root, encoding="unicode")

    def _check_extent(self) -> None:
        level = [self.root]
        for _ in range(DEEPEST):
            level = [inner for element in level for inner in element]
        if level or len(self.links) > _MOST_LINKS:
            excess = f"is nested over {DEEPEST} deep" if level else f"has over {_MOST_LINKS} links"
            raise self.error(f"{excess}, unlike any robot's file. Check the path.")

    def _by_name(self, tag: str) -> dict[str, ET.Element]:
        found: dict[str, ET.Element] = {}
        for element in self.root.findall(tag):
            name = element.get("name", "")
            if not name or name in found:
                raise self.error(f"a <{tag}> has the empty or repeated name {name!r}. Give each its own.")
            found[name] = element
        return found

    def _numbers(self, element: ET.Element | None, key: str, default: Sequence[float], owner: str) -> Array:
        text = None if element is None else element.get(key)
        try:
            values = np.array(default if text is None else [float(word) for word in text.split()], dtype=np.float64)
        except ValueError:
            values = np.empty(0)
        if len(values) != len(default) or not np.isfinite(values).all():
            raise self.error(f"{owner} has {key}={text!r}. Write {len(default)} number(s), with decimal points.")
        return values

    def _origin(self, element: ET.Element, owner: str) -> Array:
        return from_xyz_rpy(*(self._numbers(element.find("origin"), key, (0, 0, 0), owner) for key in ("xyz", "rpy")))

    def _link_of(self, joint: ET.Element, end: str, owner: str) -> str:
        element = joint.find(end)
        link = "" if element is None else element.get("link", "")
        if link not in self.links:
            raise self.error(f"{owner}: {unknown_choice(f'{end} link', link, self.links)}")
        return link

    def _joint(self, name: str, element: ET.Element) -> Joint:
        owner, kind = f"joint {name!r}", element.get("type", "")
        if kind not in JOINT_TYPES:
            raise self.error(f"{owner}: {unknown_choice('type', kind, JOINT_TYPES)}")
        parent, child = self._link_of(element, "parent", owner), self._link_of(element, "child", owner)
        origin = self._origin(element, owner)
        if kind == "fixed":
            return Joint(name, kind, parent, child, origin, np.zeros(3))
        axis = self._numbers(element.find("axis"), "xyz", (1, 0, 0), owner)
        if not axis.any():
            raise self.error(f"{owner} has a zero axis. Give it a direction, or make it fixed.")
        lower, upper = -math.inf, math.inf
        limit, mimic = element.find("limit"), element.find("mimic")
        if kind != "continuous":
            lower, upper = (float(self._numbers(limit, key, (0,), owner)[0]) for key in ("lower", "upper"))
            if mimic is None and lower >= upper:
                raise self.error(f"{owner} has no range. Give it a <limit> with lower below upper, or make it fixed.")
        leader = None if mimic is None else mimic.get("joint", "")
        multiplier = float(self._numbers(mimic, "multiplier", (1,), owner)[0])
        offset = float(self._numbers(mimic, "offset", (0,), owner)[0])
        return Joint(name, kind, parent, child, origin, unit(axis), lower, upper, leader, multiplier, offset)

    def _shape(self, element: ET.Element, owner: str) -> Shape:
        geometry, file = element.find("geometry/*"), None
        if geometry is None or geometry.tag not in SHAPE_KINDS:
            tag = None if geometry is None else geometry.tag
            raise self.error(f"{owner}: {unknown_choice('geometry', tag, SHAPE_KINDS)}")
        if geometry.tag == "mesh":
            size = self._numbers(geometry, "scale", (1, 1, 1), owner)
            file = self._mesh_file(geometry.get("filename", ""))
        elif geometry.tag == "box":
            size = self._numbers(geometry, "size", (math.nan,) * 3, owner)
        else:
            size = np.repeat(2 * self._numbers(geometry, "radius", (math.nan,), owner), 3)
            if geometry.tag == "cylinder":
                size[2:] = self._numbers(geometry, "length", (math.nan,), owner)
        return Shape(geometry.tag, self._origin(element, owner), size, file, self._colour(element, owner))

    def _colour(self, visual: ET.Element, owner: str) -> Rgba | None:
        material = visual.find("material")
        if material is None:
            return None
        named = (other for other in self.root.iterfind("material") if other.get("name") == material.get("name"))
        colours = [colour for source in (material, *named) for colour in source.findall("color")]
        return tuple(self._numbers(colours[0], "rgba", (1, 1, 1, 1), owner).tolist()) if colours else None

    def _mesh_file(self, address: str) -> Path:
        """Resolve a path, a `file://` address, or a `package://` in a sourced workspace or around the URDF."""
        folder = self.path.resolve().parent
        if address.startswith("file://"):
            return folder / unquote(address.removeprefix("file://"))
        if not address.startswith("package://"):
            return folder / address
        package, _, inside = address.removeprefix("package://").partition("/")
        places = *package_folders(package, folder), folder, folder.parent
        return next((place / inside for place in places if (place / inside).is_file()), folder / inside)


def _words(values: Iterable[float]) -> str:
    return " ".join(f"{round(float(value), 7) + 0.0:.7g}" for value in values)


def _origin_element(transform: Array) -> ET.Element:
    return ET.Element("origin", xyz=_words(transform[:3, 3]), rpy=_words(to_rpy(transform)))


def joint_element(name: str, kind: str, parent: str, child: str, parent_from_joint: Array) -> ET.Element:
    """Return a `<joint>` with its links and origin."""
    element = ET.Element("joint", name=name, type=kind)
    element.extend([ET.Element("parent", link=parent), ET.Element("child", link=child)])
    element.append(_origin_element(parent_from_joint))
    return element


def shape_element(role: str, primitive: Shape) -> ET.Element:
    """Return the `<visual>` or `<collision>` of a primitive."""
    radius, length = _words(primitive.size[:1] / 2), _words(primitive.size[2:])
    attributes = {
        "box": {"size": _words(primitive.size)},
        "cylinder": {"radius": radius, "length": length},
        "sphere": {"radius": radius},
    }
    element = ET.Element(role)
    element.append(_origin_element(primitive.link_from_shape))
    ET.SubElement(ET.SubElement(element, "geometry"), primitive.kind, attributes[primitive.kind])
    if role == "visual" and primitive.rgba is not None:
        element.append(_material_element(primitive.rgba))
    return element


def _material_element(rgba: Rgba) -> ET.Element:
    material = ET.Element("material", name="colour_" + "".join(f"{round(255 * value):02x}" for value in rgba))
    ET.SubElement(material, "color", rgba=_words(rgba))
    return material
