"""What one pick-up asks of a grip, and the path along which to carry the object."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from hand_retarget.audit.measures.lifts import SETTLE_S, Lifts, PickUp
from hand_retarget.core.errors import NoGraspError
from hand_retarget.core.transforms import Array, apply, from_poses, invert, to_poses
from hand_retarget.grasp.physics.forces import LEVER_M
from hand_retarget.grasp.physics.gripper import gripper_of
from hand_retarget.grasp.physics.grips import Grips
from hand_retarget.grasp.physics.path import SMOOTHING_S, Carry, envelope
from hand_retarget.grasp.physics.records import LOADS, Goal
from hand_retarget.grasp.physics.trials import MISPLACED
from hand_retarget.human.keypoints import TIPS
from hand_retarget.kernels.records import new_record
from hand_retarget.robot.hand.servos import servos_of
from hand_retarget.sim.motions import Commands, blended, turn_between
from hand_retarget.sim.objects import convex_parts
from hand_retarget.sim.world import World

_STIRRED_M = 0.005
_STIRRED_RAD = 0.1
_STIRRING_S = 0.5
_GRAVITY_M_PER_S2 = 9.81
_LIGHTEST_N = 1.5
"""A lighter object is planned for as if it weighed so much: then friction limits a grip, and not the motors."""
_JOLT = 0.4
_JOLT_M = 0.01
"""Beside its weight, the object is pushed by this share of it, and twisted by its weight at this distance."""
_OUT_OF_REACH_M = 0.05
_CORRECTED_S = 0.5
_CLOSING_S = 0.15
_UNSTEADY_M = 0.01


class Task(NamedTuple):
    carry: Carry
    grips: Grips


def tasks_of(lifts: Lifts, pick_up: PickUp, world: World, following: Commands, start: Array) -> list[Task]:
    """Return the task of closing when the human does, and for an unsteady object also that of closing early.

    A tracked pose is never quite one in which the simulated object rests, so each task starts from where it comes to
    lie. An object is unsteady if that place depends on how it is tilted at the start.
    """
    lift = _lift_row(lifts, pick_up)
    t = np.r_[lifts.t[pick_up.start] - SETTLE_S, lifts.t[pick_up.start : lift + 1]]
    alone = world.left_alone(start, t)
    if not np.isfinite(alone).all():
        raise NoGraspError("The simulation blew up with the object alone on its table. Check its mesh and its mass.")
    tilted = [world.left_alone(start, t, one)[:, :3] - (*one.shift_m, 0.0) for one in MISPLACED]
    spread_m = np.linalg.norm(tilted - alone[:, :3], axis=2).max(axis=0)
    closes = {np.inf: int(np.searchsorted(t, t[-1] - _CLOSING_S))}
    if not spread_m.max() < _UNSTEADY_M:
        row = max(1, int((spread_m > _UNSTEADY_M / 2).argmax()) - 1)
        closes[t[row]] = row
    return [
        Task(
            _carry(lifts, pick_up, world, following, alone[row])._replace(steadied_s=steadied_s),
            _grips(lifts, pick_up, world, following, alone[row]),
        )
        for steadied_s, row in closes.items()
    ]


def _lift_row(lifts: Lifts, pick_up: PickUp) -> int:
    """Return the last row in which the recorded object rests, before a pick-up."""
    since = max(pick_up.start, int(np.searchsorted(lifts.t, lifts.t[pick_up.lift] - _STIRRING_S)))
    rest = lifts.wanted[since]
    poses = lifts.wanted[since : pick_up.lift]
    is_still = (np.linalg.norm(poses[:, :3] - rest[:3], axis=1) < _STIRRED_M) & (
        turn_between(poses, rest) < _STIRRED_RAD
    )
    return since + int(np.flatnonzero(is_still).max(initial=0))


def _carry(lifts: Lifts, pick_up: PickUp, world: World, following: Commands, rest: Array) -> Carry:
    """Return a pick-up's path. It starts at `rest`, where the simulated object lies, and joins the recorded path."""
    rows = slice(pick_up.start, pick_up.stop)
    lift = _lift_row(lifts, pick_up)
    t = lifts.t[rows]
    wanted = lifts.wanted[np.maximum(np.arange(len(lifts.t)), lift)][rows]
    signs = np.cumprod(np.where((wanted[:, 3:] * np.r_[wanted[:1], wanted[:-1]][:, 3:]).sum(axis=1) < 0.0, -1.0, 1.0))
    wanted[:, 3:] *= signs[:, None]
    smooth = gaussian_filter1d(wanted, SMOOTHING_S / np.median(np.diff(t)), axis=0, mode="nearest")
    since_s = t - lifts.t[lift]
    from_rest = to_poses(from_poses(smooth) @ invert(from_poses(wanted[0])) @ from_poses(rest))
    objects = blended(from_rest, smooth, np.clip(since_s / _CORRECTED_S, 0.0, 1.0))
    objects = blended(rest, objects, np.clip(since_s / (2.0 * SMOOTHING_S), 0.0, 1.0))
    corners = np.vstack(convex_parts(world.held.mesh))[::4]
    sunk_m = np.array([-(corners @ move[:3] + move[3]).min() for move in from_poses(objects)[:, 2]])
    objects[:, 2] += envelope(np.maximum(sunk_m, 0.0), t) * np.clip(since_s / SMOOTHING_S, 0.0, 1.0)
    let_go_s = np.inf if pick_up.let_go is None else float(lifts.t[pick_up.let_go])
    following = Commands(*(values[rows] for values in following))
    pivot = world.hand.anatomy.knuckles.mean(axis=0)
    return Carry(following, objects, float(lifts.t[lift]), np.inf, let_go_s, pivot, servos_of(world.hand))


