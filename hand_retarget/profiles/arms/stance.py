"""How arms are set up: standing on a table, or hanging from a trunk, and where their operator faces."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from hand_retarget.core.sides import Side
from hand_retarget.core.transforms import apply
from hand_retarget.profiles.arms.limbs import SAME_PLACE_M, FoundArm, own_links
from hand_retarget.robot.hand.anatomy import joint_axes
from hand_retarget.robot.model import RobotModel


class Stance(NamedTuple):
    """What a robot's arms stand on."""

    has_trunk: bool  # Whether two arms hang from a trunk, as a human's do.
    table_m: float | None  # The height of what they stand on, if they stand upright.
    facing_deg: float  # The operator's forward direction, about z from the robot's x.


def find_stance(model: RobotModel, arms: dict[Side, FoundArm]) -> Stance:
    """Return the stance of all of a robot's arms."""
    chains = [arm.chain for arm in arms.values()]
    own = [own_links(chain, chains) for chain in chains]
    stands = own == chains and all(_stands(model, chain) for chain in chains)
    if not stands:
        return Stance(has_trunk=len(arms) == 2, table_m=None, facing_deg=0.0)
    table_m = min(_foot_m(model, chain[0]) for chain in chains)
    if len(arms) == 1:
        return Stance(has_trunk=False, table_m=table_m, facing_deg=0.0)

    # The operator has the left arm on their left.
    origins = model.posed(model.neutral)[:, :3, 3]
    to_left = origins[arms["left"].chain[0]] - origins[arms["right"].chain[0]]
    quarter_turns = round(math.atan2(-to_left[0], to_left[1]) / (math.pi / 2))
    return Stance(has_trunk=False, table_m=table_m, facing_deg=90.0 * quarter_turns)


def _stands(model: RobotModel, chain: list[int]) -> bool:
    """Return whether an arm's first joint is upright, with the second no lower than the arm's foot."""
    root_from = model.posed(model.neutral)
    is_upright = abs(joint_axes(model, root_from)[chain[0], 2]) > 0.99
    foot = model.parents[chain[0]]
    return bool(is_upright and root_from[chain[1], 2, 3] > root_from[foot, 2, 3])


def _foot_m(model: RobotModel, first: int) -> float:
    """Return the height of the underside of the link that carries an arm's first joint."""
    foot = model.parents[first]
    root_from_foot = model.posed(model.neutral)[foot]
    height_m = root_from_foot[2, 3]
    for shape in model.robot.shapes(model.link_names[foot], "collision"):
        if not shape.missing:
            height_m = min(height_m, apply(root_from_foot, shape.vertices())[:, 2].min())
    return 0.0 if height_m < SAME_PLACE_M else float(np.round(height_m, 3))
