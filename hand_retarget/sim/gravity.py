"""Which way gravity points. It points into the table; without one, the object's path must show that z is up."""

from __future__ import annotations

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.transforms import Array, apply, from_poses
from hand_retarget.episode.posed import PosedEpisode

_LEAVING_M = 0.03
"""The object's direction of leaving its rest is taken where it has come this far."""
_LEAVING_DEG = 20.0
_LEVEL_DEG = 10.0
"""The face that it rests on may seem this far from level, as a tracked pose does, or a facet of a ball."""
_SINKING_M = 0.015


def gravity_notes(episode: PosedEpisode) -> list[str]:
    """Return what was inferred of gravity, which is nothing if the episode states its table.

    Args:
        episode: One with an object's mesh and poses.

    Returns:
        The sentences to tell a user.

    Raises:
        InputError: There is no table, and the object does not rest on a level face, leave it upward and stay above it.
    """
    if episode.table:
        return []
    assert episode.object is not None and episode.recorded_poses is not None
    poses = episode.recorded_poses
    path = from_poses(poses[np.isfinite(poses).all(axis=1)])
    if len(path) and _shows_z_up(episode.object.vertices, path):
        return ["No table is given. The object rests on a face that is level with z, and rises along z, so z is up."]
    raise InputError(
        f"{episode.name}: states no table, and its object's path does not show that z is up, so the direction of "
        "gravity is unknown. Give --table A B C D, such as 0 0 1 0 for the plane z = 0."
    )


def _shows_z_up(vertices: Array, world_from_object: Array) -> bool:
    from scipy.spatial import ConvexHull

    hull = ConvexHull(apply(world_from_object[0], vertices), qhull_options="QJ")  # That option lets a flat mesh pass.
    corners = vertices[hull.vertices]
    centre = (corners.min(axis=0) + corners.max(axis=0)) / 2
    centres = world_from_object[:, :3, :3] @ centre + world_from_object[:, :3, 3]

    # The face that it rests on is the first that a plumb line from its centre meets.
    downward = hull.equations[hull.equations[:, 2] < 0.0]
    drops_m = (downward[:, :3] @ centres[0] + downward[:, 3]) / downward[:, 2]
    is_level = -downward[drops_m.argmin(), 2] > np.cos(np.radians(_LEVEL_DEG))

    moves = centres - centres[0]
    distances_m = np.linalg.norm(moves, axis=1)
    leaving = int((distances_m >= min(_LEAVING_M, distances_m.max())).argmax())
    rises = moves[leaving, 2] > distances_m[leaving] * np.cos(np.radians(_LEAVING_DEG))

    lowest_m = np.array([(corners @ pose[2, :3]).min() + pose[2, 3] for pose in world_from_object])
    stays_above = lowest_m.min() > lowest_m[0] - _SINKING_M
    return bool(is_level and rises and stays_above)
