"""The level frame of an episode that has a table, such as one that a tilted camera saw."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hand_retarget.core.transforms import Array, frame_along, from_poses, invert, to_poses
from hand_retarget.episode.channels import WRIST
from hand_retarget.episode.episode import Episode

_NEARLY_UPRIGHT = 0.9
"""The cosine of the angle to the vertical within which an axis gives no good heading."""


def level_from_world(table: Sequence[float] | None) -> Array:
    """Return the transform into the frame on a table, with z up from it, whose origin is under the world's.

    Args:
        table: The plane (a, b, c, d), where a x + b y + c z >= d is above it. Without one, nothing moves.

    Returns:
        (4, 4). Level y is the way that a camera's z looks; if z is nearly vertical, it is the world's own y.
    """
    if table is None:
        return np.eye(4)
    length = np.linalg.norm(table[:3])
    up = np.array(table[:3]) / length
    ahead = (0.0, 1.0, 0.0) if abs(up[2]) > _NEARLY_UPRIGHT else (0.0, 0.0, 1.0)
    return invert(frame_along(up, ahead, up * table[3] / length))


def with_level_wrists(episode: Episode) -> Episode:
    """Return an episode whose wrists' poses are in its level frame. A data set takes no other poses from it."""
    if episode.scene.table is None:
        return episode
    transform = level_from_world(episode.scene.table)
    tracks = {}
    for side in WRIST.parts:
        wrist = episode.tracks.get(WRIST.track_of(side))
        if wrist:
            known = wrist.rows(np.isfinite(wrist.values).all(axis=1))
            tracks[WRIST.track_of(side)] = replace(known, values=to_poses(transform @ from_poses(known.values)))
    return episode.changed(tracks)
