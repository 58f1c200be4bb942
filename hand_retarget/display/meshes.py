"""Hands, skeletons and floors, as pieces to draw."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from hand_retarget.core.transforms import Array, apply, frame_along
from hand_retarget.display.raster import Piece
from hand_retarget.episode.posed import PosedBody
from hand_retarget.human.bodies import BONES
from hand_retarget.robot.geometry.surface_points import PALM, Indices, skin_of
from hand_retarget.robot.hand.loading import RobotHand

HUMAN_RGB = (0.95, 0.6, 0.3)
_PALM_RGB = (0.72, 0.74, 0.8)
_THUMB_RGB = (0.45, 0.62, 0.95)
_FINGER_RGB = (0.9, 0.91, 0.95)
_FLOOR_RGBS = (0.9, 0.87, 0.8), (0.84, 0.81, 0.74)
_TILES = 12


def hand_pieces(hand: RobotHand, transforms: Array, tag: str = "") -> list[Piece]:
    """Return a hand's collision shapes, which are what an audit measures, given its links' transforms."""
    skin = skin_of(hand)
    colours = {patch.link: {PALM: _PALM_RGB, 0: _THUMB_RGB}.get(patch.digit, _FINGER_RGB) for patch in skin.patches}
    return [
        Piece(solid.vertices, solid.faces, colours[link], tag).moved(transforms[link])
        for link, solids in skin.solids.items()
        for solid in solids
    ]


def body_pieces(body: PosedBody, row: int, tag: str) -> list[Piece]:
    """Return a humanoid's capsules, and the fitted human's skeleton. A hand is drawn by itself."""
    humanoid = body.humanoid
    links = body.world_from_links(row)
    of_hands = {link for hand in humanoid.hands.values() for link in hand.model.link_names}
    capsules = np.vstack([humanoid.capsules(link, links) for link in humanoid.profile.shapes if link not in of_hands])
    pieces = [sticks(one[:6].reshape(2, 3), [(0, 1)], one[6], _PALM_RGB)._replace(tag=tag) for one in capsules]
    return [*pieces, sticks(body.fitted_human[row], BONES, 0.012, HUMAN_RGB)]


def sticks(points: Array, bones: Iterable[tuple[int, int]], radius_m: float, rgb: Sequence[float]) -> Piece:
    """Return a skeleton, with a capsule for each bone."""
    ends = points[np.array(list(bones))]
    ball, faces = _ball()
    along = ends[:, 1] - ends[:, 0] + 1e-9
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    across = np.cross(along, np.eye(3)[np.abs(np.nan_to_num(along)).argmin(axis=1)])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    axes = np.stack([across, np.cross(along, across), along], axis=1)
    vertices = radius_m * ball @ axes + ends[:, (ball[:, 2] > 0.0).astype(int)]
    return Piece(vertices.reshape(-1, 3), (faces + len(ball) * np.arange(len(ends))[:, None, None]).reshape(-1, 3), rgb)


def floor(plane: Sequence[float], centre: Array, size_m: float) -> list[Piece]:
    """Return a chequered square of a plane, under a point."""
    normal = np.array(plane[:3])
    frame = frame_along(normal, origin=centre - normal * (normal @ centre - plane[3]) / (normal @ normal))
    cells = np.indices((_TILES, _TILES)).reshape(2, -1).T
    corners = (cells[:, None] + np.array([(0, 0), (1, 0), (1, 1), (0, 1)])) / _TILES - 0.5
    vertices = apply(frame, np.pad(size_m * corners.reshape(-1, 2), ((0, 0), (0, 1))))
    faces = 4 * np.arange(len(cells))[:, None, None] + np.array([(0, 1, 2), (0, 2, 3)])
    return [Piece(vertices, faces[cells.sum(1) % 2 == i].reshape(-1, 3), rgb) for i, rgb in enumerate(_FLOOR_RGBS)]


@cache
def _ball() -> tuple[Array, Indices]:
    import trimesh

    mesh = trimesh.creation.capsule(height=1e-6, radius=1.0, count=(10, 10))
    return np.array(mesh.vertices - mesh.bounds.mean(axis=0)), np.array(mesh.faces)
