"""Set a hand up for the planner."""

from __future__ import annotations

from functools import lru_cache
from itertools import pairwise

import numpy as np

from hand_retarget.core.transforms import Array
from hand_retarget.grasp.physics.records import PALM, Gripper
from hand_retarget.kernels.records import Records, new_record
from hand_retarget.robot.hand.anatomy import joint_axes
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.hand.motors import digit_motors, find_benders, tips_in_palm
from hand_retarget.robot.hand.servos import servos_of
from hand_retarget.solver.contacts import add_collisions
from hand_retarget.solver.packing import PackedRobot

_THUMB = 0
_UNNESTED = 3
"""So few spheres get no ball around them."""
_CURLS_COSINE = 0.5
"""A joint curls the thumb if its axis is this near to that of the thumb's last joint."""


@lru_cache(maxsize=4)
def gripper_of(hand: RobotHand) -> Records:
    """Return an array of one `Gripper`."""
    packed = PackedRobot(hand.model)
    add_collisions(hand, packed)
    packed.add_spheres()
    gripper = new_record(Gripper)
    tree = packed.tree
    gripper.tree = tree
    gripper.digits = len(hand.anatomy.fingers)
    gripper.motor_digit = PALM
    gripper.torque[: tree.driven] = servos_of(hand).torque
    for digit, finger in enumerate(hand.anatomy.fingers):
        tip_body, tip_site = packed.site(finger.tip)
        gripper.tip_body[digit] = tip_body
        gripper.tip_site[digit] = tip_site
        closing = _closing(hand, digit)
        motors = np.flatnonzero(closing)
        gripper.motor_digit[motors] = digit
        gripper.closing[motors] = closing[motors]
    gripper.body_digit[0] = PALM
    for body in range(1, tree.bodies):  # `PALM` is the highest number, so a digit wins over it.
        gripper.body_digit[body] = min(gripper.motor_digit[tree.driver[body]], gripper.body_digit[tree.parent[body]])
    _set_balls(gripper)
    return np.array([gripper])


def _set_balls(gripper: Gripper) -> None:
    tree = gripper.tree
    spheres = np.column_stack([tree.sphere_centre, tree.sphere_radius])
    groups = [_nested(spheres[start:stop]) for start, stop in pairwise(tree.first_sphere[: tree.bodies + 1])]
    balls = np.vstack(groups)
    count = len(balls)
    gripper.first_ball[: tree.bodies + 1] = np.cumsum([0, *map(len, groups)])
    gripper.ball_centre[:count] = balls[:, :3]
    gripper.ball_radius[:count] = balls[:, 3]
    gripper.ball_after[:count] = np.arange(count) + 1 + balls[:, 4]


def _nested(spheres: Array) -> Array:
    """Return balls around some spheres, as rows of a centre, a radius, and how many of the next rows lie inside."""
    if len(spheres) <= _UNNESTED:
        return np.column_stack([spheres, np.zeros(len(spheres))])
    centres = spheres[:, :3]
    middle = (centres.min(axis=0) + centres.max(axis=0)) / 2
    radius_m = (np.linalg.norm(centres - middle, axis=1) + spheres[:, 3]).max()
    along = spheres[centres[:, np.ptp(centres, axis=0).argmax()].argsort()]
    inside = np.vstack([_nested(half) for half in np.array_split(along, 2)])
    return np.vstack([(*middle, radius_m, len(inside)), inside])


def _closing(hand: RobotHand, digit: int) -> Array:
    """Return each motor's change for a metre of a digit's travel. Only the motors that curl the digit move."""
    curling = _curling_motors(hand, digit)
    closing = np.zeros(len(hand.opened))
    closing[curling] = (hand.closed - hand.opened)[curling]
    half_closed = hand.opened + 0.4 * closing
    step = 0.01 * closing
    before = tips_in_palm(hand.model, hand.anatomy, half_closed)[digit]
    after = tips_in_palm(hand.model, hand.anatomy, half_closed + step)[digit]
    return step / max(float(np.linalg.norm(after - before)), 1e-9)


def _curling_motors(hand: RobotHand, digit: int) -> list[int]:
    model = hand.model
    if digit != _THUMB:
        return [motor for motor, bender in find_benders(model, hand.anatomy).items() if bender.finger == digit - 1]
    links = [model.link_index(name) for name in hand.anatomy.fingers[_THUMB].links]
    axes = joint_axes(model, model.link_transforms(model.expand(hand.opened)))[links]
    parallel = {
        model.driver[model.joint_index(link)]
        for link, axis in zip(links, axes, strict=True)
        if abs(axis @ axes[-1]) > _CURLS_COSINE
    }
    return [motor for motor in digit_motors(model, hand.anatomy)[_THUMB] if motor in parallel]
