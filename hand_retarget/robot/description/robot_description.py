"""A robot's links and joints, independent of the file format. A reader for a format returns a `RobotDescription`."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from hand_retarget.core.errors import ModelError, unknown_choice
from hand_retarget.core.transforms import Array, from_xyz_rpy
from hand_retarget.robot.description.shapes import Shape, rounded


@dataclass(frozen=True, eq=False)
class Inertial:
    """A link's mass, and its (3, 3) inertia tensor in a frame whose origin is the centre of mass; NaN if unreadable."""

    link_from_inertial: Array
    mass_kg: float
    inertia_kg_m2: Array


@dataclass(frozen=True, eq=False)
class Link:
    """A rigid part. Its shapes are listed by role, `visual` or `collision`.

    If a role's shapes could not be read, the error takes their place, so that kinematics works without them.
    """

    shapes: Mapping[str, tuple[Shape, ...] | ModelError] = field(default_factory=dict)
    inertial: Inertial | None = None


@dataclass(frozen=True, eq=False)
class Joint:
    """A joint in SI units. A mimic joint is `multiplier * leader + offset`.

    A limit that is not given is infinite. A velocity or an effort that cannot be read is NaN.
    """

    name: str
    kind: str
    parent: str
    child: str
    parent_from_joint: Array
    axis: Array = field(default_factory=lambda: np.zeros(3))
    lower: float = -math.inf
    upper: float = math.inf
    velocity: float = math.inf
    effort: float = math.inf
    leader: str | None = None
    multiplier: float = 1.0
    offset: float = 0.0
    urdf_extras: tuple[Element, ...] = ()


@dataclass(frozen=True, eq=False)
class RobotDescription:
    """The links by name and the joints, both in the order of the file. Each `with_` method returns a copy.

    `path` is the file's address, from which `read_urdf` gives the same robot again.
    """

    name: str
    path: Path
    links: Mapping[str, Link]
    joints: tuple[Joint, ...]
    urdf_extras: tuple[Element, ...] = ()  # For other programs, such as <ros2_control>; published as it is.
    loops: tuple[tuple[str, str], ...] = ()  # The pairs of links that are pinned together to close a linkage.

    def __post_init__(self) -> None:
        uses = Counter(joint.name for joint in self.joints)
        for joint in self.joints:
            if not joint.name or uses[joint.name] > 1:
                raise self.error(f"a joint has the empty or repeated name {joint.name!r}. Give each its own.")
            for end, link in (("parent", joint.parent), ("child", joint.child)):
                if link not in self.links:
                    raise self.error(f"joint {joint.name!r}: {unknown_choice(f'{end} link', link, self.links)}")

    def error(self, problem: str) -> ModelError:
        """Return an error that names the robot's file."""
        return ModelError(f"{self.path}: {problem}")

    def shapes(self, link: str, role: str) -> list[Shape]:
        """Return a link's `visual` or `collision` shapes, or raise the error that kept them from being read."""
        found = self.links[link].shapes.get(role, ())
        if isinstance(found, ModelError):
            raise found
        return list(found)

    def with_shapes(self, link: str, role: str, shapes: Iterable[Shape]) -> RobotDescription:
        """Replace a link's `visual` or `collision` shapes."""
        by_role = dict(self.links[link].shapes)
        by_role[role] = tuple(shape.rounded() for shape in shapes)
        amended = replace(self.links[link], shapes=by_role)
        return replace(self, links={**self.links, link: amended})

    def with_marker(self, name: str, parent: str, xyz: Array) -> RobotDescription:
        """Add an empty link that is fixed to a parent."""
        joint = Joint(f"{name}_joint", "fixed", parent, name, from_xyz_rpy(rounded(xyz)))
        return replace(self, links={**self.links, name: Link()}, joints=(*self.joints, joint))

    def with_fixed_joints(self, names: Collection[str]) -> RobotDescription:
        """Lock some joints at zero."""
        joints = []
        for joint in self.joints:
            if joint.name in names:
                joints.append(Joint(joint.name, "fixed", joint.parent, joint.child, joint.parent_from_joint))
            else:
                joints.append(joint)
        return replace(self, joints=tuple(joints))

    def with_only_links(self, names: Collection[str]) -> RobotDescription:
        """Remove every other link, the joints that touch one, and any extra XML, which may refer to them."""
        joints = tuple(joint for joint in self.joints if joint.parent in names and joint.child in names)
        links = {name: link for name, link in self.links.items() if name in names}
        extras = self.urdf_extras if len(links) == len(self.links) else ()
        return replace(self, links=links, joints=joints, urdf_extras=extras)
