"""Find a robot's arms: the chains of joints that end at a hand, a gripper or a bare flange."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hand_retarget.core.errors import ConfigError, ModelError
from hand_retarget.core.sides import SIDES, Side
from hand_retarget.core.transforms import Array, apply, unit
from hand_retarget.robot.hand.anatomy import joint_axes
from hand_retarget.robot.hand.discovery import find_hands
from hand_retarget.robot.model import RobotModel
from hand_retarget.robot.named_sides import named_side

FEWEST_JOINTS = 4
SHORTEST_ARM_M = 0.2
"""A branch that is shorter than this is a gripper's finger."""
SAME_PLACE_M = 0.02
"""Two arms whose starts differ by less than this are equally high, or equally far to the left."""
_GRIPPER_WORDS = re.compile("grip|jaw|finger|claw", re.IGNORECASE)
_WRIST_WORDS = re.compile("wrist|roll|pitch|yaw|rot|twist|base|mount", re.IGNORECASE)
_LONGEST_JAW_STROKE_M = 0.12
_WIDEST_JAW_SWING_RAD = 3.0
_SHORTEST_FIXED_JAW_M = 0.045
"""A wrist's own housing reaches about this far beyond its axis."""


class FoundArm(NamedTuple):
    """An arm that was found."""

    chain: list[int]  # The moving links from the root to the arm's last.
    has_hand: bool  # Whether a hand is fixed to the last.
    flange: str | None = None  # The flange, if the user named it.


def find_arms(model: RobotModel, side: Side | None, flanges: Sequence[str] = ()) -> dict[Side, FoundArm]:
    """Return the robot's one arm, or of several limbs the two that start highest.

    Args:
        model: The robot.
        side: The side that a single arm gets, if it has no hand that says otherwise.
        flanges: The links at which the arms end, if they are not to be found.

    Returns:
        The arms, with the left first.
    """
    to_palms = _chains_to_palms(model, side)
    if flanges:
        chains = _chains_to_flanges(model, flanges)
        arms = [FoundArm(chain, tuple(chain) in to_palms, name) for chain, name in zip(chains, flanges, strict=True)]
    else:
        arms = [FoundArm(chain, tuple(chain) in to_palms) for chain in _highest(model, _limbs(model, list(to_palms)))]
    if len(arms) == 2:
        return dict(zip(SIDES, _left_first(model, arms), strict=True))

    (arm,) = arms
    hand_side = to_palms.get(tuple(arm.chain))
    if side and hand_side and side != hand_side:
        raise model.robot.error(f"has a {hand_side} hand. Leave --side out.")
    return {side or hand_side or "right": arm}


def own_links(chain: list[int], chains: Sequence[list[int]]) -> list[int]:
    """Return the links of one of some chains that no other has, as a waist's are had by both arms."""
    return [link for link in chain if sum(link in other for other in chains) == 1]


def _chains_to_palms(model: RobotModel, side: Side | None) -> dict[tuple[int, ...], Side]:
    """Return the moving links from the root to each hand that the robot has, with that hand's side."""
    for stated_side in (side, "right"):  # A lone arm is the right one, unless something says otherwise.
        with contextlib.suppress(ModelError):  # What is no hand is a gripper.
            hands = find_hands(model, stated_side)
            return {tuple(model.chain(model.link_index(hand.naming.palm))): hand.side for hand in hands}
    return {}


def _chains_to_flanges(model: RobotModel, flanges: Sequence[str]) -> list[list[int]]:
    chains = [model.chain(model.link_index(name)) for name in flanges]
    if len(chains) > 2 or any(len(own_links(chain, chains)) < FEWEST_JOINTS for chain in chains):
        raise ConfigError(f"Each --flange, of at most two, must end another arm of {FEWEST_JOINTS} joints or more.")
    return chains


def _limbs(model: RobotModel, to_palms: list[tuple[int, ...]]) -> list[list[int]]:
    """Return every chain from the root that is long enough for an arm, without any hand's or gripper's fingers."""
    root_from = model.posed(model.neutral)
    limbs = []
    for end in filter(model.is_end, range(len(model.link_names))):
        limb = model.chain(end)
        to_its_palm = [chain for chain in to_palms if chain and chain[-1] in limb]
        limb = list(to_its_palm[0]) if to_its_palm else _without_gripper(model, limb, root_from)
        if len(limb) >= FEWEST_JOINTS and limb not in limbs:
            limbs.append(limb)
    if not limbs:
        raise model.robot.error(
            f"has no chain of {FEWEST_JOINTS} joints that could be an arm. For a hand, leave --arm out."
        )
    # A short branch half way up an arm, such as a balancer's or a camera's, leaves the start of that arm.
    return [limb for limb in limbs if own_links(limb, limbs)]


