"""Capsules for an arm's links that have no collision shapes of their own."""

from __future__ import annotations

import contextlib
import math

import numpy as np

from hand_retarget.core.errors import ConfigError
from hand_retarget.core.transforms import Array
from hand_retarget.profiles.arms.limbs import FoundArm
from hand_retarget.retargeting.arm.clearance import BARE_M, outermost
from hand_retarget.robot.geometry.capsules import hull_capsules
from hand_retarget.robot.humanoid.profile import AUTO, Capsule, find_body_profile
from hand_retarget.robot.model import RobotModel

STAND_IN_RADIUS_M = 0.05
"""The radius of a capsule that stands in for a missing mesh."""


def stand_in_shapes(model: RobotModel, arms: list[FoundArm]) -> tuple[dict[str, list[Capsule]], str]:
    """Return capsules for the links that lack collision shapes, and a warning if any had to be guessed."""
    robot = model.robot
    of_hands = {link for arm in arms for link in model.beyond(arm.chain[-1])[1:]}
    names = [name for link, name in enumerate(model.link_names) if link not in of_hands]
    has_any = any(robot.shapes(name, "collision") for name in names)

    shapes: dict[str, list[Capsule]] = {}
    bare = []
    for name in names:
        is_missing = any(shape.missing for shape in robot.shapes(name, "collision"))
        if has_any and not is_missing:
            continue
        visuals = robot.shapes(name, "visual")
        if visuals and not any(shape.missing for shape in visuals):
            shapes[name] = [_as_capsule(row) for row in hull_capsules(outermost(visuals), BARE_M)]
        elif is_missing or visuals:
            bare.append(name)
    if not bare:
        return shapes, ""

    shapes |= {name: [] for name in bare}
    with contextlib.suppress(ConfigError):  # Most arms are no shipped humanoid's.
        humanoid, profile, _ = find_body_profile(AUTO, robot.path)
        if all(_spans(capsules, _joints_on(model, name)) for name, capsules in profile.shapes.items()):
            shapes |= profile.shapes
            for last in (model.link_names[arm.chain[-1]] for arm in arms):
                shapes[last] = _up_to_the_hand(model, last, shapes.get(last, []))
            return shapes, f"The shapes are the rough capsules of the shipped {humanoid} profile."
    for name in bare:
        for joint in _joints_on(model, name):
            shapes[name].append(Capsule(start=(0, 0, 0), end=joint.round(4).tolist(), radius=STAND_IN_RADIUS_M))
    return shapes, "Collision meshes are missing, so the shapes are guessed from the joints. Correct them."


def _as_capsule(row: Array) -> Capsule:
    numbers = row.round(4).tolist()
    return Capsule(start=numbers[:3], end=numbers[3:6], radius=max(numbers[6], BARE_M))


def _up_to_the_hand(model: RobotModel, link: str, capsules: list[Capsule]) -> list[Capsule]:
    """A humanoid's capsules on an arm's last link cover the maker's dummy hand too. An arm's hand has its own."""
    places = _joint_places(model, link)
    if not (places and capsules):
        return capsules
    hand_begins = min(places, key=lambda place: math.hypot(*place))
    radius_m = min(capsule.radius for capsule in capsules)
    return [Capsule(start=(0, 0, 0), end=hand_begins.round(4).tolist(), radius=radius_m)]


def _spans(capsules: list[Capsule], joints: list[Array]) -> bool:
    """Return whether a limb's capsule is about as long as the limb, as it is not on a robot of another size."""
    is_limb = len(capsules) == 1 and len(joints) == 1
    if not is_limb:
        return True
    return math.dist(capsules[0].start, capsules[0].end) > 0.65 * math.hypot(*joints[0]) - 0.02


def _joints_on(model: RobotModel, link: str) -> list[Array]:
    """Return where the joints on a link are, but for those close to its own."""
    model.check_links([link])
    return [place for place in _joint_places(model, link) if np.linalg.norm(place) > STAND_IN_RADIUS_M]


def _joint_places(model: RobotModel, link: str) -> list[Array]:
    return [joint.parent_from_joint[:3, 3] for joint in model.joints if joint.parent == link]
