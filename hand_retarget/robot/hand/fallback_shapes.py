"""Fill in the shapes and fingertips that a URDF lacks, from the profile's own model (the *donor*) or with capsules."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from hand_retarget.core.errors import unknown_choice
from hand_retarget.core.transforms import Array, apply, frame_along, invert, unit
from hand_retarget.robot.description.robot_description import RobotDescription
from hand_retarget.robot.description.shapes import Shape, capsule_shapes
from hand_retarget.robot.description.urdf import ROLES
from hand_retarget.robot.hand.anatomy import Anatomy, Finger
from hand_retarget.robot.model import RobotModel

_RADIUS_IN_SPACINGS = 0.33
"""A finger's radius, as a share of the distance between two knuckles."""
Amended = tuple[RobotDescription, list[str]]
"""A completed description, and notes that tell the user what was added."""


def lacks_parts(model: RobotModel, anatomy: Anatomy) -> bool:
    """Return whether any tip or shape is absent."""
    no_tip = any(finger.tip not in model.link_names for finger in anatomy.fingers)
    return no_tip or any(_bare_links(model, anatomy, role) for role in ROLES)


def lend_parts(model: RobotModel, anatomy: Anatomy, donor: RobotModel, donor_anatomy: Anatomy) -> Amended:
    """Add the donor's fingertips and primitive shapes, stretched to fit, wherever the model lacks its own."""
    robot = model.robot
    notes = []
    # For each link: the donor's link that stands in, and the map from that link's frame into this one's.
    palm_from_donor = _palm_box(model, anatomy) @ invert(_palm_box(donor, donor_anatomy))
    fits = {anatomy.palm: (donor_anatomy.palm, palm_from_donor)}
    lent_tips = []
    for finger, twin in zip(anatomy.fingers, donor_anatomy.fingers, strict=True):
        if len(finger.links) != len(twin.links) or twin.tip not in donor.link_names:
            raise robot.error(f"lacks meshes or tips, and no stand-in fits the finger {finger.links}. Supply them.")
        own = _segments(model, finger)
        lent = _segments(donor, twin)
        if finger.tip not in model.link_names:
            robot = robot.with_marker(finger.tip, finger.links[-1], _lent_tip(model, finger, donor, twin))
            own = _segments(RobotModel(robot), finger)
            lent_tips.append(finger.tip)
        for link, source, link_from_unit, source_from_unit in zip(finger.links, twin.links, own, lent, strict=True):
            fits[link] = source, link_from_unit @ invert(source_from_unit)
    if lent_tips:
        notes.append(f"{robot.path.name} has no tip links: the profile's own stand in as {', '.join(lent_tips)}.")

    for role in ROLES:
        bare = _bare_links(model, anatomy, role)
        for link in bare:
            if link not in fits:
                robot = robot.with_shapes(link, role, [])
                continue
            source, link_from_source = fits[link]
            shapes = donor.robot.shapes(source, role)
            if any(shape.kind == "mesh" for shape in shapes):
                raise robot.error(f"link {link!r} lacks its {role} mesh, and only primitives can stand in. Supply it.")
            robot = robot.with_shapes(link, role, (shape.stretched(link_from_source) for shape in shapes))
        if bare:
            notes.append(
                f"{robot.path.name} lacks the {role} shapes of {len(bare)} links, such as {bare[0]}: the profile's own "
                "stand in, and may be millimetres off. To use the true ones, put the meshes where the URDF says."
            )
    return robot, notes


def improvise_parts(model: RobotModel, anatomy: Anatomy) -> Amended:
    """Without a donor, use capsules for missing collision shapes, and collision shapes for missing visual ones."""
    robot = model.robot
    notes = []
    for finger in anatomy.fingers:
        if finger.tip not in model.link_names:
            raise robot.error(f"{unknown_choice('tip link', finger.tip, model.link_names)} Or give it a tip_offset.")
    bare = _bare_links(model, anatomy, "collision")
    lacks_meshes = any(shape.missing for link in model.link_names for shape in robot.shapes(link, "collision"))
    digit_links = sum(len(finger.links) for finger in anatomy.fingers)
    if not lacks_meshes and len(bare) <= digit_links / 2:
        bare = []  # A few links, such as joint hubs, have no shape by design.
    plain = _plain_shapes(model, anatomy)
    for link in bare:
        robot = robot.with_shapes(link, "collision", plain.get(link, ()))
    if bare:
        notes.append(
            f"{robot.path.name} lacks the collision shapes of {len(bare)} links, such as {bare[0]}. Capsules along its "
            "bones stand in, so pinches and collisions may be millimetres off, and an audit measures only those. "
            "To use the true ones, put the meshes where the URDF says."
        )
    unseen = [link for link in _bare_links(model, anatomy, "visual") if any(robot.links[link].shapes.values())]
    for link in unseen:
        robot = robot.with_shapes(link, "visual", robot.shapes(link, "collision"))
    if unseen:
        notes.append(
            f"{robot.path.name} lacks the visual meshes of {len(unseen)} links, which are drawn as they collide."
        )
    return robot, notes


