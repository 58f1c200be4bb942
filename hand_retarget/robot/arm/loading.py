"""Load a robot with one arm or two: its whole model, its arms alone, and its hands."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hand_retarget.core.errors import ConfigError, unknown_choice
from hand_retarget.core.sides import Side
from hand_retarget.core.transforms import Array, apply, from_xyz_rpy, invert
from hand_retarget.robot.arm.limits import arm_limits
from hand_retarget.robot.arm.profile import Arm, ArmProfile, find_arm_profile
from hand_retarget.robot.description.robot_description import Joint, RobotDescription
from hand_retarget.robot.description.shapes import capsule_shapes
from hand_retarget.robot.description.urdf import read_urdf
from hand_retarget.robot.hand.loading import RobotHand, load_hand
from hand_retarget.robot.hand.profile import load_profile, shipped_profiles
from hand_retarget.robot.limits import JointLimits
from hand_retarget.robot.model import RobotModel

STEM_RADIUS_M = 0.014


class CarriedHand(NamedTuple):
    """A hand on its arm. `robot` and `urdf` load it by itself, and `prefix` is put before its joints' names."""

    hand: RobotHand
    robot: str
    urdf: Path | None
    flange: str
    flange_from_root: Array
    prefix: str

    @property
    def flange_from_palm(self) -> Array:
        return self.flange_from_root @ self.hand.anatomy.root_from_palm


@dataclass(frozen=True, eq=False)
class ArmRobot:
    """`model` has every joint. `arms` lacks the hands, and only the joints of the profile's `home` move in it."""

    name: str
    profile: ArmProfile
    model: RobotModel
    arms: RobotModel
    hands: dict[Side, CarriedHand]
    home: Array
    """A value for each driven joint of `arms`."""
    limits: JointLimits
    notes: tuple[str, ...]

    @property
    def speeds(self) -> Array:
        """The limits of those joints' speeds."""
        return self.limits.speed

    def motors(self, side: Side) -> list[int]:
        """Return the driven joints that move a side's flange, from the root outward."""
        chain = self.arms.chain(self.arms.link_index(self.hands[side].flange))
        return list(dict.fromkeys(int(self.arms.driver[self.arms.joint_index(link)]) for link in chain))

    def own_motors(self, side: Side) -> list[int]:
        """Return those that move no other flange, as a waist does."""
        shared = {motor for other in self.hands if other != side for motor in self.motors(other)}
        return [motor for motor in self.motors(side) if motor not in shared]

    def joint_origins(self, motors: list[int], driven: Array) -> Array:
        """Return (..., motors, 3): where some driven joints are."""
        arms = self.arms
        links = [1 + [joint.name for joint in arms.joints].index(arms.driven_names[motor]) for motor in motors]
        return arms.link_transforms(arms.expand(driven))[..., :3, 3][..., links, :]

    def flange(self, side: Side, driven: Array) -> Array:
        """Return (..., 4, 4): `root_from_flange`."""
        return self.arms.link_transforms(self.arms.expand(driven))[
            ..., self.arms.link_index(self.hands[side].flange), :, :
        ]


def load_arms(
    robot: str | os.PathLike[str],
    urdf: str | os.PathLike[str] | None = None,
    joint_limits: str | os.PathLike[str] | None = None,
) -> ArmRobot:
    """Return the robot of a profile. `urdf` and `joint_limits` take the place of the profile's own."""
    name, folder, profile = find_arm_profile(robot)
    files = {"urdf": urdf, "joint_limits": joint_limits}
    given = {key: Path(file).expanduser().absolute() for key, file in files.items() if file}
    return assemble(name, folder, profile.model_copy(update=given))


def assemble(name: str, folder: Path, profile: ArmProfile) -> ArmRobot:
    """Return the robot of a profile's content."""
    given = RobotModel(read_urdf(folder / profile.urdf))
    named = {*profile.home, *profile.speeds, *profile.accelerations, *profile.jerks}
    for joint in named.difference(given.driven_names):
        raise ConfigError(f"{name}: {unknown_choice('driven joint', joint, given.driven_names)}")
    whole, notes = _with_usable_shapes(given, profile)
    hands: dict[Side, CarriedHand] = {}
    of_hands: set[str] = set()
    for side, arm in profile.arms.items():
        hands[side] = carried = _carried_hand(given, side, arm, folder, f"{side}_" * (len(profile.arms) > 1))
        links = carried.hand.model.robot.links
        if arm.mount:
            whole, added = _mounted(_without_tool(RobotModel(whole), arm.flange), carried)
            of_hands |= added
        else:
            of_hands |= links.keys() - {
                given.link_names[link] for link in given.ancestors(given.link_index(arm.flange))
            }
    model = RobotModel(whole)
    still = [joint.name for joint in model.moving_joints if (joint.leader or joint.name) not in profile.home]
    arms = RobotModel(whole.with_only_links(whole.links.keys() - of_hands).with_fixed_joints(still))
    for joint in profile.home.keys() - set(arms.driven_names):
        raise ConfigError(f"{name}: home has {joint!r}, which is a joint of a hand. Leave it out.")
    home = np.array([profile.home[joint] for joint in arms.driven_names])
    limits, unstated = arm_limits(arms, profile, folder)
    for motor in np.flatnonzero((home < limits.lower) | (home > limits.upper)):
        between = f"between {limits.lower[motor]:g} and {limits.upper[motor]:g}"
        raise ConfigError(f"{name}: the home of {arms.driven_names[motor]} must lie {between} radians.")
    loaded = ArmRobot(name, profile, model, arms, hands, home, limits, (*notes, *unstated))
    for side in (side for side in hands if len(loaded.own_motors(side)) < 3):
        raise ConfigError(f"{name}: under three joints of home move {hands[side].flange!r}. List the whole {side} arm.")
    return loaded