def _grips(lifts: Lifts, pick_up: PickUp, world: World, following: Commands, rest: Array) -> Grips:
    """Return the grips around the one that `grasp` mode has in the most typical frame of the carry."""
    mesh = world.held.mesh
    track = lifts.track
    goal = new_record(Goal)
    rows = np.arange(pick_up.lift, min(pick_up.landing, pick_up.let_go or pick_up.landing))
    rows = rows[lifts.rows(track.tracked)[rows]]
    object_from_level = invert(from_poses(lifts.wanted[rows]))
    assert track.keypoints is not None
    tips = apply(invert(lifts.world_from_level), lifts.rows(track.keypoints)[rows][:, TIPS])
    tips = tips @ object_from_level[:, :3, :3].swapaxes(1, 2) + object_from_level[:, None, :3, 3]
    if not len(rows) or mesh.signed_distance(usual := np.median(tips, axis=0)).min() > _OUT_OF_REACH_M:
        frame = lifts.first + pick_up.lift
        raise NoGraspError(f"The object moves from frame {frame}, but the human's hand is not seen on it.")
    typical = int(np.linalg.norm(tips - usual, axis=2).sum(axis=1).argmin())

    grid, goal.grid_corner, goal.cell_m = mesh.grid
    goal.human_tips = usual
    goal.centre_of_mass = world.centre_of_mass
    goal.table_up = from_poses(rest)[2, :3]
    goal.table_height = -rest[2]
    goal.weight_n = max(_GRAVITY_M_PER_S2 * world.held.mass_kg, _LIGHTEST_N)
    moments = np.linspace(0, len(rows) - 1, LOADS // 2).astype(int).repeat(2)
    jolts = np.kron(np.eye(3), [[1.0], [-1.0]])
    goal.loads = np.hstack(
        [_JOLT * jolts - object_from_level[moments, :3, 2], _JOLT_M / LEVER_M * np.roll(jolts, 1, 1)]
    )
    object_from_root = object_from_level[typical] @ from_poses(following.bases[rows[typical]])
    return Grips(gripper_of(world.hand), np.array([goal]), grid, object_from_root, following.joints[rows[typical]])
