"""Rewrite a URDF so that only its geometry is left to go by."""

from __future__ import annotations

import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np

from hand_retarget.core.transforms import from_poses
from hand_retarget.robot.description.urdf import read_urdf
from hand_retarget.robot.description.writing import joint_element
from hand_retarget.robot.model import RobotModel


def disguise(source: Path, target: Path, seed: int) -> dict[str, tuple[str, float]]:
    """Turn the root, shuffle the elements, flip half the axes and rename everything. Return joints' names and signs."""
    random = np.random.default_rng(seed)
    model = RobotModel(read_urdf(source))
    root = ET.fromstring(model.description)
    root.extend(
        [
            ET.Element("link", name="/"),
            joint_element("/", "fixed", "/", model.link_names[0], from_poses(random.normal(size=7))),
        ]
    )
    signs = {name: float(random.choice((-1.0, 1.0))) for name in model.joint_names}
    for joint in model.moving_joints:
        element = next(found for found in root.findall("joint") if found.get("name") == joint.name)
        sign = signs[joint.name]
        for old in (*element.findall("axis"), *element.findall("limit"), *element.findall("mimic")):
            element.remove(old)
        ET.SubElement(element, "axis", xyz=" ".join(map(repr, (sign * joint.axis).tolist())))
        lower, upper = map(repr, sorted((sign * joint.lower, sign * joint.upper)))
        ET.SubElement(element, "limit", lower=lower, upper=upper, effort="1", velocity="0")
        if joint.leader:
            multiplier = repr(sign * signs[joint.leader] * joint.multiplier)
            ET.SubElement(element, "mimic", joint=joint.leader, multiplier=multiplier, offset=repr(sign * joint.offset))
    parts = [*root.findall("link"), *root.findall("joint")]
    names = {(part.tag, part.get("name")): f"q{random.integers(1 << 40):x}" for part in parts}
    for part in parts:
        part.set("name", names[part.tag, part.get("name")])
        for kind in ("link", "joint"):
            for mention in part.findall(f"*[@{kind}]"):
                mention.set(kind, names[kind, mention.get(kind)])
    root[:] = [parts[i] for i in random.permutation(len(parts))]
    target.write_bytes(ET.tostring(root))
    return {name: (names["joint", name], sign) for name, sign in signs.items()}
