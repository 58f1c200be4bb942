"""Where a scene is seen from. Each choice is made from the points that must be in view."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hand_retarget.core.transforms import Array, frame_along
from hand_retarget.human.bodies import HIP, PELVIS, RIGHT

UP = np.array([0.0, 0.0, 1.0])

_FIELD_DEG = 40.0
_OVERVIEW_ELEVATION_DEG = 15.0
_RING_ELEVATION_DEG = 25.0
_RING_BEARINGS = 8
_RING_NEARNESS = 0.85
"""A scene seldom fills its bounding sphere, so the ring is this much nearer than the sphere allows."""
_FOLLOWING_DISTANCE_M = 1.3
_FOLLOWING_ELEVATION_DEG = 8.0
_FOLLOWING_FIELD_DEG = 78.0


class Viewpoint(NamedTuple):
    """A pinhole camera's place and lens.

    Attributes:
        eye: (3,): where it is, in metres.
        target: (3,): the point in the middle of the picture.
        up: (3,): the direction that is upward in the picture.
        field_deg: The angle that the picture's height spans.
    """

    eye: Array
    target: Array
    up: Array
    field_deg: float


def bounding_sphere(points: Array) -> tuple[Array, float]:
    """Return the centre and the radius of a sphere around those of (..., 3) points that are finite."""
    points = points.reshape(-1, 3)
    points = points[np.isfinite(points).all(axis=1)]
    if not len(points):
        return np.zeros(3), 1.0
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    return centre, float(np.linalg.norm(points - centre, axis=1).max())


def overview(points: Array, bearing_deg: float = -50.0, margin_m: float = 0.05) -> Viewpoint:
    """Return a view of all of (..., 3) points from a little above. The bearing is measured from x toward y."""
    centre, radius_m = bounding_sphere(points)
    distance_m = _distance_m(radius_m + margin_m)
    return Viewpoint(centre + distance_m * _direction(bearing_deg, _OVERVIEW_ELEVATION_DEG), centre, UP, _FIELD_DEG)


def ring(centre: Array, radius_m: float, up: Array) -> list[Viewpoint]:
    """Return views of a sphere from all round."""
    level = frame_along(up)[:3, :3]
    distance_m = _RING_NEARNESS * _distance_m(radius_m)
    viewpoints = []
    for bearing_deg in np.linspace(0.0, 360.0, _RING_BEARINGS, endpoint=False):
        eye = centre + distance_m * level @ _direction(bearing_deg, _RING_ELEVATION_DEG)
        viewpoints.append(Viewpoint(eye, centre, up, _FIELD_DEG))
    return viewpoints


def following(skeletons: Array, up: Array, window: int) -> Sequence[Viewpoint]:
    """Return a view of each of (frames, 17, 3) bodies from before its hips, smoothed over `window` frames."""
    from scipy.ndimage import uniform_filter1d

    centres = uniform_filter1d((skeletons.min(axis=1) + skeletons.max(axis=1)) / 2, window, axis=0)
    ahead = _normalised(uniform_filter1d(_ahead(skeletons, up), window, axis=0))
    elevation = math.radians(_FOLLOWING_ELEVATION_DEG)
    eyes = centres + _FOLLOWING_DISTANCE_M * (math.cos(elevation) * ahead + math.sin(elevation) * up)
    return [Viewpoint(eye, centre, up, _FOLLOWING_FIELD_DEG) for eye, centre in zip(eyes, centres, strict=True)]


def before_path(skeletons: Array, up: Array) -> Viewpoint:
    """Return one view of the whole path of (frames, 17, 3) bodies, from before the first."""
    centre, radius_m = bounding_sphere(skeletons[:, PELVIS])
    distance_m = 2.2 + 1.4 * radius_m
    direction = _normalised(_ahead(skeletons[0], up)) + 0.2 * up
    return Viewpoint(centre + distance_m * direction, centre, up, 60.0)


def _ahead(skeletons: Array, up: Array) -> Array:
    """Return the level direction in which hips face, at any length."""
    return np.cross(skeletons[..., HIP, :] - skeletons[..., HIP + RIGHT, :], up)


def _normalised(vectors: Array) -> Array:
    vectors = vectors + 1e-9  # Hips that are one above the other face nowhere.
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def _distance_m(radius_m: float) -> float:
    """Return how far away a sphere just fills the picture's height."""
    return radius_m / math.sin(math.radians(_FIELD_DEG / 2))


def _direction(bearing_deg: float, elevation_deg: float) -> Array:
    bearing = math.radians(bearing_deg)
    elevation = math.radians(elevation_deg)
    level = math.cos(elevation)
    return np.array([level * math.cos(bearing), level * math.sin(bearing), math.sin(elevation)])
