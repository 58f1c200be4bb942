"""The ways to do one pick-up: when to close, and what that asks of a grip."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hand_retarget.audit.measures.lifts import SETTLE_S, Lifts, PickUp
from hand_retarget.core.errors import NoGraspError
from hand_retarget.core.transforms import Array, apply, from_poses, invert
from hand_retarget.grasp.physics.balance import balance_of
from hand_retarget.grasp.physics.carry import Carry, carry_of, lift_row
from hand_retarget.grasp.physics.forces import LEVER_M
from hand_retarget.grasp.physics.gripper import gripper_of
from hand_retarget.grasp.physics.grips import Examples, Grips
from hand_retarget.grasp.physics.records import LOADS, Goal
from hand_retarget.human.keypoints import TIPS
from hand_retarget.kernels.records import new_record
from hand_retarget.sim.motions import Commands, bases_at
from hand_retarget.sim.open_loop import OpenLoop

_GRAVITY_M_PER_S2 = 9.81
_LIGHTEST_N = 1.5
"""A lighter object is planned for as if it weighed so much: then friction limits a grip, and not the motors."""
_JOLT = 0.4
"""Beside its weight, the object is pushed by this share of it."""
_JOLT_M = 0.01
"""It is also twisted by its weight at this distance."""
_OUT_OF_REACH_M = 0.05
_CLEARANCE_M = 0.008
_STILL_S = 0.35
"""The wrist stands still for about so long, while the digits close."""
_CLOSING_S = 0.15
"""The hand meets the object about so long before the lift."""
_STRAYED_M = 0.012
_TOPPLED_M = 0.005


class Strategy(NamedTuple):
    """One way to do a pick-up: when to close and where to carry the object, and the grips to choose among."""

    carry: Carry
    grips: Grips


def strategies_for(lifts: Lifts, pick_up: PickUp, world: OpenLoop, following: Commands, start: Array) -> list[Strategy]:
    """Return the strategies for a search to take in turn.

    A tracked pose is never quite one in which the simulated object rests. A hand that closes when the human's does
    therefore aims for where the object comes to lie. If the object may roll or topple, that place is not known. The
    other strategies then hold it from the recording's start: where it was tracked, or where it has settled.

    Args:
        lifts: The recording.
        pick_up: One of its pick-ups.
        world: The hand and the object.
        following: What `grasp` mode did, at the times of `lifts`.
        start: (7,): the object's pose at the start of the pick-up's rows.
    """

    def strategy(rest: Array, steadied_s: float) -> Strategy:
        carry = carry_of(lifts, pick_up, world, following, rest, steadied_s)
        return Strategy(carry, _grips(lifts, pick_up, world, following, carry))

    lift = lift_row(lifts, pick_up)
    t = np.append(lifts.t[pick_up.start] - SETTLE_S, lifts.t[pick_up.start : lift + 1])
    alone = world.left_alone(start, t)
    if not np.isfinite(alone).all():
        raise NoGraspError("The simulation blew up with the object alone on its table. Check its mesh and its mass.")
    closing_row = np.searchsorted(t, t[-1] - _CLOSING_S)
    with_human = strategy(alone[closing_row], steadied_s=np.inf)

    balance = balance_of(world.held.mesh.vertices, world.centre_of_mass, start)
    strays = np.linalg.norm(alone[:, :3] - start[:3], axis=1).max() > _STRAYED_M
    if pick_up.start > 0 or not (balance.is_unsteady or strays):
        return [with_human]
    at_once = strategy(start, steadied_s=t[1])
    if strays or balance.fall_m > _TOPPLED_M:
        return [at_once, at_once, strategy(alone[1], steadied_s=t[1]), with_human]
    return [with_human, at_once]


def _grips(lifts: Lifts, pick_up: PickUp, world: OpenLoop, following: Commands, carry: Carry) -> Grips:
    """Return the grips around the one that `grasp` mode has in the most typical frame of the carry."""
    mesh = world.held.mesh
    rest = carry.objects[0]
    rows = np.arange(pick_up.lift, min(pick_up.landing, pick_up.let_go or pick_up.landing))
    rows = rows[lifts.rows(lifts.track.tracked)[rows]]
    object_from_level = invert(from_poses(lifts.wanted[rows]))
    tips = _human_tips(lifts, rows, object_from_level)
    if not len(rows) or mesh.signed_distance(np.median(tips, axis=0)).min() > _OUT_OF_REACH_M:
        frame = lifts.first + pick_up.lift
        raise NoGraspError(f"The object moves from frame {frame}, but the human's hand is not seen on it.")
    usual_tips = np.median(tips, axis=0)
    typical = int(np.linalg.norm(tips - usual_tips, axis=2).sum(axis=1).argmin())

    grid, grid_corner, cell_m = mesh.grid
    goal = new_record(Goal)
    goal.grid_corner = grid_corner
    goal.cell_m = cell_m
    goal.human_tips = usual_tips
    goal.centre_of_mass = world.centre_of_mass
    goal.table_up = from_poses(rest)[2, :3]
    goal.table_height = -rest[2]
    goal.clearance_m = _CLEARANCE_M
    goal.weight_n = max(_GRAVITY_M_PER_S2 * world.held.mass_kg, _LIGHTEST_N)
    goal.loads = _loads(object_from_level[:, :3, 2])
    object_from_root = object_from_level[typical] @ from_poses(following.bases[rows[typical]])
    closed_s = min(carry.lift_s, carry.steadied_s)
    still_s = np.array([closed_s - _STILL_S, closed_s, carry.lift_s])
    human_bases = bases_at(carry.following._replace(bases=carry.bounds.human_bases), still_s)
    (lifting,) = bases_at(carry.following, np.array([carry.lift_s]))
    object_from_rest = invert(from_poses(rest))
    examples = Examples(
        carrying=object_from_root,
        joints=following.joints[rows[typical]],
        lifting=object_from_rest @ from_poses(lifting),
        closing=object_from_rest @ from_poses(human_bases),
    )
    return Grips(gripper_of(world.hand), np.array([goal]), grid, examples)


def _human_tips(lifts: Lifts, rows: NDArray[np.intp], object_from_level: Array) -> Array:
    """Return (rows, 5, 3): the human's fingertips in the object's frame."""
    assert lifts.track.keypoints is not None
    tips = apply(invert(lifts.world_from_level), lifts.rows(lifts.track.keypoints)[rows][:, TIPS])
    return np.asarray(tips @ object_from_level[:, :3, :3].swapaxes(1, 2) + object_from_level[:, None, :3, 3])


def _loads(upward: Array) -> Array:
    """Return (LOADS, 6): the weight at the start, middle and end of the carry, each with two opposite jolts.

    `upward` is that direction in the object's frame, at each row of the carry.
    """
    rows = np.linspace(0, len(upward) - 1, LOADS // 2).astype(int).repeat(2)
    jolts = np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]], float)
    forces = _JOLT * jolts - upward[rows]
    torques = _JOLT_M / LEVER_M * np.roll(jolts, 1, axis=1)
    return np.hstack([forces, torques])
