"""Load a robot hand: a profile and a URDF, completed with stand-ins where parts are missing."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hand_retarget.errors import ConfigError
from hand_retarget.robot.anatomy import Anatomy, find_anatomy, fix_wrist
from hand_retarget.robot.model import RobotModel
from hand_retarget.robot.profile import Profile, Side
from hand_retarget.robot.standins import drop_missing_meshes, lacks_parts, lend_parts
from hand_retarget.robot.transforms import Array, apply, invert
from hand_retarget.robot.urdf import Urdf


@dataclass(frozen=True, eq=False)
class RobotHand:
    """A model with its parts. `opened` and `closed` are the ends of each driven joint's travel."""

    side: Side
    model: RobotModel
    anatomy: Anatomy
    opened: Array
    closed: Array
    notes: tuple[str, ...]

    def driven_joints(self, finger: int) -> list[int]:
        """Return the driven joints that move a finger."""
        model = self.model
        links = map(model.link_index, self.anatomy.fingers[finger].links)
        return sorted({int(model.driver[model.joint_index(link)]) for link in links})


def load_hand(profile: Profile, side: Side, urdf: str | Path | None = None) -> RobotHand:
    """Return the given model of this side, or the profile's own if `urdf` is empty. `{side}` stands for the side."""
    urdf = Path(str(urdf).replace("{side}", side)).expanduser() if urdf else None
    if urdf is None and side not in profile.urdf:
        raise ConfigError(f"The profile has no URDF for the {side} hand. Add one to it, or give urdf.")
    model = RobotModel(Urdf(urdf or profile.urdf[side]))
    notes = []
    if wrist_joints := fix_wrist(model, profile, side):
        notes.append(f"The joints above the palm are held at zero, and are not published: {', '.join(wrist_joints)}.")
        model = RobotModel(model.urdf)
    anatomy = find_anatomy(model, profile, side)
    has_donor = urdf is not None and side in profile.urdf
    if not has_donor and lacks_parts(model, anatomy):
        notes += drop_missing_meshes(model, anatomy)
    elif lacks_parts(model, anatomy):
        donor = RobotModel(Urdf(profile.urdf[side]))
        notes += lend_parts(model, anatomy, donor, find_anatomy(donor, profile, side))
        model = RobotModel(model.urdf)
    for name, low, high in zip(model.driven_names, model.lower, model.upper, strict=True):
        if not np.isfinite(high - low):
            raise model.urdf.error(f"joint {name!r} has no limits, so no open or closed pose. Make it revolute.")
    _check_side(model, anatomy, side)
    return RobotHand(side, model, anatomy, *_travel(model, anatomy), tuple(notes))


def _tips_in_palm(model: RobotModel, anatomy: Anatomy, driven: Array) -> Array:
    tips = [model.link_index(finger.tip) for finger in anatomy.fingers]
    return apply(invert(anatomy.root_from_palm), model.link_transforms(model.expand(driven))[tips, :3, 3])


def _check_side(model: RobotModel, anatomy: Anatomy, side: Side) -> None:
    """Half closed, the fingertips are before the palm. The other hand's seem to be behind it."""
    if _tips_in_palm(model, anatomy, (model.lower + model.upper) / 2)[:, 0].mean() < 0.0:
        raise model.urdf.error(f"is not a {side} hand: its fingers close the other way. Change the side or the file.")


def _travel(model: RobotModel, anatomy: Anatomy) -> tuple[Array, Array]:
    """Return the open and closed poses. A joint closes toward the limit that brings the tips nearer the palm."""
    middle = (model.lower + model.upper) / 2
    palm_centre = apply(invert(anatomy.root_from_palm), anatomy.knuckles.mean(0)) * 0.75
    closes_upward = []
    for joint in np.eye(len(middle), dtype=bool):
        ends = (_tips_in_palm(model, anatomy, np.where(joint, limit, middle)) for limit in (model.lower, model.upper))
        at_lower, at_upper = (np.linalg.norm(tips - palm_centre, axis=1).sum() for tips in ends)
        closes_upward.append(at_upper <= at_lower)
    return np.where(closes_upward, model.lower, model.upper), np.where(closes_upward, model.upper, model.lower)
