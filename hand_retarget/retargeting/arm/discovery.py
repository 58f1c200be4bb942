"""Find the arms, their flanges and their hands in a URDF, and say where a hand would be mounted."""

from __future__ import annotations

import contextlib
import math
from typing import NamedTuple

import numpy as np

from hand_retarget.core.errors import ConfigError, ModelError
from hand_retarget.core.sides import SIDES, Side
from hand_retarget.core.transforms import Array, apply, frame_along, invert, to_rpy
from hand_retarget.retargeting.arm.clearance import outermost
from hand_retarget.robot.arm.profile import Mount
from hand_retarget.robot.hand.anatomy import joint_axes
from hand_retarget.robot.hand.discovery import discover
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.humanoid.profile import Capsule, find_body_profile
from hand_retarget.robot.model import RobotModel

FEWEST_JOINTS = 4
SHORTEST_ARM_M = 0.2
STAND_IN_RADIUS_M = 0.05


class FoundArm(NamedTuple):
    """`chain` has the moving links from the root to the arm's last. If it `has_hand`, that is fixed to the last."""

    chain: list[int]
    has_hand: bool


def find_arms(model: RobotModel, side: Side | None) -> dict[Side, FoundArm]:
    """Return the robot's one arm, or of several limbs the two that start highest. Its left is toward +y."""
    origins = model.link_transforms(model.expand(model.neutral))[:, :3, 3]
    palms = {}
    for one in SIDES:
        with contextlib.suppress(ModelError):
            palms[one] = model.chain(model.link_index(discover(model, one).naming.palm))
    limbs = [
        _without_gripper(model, link, origins)
        for link in np.flatnonzero(model.moving).tolist()
        if not model.moving[model.beyond(link)[1:]].any()
    ]
    limbs = [next((palm for palm in palms.values() if palm and palm[-1] in limb), limb) for limb in limbs]
    limbs = [list(limb) for limb in dict.fromkeys(map(tuple, limbs)) if len(limb) >= FEWEST_JOINTS]
    if not limbs:
        raise model.robot.error(
            f"has no chain of {FEWEST_JOINTS} joints that could be an arm. For a hand, leave --arm out."
        )

    def start(limb: list[int]) -> Array:
        return np.asarray(origins[next(link for link in limb if sum(link in other for other in limbs) == 1)])

    limbs = sorted(sorted(limbs, key=lambda limb: -start(limb)[2])[:2], key=lambda limb: -start(limb)[1])
    if len(limbs) == 2:
        return {
            one: FoundArm(limb, limb in palms.values())
            for one, limb in zip(SIDES, limbs, strict=True)
            if side in (None, one)
        }
    own = next((one for one, palm in palms.items() if palm == limbs[0]), None)
    if own and side not in (None, own):
        raise model.robot.error(f"has a {own} hand. Leave --side out.")
    return {own or side or "right": FoundArm(limbs[0], bool(own))}


def _without_gripper(model: RobotModel, end: int, origins: Array) -> list[int]:
    """Return the chain to a link, less a gripper's finger: the short branch after the last fork."""
    chain = model.chain(end)
    for place, link in enumerate(chain[FEWEST_JOINTS - 1 : -1], FEWEST_JOINTS):
        branches = {model.chain(one)[place] for one in model.beyond(link) if len(model.chain(one)) > place}
        if len(branches) > 1 and np.linalg.norm(origins[end] - origins[chain[place]]) < SHORTEST_ARM_M:
            return chain[:place]
    return chain


def find_flange(model: RobotModel, last: int) -> str:
    """Return the bare frame that is fixed farthest from an arm's last joint, best with its z on that joint's axis."""
    root_from = model.link_transforms(model.expand(model.neutral))
    axis = joint_axes(model, root_from)[last]

    def is_bare(link: int) -> bool:
        path = model.ancestors(link)[len(model.ancestors(last)) :]
        return not any(model.moving[one] or model.robot.shapes(model.link_names[one], "collision") for one in path)

    def rank(link: int) -> tuple[bool, float]:
        return abs(root_from[link, :3, 2] @ axis) > 0.99, round(
            float(np.linalg.norm(root_from[link, :3, 3] - root_from[last, :3, 3])), 4
        )

    return model.link_names[max(filter(is_bare, model.beyond(last)), key=rank)]


