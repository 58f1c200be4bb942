"""Find the arms, their flanges and their hands in a URDF, and say where a hand would be mounted."""

from __future__ import annotations

import contextlib
import math
from typing import NamedTuple

import numpy as np

from hand_retarget.core.errors import ConfigError, ModelError
from hand_retarget.core.sides import SIDES, Side, handedness_of
from hand_retarget.core.transforms import Array, apply, frame_along, invert, round_plainly, to_rpy
from hand_retarget.retargeting.arm.clearance import outermost
from hand_retarget.robot.arm.profile import Mount
from hand_retarget.robot.hand.anatomy import joint_axes
from hand_retarget.robot.hand.discovery import discover
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.humanoid.profile import AUTO, Capsule, find_body_profile
from hand_retarget.robot.model import RobotModel

FEWEST_JOINTS = 4
SHORTEST_ARM_M = 0.2
"""A branch that is shorter than this is a gripper's finger."""
STAND_IN_RADIUS_M = 0.05
"""The radius of a capsule that stands in for a missing mesh."""


class FoundArm(NamedTuple):
    """An arm that was found."""

    chain: list[int]  # The moving links from the root to the arm's last.
    has_hand: bool  # Whether a hand is fixed to the last.


def find_arms(model: RobotModel, side: Side | None) -> dict[Side, FoundArm]:
    """Return the robot's one arm, or of several limbs the two that start highest. Its left is toward +y."""
    origins = model.posed(model.neutral)[:, :3, 3]
    to_palms = _chains_to_palms(model)
    limbs = _limbs(model, origins, list(to_palms.values()))
    if not limbs:
        raise model.robot.error(
            f"has no chain of {FEWEST_JOINTS} joints that could be an arm. For a hand, leave --arm out."
        )

    if len(limbs) == 1:
        (limb,) = limbs
        hand_sides = [hand_side for hand_side, chain in to_palms.items() if chain == limb]
        if not hand_sides:
            return {side or "right": FoundArm(limb, has_hand=False)}
        if side not in (None, hand_sides[0]):
            raise model.robot.error(f"has a {hand_sides[0]} hand. Leave --side out.")
        return {hand_sides[0]: FoundArm(limb, has_hand=True)}

    def start_of(limb: list[int]) -> Array:
        """Return the origin of the first link that no other limb has."""
        own = [link for link in limb if sum(link in other for other in limbs) == 1]
        return np.asarray(origins[own[0]])

    highest = sorted(limbs, key=lambda limb: -start_of(limb)[2])[:2]
    left_first = sorted(highest, key=lambda limb: -start_of(limb)[1])
    arms = {}
    for arm_side, limb in zip(SIDES, left_first, strict=True):
        if side in (None, arm_side):
            arms[arm_side] = FoundArm(limb, has_hand=limb in to_palms.values())
    return arms


def _chains_to_palms(model: RobotModel) -> dict[Side, list[int]]:
    """Return the moving links from the root to each hand that the robot has."""
    chains = {}
    for side in SIDES:
        with contextlib.suppress(ModelError):
            palm = discover(model, side).naming.palm
            chains[side] = model.chain(model.link_index(palm))
    return chains


def _limbs(model: RobotModel, origins: Array, to_palms: list[list[int]]) -> list[list[int]]:
    """Return every chain from the root that is long enough for an arm, without any hand's or gripper's fingers."""
    limbs = []
    for end in filter(model.is_end, range(len(model.link_names))):
        limb = _without_gripper(model, end, origins)
        to_its_palm = [chain for chain in to_palms if chain and chain[-1] in limb]
        if to_its_palm:
            limb = to_its_palm[0]
        if len(limb) >= FEWEST_JOINTS and limb not in limbs:
            limbs.append(limb)
    return limbs


def _without_gripper(model: RobotModel, end: int, origins: Array) -> list[int]:
    """Return the chain to a link, less a gripper's finger: the short branch after the last fork."""
    chain = model.chain(end)
    for place in range(FEWEST_JOINTS, len(chain)):
        onward = [model.chain(link) for link in model.beyond(chain[place - 1])]
        branches = {other[place] for other in onward if len(other) > place}
        if len(branches) > 1 and np.linalg.norm(origins[end] - origins[chain[place]]) < SHORTEST_ARM_M:
            return chain[:place]
    return chain


def find_flange(model: RobotModel, last: int) -> str:
    """Return the bare frame that is fixed farthest from an arm's last joint, best with its z on that joint's axis."""
    root_from = model.posed(model.neutral)
    axis = joint_axes(model, root_from)[last]

    def is_bare(link: int) -> bool:
        """Return whether no joint and no shape lies between the last joint and a link."""
        path = model.ancestors(link)[len(model.ancestors(last)) :]
        return not any(model.moving[step] or model.robot.shapes(model.link_names[step], "collision") for step in path)

    def rank(link: int) -> tuple[bool, float]:
        is_aligned = abs(root_from[link, :3, 2] @ axis) > 0.99
        distance_m = np.linalg.norm(root_from[link, :3, 3] - root_from[last, :3, 3])
        return is_aligned, round(float(distance_m), 4)

    return model.link_names[max(filter(is_bare, model.beyond(last)), key=rank)]