def _without_gripper(model: RobotModel, chain: list[int], root_from: Array) -> list[int]:
    """Return a chain less a gripper's finger, which is a short branch after a fork, or else less a single jaw."""
    origins = root_from[:, :3, 3]
    for place in range(FEWEST_JOINTS, len(chain)):
        onward = [model.chain(link) for link in model.beyond(chain[place - 1])]
        branches = {other[place] for other in onward if len(other) > place}
        if len(branches) > 1 and np.linalg.norm(origins[chain[-1]] - origins[chain[place]]) < SHORTEST_ARM_M:
            return chain[:place]
    while len(chain) > 1 and _is_jaw(model, chain[-1], chain[-2], root_from):
        chain = chain[:-1]
    return chain


def _is_jaw(model: RobotModel, link: int, before: int, root_from: Array) -> bool:
    """Return whether the last link of a chain is a gripper's moving jaw, by its joint's name or by how it moves."""
    joint = model.joints[link - 1]
    if _GRIPPER_WORDS.search(joint.name) and not _WRIST_WORDS.search(joint.name):
        return True
    axes = joint_axes(model, root_from)
    if abs(axes[link] @ axes[before]) > 0.9 and joint.kind == "prismatic":  # Such as a SCARA's quill.
        return False
    travel = joint.upper - joint.lower
    if joint.kind == "prismatic":
        return travel < _LONGEST_JAW_STROKE_M
    return travel < _WIDEST_JAW_SWING_RAD and _has_fixed_jaw(model, link, before, root_from)


def _has_fixed_jaw(model: RobotModel, link: int, before: int, root_from: Array) -> bool:
    """Return whether a link swings beside a part of the link before it that reaches about as far beyond the hinge."""
    hinge = root_from[link, :3, 3]
    axis = joint_axes(model, root_from)[link]

    def from_axis(points: Array) -> Array:
        offsets = points - hinge
        return offsets - np.outer(offsets @ axis, axis)

    moving = from_axis(_points_moving_with(model, link, root_from))
    length_m = np.linalg.norm(moving, axis=1).max()
    middle = (moving.min(axis=0) + moving.max(axis=0)) / 2
    if np.linalg.norm(middle) <= 0.25 * length_m:  # It lies around its axis, as a flange does.
        return False
    fixed = from_axis(_points_moving_with(model, before, root_from))
    reaches_m = np.linalg.norm(fixed, axis=1)
    onward = -unit(from_axis(root_from[[before], :3, 3])[0])
    is_ahead = fixed @ onward > 0.3 * reaches_m
    return bool(reaches_m[is_ahead].max(initial=0.0) > max(0.7 * length_m, _SHORTEST_FIXED_JAW_M))


def _points_moving_with(model: RobotModel, body: int, root_from: Array) -> Array:
    """Return the origins and the shapes' vertices of a moving link and all that is fixed to it."""
    points = []
    for link in model.beyond(body):
        if model.carrier(link) != body:
            continue
        name = model.link_names[link]
        shapes = model.robot.shapes(name, "collision") or model.robot.shapes(name, "visual")
        points.append(root_from[link, :3, 3])
        points += [apply(root_from[link], shape.vertices()) for shape in shapes if not shape.missing]
    return np.vstack(points)


def _starts(model: RobotModel, chains: list[list[int]]) -> Array:
    """Return (chains, 3): the origin of each one's first link that no other has."""
    firsts = [own_links(chain, chains)[0] for chain in chains]
    return model.posed(model.neutral)[firsts, :3, 3]


def _highest(model: RobotModel, limbs: list[list[int]]) -> list[list[int]]:
    """Return the two limbs that start highest. The others are legs."""
    if len(limbs) <= 2:
        return limbs
    heights_m = _starts(model, limbs)[:, 2]
    first, second, third = np.argsort(-heights_m)[:3]
    are_level = heights_m[first] - heights_m[second] < SAME_PLACE_M
    if not are_level or heights_m[second] - heights_m[third] < SAME_PLACE_M:
        ends = ", ".join(model.link_names[limb[-1]] for limb in limbs)
        raise model.robot.error(f"has {len(limbs)} limbs, ending at {ends}. Choose one or two by --flange LINK.")
    return [limbs[first], limbs[second]]


def _left_first(model: RobotModel, arms: list[FoundArm]) -> list[FoundArm]:
    """Order two arms by their joints' names, or else as the user named their flanges, or else with +y on the left."""
    chains = [arm.chain for arm in arms]
    named = [named_side(model.joints[link - 1].name for link in own_links(chain, chains)) for chain in chains]
    if named[0] != named[1]:
        is_ordered = named[0] == "left" or named[1] == "right"
        return arms if is_ordered else arms[::-1]
    if arms[0].flange:
        return arms
    first, second = _starts(model, chains)
    if abs(first[1] - second[1]) < SAME_PLACE_M:
        ends = " and ".join(model.link_names[chain[-1]] for chain in chains)
        raise model.robot.error(
            f"has arms that end at {ends}, and neither their names nor their places say which is the left. "
            "Give --flange LINK for the left, and again for the right."
        )
    return arms if first[1] > second[1] else arms[::-1]
