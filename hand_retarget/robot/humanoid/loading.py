"""Load a humanoid: its whole model, its body alone, and its hands."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hand_retarget.core.errors import ConfigError, ModelError
from hand_retarget.core.sides import SIDES, for_side
from hand_retarget.core.transforms import Array, apply
from hand_retarget.human.bodies import ANKLE, LIMB_POINTS, POINTS, RIGHT, TOE
from hand_retarget.robot.description.shapes import capsule_shapes
from hand_retarget.robot.description.urdf import read_urdf
from hand_retarget.robot.hand.loading import RobotHand, load_hand
from hand_retarget.robot.hand.profile import load_profile, shipped_profiles
from hand_retarget.robot.humanoid.profile import BodyProfile, find_body_profile
from hand_retarget.robot.model import RobotModel

MARKED = tuple(point for point in range(LIMB_POINTS) if point % RIGHT != TOE)
"""The body points that a profile must map to links."""
_MOST_WRIST_JOINTS = 3


@dataclass(frozen=True, eq=False)
class Humanoid:
    """`model` has every joint. In `body` the fingers are fixed, and the profile's capsules are the collision shapes."""

    robot: str
    urdf: Path
    profile: BodyProfile
    model: RobotModel
    body: RobotModel
    hands: dict[str, RobotHand]
    hands_robot: str | None
    notes: tuple[str, ...]

    def marker(self, point: int) -> tuple[str, Array]:
        """Return the link and the offset that the profile maps to a body point."""
        found = self.profile.mapping[POINTS[point]]
        return found.link, np.array(found.offset)

    def marked(self, transforms: Array) -> Array:
        """Return (..., 12, 3), the points of `MARKED`, given the links' transforms."""
        markers = map(self.marker, MARKED)
        return np.stack([transforms[..., self.model.link_index(link), :3, :] @ (*at, 1.0) for link, at in markers], -2)

    def capsules(self, link: str, transforms: Array) -> Array:
        """Return (..., capsules, 7) of a link: both ends, and the radius."""
        moves = transforms[..., None, self.model.link_index(link), :3, :]
        own = self.profile.shapes[link]
        starts = (moves @ np.array([(*one.start, 1.0) for one in own])[..., None])[..., 0]
        ends = (moves @ np.array([(*one.end, 1.0) for one in own])[..., None])[..., 0]
        radii = np.broadcast_to([[one.radius] for one in own], (*ends.shape[:-1], 1))
        return np.concatenate([starts, ends, radii], axis=-1)

    def root_height_m(self, driven: Array) -> float:
        """Return the root's height when the robot stands upright on the floor, given the driven joints of `body`."""
        by_name = dict(zip(self.body.joint_names, self.body.expand(driven), strict=True))
        return -self._lowest_m(self.model.link_transforms([by_name.get(name, 0.0) for name in self.model.joint_names]))

    @property
    def ankle_height_m(self) -> float:
        """The ankle's height above the floor when the robot stands in its zero pose."""
        root_from = self.model.link_transforms(np.zeros(len(self.model.joint_names)))
        link, offset = self.marker(ANKLE)
        return float(apply(root_from[self.model.link_index(link)], offset)[2]) - self._lowest_m(root_from)

    def _lowest_m(self, root_from: Array) -> float:
        every = np.vstack([self.capsules(name, root_from) for name in self.profile.shapes])
        return float((every[:, [2, 5]] - every[:, 6:]).min())


@contextmanager
def _fitting(profile: str) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise ModelError(f"{error} If {profile} is another robot's profile, run `hand-retarget init`.") from error


def load_humanoid(robot: str | os.PathLike[str], urdf: str | os.PathLike[str] | None) -> Humanoid:
    """Return a robot that can be tracked. A link with no visual mesh is drawn as its capsules."""
    name, profile, file = find_body_profile(robot, Path(urdf).expanduser() if urdf else None)
    if lacking := [POINTS[point] for point in MARKED if POINTS[point] not in profile.mapping]:
        raise ConfigError(f"{name}: tracking needs {', '.join(lacking)} in the mapping. Add them.")
    model = RobotModel(read_urdf(file))
    with _fitting(name):
        for link in (*(marker.link for marker in profile.mapping.values()), *profile.shapes):
            model.link_index(link)
    feet = [profile.mapping[POINTS[ANKLE + side]].link for side in (0, RIGHT)]
    kept_apart = (link for pair in profile.keep_apart for group in pair for link in group)
    for link in {*feet, *kept_apart} - profile.shapes.keys():
        remedy = "Give capsules to both soles, and to each link in keep_apart."
        raise ConfigError(f"{name}: {link!r} has no shapes. {remedy}")

    hands_robot = profile.hands
    hands: dict[str, RobotHand] = {}
    if hands_robot and hands_robot not in shipped_profiles():
        hands_robot = str(Path(name).parent / hands_robot)
    wrists = [model.link_index(profile.mapping[f"{side}_Wrist"].link) for side in "LR"]
    for side, wrist in zip(SIDES, wrists, strict=True):
        if hands_robot and model.moving[model.beyond(wrist)[1:]].sum() > _MOST_WRIST_JOINTS:
            with _fitting(name):
                hands[side] = load_hand(load_profile(for_side(hands_robot, side), side), side, file)

    drawn = body = model.robot
    of_hands = {link: hand.model.robot for hand in hands.values() for link in hand.model.link_names}
    unseen = [link for link in model.link_names if any(shape.missing for shape in drawn.shapes(link, "visual"))]
    for link in model.link_names:
        capsules = profile.shapes.get(link, ())
        own = [shape for one in capsules for shape in capsule_shapes(one.start, one.end, one.radius)]
        body = body.with_shapes(link, "collision", own)
        if link in unseen:
            lent = of_hands[link].shapes(link, "visual") if link in of_hands else []
            drawn = drawn.with_shapes(link, "visual", [*own, *(shape for shape in lent if shape.kind != "mesh")])
    past_wrists = {link for wrist in wrists for link in model.beyond(wrist)[1:] if model.moving[link]}
    fingers = [model.joints[link - 1].name for link in past_wrists if len(past_wrists) > 2 * _MOST_WRIST_JOINTS]
    body = body.with_fixed_joints([*fingers, *(joint for hand in hands.values() for joint in hand.model.joint_names)])
    note = f"{file.name} lacks the visual meshes of {len(unseen)} links; the profile's capsules are drawn."
    notes = (note,) if unseen else ()
    return Humanoid(name, file, profile, RobotModel(drawn), RobotModel(body), hands, hands_robot, notes)
