"""Read a URDF or xacro file into a `RobotDescription`."""

from __future__ import annotations

import math
import os
import xml.etree.ElementTree as ET
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from hand_retarget.core.documents import DEEPEST
from hand_retarget.core.errors import InputError, ModelError, unknown_choice
from hand_retarget.core.files import read_file
from hand_retarget.core.transforms import Array, from_xyz_rpy, unit
from hand_retarget.robot.description.address import split_address
from hand_retarget.robot.description.macros import expand_xacro
from hand_retarget.robot.description.mjcf import read_mjcf
from hand_retarget.robot.description.packages import find_package, package_around
from hand_retarget.robot.description.robot_description import Inertial, Joint, Link, RobotDescription
from hand_retarget.robot.description.shapes import Shape

_FREE_TYPES = ("floating", "planar")
JOINT_TYPES = ("revolute", "continuous", "prismatic", "fixed", *_FREE_TYPES)
SHAPE_KINDS = ("box", "cylinder", "sphere", "mesh")
ROLES = ("visual", "collision")
_LARGEST_BYTES = 8 << 20
_MOST_LINKS = 1000
_MOST_SHAPES = 5000
INERTIA_KEYS = ("ixx", "ixy", "ixz", "ixy", "iyy", "iyz", "ixz", "iyz", "izz")


def read_urdf(address: Path) -> RobotDescription:
    """Return the robot in a URDF, xacro or MJCF file. A `ModelError` names the file and what is wrong with it.

    The path of a xacro file may end in its arguments, as in `ur.urdf.xacro?ur_type=ur5e&name=ur`.
    """
    path, arguments = split_address(address)
    try:
        root = ET.fromstring(read_file(path, _LARGEST_BYTES).lstrip())
    except InputError as error:
        raise ModelError(f"{error} It should be a URDF file.") from error
    except (ET.ParseError, LookupError, ValueError) as error:
        raise ModelError(f"{path}: is not valid XML ({error}). Give the path of a URDF file.") from error
    if root.tag != "mujoco" and _is_xacro(root):
        root = ET.fromstring(expand_xacro(path, arguments))
    elif arguments:
        raise ModelError(f"{path}: is no xacro file, so it takes no arguments. Leave {', '.join(arguments)} out.")
    if root.tag == "mujoco":
        return read_mjcf(path)
    robot = _without_free_joints(_UrdfReader(path, root).description())
    return replace(robot, path=address)


def _is_xacro(root: ET.Element) -> bool:
    for element in root.iter():
        values = "".join(element.attrib.values())
        if "xacro" in element.tag or "${" in values or "$(find " in values or "$(arg " in values:
            return True
    return False


def _without_free_joints(robot: RobotDescription) -> RobotDescription:
    """Make the link on a floating or planar joint the root. If no joint moves on it, it is a loose object, and goes."""
    for joint in robot.joints:
        if joint.kind not in _FREE_TYPES or joint.child not in robot.links:
            continue
        carried = _links_from(robot, joint.child)
        motors = [other for other in robot.joints if other.kind not in ("fixed", *_FREE_TYPES)]
        carried_motors = [motor for motor in motors if motor.child in carried]
        if not carried_motors:
            robot = robot.with_only_links(robot.links.keys() - carried)
        elif len(carried_motors) == len(motors):
            robot = replace(robot.with_only_links(carried), urdf_extras=robot.urdf_extras)
        else:
            raise robot.error(f"joint {joint.name!r} is {joint.kind}, as only a base may be. Make it fixed.")
    return robot


def _links_from(robot: RobotDescription, first: str) -> set[str]:
    """Return a link, and all that it carries."""
    links: set[str] = set()
    level = {first}
    while level:
        links |= level
        level = {joint.child for joint in robot.joints if joint.parent in level} - links
    return links