def find_mount(model: RobotModel, arm: FoundArm, flange: str, hand: RobotHand, capsules: list[Capsule] | None) -> Mount:
    """Put a hand's heel on the end of an arm. `capsules` stand in for the last link's shapes, if it has such."""
    root_from = model.posed(model.neutral)
    last = arm.chain[-1]
    root_from_flange = root_from[model.link_index(flange)]
    end = root_from_flange[:3, 3]
    if capsules:
        outline = np.array([(capsule.start, capsule.end) for capsule in capsules]).reshape(-1, 3)
    else:
        shapes = model.robot.shapes(model.link_names[last], "collision")
        outline = outermost([shape for shape in shapes if not shape.missing])
    points = np.vstack([apply(root_from[last], outline), end])
    forward = _pointing_direction(model, arm, root_from, points)

    # A frame of its own marks the flange's face. Otherwise the face is the far end of the last link.
    is_marked = flange != model.link_names[last]
    face_m = 0.0 if is_marked else ((points - end) @ forward).max()
    wrist = end + (face_m - _heel_m(hand)) * forward
    is_level = abs(forward[2]) < 0.7
    toward_y = (0.0, 0.0, handedness_of(hand.side)) if is_level else (0.0, 1.0, 0.0)  # A level hand has its thumb up.
    return as_mount(invert(root_from_flange) @ frame_along(forward, toward_y, wrist))


def _pointing_direction(model: RobotModel, arm: FoundArm, root_from: Array, points: Array) -> Array:
    """Return the way that an arm's end points, given points on its last link.

    That is along the last joint's axis, unless the link sticks out across it, as a humanoid's wrist or forearm does.
    """
    last = arm.chain[-1]
    origins = root_from[:, :3, 3]
    axis = joint_axes(model, root_from)[last]
    centre = points.mean(axis=0)
    outward = centre - origins[last]
    if len(points) == 1 and np.allclose(outward, 0.0):  # The last link has no shape, so the forearm shows the way.
        outward = origins[last] - origins[arm.chain[-4]]
    along_m = axis @ (centre - origins[arm.chain[-2]])
    across_m = np.linalg.norm(np.cross(outward, axis))
    if across_m <= max(min(0.04, 4 * abs(along_m)), abs(outward @ axis)):
        return np.asarray(axis * np.sign(along_m))

    in_link = root_from[last, :3, :3].T @ outward
    nearest_axis = np.abs(in_link).argmax()
    return np.asarray(root_from[last, :3, nearest_axis] * np.sign(in_link[nearest_axis]))


def _heel_m(hand: RobotHand) -> float:
    """Return the least z of the open hand in its palm frame, or zero if nothing lies behind the wrist."""
    model = hand.model
    palm_from = invert(hand.anatomy.root_from_palm) @ model.posed(hand.opened)
    heel_m = 0.0
    for link, name in enumerate(model.link_names):
        points = apply(palm_from[link], outermost(model.robot.shapes(name, "collision")))
        heel_m = min(heel_m, points[:, 2].min(initial=0.0))
    return heel_m


def as_mount(flange_from_palm: Array) -> Mount:
    """Return a transform in round numbers."""
    xyz = round_plainly(flange_from_palm[:3, 3], 4)
    rpy = round_plainly(to_rpy(flange_from_palm), 5)
    return Mount.parse({"xyz": xyz, "rpy": rpy})


def stand_in_shapes(model: RobotModel, arms: list[FoundArm]) -> tuple[dict[str, list[Capsule]], str]:
    """Return capsules for the links whose collision meshes are missing, and a warning about them if there are any."""
    of_hands = {link for arm in arms for link in model.beyond(arm.chain[-1])[1:]}
    bare = []
    for link, name in enumerate(model.link_names):
        if link not in of_hands and any(shape.missing for shape in model.robot.shapes(name, "collision")):
            bare.append(name)
    if not bare:
        return {}, ""

    shapes: dict[str, list[Capsule]] = {name: [] for name in bare}
    with contextlib.suppress(ConfigError):  # Most arms are no shipped humanoid's.
        humanoid, profile, _ = find_body_profile(AUTO, model.robot.path)
        if all(_spans(capsules, _joints_on(model, name)) for name, capsules in profile.shapes.items()):
            return shapes | profile.shapes, f"The shapes are the rough capsules of the shipped {humanoid} profile."
    for name in bare:
        for joint in _joints_on(model, name):
            shapes[name].append(Capsule(start=(0, 0, 0), end=joint.round(4).tolist(), radius=STAND_IN_RADIUS_M))
    return shapes, "Collision meshes are missing, so the shapes are guessed from the joints. Correct them."


def _spans(capsules: list[Capsule], joints: list[Array]) -> bool:
    """Return whether a limb's capsule is about as long as the limb, as it is not on a robot of another size."""
    is_limb = len(capsules) == 1 and len(joints) == 1
    if not is_limb:
        return True
    return math.dist(capsules[0].start, capsules[0].end) > 0.65 * math.hypot(*joints[0]) - 0.02


def _joints_on(model: RobotModel, link: str) -> list[Array]:
    """Return where the joints on a link are, but for those close to its own."""
    model.check_links([link])
    places = [joint.parent_from_joint[:3, 3] for joint in model.joints if joint.parent == link]
    return [place for place in places if np.linalg.norm(place) > STAND_IN_RADIUS_M]
