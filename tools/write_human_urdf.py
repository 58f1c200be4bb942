"""Write urdf/human_{left,right}.urdf: the built-in skeleton's hand as a robot of capsules.

Its root is the wrist, in the palm frame: z along the fingers, x out of the palm.
"""

from __future__ import annotations

import xml.etree.ElementTree as ET

import numpy as np
from numpy.typing import ArrayLike

from hand_retarget.core.resources import resource_path
from hand_retarget.core.transforms import frame_along, from_xyz_rpy
from hand_retarget.robot.description.shapes import capsule_shapes
from hand_retarget.robot.description.urdf import ROLES
from hand_retarget.robot.description.writing import joint_element, shape_element

# A right hand, in millimetres: each digit's base, its direction, its three bones and its radius.
DIGITS = {
    "thumb": ((3, 26, 26), (0.1, 0.72, 0.68), (34, 30, 30), 10.0),
    "index": ((0, 26, 86), (0, 0.06, 1), (36, 22, 24), 8.5),
    "middle": ((0, 5, 92), (0, 0, 1), (37, 24, 25), 8.5),
    "ring": ((0, -15, 85), (0, -0.06, 1), (34, 24, 24), 8.0),
    "little": ((2, -34, 75), (0, -0.14, 1), (27, 18, 21), 7.5),
}
FINGER_RANGES = ((-0.3, 0.3), (-0.3, 1.57), (0.0, 1.8), (0.0, 1.3))
THUMB_RANGES = ((-0.3, 1.5), (-0.5, 0.9), (-0.2, 1.0), (-0.3, 1.3))
PALM_RADIUS_MM = 11.0


def hand_text(side: str) -> str:
    """Return one side's document."""
    robot = ET.Element("robot", name=f"human_{side}")
    mirror = np.array([1.0, 1.0 if side == "right" else -1.0, 1.0])

    def add_link(name: str, *capsules: tuple[ArrayLike, ArrayLike, float]) -> None:
        shapes = [shape for start, end, radius in capsules for shape in capsule_shapes(start, end, 1e-3 * radius)]
        ET.SubElement(robot, "link", name=name).extend(shape_element(role, shape) for role in ROLES for shape in shapes)

    bases = {name: 1e-3 * mirror * digit[0] for name, digit in DIGITS.items()}
    add_link(
        "palm", *((base * (0, 0.6, 0.15), base - (0, 0, 0.006), PALM_RADIUS_MM) for base in list(bases.values())[1:])
    )
    for name, (_, way, bones_mm, radius_mm) in DIGITS.items():
        is_thumb = name == "thumb"
        parent = "palm"
        pad = mirror * ((0.55, -0.8, 0.25) if is_thumb else (1, 0, 0))
        frame = frame_along(mirror * way, np.cross(mirror * way, pad), bases[name])
        swing = frame[:3, :3].T @ (0, 0, -mirror[1]) if is_thumb else (1, 0, 0)
        for place, (low, high) in enumerate(THUMB_RANGES if is_thumb else FINGER_RANGES):
            link = f"{name}_{place}"
            bone_mm = (0.0, *bones_mm)[place] - radius_mm * (place == 3)
            if place > 0:
                add_link(link, ((0, 0, 0), (0, 0, 1e-3 * bone_mm), radius_mm))
            else:
                add_link(link)
            origin = from_xyz_rpy((0, 0, 1e-3 * (0.0, 0.0, *bones_mm)[place])) if place else frame
            robot.append(joint := joint_element(f"{link}_joint", "revolute", parent, link, origin))
            ET.SubElement(joint, "axis", xyz=" ".join(f"{value:.6g}" for value in ((0, 1, 0) if place else swing)))
            ET.SubElement(joint, "limit", lower=str(low), upper=str(high), effort="1", velocity="10")
            parent = link
        add_link(f"{name}_tip")
        robot.append(
            joint_element(f"{name}_tip_joint", "fixed", parent, f"{name}_tip", from_xyz_rpy((0, 0, 1e-3 * bones_mm[2])))
        )
    parts = "".join(f"  {ET.tostring(part, encoding='unicode')}\n" for part in robot)
    return f'<!-- Written by tools/write_human_urdf.py. -->\n<robot name="human_{side}">\n{parts}</robot>\n'


if __name__ == "__main__":
    for name in ("left", "right"):
        resource_path("urdf", f"human_{name}.urdf").write_text(hand_text(name))
