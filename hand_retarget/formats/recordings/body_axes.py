"""Find a recorded body's unit and the way up, or refuse it. A robot stands on a floor, so both change its motion."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.transforms import Array
from hand_retarget.human.bodies import ANKLE, HIP, LIMB_POINTS, PELVIS, RIGHT, SHOULDER, TOE
from hand_retarget.human.source import Source

_UNITS_M = {"metres": 1.0, "centimetres": 0.01, "millimetres": 0.001, "inches": 0.0254, "CMU's unit": 0.056444}
_LEG_M = 0.83
"""An adult's, from hip to ankle."""
_LEG_RANGE_M = (0.55, 1.15)
_MOST_FRAMES = 2000

_AXES = ("ros", "y_up", "optical")
_UPRIGHT_COSINE = np.cos(np.radians(40.0))
_LEVEL_COSINE = np.cos(np.radians(15.0))
_FLOOR_RANGE_M = (-0.08, 0.2)
"""The height of the lowest joint of a body that is on a floor at zero."""
_LOW_PELVIS_RANGE_M = (0.05, 0.6)
_SOMETIMES = 0.05
_USUALLY = 0.5
_THROUGHOUT = 0.9


class _Stance(NamedTuple):
    """What a body does if some axes are the true ones.

    Attributes:
        stands: It is sometimes upright with its feet at height zero.
        is_upright: It is usually upright, at whatever height.
        lies: It is throughout on a floor at zero, and low above it.
        is_inverted: It is throughout upside down.
    """

    stands: bool
    is_upright: bool
    lies: bool
    is_inverted: bool


