"""Where an object lies in a hand, or between two. The rules go by category and geometry."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from hand_retarget.core.transforms import Array, apply, invert
from hand_retarget.episode.posed import PosedHand
from hand_retarget.robot.geometry.solids import Solid
from hand_retarget.robot.geometry.surface_points import PALM, skin_of

_ALONG_PALM = 0.92
"""The middle of a grasp is this share of the way from the wrist to the knuckles."""
_TOWARD_THUMB = 0.3
"""It is this share of the way from the middle of the knuckles to the index finger's."""
_PALM_SPACING_M = 0.008
_CLEARING_ROUNDS = 6


def palm_frames(track: PosedHand) -> Array:
    """Return each frame's palm frame, moved to the middle of the grasp. Its x leads out between thumb and fingers."""
    anatomy = track.hand.anatomy
    knuckles = apply(invert(anatomy.root_from_palm), anatomy.knuckles)
    middle = np.eye(4)
    middle[1, 3] = _TOWARD_THUMB * knuckles[0, 1]
    middle[2, 3] = _ALONG_PALM * knuckles[:, 2].mean()
    return np.asarray(track.world_from_root @ anatomy.root_from_palm @ middle)


def held_poses(
    tracks: Sequence[PosedHand], solid: Solid, start_turn: Array, lift: int, stays_upright: bool, gap_m: float
) -> Array:
    """Return (frames, 4, 4): the object as it would be held in each frame, turned as it rested in frame `lift`."""
    palms = [palm_frames(track) for track in tracks]
    if len(palms) == 2:  # It turns with the line between the palms, and does not roll about that.
        across = palms[0][:, :3, 3] - palms[1][:, :3, 3]
        if stays_upright:
            across[:, 2] = 0.0
        carrier = _frames(across)
    elif stays_upright:  # It turns about the vertical alone, by as much as the hand does.
        since = palms[0][:, :3, :3] @ palms[0][lift, :3, :3].T
        yaw = np.arctan2(since[:, 1, 0] - since[:, 0, 1], since[:, 0, 0] + since[:, 1, 1])
        carrier = _frames(np.column_stack([np.cos(yaw), np.sin(yaw), 0.0 * yaw]))
    else:
        carrier = palms[0][:, :3, :3]
    moves = np.tile(np.eye(4), (len(carrier), 1, 1))
    moves[:, :3, :3] = carrier @ carrier[lift].T @ start_turn
    centre = (solid.vertices.min(axis=0) + solid.vertices.max(axis=0)) / 2
    moves[:, :3, 3] = np.mean([palm[:, :3, 3] for palm in palms], axis=0) - moves[:, :3, :3] @ centre
    if len(palms) == 2:
        way, left_m, right_m = palm_faces(tracks)
        moves[:, :3, 3] += way * ((left_m + right_m) / 2)[:, None]
        return moves
    outward = palms[0][:, :3, 0]
    skin = _palm_points(tracks[0])
    moves[:, :3, 3] += outward * (np.linalg.norm(solid.vertices - centre, axis=1).max() + 0.05)
    for _ in range(_CLEARING_ROUNDS):  # Lower it onto the palm. No step is longer than the gap, so it never passes in.
        gaps_m = solid.signed_distance((skin - moves[:, None, :3, 3]) @ moves[:, :3, :3]).min(axis=1)
        moves[:, :3, 3] -= outward * (gaps_m - gap_m)[:, None]
    return moves


def palm_faces(tracks: Sequence[PosedHand]) -> tuple[Array, Array, Array]:
    """Return the way from the right palm to the left, and how far along it from their middle each one's surface is."""
    left, right = (palm_frames(track)[:, :3, 3] for track in tracks)
    way = (left - right) / np.linalg.norm(left - right, axis=1, keepdims=True)
    along = [((_palm_points(track) - (left + right)[:, None] / 2) * way[:, None]).sum(axis=2) for track in tracks]
    return way, along[0].min(axis=1), along[1].max(axis=1)


def _frames(x: Array) -> Array:
    """Return (frames, 3, 3) with these x axes, and a level y."""
    x = x / np.linalg.norm(x, axis=1, keepdims=True)
    y = np.cross((1e-9, 0.0, 1.0), x)
    y /= np.linalg.norm(y, axis=1, keepdims=True)
    return np.stack([x, y, np.cross(x, y)], axis=2)


def _palm_points(track: PosedHand) -> Array:
    """Return (frames, points, 3) of the palm, which cannot move out of an object's way."""
    skin = skin_of(track.hand)
    points, patches = skin.spread(_PALM_SPACING_M)
    is_fixed = np.array([patch.digit == PALM for patch in skin.patches])[patches]
    return skin.placed(track.world_from_links(), points[is_fixed], patches[is_fixed])
