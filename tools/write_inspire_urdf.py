"""Write `urdf/inspire_left.urdf` and `urdf/inspire_right.urdf`: `python -m tools.write_inspire_urdf`.

Lengths here are millimetres. Joint positions, ranges, couplings and masses are the hand's; the shapes are our own.
"""

from __future__ import annotations

import math
import xml.etree.ElementTree as ET
from collections.abc import Sequence

import numpy as np
import trimesh

from hand_retarget.core.resources import resource_path
from hand_retarget.core.transforms import frame_along, from_xyz_rpy
from hand_retarget.robot.description.robot_description import Inertial
from hand_retarget.robot.description.shapes import Rgba, Shape, rounded
from hand_retarget.robot.description.writing import inertial_element, joint_element, shape_element

Triple = Sequence[float]
SHELL = (0.92, 0.92, 0.9, 1.0)
RUBBER = (0.16, 0.17, 0.19, 1.0)
METAL = (0.58, 0.6, 0.64, 1.0)
QUARTER = math.pi / 2
PALM_G = 489  # What the fingers leave of the hand's 540 g.
SPEED_RAD_S = 4.5  # Nominal. The solver does not read it.
# Knuckle position along and across the palm, splay in degrees, and the length of the last link.
FINGERS = {
    "index": (136.5, 32.3, 2, 45),
    "middle": (137.1, 12.9, 0, 48),
    "ring": (136.9, -6.3, -3, 45),
    "pinky": (135.7, -25.5, -6, 37),
}


def rod(start: Triple, end: Triple, radius: float, rgba: Rgba) -> Shape:
    """Return a cylinder between two points."""
    a = np.array(start) / 1000
    b = np.array(end) / 1000
    size = np.array([radius / 500, radius / 500, np.linalg.norm(b - a)])
    return Shape("cylinder", frame_along(b - a, origin=(a + b) / 2), size, rgba=rgba)


def capsule(start: Triple, end: Triple, radius: float, rgba: Rgba) -> list[Shape]:
    """Return a cylinder with a sphere at each end."""
    size = np.full(3, radius / 500)
    caps = (Shape("sphere", from_xyz_rpy(np.array(point) / 1000), size, rgba=rgba) for point in (start, end))
    return [rod(start, end, radius, rgba), *caps]


def box(centre: Triple, size: Triple, rgba: Rgba) -> Shape:
    """Return a box along the link's axes."""
    return Shape("box", from_xyz_rpy(np.array(centre) / 1000), np.array(size) / 1000, rgba=rgba)


def uniform(shapes: Sequence[Shape], grams: float) -> Inertial:
    """Return the inertia of the shapes' convex hull, with the mass spread evenly through it."""
    hull = trimesh.PointCloud(np.vstack([shape.mesh().vertices for shape in shapes])).convex_hull
    inertia = rounded(hull.moment_inertia.ravel() * grams / 1000 / hull.mass, 10).reshape(3, 3)
    return Inertial(from_xyz_rpy(rounded(hull.center_mass, 5)), grams / 1000, inertia)


