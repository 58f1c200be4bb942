"""What a simulation is given, and what it gives back. A pose is a position and an xyzw quaternion."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hand_retarget.core.transforms import Array


class Commands(NamedTuple):
    """At each of the rising times `t`: the pose for the hand's root link, and a target for each driven joint."""

    t: Array
    bases: Array
    joints: Array


class Variation(NamedTuple):
    """Factors on the object's friction and mass, a shift of its start along the table, and a tilt toward that side."""

    friction: float = 1.0
    mass: float = 1.0
    shift_m: tuple[float, float] = (0.0, 0.0)
    tilt_rad: float = 0.0


NOMINAL = Variation()


class Played(NamedTuple):
    """The poses and joint positions at the commands' times, NaN after a run that ended early."""

    objects: Array
    bases: Array
    joints: Array
    depths_m: Array
    """How deep the object's deepest contact is."""
    blew_up: bool


def resampled(commands: Commands, t: Array) -> Commands:
    """Return the commands at other times, by straight lines between them. Beyond the ends they stand still."""
    place = np.interp(t, commands.t, np.arange(len(commands.t)))
    before = place.astype(int)
    after = np.minimum(before + 1, len(commands.t) - 1)
    share = place - before
    joints = commands.joints[before] + share[:, None] * (commands.joints[after] - commands.joints[before])
    return Commands(t, blended(commands.bases[before], commands.bases[after], share), joints)


def blended(start: Array, end: Array, share: Array) -> Array:
    """Return poses that lie a share of the way between others, turning the short way."""
    start, end = np.broadcast_arrays(start, end)
    is_far = (start[..., 3:] * end[..., 3:]).sum(-1, keepdims=True) < 0.0
    poses = start + share[:, None] * (np.where(is_far & (np.arange(7) >= 3), -end, end) - start)
    poses[:, 3:] /= np.linalg.norm(poses[:, 3:], axis=1, keepdims=True)
    return np.asarray(poses)


def turn_between(one: Array, other: Array) -> Array:
    """Return the angles between the orientations of poses."""
    return np.asarray(2.0 * np.arccos(np.minimum(np.abs((one[..., 3:] * other[..., 3:]).sum(-1)), 1.0)))