def whole_frames(points: Array) -> Array:
    """Return some frames of (frames, 17, 3) in which every point is known."""
    with np.errstate(all="ignore"):
        is_whole = np.isfinite(points).all(axis=(1, 2)) & (_legs(points) > 0.0) & np.isfinite(_legs(points))
    rows = np.flatnonzero(is_whole)
    if len(rows) == 0:
        raise InputError("has no frame with a whole body. Record it again.")
    return points[rows[:: 1 + len(rows) // _MOST_FRAMES]]


def unit_m(sample: Array, notes: list[str]) -> float:
    """Return the unit in which a body's legs have a person's length, and add a note unless it is metres.

    A character of any other size is made an adult. That loses nothing, since the path is scaled to the robot's legs.
    """
    leg = float(np.median(_legs(sample)))
    shortest_m, longest_m = _LEG_RANGE_M
    for name, metres in _UNITS_M.items():
        if shortest_m <= leg * metres <= longest_m:
            if name != "metres":
                notes.append(f"Its legs are {leg:.3g} long, so it is in {name}.")
            return metres
    notes.append(f"Its legs are {leg:.3g} long, which is a person's in no usual unit, so they are made {_LEG_M} m.")
    return _LEG_M / leg


@np.errstate(all="ignore")
def shown_axes(sample_m: Array, usual: str, notes: list[str]) -> str:
    """Return the axes that a body shows by standing or lying, and add a note unless they are the expected ones.

    Args:
        sample_m: (frames, 17, 3) in metres, in the file's axes.
        usual: The axes that files of its format have as a rule, if there are any. They decide a tie.
        notes: What was inferred so far.
    """
    axes = _proved(sample_m, usual)
    if not axes:
        raise InputError(
            "does not state its axes, and the body does not show which way is up. Give --axes ros if z is, y_up if y "
            "is, or optical if y points down."
        )
    if axes == "optical":
        _check_camera_is_level(sample_m)
    if axes != (usual or "ros"):
        notes.append(f"The body's stance shows that its axes are {axes}.")
    return axes


@np.errstate(all="ignore")
def doubts_of_axes(sample_m: Array, stated: str) -> list[str]:
    """Return what speaks against the axes that the user has given, if anything does."""
    stance = _stance(sample_m, stated)
    if stance.stands or stance.is_upright or stance.lies:
        return []
    proved = _proved(sample_m, "")
    posture = "upside down throughout" if stance.is_inverted else "not upright"
    if proved:
        return [f"With --axes {stated}, the body is {posture}. It is upright with --axes {proved}."]
    if stance.is_inverted:
        return [f"With --axes {stated}, the body is {posture}. Check its axes."]
    return []


@np.errstate(all="ignore")
def check_not_mirrored(sample: Array) -> None:
    """Refuse a body whose toes point backward, as they seem to if left and right have changed places."""
    forward = np.cross(sample[:, HIP] - sample[:, HIP + RIGHT], _trunks(sample))
    feet = sample[:, TOE] - sample[:, ANKLE] + sample[:, TOE + RIGHT] - sample[:, ANKLE + RIGHT]
    cosines = (_unit(forward) * _unit(feet)).sum(axis=1)
    if (cosines < -0.5).mean() > _THROUGHOUT:
        raise InputError(
            "is a mirror image: its toes point away from where its left and right hips face. If its axes are "
            "left-handed, as Unity's are, give --axes with --left-handed. If its names are swapped, correct them."
        )


def _proved(sample_m: Array, usual: str) -> str:
    """Return the only axes that explain a body, or nothing. Lying along one axis looks like standing along it."""
    stances = {axes: _stance(sample_m, axes) for axes in _AXES}
    standing = [axes for axes in _AXES if stances[axes].stands]
    if usual in standing:
        return usual
    if standing:
        is_rivalled = len(standing) > 1 or (usual in stances and stances[usual].lies)
        return "" if is_rivalled else standing[0]
    possible = [axes for axes in _AXES if stances[axes].is_upright or stances[axes].lies]
    if usual in possible:
        return usual
    return possible[0] if len(possible) == 1 else ""


def _stance(sample_m: Array, axes: str) -> _Stance:
    points = sample_m @ Source.parse({"axes": axes}).to_ros_axes
    trunk_up = _unit(_trunks(points))[:, 2]
    is_above_feet = _unit(_middles(points, HIP) - _middles(points, ANKLE))[:, 2] > 0.5
    is_upright = (trunk_up > _UPRIGHT_COSINE) & is_above_feet
    is_on_floor = _within(points[:, :LIMB_POINTS, 2].min(axis=1), _FLOOR_RANGE_M)
    is_low = _within(points[:, PELVIS, 2], _LOW_PELVIS_RANGE_M)
    has_floor = axes != "optical"  # A camera is not on the floor.
    return _Stance(
        stands=has_floor and (is_upright & is_on_floor).mean() > _SOMETIMES,
        is_upright=is_upright.mean() > _USUALLY,
        lies=has_floor and (is_on_floor & is_low).mean() > _THROUGHOUT,
        is_inverted=(trunk_up < -_UPRIGHT_COSINE).mean() > _THROUGHOUT,
    )


def _check_camera_is_level(sample_m: Array) -> None:
    """A tilted camera's y is not the way down, and a body that is read as if it were leans and walks on a slope."""
    lengthwise = _unit(_middles(sample_m, SHOULDER) - _middles(sample_m, ANKLE))
    cosine = -_unit(np.median(lengthwise, axis=0))[1]
    if cosine < _LEVEL_COSINE:
        raise InputError(
            f"is in a camera's frame, in which the body leans by {np.degrees(np.arccos(cosine)):.0f} degrees. If the "
            "camera was level, give --axes optical. If not, give the estimator's result in the world's frame."
        )


def _legs(points: Array) -> Array:
    bones = np.diff(points[:, HIP : ANKLE + 1], axis=1)
    return np.asarray(np.linalg.norm(bones, axis=2).sum(axis=1))


def _trunks(points: Array) -> Array:
    return _middles(points, SHOULDER) - _middles(points, HIP)


def _middles(points: Array, left: int) -> Array:
    return np.asarray(0.5 * (points[:, left] + points[:, left + RIGHT]))


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def _within(values: Array, bounds: tuple[float, float]) -> np.ndarray:
    least, greatest = bounds
    return (least <= values) & (values <= greatest)
