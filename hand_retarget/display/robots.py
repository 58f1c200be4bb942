"""The meshes of a robot's links: those that people know it by, and those that an audit measures."""

from __future__ import annotations

from collections import defaultdict
from functools import lru_cache, singledispatch
from typing import NamedTuple

import numpy as np

from hand_retarget.core.transforms import Array
from hand_retarget.display.meshes import Colour, Mesh, capsules, exact_capsule, joined, merged
from hand_retarget.robot.description.shapes import Shape
from hand_retarget.robot.geometry.capsules import exact_capsules
from hand_retarget.robot.geometry.surface_points import PALM, digit_of
from hand_retarget.robot.model import RobotModel
from hand_retarget.robot.parts import ArmPart, BodyPart, HandPart, Part

_TRUNK_COLOUR = (0.72, 0.74, 0.8)
_THUMB_COLOUR = (0.45, 0.62, 0.95)
_FINGER_COLOUR = (0.9, 0.91, 0.95)
_ARM_COLOUR = (0.85, 0.86, 0.9)
_THUMB = 0


class LinkMesh(NamedTuple):
    """A mesh in the frame of a model's link, and the tag under which its pixels are counted."""

    link: int
    mesh: Mesh
    tag: str = ""


def hand_tag(side: str) -> str:
    """Return the tag of a robot's hand."""
    return f"{side} hand"


@lru_cache(maxsize=16)
def visual_meshes(model: RobotModel, tint: Colour | None) -> list[LinkMesh]:
    """Return a model's visual shapes, as one mesh for each link and colour. `tint` replaces every colour."""
    shapes = defaultdict(list)
    for link_name, shape, rgba in model.visuals():
        shapes[model.link_index(link_name), tint or tuple(rgba)].append(shape)
    return [LinkMesh(link, merged(alike, colour)) for (link, colour), alike in shapes.items()]


@lru_cache(maxsize=16)
def collision_meshes(part: Part) -> list[LinkMesh]:
    """Return the shapes with which a part touches things, on the links of the part's own model."""
    return _collision_meshes(part)


@singledispatch
def _collision_meshes(part: Part) -> list[LinkMesh]:
    raise NotImplementedError(f"{type(part).__name__} has no collision meshes.")


@_collision_meshes.register
def _skin(part: HandPart) -> list[LinkMesh]:
    """A hand's are the shapes that the audit measures. The thumb stands out, since it hides behind the fingers."""
    model = part.hand.model
    digit_colours = {PALM: _TRUNK_COLOUR, _THUMB: _THUMB_COLOUR}
    meshes = []
    for link, name in enumerate(model.link_names):
        shapes = exact_capsules(list(model.robot.shapes(name, "collision")))
        if shapes:
            colour = digit_colours.get(digit_of(part.hand, model.carrier(link)), _FINGER_COLOUR)
            meshes.append(LinkMesh(link, joined([_mesh_of(shape, colour) for shape in shapes]), hand_tag(part.name)))
    return meshes


def _mesh_of(shape: Shape | Array, colour: Colour) -> Mesh:
    """A capsule takes a seventh of the triangles of its cylinder and two spheres."""
    if not isinstance(shape, Shape):
        return exact_capsule(shape[:3], shape[3:6], shape[6], colour)
    mesh = shape.mesh()
    return Mesh(np.array(mesh.vertices), np.array(mesh.faces), colour)


@_collision_meshes.register
def _hulls(part: ArmPart) -> list[LinkMesh]:
    """An arm's are the convex hulls of its visual shapes, which have far fewer triangles than the shapes."""
    meshes = []
    for link, name in enumerate(part.model.link_names):
        for shape in part.model.robot.shapes(name, "visual"):
            if not shape.missing:
                hull = shape.mesh().convex_hull
                meshes.append(LinkMesh(link, Mesh(hull.vertices, hull.faces, _ARM_COLOUR), part.name))
    return meshes


@_collision_meshes.register
def _capsules(part: BodyPart) -> list[LinkMesh]:
    """A body's are its profile's capsules, but for those that stand in for a hand that is a part of its own."""
    of_hands = {link for hand in part.humanoid.hands.values() for link in hand.model.link_names}
    meshes = []
    for name, own in part.humanoid.profile.shapes.items():
        if name in of_hands:
            continue
        for one in own:
            (piece,) = capsules(np.array([one.start]), np.array([one.end]), one.radius, _TRUNK_COLOUR)
            mesh = Mesh(piece.points, piece.mesh.faces, _TRUNK_COLOUR)
            meshes.append(LinkMesh(part.model.link_index(name), mesh, part.name))
    return meshes
