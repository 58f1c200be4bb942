"""Where a model's palm and fingers are: found by name, then measured."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hand_retarget.robot.model import RobotModel
from hand_retarget.robot.profile import FINGER_NAMES, Profile, Side
from hand_retarget.robot.transforms import Array, frame_along
from hand_retarget.robot.urdf import Urdf


@dataclass(frozen=True)
class Finger:
    """A finger's moving links, from the palm outward, and the link that marks its tip."""

    links: tuple[str, ...]
    tip: str


@dataclass(frozen=True, eq=False)
class Anatomy:
    """The parts of a hand. Fingers come thumb first.

    The palm frame is built as the human's is: its origin is the wrist, z points at the middle of the knuckles, and x
    out of the palm. So y points to the thumb of a right hand, and fingers on both sides curl about +y.
    """

    palm: str
    fingers: tuple[Finger, ...]
    root_from_palm: Array
    knuckles: Array
    """One for each finger but the thumb, in the root's frame, index first."""


def find_anatomy(model: RobotModel, profile: Profile, side: Side) -> Anatomy:
    """Return the parts of a model, by the first of the profile's namings that fits it."""
    palm, ends, tips = _link_names(model.urdf, profile, side)
    chains = [model.chain(model.link_index(end)) for end in ends]
    for end, chain in zip(ends, chains, strict=True):
        if not chain:
            raise model.urdf.error(f"no joint moves the finger link {end!r}. Name a link that moves in the profile.")
    origins = model.link_transforms(np.zeros(len(model.joint_names)))[:, :3, 3]
    wrist, knuckles = origins[model.link_index(palm)], origins[[chain[0] for chain in chains[1:]]]
    across = (knuckles[0] - knuckles[-1]) * (1.0 if side == "right" else -1.0)
    forward = knuckles.mean(0) - wrist
    if np.linalg.norm(np.cross(across, forward)) < 1e-6:
        raise model.urdf.error("the palm link and the knuckles span no palm. Check the profile's links.")
    fingers = (
        Finger(tuple(model.link_names[link] for link in chain), tip) for chain, tip in zip(chains, tips, strict=True)
    )
    return Anatomy(palm, tuple(fingers), frame_along(forward, across, wrist), knuckles)


def fix_wrist(model: RobotModel, profile: Profile, side: Side) -> list[str]:
    """Amend `model.urdf` so that no joint moves the palm, and return the names of those that did."""
    palm = model.link_index(_link_names(model.urdf, profile, side)[0])
    names = [model.joints[link - 1].name for link in model.chain(palm)]
    for joint in model.urdf.root.findall("joint"):
        if joint.get("name") in names:
            joint.set("type", "fixed")
    return names


def _link_names(urdf: Urdf, profile: Profile, side: Side) -> tuple[str, list[str], list[str]]:
    """Return the names of the palm, of each finger's last link and of each tip."""
    lacking = []
    for naming in profile.namings:
        for prefix in naming.prefixes.get(side, ()):
            fingers = [naming.fingers[name] for name in FINGER_NAMES if name in naming.fingers]
            palm, ends = prefix + naming.palm, [prefix + finger.end for finger in fingers]
            lacking.append([link for link in (palm, *ends) if link not in urdf.links])
            if not lacking[-1]:
                return palm, ends, [prefix + finger.tip for finger in fingers]
    raise urdf.error(
        f"is not a {side} hand of this profile: it lacks the links {min(lacking, key=len, default=[])}. "
        f"Check the side, or name its links in a profile. It has: {', '.join(urdf.links)}."
    )
