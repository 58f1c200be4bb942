"""What an open-loop run is given, and what it gives back. A pose is a position and an xyzw quaternion."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.transforms import Array


class Commands(NamedTuple):
    """What a floating hand is sent over time.

    Attributes:
        t: (T,): rising times, in seconds.
        bases: (T, 7): the pose for the hand's root link.
        joints: (T, driven): a target for each driven joint.
    """

    t: Array
    bases: Array
    joints: Array


class Variation(NamedTuple):
    """How a run differs from the nominal one.

    Attributes:
        friction: A factor on every friction.
        mass: A factor on the object's mass.
        shift_m: A shift of the object's start, along the table.
        tilt_rad: A tilt of the object toward the side of that shift.
        raised_m: How much too high the hand is, as if the table were lower or the object thinner.
    """

    friction: float = 1.0
    mass: float = 1.0
    shift_m: tuple[float, float] = (0.0, 0.0)
    tilt_rad: float = 0.0
    raised_m: float = 0.0


NOMINAL = Variation()


class Played(NamedTuple):
    """What happened at the commands' times. Poses and joints are NaN after a run that ended early.

    Attributes:
        objects: (T, 7): the object's poses.
        bases: (T, 7): the poses of the hand's root link.
        joints: (T, joints): the position of every joint, mimic joints included.
        depths_m: (T,): how deep the object's deepest contact is.
        blew_up: Whether the simulation became unstable.
    """

    objects: Array
    bases: Array
    joints: Array
    depths_m: Array
    blew_up: bool


def resampled(commands: Commands, t: Array) -> Commands:
    """Return the commands at other times, by straight lines between them. Beyond the ends they stand still."""
    return Commands(t, bases_at(commands, t), joints_at(commands, t))


def bases_at(commands: Commands, t: Array) -> Array:
    """Return the poses of `resampled` alone."""
    before, after, share = _neighbours(commands.t, t)
    return blended(commands.bases[before], commands.bases[after], share)


def joints_at(commands: Commands, t: Array) -> Array:
    """Return the joints of `resampled` alone."""
    before, after, share = _neighbours(commands.t, t)
    return commands.joints[before] + share[:, None] * (commands.joints[after] - commands.joints[before])


def _neighbours(known_t: Array, t: Array) -> tuple[NDArray[np.intp], NDArray[np.intp], Array]:
    """Return the rows of `known_t` before and after each time, and its share of the way between them."""
    place = np.interp(t, known_t, np.arange(len(known_t)))
    before = place.astype(np.intp)
    after = np.minimum(before + 1, len(known_t) - 1)
    return before, after, place - before


def blended(start: Array, end: Array, share: Array) -> Array:
    """Return poses that lie a share of the way between others, turning the short way."""
    start, end = np.broadcast_arrays(start, end)
    is_opposite = (start[..., 3:] * end[..., 3:]).sum(-1, keepdims=True) < 0.0
    near_end = np.concatenate([end[..., :3], np.where(is_opposite, -end[..., 3:], end[..., 3:])], axis=-1)
    poses = start + share[:, None] * (near_end - start)
    poses[:, 3:] /= np.linalg.norm(poses[:, 3:], axis=1, keepdims=True)
    return np.asarray(poses)


def turn_between(one: Array, other: Array) -> Array:
    """Return the angles between the orientations of poses."""
    half_cosine = np.abs((one[..., 3:] * other[..., 3:]).sum(-1))
    return np.asarray(2.0 * np.arccos(np.minimum(half_cosine, 1.0)))
