"""Load a robot hand from a profile and a URDF, with fallback shapes for any that are missing."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from hand_retarget.core.errors import ConfigError, unknown_choice
from hand_retarget.core.sides import Side, for_side
from hand_retarget.core.transforms import Array
from hand_retarget.robot.description.urdf import read_urdf
from hand_retarget.robot.hand.anatomy import Anatomy, find_anatomy, isolate_hand, naming_for
from hand_retarget.robot.hand.discovery import discover
from hand_retarget.robot.hand.fallback_shapes import improvise_parts, lacks_parts, lend_parts
from hand_retarget.robot.hand.motors import digit_motors, find_poses, is_dexterous, tips_in_palm
from hand_retarget.robot.hand.profile import FINGER_NAMES, Motor, Naming, Profile
from hand_retarget.robot.model import RobotModel


@dataclass(frozen=True, eq=False)
class RobotHand:
    """A model with its parts. `opened` and `closed` are the driven joints in the flat hand and in the fist."""

    side: Side
    model: RobotModel
    anatomy: Anatomy
    opened: Array
    closed: Array
    notes: tuple[str, ...]
    pinches: tuple[int, ...] | None = None
    """The digits that may pinch with the thumb. None means all of them."""
    ignored_collisions: tuple[tuple[str, str], ...] = ()
    motors: Mapping[str, Motor] = field(default_factory=dict)
    """The motors that the profile states, by joint. Only simulation reads them, and so only it checks the names."""

    def driven_joints(self, finger: int) -> list[int]:
        """Return the driven joints that move a finger."""
        return sorted(digit_motors(self.model, self.anatomy)[finger])

    @property
    def is_dexterous(self) -> bool:
        """Whether it has more freedom than one motor for each finger and two for the thumb."""
        return is_dexterous(self.model, self.anatomy)


def load_hand(profile: Profile, side: Side, urdf: str | Path | None = None) -> RobotHand:
    """Return the given model of this side, or the profile's own if `urdf` is empty. `{side}` stands for the side.

    `arm.urdf#link7` is the part of a robot that moves with one link, or lies beyond it.
    """
    given = Path(for_side(urdf, side)) if urdf else None
    if given is None and side not in profile.urdf:
        raise ConfigError(f"The profile has no URDF for the {side} hand. Add one to it, or give urdf.")
    model = _read_model(given or profile.urdf[side])
    _check_objective(model, profile)
    tips = {
        point.link: point.keypoint // 4 - 1
        for point in profile.objective.points
        if point.keypoint in (4, 8, 12, 16, 20)
    }
    naming = naming_for(model.robot, profile, side) if profile.namings else discover(model, side, tips).naming
    model, notes = isolate_hand(model, naming)
    for name, low, high in zip(model.driven_names, model.lower, model.upper, strict=True):
        if not np.isfinite(high - low):
            raise model.robot.error(f"joint {name!r} has no limits, so no open or closed pose. Make it revolute.")
    anatomy = find_anatomy(model, naming, side)
    if lacks_parts(model, anatomy):
        donor = _donor(profile, side) if given else None
        robot, more_notes = lend_parts(model, anatomy, *donor) if donor else improvise_parts(model, anatomy)
        model = RobotModel(robot)
        notes = notes + more_notes
        anatomy = find_anatomy(model, naming, side)
    if tips_in_palm(model, anatomy, (model.lower + model.upper) / 2)[:, 0].mean() < 0.0:
        raise model.robot.error(f"is not a {side} hand: its fingers close the other way. Change the side or the file.")
    for pair in naming.ignore_collisions:
        list(map(model.link_index, pair))
    pinches = None if naming.pinches is None else tuple(map(FINGER_NAMES.index, naming.pinches))
    poses = _poses(model, anatomy, naming)
    motors = (dict.fromkeys(model.driven_names, profile.motor) if profile.motor else {}) | naming.motors
    return RobotHand(side, model, anatomy, *poses, tuple(notes), pinches, tuple(naming.ignore_collisions), motors)


def _read_model(path: Path) -> RobotModel:
    name, _, root = path.name.rpartition("#")
    if not name or path.exists():
        return RobotModel(read_urdf(path))
    whole = RobotModel(read_urdf(path.with_name(name)))
    links = whole.beyond((whole.chain(whole.link_index(root)) or [0])[-1])
    return RobotModel(whole.robot.with_only_links([whole.link_names[link] for link in links]))


def _donor(profile: Profile, side: Side) -> tuple[RobotModel, Anatomy] | None:
    """Return the profile's own model, if it has one with all its shapes and tips."""
    if not (profile.namings and side in profile.urdf and profile.urdf[side].is_file()):
        return None
    donor = RobotModel(read_urdf(profile.urdf[side]))
    donor, _ = isolate_hand(donor, naming := naming_for(donor.robot, profile, side))
    anatomy = find_anatomy(donor, naming, side)
    return None if lacks_parts(donor, anatomy) else (donor, anatomy)


def _check_objective(model: RobotModel, profile: Profile) -> None:
    """Check the objective's names in every mode, although only `vector` mode uses them."""
    tips = {finger.tip for naming in profile.namings for finger in naming.fingers.values() if finger.tip_offset}
    for link in {link for point in profile.objective.points for link in (point.link, point.from_link) if link} - tips:
        model.link_index(link)
    for name in set(profile.objective.joints or ()) - set(model.joint_names):
        raise model.robot.error(f"the profile's objective: {unknown_choice('joint', name, model.driven_names)}")


def _poses(model: RobotModel, anatomy: Anatomy, naming: Naming) -> tuple[Array, Array]:
    opened, closed = find_poses(model, anatomy)
    for name, ends in naming.poses.items():
        if name not in model.driven_names:
            raise model.robot.error(f"the profile's poses: {unknown_choice('driven joint', name, model.driven_names)}")
        motor = model.driven_names.index(name)
        low = model.lower[motor]
        high = model.upper[motor]
        if min(ends) < low - 1e-3 or max(ends) > high + 1e-3:
            raise model.robot.error(f"the profile's poses of {name!r} must lie between {low:.4f} and {high:.4f}.")
        opened[motor], closed[motor] = np.clip(ends, low, high)
    return opened, closed
