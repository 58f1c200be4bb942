"""Check a mesh's units against the recording. A small object in centimetres or inches passes for a large one."""

from __future__ import annotations

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.transforms import apply, from_poses, invert
from hand_retarget.episode.episode import Episode
from hand_retarget.robot.geometry.objects import load_object

_LARGE_M = 0.5
"""Whatever a hand holds reads as more than this in any smaller unit than the metre."""
_BURIED_M = 0.03
_MOST_FRAMES = 100


def check_object_scale(recording: Episode, side: str) -> None:
    """Refuse a mesh so large that the human's hand is buried in it for most of the recording.

    Args:
        recording: It may lack an object.
        side: The hand that holds the object.

    Raises:
        InputError: The mesh cannot be in metres.
    """
    poses = recording.object_poses
    if not recording.scene.held_mesh or poses is None:
        return
    mesh = load_object(recording.scene.held_mesh)
    size_m = np.ptp(mesh.vertices, axis=0).max()
    middles = recording.tracks[f"human/{side}"].values.mean(axis=1)
    rows = np.flatnonzero(np.isfinite(poses).all(axis=1) & np.isfinite(middles).all(axis=1))
    if size_m < _LARGE_M or not len(rows):
        return
    rows = rows[:: 1 + len(rows) // _MOST_FRAMES]
    in_mesh = np.vstack([apply(invert(from_poses(poses[row])), middles[row]) for row in rows])
    if np.median(mesh.signed_distance(in_mesh)) < -_BURIED_M:
        raise InputError(
            f"{mesh.path}: is {size_m:.3g} m across, and the hand would be inside it for most of the recording. "
            "Scale it to metres."
        )
