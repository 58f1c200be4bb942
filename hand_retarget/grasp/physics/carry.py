"""The path along which a pick-up is to carry its object. Poses are in the level frame."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from hand_retarget.audit.measures.lifts import Lifts, PickUp
from hand_retarget.core.transforms import Array, from_poses, invert, to_poses
from hand_retarget.grasp.physics.wrist import WristBounds, turning_slowly, wrist_bounds
from hand_retarget.robot.hand.servos import Servos, servos_of
from hand_retarget.sim.motions import Commands, blended, turn_between
from hand_retarget.sim.objects import convex_parts
from hand_retarget.sim.open_loop import OpenLoop

SMOOTHING_S = 0.04
_STIRRING_S = 0.5
"""A recorded object may begin to move this long before it is lifted."""
_STIRRED_M = 0.005
_STIRRED_RAD = 0.1
_CORRECTED_S = 0.5
"""After the lift, the carried object takes so long to join its recorded path."""


class Carry(NamedTuple):
    """One pick-up's share of a recording: what `grasp` mode did, and the path along which to carry the object."""

    following: Commands
    objects: Array
    """(rows, 7): the object's poses."""
    lift_s: float
    """The last moment at which the object rests."""
    steadied_s: float
    """If this is earlier than `lift_s`, the hand closes then, on an object that would otherwise roll or topple."""
    let_go_s: float
    """Infinite if the human never does."""
    pivot: Array
    """The point of the hand, in its root's frame, that moves in a straight line between two poses."""
    servos: Servos
    bounds: WristBounds


def lift_row(lifts: Lifts, pick_up: PickUp) -> int:
    """Return the last row in which the recorded object rests, before a pick-up."""
    since = max(pick_up.start, int(np.searchsorted(lifts.t, lifts.t[pick_up.lift] - _STIRRING_S)))
    rest = lifts.wanted[since]
    poses = lifts.wanted[since : pick_up.lift]
    moved_m = np.linalg.norm(poses[:, :3] - rest[:3], axis=1)
    is_still = (moved_m < _STIRRED_M) & (turn_between(poses, rest) < _STIRRED_RAD)
    return since + int(np.flatnonzero(is_still).max(initial=0))


def carry_of(
    lifts: Lifts, pick_up: PickUp, world: OpenLoop, following: Commands, rest: Array, steadied_s: float
) -> Carry:
    """Return a pick-up's path. It starts at `rest`, where the simulated object lies, and joins the recorded path."""
    rows = slice(pick_up.start, pick_up.stop)
    lift = lift_row(lifts, pick_up)
    t = lifts.t[rows]
    since_lift_s = t - lifts.t[lift]
    still_until_lift = np.maximum(np.arange(len(lifts.t)), lift)[rows]
    wanted = _without_sign_flips(lifts.wanted[still_until_lift])
    smooth = gaussian_filter1d(wanted, SMOOTHING_S / np.median(np.diff(t)), axis=0, mode="nearest")

    from_rest = to_poses(from_poses(smooth) @ invert(from_poses(wanted[0])) @ from_poses(rest))
    objects = blended(from_rest, smooth, np.clip(since_lift_s / _CORRECTED_S, 0.0, 1.0))
    objects = blended(rest, objects, np.clip(since_lift_s / (2.0 * SMOOTHING_S), 0.0, 1.0))
    bounds = wrist_bounds(lifts).during(rows)
    objects = turning_slowly(objects, t, bounds.rad_per_s)
    objects[:, 2] += envelope(_sunk_m(world, objects), t) * np.clip(since_lift_s / SMOOTHING_S, 0.0, 1.0)
    return Carry(
        following=Commands(following.t[rows], following.bases[rows], following.joints[rows]),
        objects=objects,
        lift_s=float(lifts.t[lift]),
        steadied_s=steadied_s,
        let_go_s=np.inf if pick_up.let_go is None else float(lifts.t[pick_up.let_go]),
        pivot=world.hand.anatomy.knuckles.mean(axis=0),
        servos=servos_of(world.hand),
        bounds=bounds,
    )


def _without_sign_flips(poses: Array) -> Array:
    """Return the poses with each quaternion on the side of the one before, so that they can be averaged."""
    quaternions = poses[:, 3:]
    previous = np.vstack([quaternions[:1], quaternions[:-1]])
    flips = (quaternions * previous).sum(axis=1) < 0.0
    signs = np.cumprod(np.where(flips, -1.0, 1.0))
    return np.hstack([poses[:, :3], signs[:, None] * quaternions])


def _sunk_m(world: OpenLoop, poses: Array) -> Array:
    """Return how deep the object is in the table at each pose. A quarter of its corners is enough to tell."""
    corners = np.vstack(convex_parts(world.held.mesh))[::4]
    lowest_m = np.array([(corners @ pose[2, :3] + pose[2, 3]).min() for pose in from_poses(poses)])
    return np.asarray(np.maximum(-lowest_m, 0.0))


def envelope(values: Array, t: Array) -> Array:
    """Return a smooth curve that lies at or a little above the values."""
    rows = SMOOTHING_S / float(np.median(np.diff(t)))
    return np.asarray(gaussian_filter1d(maximum_filter1d(values, 1 + 2 * round(rows)), rows, mode="nearest"))


def eased(t: Array, start_s: float, duration_s: float) -> Array:
    """Return a smooth rise from 0 to 1."""
    share = np.clip((t - start_s) / duration_s, 0.0, 1.0)
    return np.asarray(share * share * (3.0 - 2.0 * share))
