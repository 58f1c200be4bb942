"""Write a `RobotDescription` as URDF text."""

from __future__ import annotations

import math
import xml.etree.ElementTree as ET
from collections.abc import Iterable
from dataclasses import replace

from hand_retarget.core.errors import ModelError
from hand_retarget.core.transforms import Array, to_rpy
from hand_retarget.robot.description.robot_description import Inertial, Joint, Link, RobotDescription
from hand_retarget.robot.description.shapes import PLAIN_GREY, Shape, rounded
from hand_retarget.robot.description.urdf import INERTIA_KEYS

_ALL_DIGITS = 15


def urdf_text(robot: RobotDescription) -> str:
    """Return the URDF text for RViz and robot_state_publisher.

    Files have `file://` addresses, which RViz finds from any folder. A missing mesh is left out, because RViz loads
    even hidden ones. Every visual gets a colour, because RViz draws a link without one in bright red.
    """
    root = ET.Element("robot", name=robot.name)
    for name, link in robot.links.items():
        root.append(_whole_link_element(name, link))
    for joint in robot.joints:
        root.append(_whole_joint_element(joint))
    root.extend(robot.urdf_extras)
    return ET.tostring(root, encoding="unicode")


def _whole_link_element(name: str, link: Link) -> ET.Element:
    element = ET.Element("link", name=name)
    inertial = link.inertial
    if inertial and math.isfinite(inertial.mass_kg + inertial.inertia_kg_m2.sum()):
        element.append(inertial_element(inertial))
    for role, shapes in link.shapes.items():
        if isinstance(shapes, ModelError):
            continue
        for shape in shapes:
            if not shape.missing:
                coloured = replace(shape, rgba=shape.rgba or PLAIN_GREY)
                element.append(shape_element(role, coloured, _ALL_DIGITS))
    return element


def _whole_joint_element(joint: Joint) -> ET.Element:
    element = joint_element(joint.name, joint.kind, joint.parent, joint.child, joint.parent_from_joint, _ALL_DIGITS)
    if joint.kind != "fixed":
        ET.SubElement(element, "axis", xyz=_words(joint.axis))
        limit = ET.SubElement(element, "limit", effort="0", velocity="0")  # urdfdom requires both.
        for key in ("lower", "upper", "effort", "velocity"):
            value = getattr(joint, key)
            if math.isfinite(value):
                limit.set(key, repr(value))
    if joint.leader:
        mimic = {"joint": joint.leader, "multiplier": repr(joint.multiplier), "offset": repr(joint.offset)}
        ET.SubElement(element, "mimic", mimic)
    element.extend(joint.urdf_extras)
    return element


def _words(values: Iterable[float], digits: int = _ALL_DIGITS) -> str:
    return " ".join(f"{value:.{digits}g}" for value in rounded(values, digits))


def _origin_element(transform: Array, digits: int = _ALL_DIGITS) -> ET.Element:
    return ET.Element("origin", xyz=_words(transform[:3, 3], digits), rpy=_words(to_rpy(transform), digits))


def joint_element(name: str, kind: str, parent: str, child: str, origin: Array, digits: int = 7) -> ET.Element:
    """Return a `<joint>` with its links and origin."""
    element = ET.Element("joint", name=name, type=kind)
    element.extend([ET.Element("parent", link=parent), ET.Element("child", link=child)])
    element.append(_origin_element(origin, digits))
    return element


def inertial_element(inertial: Inertial) -> ET.Element:
    """Return a link's `<inertial>`."""
    inertia = dict(zip(INERTIA_KEYS, map(repr, inertial.inertia_kg_m2.ravel().tolist()), strict=True))
    element = ET.Element("inertial")
    element.append(_origin_element(inertial.link_from_inertial))
    element.extend([ET.Element("mass", value=repr(inertial.mass_kg)), ET.Element("inertia", inertia)])
    return element


def shape_element(role: str, shape: Shape, digits: int = 7) -> ET.Element:
    """Return a shape as a `<visual>` or a `<collision>`."""
    radius = _words([shape.size[0] / 2], digits)
    length = _words([shape.size[2]], digits)
    size = _words(shape.size, digits)
    attributes = {
        "box": {"size": size},
        "cylinder": {"radius": radius, "length": length},
        "sphere": {"radius": radius},
        "mesh": {"filename": shape.file.as_uri() if shape.file else "", "scale": size},
    }
    element = ET.Element(role)
    element.append(_origin_element(shape.link_from_shape, digits))
    ET.SubElement(ET.SubElement(element, "geometry"), shape.kind, attributes[shape.kind])
    if role == "visual" and shape.rgba is not None:
        texture = shape.texture.as_uri() if shape.texture and shape.texture.is_file() else ""
        name = "colour_" + "".join(f"{round(255 * value):02x}" for value in shape.rgba) + texture
        material = ET.SubElement(element, "material", name=name)  # urdfdom merges materials that share a name.
        ET.SubElement(material, "color", rgba=_words(shape.rgba, digits))
        if texture:
            ET.SubElement(material, "texture", filename=texture)
    return element
