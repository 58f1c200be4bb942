"""Turn a grip into commands: approach, close, squeeze, carry and let go. Poses are in the level frame."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from hand_retarget.core.transforms import Array, from_poses, invert, to_poses
from hand_retarget.grasp.physics.clearing import lowest_heights, withdraw
from hand_retarget.grasp.physics.grips import Grips
from hand_retarget.robot.hand.servos import Servos
from hand_retarget.sim.motions import Commands, blended, resampled

SMOOTHING_S = 0.04
_PRESS_S = 0.08
"""From the moment that the last digit could have arrived, to the lift."""
_REACH_S = 0.5
"""The hand leaves the human's path about so long before it arrives."""
_SHAPED_S = 0.1
"""It has its final shape and direction so long before."""
_CATCH_UP_S = 0.6
"""A lift that had to wait for the digits is back on the recorded path after at least so long."""
_GAP_M = 0.01
"""On its way to and from the grip, the hand keeps so far from the object."""
_GAP_S = 0.15
"""It closes or opens that gap in this time."""
_FINE_STEP_S = 0.005
_BITE_M = 0.003
"""A digit that presses is sent this much farther, since the object is never quite where it is thought to be."""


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


def commands_for(carry: Carry, grips: Grips, grip: Any, squeeze: float) -> Commands:
    """Return the commands of a pick-up.

    Args:
        carry: The pick-up.
        grips: The hand and the object.
        grip: One `PlannedGrip` from `grips.at`.
        squeeze: At one, the hardest-working motor is asked for its whole torque.
    """
    t = carry.following.t
    servos = carry.servos
    opened = grip["opened"][: len(servos.torque)]
    touching = grip["touching"][: len(servos.torque)]
    closing_s = float((np.abs(touching - opened) / servos.speed).max()) + _SHAPED_S
    if carry.steadied_s < carry.lift_s:
        closed_s = max(carry.steadied_s, t[0] + _SHAPED_S / 2)
    else:
        closed_s = max(carry.lift_s - _PRESS_S, t[0] + closing_s)

    # The wrist moves with the object. Too early a lift waits for the digits, and then catches up.
    late_s = max(0.0, closed_s + _PRESS_S - carry.lift_s)
    behind_s = late_s * (1.0 - _eased(t, carry.lift_s + late_s, _CATCH_UP_S + 2.0 * late_s))
    objects = resampled(carry.following._replace(bases=carry.objects), np.minimum(t - behind_s, carry.let_go_s)).bases
    object_from_root = np.vstack([grip["object_from_root"].T, (0, 0, 0, 1)])
    bases = to_poses(from_poses(objects) @ object_from_root)

    # Once the object is lifted, the hand keeps out of the table.
    heights_m = np.empty(len(t))
    lowest_heights(grips.gripper, bases, touching, heights_m, grips.scratch)
    bases[:, 2] += envelope(np.maximum(-heights_m, 0.0), t) * _eased(t, carry.lift_s + late_s, _SHAPED_S)

    # The digits touch together, and only then press.
    closed_share = np.clip((t - closed_s) / closing_s + 1.0, 0.0, 1.0)
    closed_share -= np.clip((t - carry.let_go_s) / closing_s, 0.0, 1.0)
    touch_share = 1.0 - _SHAPED_S / 2 / closing_s
    reaching = np.minimum(closed_share / touch_share, 1.0)
    pressing = np.maximum((closed_share - touch_share) / (1.0 - touch_share), 0.0)
    joints = opened + reaching[:, None] * (touching - opened)
    joints += pressing[:, None] * (_squeezed(grips, grip, squeeze, servos) - touching)

    # Before it closes and after it has opened, the hand is on its way from and to the human's path.
    arrival_s = closed_s - closing_s
    before = t < arrival_s
    if before.any():
        approach = _leave(carry, grips, objects[0], bases[0], opened, arrival_s, t[before])
        bases[before] = approach.bases
        joints[before] = approach.joints
    departure_s = carry.let_go_s + closing_s
    after = t > departure_s
    if after.any():
        retreat = _leave(carry, grips, objects[-1], bases[-1], opened, departure_s, t[after])
        bases[after] = retreat.bases
        joints[after] = retreat.joints
    return Commands(t, bases, joints)


def envelope(values: Array, t: Array) -> Array:
    """Return a smooth curve that lies at or a little above the values."""
    rows = SMOOTHING_S / float(np.median(np.diff(t)))
    return np.asarray(gaussian_filter1d(maximum_filter1d(values, 1 + 2 * round(rows)), rows, mode="nearest"))


def _squeezed(grips: Grips, grip: Any, squeeze: float, servos: Servos) -> Array:
    """Return the joint targets beyond the touching pose, at which the servos give the grip's torques."""
    gripper = grips.gripper[0]
    motors = len(servos.torque)
    shares = grip["torque"][:motors] / servos.torque
    bite = _BITE_M * grip["presses"][gripper["motor_digit"]] * gripper["closing"]
    beyond = squeeze * (servos.saturation * shares / max(np.abs(shares).max(), 1e-9) + bite[:motors])
    tree = gripper["tree"]
    return np.asarray(np.clip(grip["touching"][:motors] + beyond, tree["lower"][:motors], tree["upper"][:motors]))


def _leave(carry: Carry, grips: Grips, rest: Array, base: Array, opened: Array, since_s: float, t: Array) -> Commands:
    """Return the way from an opened grip to the human's path, at times that all lie on one side of `since_s`.

    An approach is that way played backward. `rest` is the object's pose, and `base` the hand's at the grip.
    """
    away = np.sign(t[0] - since_s)
    longest_s = np.abs(t - since_s).max()
    fine_s = np.arange(0.0, longest_s + _FINE_STEP_S, _FINE_STEP_S)
    following = resampled(carry.following, since_s + away * fine_s)
    reshaped = _eased(fine_s, _SHAPED_S, _REACH_S)
    poses = blended(base, following.bases, reshaped)
    joints = opened + reshaped[:, None] * (following.joints - opened)

    def pivots(bases: Array) -> Array:
        return np.asarray(from_poses(bases)[..., :3, :] @ np.append(carry.pivot, 1.0))

    straight = pivots(base) + _eased(fine_s, 0.0, _REACH_S)[:, None] * (pivots(following.bases) - pivots(base))
    poses[:, :3] += straight - pivots(poses)

    # That way may lead through the object or the table, so it is shifted clear of both.
    level_from_object = from_poses(rest)
    goal = grips.goal.copy()
    goal["table_up"] = level_from_object[2, :3]
    goal["table_height"] = -level_from_object[2, 3]
    in_object = to_poses(invert(level_from_object) @ from_poses(poses))
    withdraw(grips.gripper, goal, grips.grid, in_object, joints, _GAP_M * _eased(fine_s, 0.0, _GAP_S), grips.scratch)
    shifts = in_object[:, :3] @ level_from_object[:3, :3].T + rest[:3] - poses[:, :3]
    poses[:, :3] += gaussian_filter1d(shifts, SMOOTHING_S / 2 / _FINE_STEP_S, axis=0, mode="nearest")
    return resampled(Commands(fine_s, poses, joints), np.abs(t - since_s))


def _eased(t: Array, start_s: float, duration_s: float) -> Array:
    """Return a smooth rise from 0 to 1."""
    share = np.clip((t - start_s) / duration_s, 0.0, 1.0)
    return np.asarray(share * share * (3.0 - 2.0 * share))