class _UrdfReader:
    """Parses one file. Each `owner` argument names the link or joint for error messages."""

    def __init__(self, path: Path, root: ET.Element) -> None:
        self._path = path
        self._root = root
        self._folder = path.resolve().parent
        self._packages: dict[str, Path | None] = {}
        if root.tag != "robot":
            raise self._error(f"begins with <{root.tag}>, not <robot>. Give the path of a URDF file.")
        level = [root]
        for _ in range(DEEPEST):
            level = [inner for element in level for inner in element]
        if level:
            raise self._error(f"is nested over {DEEPEST} deep, unlike any robot's file. Check the path.")
        if len(root.findall("link")) > _MOST_LINKS:
            raise self._error(f"has over {_MOST_LINKS} links, unlike any robot's file. Check the path.")
        if len(root.findall("link/*/geometry")) > _MOST_SHAPES:
            raise self._error(f"has over {_MOST_SHAPES} shapes, unlike any robot's file. Check the path.")

        # A material's first definition counts, and one at the top of the file comes before any inside a link.
        self._materials: dict[str | None, ET.Element] = {}
        for material in (*root.findall("material[color]"), *root.iter("material")):
            if len(material) > 0:
                self._materials.setdefault(material.get("name"), material)

    def description(self) -> RobotDescription:
        links: dict[str, Link] = {}
        for element in self._root.findall("link"):
            name = element.get("name", "")
            if not name or name in links:
                raise self._error(f"a link has the empty or repeated name {name!r}. Give each its own.")
            shapes = {role: self._shapes(element.findall(role), f"link {name!r}") for role in ROLES}
            links[name] = Link(shapes, self._inertial(element.find("inertial"), f"link {name!r}"))
        joints = tuple(map(self._joint, self._root.findall("joint")))
        extras = _extras(self._root, ("link", "joint", "material"))
        return RobotDescription(self._root.get("name") or self._path.stem, self._path, links, joints, extras)

    def _error(self, problem: str) -> ModelError:
        return ModelError(f"{self._path}: {problem}")

    def _numbers(self, element: ET.Element | None, key: str, default: Sequence[float], owner: str) -> Array:
        """Return an attribute's numbers, as many as the default has. A default of NaN makes the attribute required."""
        text = None if element is None else element.get(key)
        values = np.array(default, dtype=np.float64)
        if text is not None:
            try:
                values = np.array([float(word) for word in text.split()])
            except ValueError:
                values = np.empty(0)
        if len(values) != len(default) or not (np.isfinite(values) | (values == default)).all():
            raise self._error(f"{owner} has {key}={text!r}. Write {len(default)} number(s), with decimal points.")
        return values

    def _number(self, element: ET.Element | None, key: str, default: float, owner: str) -> float:
        return float(self._numbers(element, key, (default,), owner)[0])

    def _dynamic(self, element: ET.Element | None, key: str, default: float) -> float:
        """Return a number that only physics needs. Kinematics works without it, so a faulty one is NaN."""
        try:
            return self._number(element, key, default, "")
        except ModelError:
            return math.nan

    def _origin(self, element: ET.Element, owner: str) -> Array:
        origin = element.find("origin")
        xyz = self._numbers(origin, "xyz", (0, 0, 0), owner)
        rpy = self._numbers(origin, "rpy", (0, 0, 0), owner)
        return from_xyz_rpy(xyz, rpy)

    def _inertial(self, element: ET.Element | None, owner: str) -> Inertial | None:
        if element is None:
            return None
        inertia = np.reshape([self._dynamic(element.find("inertia"), key, 0) for key in INERTIA_KEYS], (3, 3))
        return Inertial(self._origin(element, owner), self._dynamic(element.find("mass"), "value", 0), inertia)

    def _joint(self, element: ET.Element) -> Joint:
        name = element.get("name", "")
        kind = element.get("type", "")
        owner = f"joint {name!r}"
        limit = element.find("limit")
        mimic = element.find("mimic")
        if kind not in JOINT_TYPES:
            raise self._error(f"{owner}: {unknown_choice('type', kind, JOINT_TYPES)}")
        parent = _link_of(element.find("parent"))
        child = _link_of(element.find("child"))
        joint = Joint(name, kind, parent, child, self._origin(element, owner))
        if kind in ("fixed", *_FREE_TYPES):
            return joint
        axis = self._numbers(element.find("axis"), "xyz", (1, 0, 0), owner)
        if not axis.any():
            raise self._error(f"{owner} has a zero axis. Give it a direction, or make it fixed.")
        if kind != "continuous":
            lower = self._number(limit, "lower", 0, owner)
            upper = self._number(limit, "upper", 0, owner)
            if mimic is None and lower >= upper:
                raise self._error(f"{owner} has no range. Give it a <limit> with lower below upper, or make it fixed.")
            joint = replace(joint, lower=lower, upper=upper)
        if mimic is not None:
            multiplier = self._number(mimic, "multiplier", 1, owner)
            offset = self._number(mimic, "offset", 0, owner)
            joint = replace(joint, leader=mimic.get("joint", ""), multiplier=multiplier, offset=offset)
        velocity = self._dynamic(limit, "velocity", math.inf)
        effort = self._dynamic(limit, "effort", math.inf)
        extras = _extras(element, ("parent", "child", "origin", "axis", "limit", "mimic"))
        return replace(joint, axis=unit(axis), velocity=velocity, effort=effort, urdf_extras=extras)

    def _shapes(self, elements: list[ET.Element], owner: str) -> tuple[Shape, ...] | ModelError:
        try:
            return tuple(self._shape(element, owner) for element in elements)
        except ModelError as error:
            return error

    def _shape(self, element: ET.Element, owner: str) -> Shape:
        geometry = element.find("geometry/*")
        file = None
        if geometry is None or geometry.tag not in SHAPE_KINDS:
            tag = None if geometry is None else geometry.tag
            raise self._error(f"{owner}: {unknown_choice('geometry', tag, SHAPE_KINDS)}")
        if geometry.tag == "mesh":
            size = self._numbers(geometry, "scale", (1, 1, 1), owner)
            file = self._file(geometry)
        elif geometry.tag == "box":
            size = self._numbers(geometry, "size", (math.nan,) * 3, owner)
        else:
            size = np.full(3, 2 * self._number(geometry, "radius", math.nan, owner))
            if geometry.tag == "cylinder":
                size[2] = self._number(geometry, "length", math.nan, owner)
        parts = {}
        for material in element.findall("material"):
            defined = self._materials.get(material.get("name"), ())
            for part in (*defined, *material):  # What a material says in place overrides its definition.
                parts[part.tag] = part
        rgba = None
        if "color" in parts:
            rgba = tuple(self._numbers(parts["color"], "rgba", (1, 1, 1, 1), owner).tolist())
        texture = self._file(parts["texture"]) if "texture" in parts else None
        return Shape(geometry.tag, self._origin(element, owner), size, file, rgba, texture)

    def _file(self, element: ET.Element) -> Path:
        """Resolve a `filename`: a path, a `file://` address, or a `package://` that is sourced or around the URDF."""
        address = element.get("filename", "")
        folder = self._folder
        if address.startswith("package://"):
            package, _, inside = address.removeprefix("package://").partition("/")
            if package not in self._packages:
                self._packages[package] = find_package(package, folder)
            return _moved_file(Path(inside), [self._packages[package], folder, folder.parent]) or folder / inside
        if address.startswith("file://"):
            address = unquote(address.removeprefix("file://"))
        file = folder / address
        if os.path.isabs(address) and not os.path.exists(file):  # It was expanded on its author's machine.
            return _moved_file(file.relative_to("/"), [package_around(folder), folder, folder.parent]) or file
        return file


def _moved_file(inside: Path, places: list[Path | None]) -> Path | None:
    """Return a file under one of some places. A robot that was copied out of its package has lost some folders."""
    parts = inside.parts
    for lost in range(max(len(parts) - 1, 1)):
        for place in filter(None, places):
            file = place.joinpath(*parts[lost:])
            if os.path.isfile(file):
                return file
    return None


def _link_of(end: ET.Element | None) -> str:
    """Return the link that a `<parent>` or a `<child>` names."""
    return "" if end is None else end.get("link", "")


def _extras(parent: ET.Element, known_tags: Sequence[str]) -> tuple[ET.Element, ...]:
    return tuple(element for element in parent if element.tag not in known_tags)
