"""The way between an opened grip and the human's path. An approach is that way played backward."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import gaussian_filter1d

from hand_retarget.core.transforms import Array, from_poses, invert, to_poses, unit
from hand_retarget.grasp.physics.carry import SMOOTHING_S, Carry, eased
from hand_retarget.grasp.physics.clearing import object_gaps, withdraw
from hand_retarget.grasp.physics.grips import Grips
from hand_retarget.grasp.physics.wrist import turned_back
from hand_retarget.sim.motions import Commands, bases_at, blended, resampled

_GAP_M = 0.014
"""On its way to and from the grip, the hand keeps so far from the object."""
_BACKING_STEPS_M = np.array([0.008, 0.018, 0.03, 0.045, 0.06, 0.08])
_BACKING_S = 0.1
_BACKING_M_PER_S = 0.4
"""Backing off takes `_BACKING_S`, and as long again as its length does at this speed."""
_DETOUR = 0.15
"""To back off at a right angle to the human's path costs as much as this share of one step in contact."""
_REACH_S = 0.5
"""From there, the hand takes so long to join the human's path."""
_HASTY_REACH_S = 0.25
"""It takes as little as this, if the recording would otherwise end first."""
_FINE_STEP_S = 0.005


def _upward_directions(count: int) -> Array:
    """Return unit vectors that spiral evenly from the level to the vertical."""
    heights = np.linspace(-0.2, 1.0, count).clip(0.0)
    bearings = np.pi * (3.0 - np.sqrt(5.0)) * np.arange(count)
    level = np.sqrt(1.0 - heights**2)
    return np.column_stack([level * np.cos(bearings), level * np.sin(bearings), heights])


_DIRECTIONS = _upward_directions(48)


def way_out(carry: Carry, grips: Grips, rest: Array, base: Array, opened: Array, since_s: float, t: Array) -> Commands:
    """Return the way from an opened grip to the human's path, at times that all lie on one side of `since_s`.

    The hand first backs off in a straight line, and changes its shape only once it is clear. `rest` is the object's
    pose, and `base` the hand's at the grip.
    """
    away = np.sign(t[0] - since_s)
    fine_s = np.arange(0.0, np.abs(t - since_s).max() + _FINE_STEP_S, _FINE_STEP_S)
    following = resampled(carry.following, since_s + away * fine_s)

    def pivots(bases: Array) -> Array:
        return np.asarray(from_poses(bases)[..., :3, :] @ np.append(carry.pivot, 1.0))

    joining = bases_at(carry.following, np.array([since_s + away * _REACH_S]))[0]
    backing = _backing(grips, rest, base, opened, pivots(joining) - pivots(base))
    backing_s = _BACKING_S + float(np.linalg.norm(backing)) / _BACKING_M_PER_S
    backed = pivots(base) + eased(fine_s, 0.0, backing_s)[:, None] * backing
    clear_s = 0.6 * backing_s
    joined = eased(fine_s, clear_s, float(np.clip(fine_s[-1] - clear_s, _HASTY_REACH_S, _REACH_S)))
    straight = backed + joined[:, None] * (pivots(following.bases) - backed)
    poses = blended(base, following.bases, joined)
    poses[:, :3] += straight - pivots(poses)
    human_bases = bases_at(carry.following._replace(bases=carry.bounds.human_bases), following.t)
    poses = turned_back(poses, human_bases, straight, eased(fine_s, 0.0, backing_s))
    joints = opened + joined[:, None] * (following.joints - opened)
    gaps_m = _GAP_M * eased(fine_s, backing_s / 2, backing_s)
    poses[:, :3] += _shifts_clear(grips, rest, poses, joints, gaps_m)
    return resampled(Commands(fine_s, poses, joints), np.abs(t - since_s))


def _backing(grips: Grips, rest: Array, base: Array, opened: Array, toward: Array) -> Array:
    """Return the straight move that best frees the opened hand from the object. Of equals, it is nearest `toward`."""
    moves = _DIRECTIONS[:, None] * _BACKING_STEPS_M[:, None]
    poses = np.tile(base, (moves.size // 3, 1))
    poses[:, :3] += moves.reshape(-1, 3)
    in_object = to_poses(invert(from_poses(rest)) @ from_poses(poses))
    gaps_m = np.full(len(poses), _GAP_M)
    object_gaps(grips.gripper, grips.goal, grips.grid, in_object, opened, gaps_m, grips.scratch)
    lacks = (1.0 - gaps_m / _GAP_M).reshape(moves.shape[:2])
    best = ((lacks**2).sum(axis=1) - _DETOUR * _DIRECTIONS @ unit(toward + 1e-9)).argmin()
    last_cramped = np.flatnonzero(lacks[best, :-1] > 0.0).max(initial=-1)
    return np.asarray(moves[best, last_cramped + 1])


def _shifts_clear(grips: Grips, rest: Array, poses: Array, joints: Array, gaps_m: Array) -> Array:
    """Return the smooth shifts that keep a way out of the table, and its gaps from the object."""
    level_from_object = from_poses(rest)
    goal = grips.goal.copy()
    goal["table_up"] = level_from_object[2, :3]
    goal["table_height"] = -level_from_object[2, 3]
    in_object = to_poses(invert(level_from_object) @ from_poses(poses))
    withdraw(grips.gripper, goal, grips.grid, in_object, joints, gaps_m, grips.scratch)
    shifts = in_object[:, :3] @ level_from_object[:3, :3].T + rest[:3] - poses[:, :3]
    return np.asarray(gaussian_filter1d(shifts, SMOOTHING_S / 2 / _FINE_STEP_S, axis=0, mode="nearest"))