def _plain_shapes(model: RobotModel, anatomy: Anatomy) -> dict[str, list[Shape]]:
    """Return capsules for each link of a digit, and for the palm, as thick as the knuckles' spacing suggests."""
    root_from = _zero_pose(model)
    knuckles = anatomy.knuckles
    radius = _RADIUS_IN_SPACINGS * float(np.linalg.norm(np.diff(knuckles, axis=0), axis=1).mean())

    def capsule(link: str, start: Array, end: Array) -> list[Shape]:
        return capsule_shapes(apply(invert(root_from[link]), start), apply(invert(root_from[link]), end), radius)

    toward_wrist = 0.5 * (anatomy.root_from_palm[:3, 3] - knuckles.mean(0))
    shapes: dict[str, list[Shape]] = {anatomy.palm: []}
    for knuckle in knuckles:
        shapes[anatomy.palm] += capsule(anatomy.palm, knuckle, knuckle + toward_wrist)
    for finger in anatomy.fingers:
        points = [root_from[link][:3, 3] for link in (*finger.links, finger.tip)]
        points[-1] = points[-1] - 0.7 * radius * unit(points[-1] - points[-2])  # The round end then reaches the tip.
        for link, (start, end) in zip(finger.links, pairwise(points), strict=True):
            shapes[link] = capsule(link, start, end)
    return shapes


def _bare_links(model: RobotModel, anatomy: Anatomy, role: str) -> list[str]:
    """Return the links with a missing mesh, and the parts of the hand with no shape on them or on a fixed child."""
    shapes = [model.robot.shapes(link, role) for link in model.link_names]
    with_shapes = {model.carrier(link) for link, own in enumerate(shapes) if own}
    parts = {anatomy.palm, *(link for finger in anatomy.fingers for link in finger.links)}
    bare = []
    for link, name in enumerate(model.link_names):
        lacks_mesh = any(shape.missing for shape in shapes[link])
        is_shapeless_part = name in parts and model.carrier(link) not in with_shapes
        if lacks_mesh or is_shapeless_part:
            bare.append(name)
    return bare


def _zero_pose(model: RobotModel) -> dict[str, Array]:
    """Return `root_from_link` by name, with every joint at zero."""
    return dict(zip(model.link_names, model.link_transforms(np.zeros(len(model.joint_names))), strict=True))


def _palm_box(model: RobotModel, anatomy: Anatomy) -> Array:
    """Return the map into the palm link from a palm frame in which width and length are one."""
    width = np.linalg.norm(anatomy.knuckles[0] - anatomy.knuckles[-1])
    length = np.linalg.norm(anatomy.knuckles.mean(0) - anatomy.root_from_palm[:3, 3])
    return invert(_zero_pose(model)[anatomy.palm]) @ anatomy.root_from_palm @ np.diag([1.0, width, length, 1.0])


def _segments(model: RobotModel, finger: Finger) -> Iterator[Array]:
    """Yield, per link, the map into it from a frame with z on its joint's axis and the next joint at y = 1."""
    root_from = _zero_pose(model)
    for link, after in zip(finger.links, (*finger.links[1:], finger.tip), strict=True):
        if after in root_from:
            reach = (invert(root_from[link]) @ root_from[after])[:3, 3]
            frame = frame_along(model.joints[model.link_index(link) - 1].axis, reach)
            yield frame @ np.diag([1.0, reach @ frame[:3, 1], 1.0, 1.0])


def _lent_tip(model: RobotModel, finger: Finger, donor: RobotModel, twin: Finger) -> Array:
    """Return a tip for the finger's last link, placed relative to the link before it as the donor's tip is."""
    root_from = _zero_pose(model)
    donor_from = _zero_pose(donor)
    if len(finger.links) < 2:
        raise model.robot.error(f"lacks the tip link {finger.tip!r}. Add it, or name another in the profile.")
    root_from_unit = root_from[finger.links[-2]] @ list(_segments(model, finger))[-1]
    donor_from_unit = donor_from[twin.links[-2]] @ list(_segments(donor, twin))[-2]
    end_from_donor = invert(root_from[finger.links[-1]]) @ root_from_unit @ invert(donor_from_unit)
    return apply(end_from_donor, donor_from[twin.tip][:3, 3])