class Hand:
    """One side's document. The left finger links are the right ones with y negated."""

    def __init__(self, side: str) -> None:
        self.sign = 1 if side == "right" else -1
        self.root = ET.Element("robot", name=f"inspire_{side}")
        self.root.append(ET.Comment(" Written by tools/write_inspire_urdf.py. Apache-2.0. "))
        self.link("base")
        self.palm()
        self.thumb()
        for name, dimensions in FINGERS.items():
            self.finger(name, *dimensions)

    def text(self) -> str:
        """Return the URDF, with one line for each shape."""
        ET.indent(self.root)
        for shape in (shape for role in ("inertial", "visual", "collision") for shape in self.root.iter(role)):
            for element in shape.iter():
                element.text = None
                if element is not shape:
                    element.tail = None
        return '<?xml version="1.0"?>\n' + ET.tostring(self.root, encoding="unicode") + "\n"

    def link(self, name: str, grams: float = 0, solid: Sequence[Shape] = (), trim: Sequence[Shape] = ()) -> None:
        """Add a link. Its trim is only seen; its solid shapes also collide."""
        link = ET.SubElement(self.root, "link", name=name)
        link.extend([inertial_element(uniform(solid, grams))] if grams else [])
        link.extend(shape_element("visual", shape) for shape in (*solid, *trim))
        link.extend(shape_element("collision", shape) for shape in solid)

    def fixed(self, name: str, parent: str, child: str, xyz: Triple, rpy: Triple = (0, 0, 0)) -> ET.Element:
        """Add a fixed joint."""
        self.root.append(joint_element(name, "fixed", parent, child, from_xyz_rpy(np.array(xyz) / 1000, rpy)))
        return self.root[-1]

    def hinge(
        self,
        joint: ET.Element,
        lower: float,
        upper: float,
        axis: int = 1,
        mimic: tuple[str, float, float] | None = None,
    ) -> None:
        """Make a joint revolute about z."""
        joint.set("type", "revolute")
        ET.SubElement(joint, "axis", xyz=f"0 0 {axis * self.sign}")
        ET.SubElement(joint, "limit", lower=str(lower), upper=str(upper), effort="1", velocity=str(SPEED_RAD_S))
        if mimic:
            ET.SubElement(joint, "mimic", joint=mimic[0], multiplier=str(mimic[1]), offset=str(mimic[2]))

    def bone(self, start: Triple, end: Triple, z: float, radius: float, rgba: Rgba) -> list[Shape]:
        """Return a capsule in a finger's plane."""
        return capsule((start[0], self.sign * start[1], z), (end[0], self.sign * end[1], z), radius, rgba)

    def tip(self, finger: str, parent: str, x: float, y: float, z: float) -> None:
        """Add a fingertip marker."""
        self.link(f"{finger}_tip")
        self.fixed(f"{finger}_tip_joint", parent, f"{finger}_tip", (x, self.sign * y, z))

    def palm(self) -> None:
        """Add the palm: fingers point along -y, and it faces -x."""
        sides = [shape for z in (-25, 25) for shape in capsule((0, -62, z), (0, -116, z), 15.5, SHELL)]
        solid = [box((0, -89, 0), (31, 54, 50), SHELL), *sides, *capsule((0, -116, -25), (0, -116, 25), 15.5, SHELL)]
        trim = [
            rod((0, 0, 0), (0, -22, 0), 27, METAL),
            rod((0, -22, 0), (0, -28, 0), 25, RUBBER),
            box((0, -45, 0), (31, 34, 24), SHELL),
            *(shape for z in (-1, 1) for shape in capsule((0, -32, 8 * z), (0, -62, 25 * z), 15.5, SHELL)),
            box((0, -53, 0), (31, 18, 42), SHELL),
            box((-15.5, -103, 0), (2, 26, 50), RUBBER),
            box((0, -130, 0), (14, 12, 62), METAL),
            rod((0, -136, -34), (0, -136, 39), 4, METAL),
        ]
        self.link("hand_base_link", PALM_G, solid, trim)
        self.fixed("base_joint", "base", "hand_base_link", (0, 0, 0), (-QUARTER, 0, math.pi))

    def thumb(self) -> None:
        """Add the thumb. Its pitch joint is the one place where left is not the mirror of right."""
        s = self.sign
        pitch = "thumb_proximal_pitch_joint"
        self.link("thumb_proximal_base", 2, capsule((0, 0, -6), (-8 * s, 4, -7), 7, METAL))
        place = (-17, -69.1, -20.45 * s), (QUARTER, -QUARTER, 0)
        yaw = self.fixed("thumb_proximal_yaw_joint", "hand_base_link", "thumb_proximal_base", *place)
        self.hinge(yaw, 0.0, 1.308, axis=-1)

        shell = self.bone((6, 12), (38, 30), -8, 9.6, SHELL) + self.bone((8, -1), (47, 24), -8, 9.6, SHELL)
        self.link("thumb_proximal", 7, shell + self.bone((6, 5), (43, 27), -8, 9.6, SHELL))
        xyz = (-8.8, 10.9, -9.25) if s > 0 else (10, 9.8, -8.9)
        rpy = (QUARTER, 0, 2.8587) if s > 0 else (-QUARTER, 0, 0.1694)
        self.hinge(self.fixed(pitch, "thumb_proximal_base", "thumb_proximal", xyz, rpy), 0.0, 0.6)

        shell = self.bone((3, 0), (17.5, 6), -7.2, 7.9, METAL) + self.bone((-1, -8.5), (17, 3), -7.2, 7.9, METAL)
        self.link("thumb_intermediate", 4, shell)
        joint = self.fixed("thumb_intermediate_joint", "thumb_proximal", "thumb_intermediate", (44.1, 34.55 * s, -0.8))
        self.hinge(joint, 0.0, 0.8004, mimic=(pitch, 1.334, 0.0))

        pad = self.bone((7, 5), (15.9, 9.3), -6, 6.4, RUBBER)
        self.link("thumb_distal", 2, pad + self.bone((3, -1), (10, 4.5), -6, 7.2, SHELL))
        joint = self.fixed("thumb_distal_joint", "thumb_intermediate", "thumb_distal", (20.25, 10.15 * s, -1.2))
        self.hinge(joint, 0.0, 0.4002, mimic=(pitch, 0.667, 0.0))
        self.tip("thumb", "thumb_distal", 20.2, 14, -6)

    def finger(self, name: str, along: float, across: float, splay_deg: float, length: float) -> None:
        """Add a finger of two links, the second coupled to the first."""
        s = self.sign
        proximal = f"{name}_proximal"
        end = f"{name}_intermediate"
        self.link(proximal, 4, self.bone((-3, 0), (1, 28), -6, 7, SHELL) + self.bone((4, 0), (2.5, 28), -6, 7, SHELL))
        roll = s * math.radians(splay_deg) + (math.pi if s > 0 else 0)
        joint = self.fixed(f"{proximal}_joint", "hand_base_link", proximal, (0.3, -along, -across * s), (roll, 0, 0))
        self.hinge(joint, 0.0, 1.47)

        pad = self.bone((0, length - 19), (-0.8, length - 5), -5, 5.2, RUBBER)
        self.link(end, 5, pad + self.bone((3.5, 0), (2, length - 20), -5, 6.2, SHELL))
        joint = self.fixed(f"{end}_joint", proximal, end, (-2.5, 32 * s, -1))
        self.hinge(joint, -0.04545, 1.56, mimic=(f"{proximal}_joint", 1.06399, -0.04545))
        self.tip(name, end, -0.8, length, -5)


if __name__ == "__main__":
    for hand_side in ("left", "right"):
        resource_path("urdf", f"inspire_{hand_side}.urdf").write_text(Hand(hand_side).text())