def _with_usable_shapes(model: RobotModel, profile: ArmProfile) -> tuple[RobotDescription, list[str]]:
    """Put in the profile's capsules. A link that lacks its visual meshes is drawn as its collision shapes."""
    robot = model.robot
    bare: list[str] = []
    list(map(model.link_index, profile.shapes))
    for link in model.link_names:
        if link in profile.shapes:
            own = (capsule_shapes(one.start, one.end, one.radius) for one in profile.shapes[link])
            robot = robot.with_shapes(link, "collision", [shape for shapes in own for shape in shapes])
        elif any(shape.missing for shape in robot.shapes(link, "collision")):
            robot = robot.with_shapes(link, "collision", [])
            bare = [*bare, link]
        if all(shape.missing for shape in robot.shapes(link, "visual")):
            robot = robot.with_shapes(link, "visual", robot.shapes(link, "collision"))
    beyond = {
        model.link_names[link]
        for arm in profile.arms.values()
        for link in model.beyond(model.link_index(arm.flange))[1:]
    }
    bare = [link for link in bare if link not in beyond]
    note = (
        f"The collision meshes of {', '.join(bare)} are missing, so nothing is kept clear of them. Give them `shapes`."
    )
    return robot, [note] if bare else []


def _carried_hand(model: RobotModel, side: Side, arm: Arm, folder: Path, prefix: str) -> CarriedHand:
    robot = arm.hand if arm.hand in shipped_profiles() else str(folder / arm.hand)
    flange = model.link_index(arm.flange)
    own = Path(f"{model.robot.path}#{arm.flange}")
    urdf = (arm.hand_urdf and folder / arm.hand_urdf) if arm.mount else own
    hand = load_hand(load_profile(robot, side), side, urdf)
    if arm.mount:
        flange_from_root = from_xyz_rpy(arm.mount.xyz, arm.mount.rpy) @ invert(hand.anatomy.root_from_palm)
        return CarriedHand(hand, robot, urdf, arm.flange, flange_from_root, prefix)
    root = model.link_index(hand.model.link_names[0])
    root_from = model.link_transforms(model.expand(model.neutral))
    return CarriedHand(hand, robot, urdf, arm.flange, invert(root_from[flange]) @ root_from[root], "")


def _without_tool(model: RobotModel, flange: str) -> RobotDescription:
    """Take off whatever is on the flange, such as a gripper."""
    tool = {model.link_names[link] for link in model.beyond(model.link_index(flange))[1:]}
    return model.robot.with_only_links(model.robot.links.keys() - tool)


def _mounted(arm: RobotDescription, carried: CarriedHand) -> tuple[RobotDescription, set[str]]:
    """Return the arm with a hand on it, and the hand's links, which are named after its side."""
    hand = carried.hand.model
    side = carried.hand.side
    prefix = carried.prefix
    links = {f"{side}_hand_{name}": link for name, link in hand.robot.links.items()}
    joints = [
        replace(
            joint,
            name=(f"{side}_hand_" if joint.kind == "fixed" else prefix) + joint.name,
            parent=f"{side}_hand_{joint.parent}",
            child=f"{side}_hand_{joint.child}",
            leader=joint.leader and prefix + joint.leader,
        )
        for joint in hand.robot.joints
    ]
    mount = Joint(
        f"{side}_hand_mount", "fixed", carried.flange, f"{side}_hand_{hand.link_names[0]}", carried.flange_from_root
    )
    arm = _with_stem(arm, carried)
    return replace(arm, links={**arm.links, **links}, joints=(*arm.joints, mount, *joints)), set(links)


def _with_stem(arm: RobotDescription, carried: CarriedHand) -> RobotDescription:
    """Draw a rod from the flange into the palm, for the adapter and the wrist that a hand's model leaves out."""
    inside = (
        apply(carried.flange_from_root, carried.hand.anatomy.knuckles.mean(axis=0)) + carried.flange_from_palm[:3, 3]
    )
    rod = capsule_shapes((0.0, 0.0, 0.0), inside / 2, STEM_RADIUS_M)[0]
    return arm.with_shapes(carried.flange, "visual", [*arm.shapes(carried.flange, "visual"), rod])