def find_mount(model: RobotModel, arm: FoundArm, flange: str, hand: RobotHand, capsules: list[Capsule] | None) -> Mount:
    """Put a hand's heel on the end of an arm. It points along the last joint's axis, or a humanoid's forearm."""
    root_from = model.link_transforms(model.expand(model.neutral))
    last = arm.chain[-1]
    origins = root_from[:, :3, 3]
    end = root_from[model.link_index(flange)]
    shapes = [shape for shape in model.robot.shapes(model.link_names[last], "collision") if not shape.missing]
    ends = [point for one in capsules for point in (one.start, one.end)] if capsules else outermost(shapes)
    points = np.vstack([apply(root_from[last], np.reshape(ends, (-1, 3))), end[:3, 3]])
    outward = points.mean(axis=0) - origins[last]
    axis = joint_axes(model, root_from)[last]
    if len(points) == 1 and np.allclose(outward, 0.0):  # The last link has no shape, so the forearm shows the way.
        outward = origins[last] - origins[arm.chain[-4]]
    along_m = axis @ (points.mean(axis=0) - origins[arm.chain[-2]])
    if np.linalg.norm(np.cross(outward, axis)) > max(min(0.04, 4 * abs(along_m)), abs(outward @ axis)):
        along = root_from[last, :3, :3].T @ outward
        forward = root_from[last, :3, np.abs(along).argmax()] * np.sign(along[np.abs(along).argmax()])
    else:
        forward = axis * np.sign(along_m)
    is_marked = flange != model.link_names[last]
    beyond_m = 0.0 if is_marked else ((points - end[:3, 3]) @ forward).max()
    palm_from = invert(hand.anatomy.root_from_palm) @ hand.model.link_transforms(hand.model.expand(hand.opened))
    parts = (
        apply(palm_from[link], outermost(hand.model.robot.shapes(name, "collision")))
        for link, name in enumerate(hand.model.link_names)
    )
    heel_m = min(part[:, 2].min(initial=0.0) for part in parts)
    thumb_up = np.array([0.0, 0.0, 1.0 if hand.side == "right" else -1.0])
    palm = frame_along(
        forward, thumb_up if abs(forward[2]) < 0.7 else (0, 1, 0), end[:3, 3] + (beyond_m - heel_m) * forward
    )
    return as_mount(invert(end) @ palm)


def as_mount(flange_from_palm: Array) -> Mount:
    """Return a transform in round numbers."""
    return Mount(
        xyz=(flange_from_palm[:3, 3].round(4) + 0.0).tolist(),
        rpy=(np.round(to_rpy(flange_from_palm), 5) + 0.0).tolist(),
    )


def stand_in_shapes(model: RobotModel, arms: list[FoundArm]) -> tuple[dict[str, list[Capsule]], str]:
    """Return capsules for the links whose collision meshes are missing, and a warning about them if there are any."""
    of_hands = {link for arm in arms for link in model.beyond(arm.chain[-1])[1:]}
    bare = {
        link: name
        for link, name in enumerate(model.link_names)
        if link not in of_hands and any(shape.missing for shape in model.robot.shapes(name, "collision"))
    }
    ends = {name: _joints_on(model, link) for link, name in bare.items()}
    with contextlib.suppress(ConfigError):
        humanoid, profile, _ = find_body_profile("auto", model.robot.path)
        if bare and all(_spans(own, _joints_on(model, model.link_index(name))) for name, own in profile.shapes.items()):
            note = f"The shapes are the rough capsules of the shipped {humanoid} profile."
            return {name: [] for name in ends} | profile.shapes, note
    shapes = {
        name: [Capsule(start=(0, 0, 0), end=end.round(4).tolist(), radius=STAND_IN_RADIUS_M) for end in own]
        for name, own in ends.items()
    }
    return shapes, "Collision meshes are missing, so the shapes are guessed from the joints. Correct them." * bool(bare)


def _spans(capsules: list[Capsule], joints: list[Array]) -> bool:
    """Return whether a limb's capsule is about as long as the limb, as it is not on a robot of another size."""
    is_limb = len(capsules) == len(joints) == 1
    return not is_limb or math.dist(capsules[0].start, capsules[0].end) > 0.65 * math.hypot(*joints[0]) - 0.02


def _joints_on(model: RobotModel, link: int) -> list[Array]:
    """Return where the joints on a link are, but for those close to its own."""
    places = (model.joints[child - 1].parent_from_joint[:3, 3] for child in np.flatnonzero(model.parents == link))
    return [place for place in places if np.linalg.norm(place) > STAND_IN_RADIUS_M]
