"""What each frame of an episode shows, and from where."""

from __future__ import annotations

import math

import numpy as np

from hand_retarget.formats.episode import Episode
from hand_retarget.human.keypoints import BONES
from hand_retarget.render.pieces import HUMAN_RGB, floor, hand_pieces, sticks
from hand_retarget.render.raster import Camera, Piece, render
from hand_retarget.robot.hand import RobotHand
from hand_retarget.robot.objects import OBJECT_RGBA
from hand_retarget.robot.transforms import Array, frame_along, from_poses, invert
from hand_retarget.tracking.survey import survey

OBJECT = "object"
_FIELD_DEG, _ELEVATION_DEG, _BEARINGS = 40.0, 25.0, 8
_HUMAN_BONE_M = 0.006


class Stage:
    """With an object, the whole scene from where it is best seen. With none, the upright hand beside the human's."""

    def __init__(self, episode: Episode) -> None:
        self.episode, poses = episode, episode.object_poses
        tracks = episode.hands.values()
        self.rows = np.flatnonzero(np.logical_or.accumulate(np.any([track.tracked for track in tracks], axis=0)))
        self.rows = self.rows if len(self.rows) else np.arange(len(episode.t))
        self._object = from_poses(poses) if episode.object and poses is not None else None
        self.tags = [f"{side} hand" for side in episode.hands] + [OBJECT] * (self._object is not None)
        self._fixed = list[Piece]()
        if self._object is None:
            self._camera = palm_camera(next(iter(tracks)).hand)
        else:
            self._camera = self._frame_scene()

    def pieces(self, row: int) -> list[Piece]:
        """Return a frame's."""
        episode, pieces = self.episode, list(self._fixed)
        for side, track in episode.hands.items():
            if self._object is None:
                keypoints = track.keypoints[row] if track.keypoints is not None and track.tracked[row] else None
                pieces += beside_human(track.hand, track.joint_positions[row], keypoints)
            else:
                pieces += hand_pieces(track.hand, track.world_from_links(row), f"{side} hand")
        if episode.object and self._object is not None:
            pieces.append(
                Piece(episode.object.vertices, episode.object.faces, OBJECT_RGBA, OBJECT).moved(self._object[row])
            )
        return pieces

    def camera(self, row: int) -> Camera:
        """Return a frame's."""
        return self._camera

    def _frame_scene(self) -> Camera:
        rows, up = self.rows[np.linspace(0, len(self.rows) - 1, 24).astype(int)], self.episode.up
        points = np.vstack([piece.vertices[::7] for row in rows for piece in self.pieces(row)])
        points = points[np.isfinite(points).all(axis=1)]
        points = points if len(points) else np.eye(3)
        centre = (points.min(axis=0) + points.max(axis=0)) / 2
        radius_m = float(np.linalg.norm(points - centre, axis=1).max())
        if self.episode.table:
            self._fixed = floor(self.episode.table, centre, 2 * radius_m)
        tilt, turns = math.radians(_ELEVATION_DEG), np.linspace(0.0, math.tau, _BEARINGS, endpoint=False)
        ways = np.column_stack([np.cos(turns), np.sin(turns), np.full(_BEARINGS, math.tan(tilt))]) * math.cos(tilt)
        eyes = centre + 0.85 * radius_m / math.sin(math.radians(_FIELD_DEG / 2)) * ways @ frame_along(up)[:3, :3].T
        samples = [self.pieces(row) for row in rows[8::5]]

        def worth(camera: Camera) -> float:
            return sum(math.log(1 + n) for pieces in samples for n in render(pieces, camera, 120, 90).pixels.values())

        return max((Camera(eye, centre, up, _FIELD_DEG) for eye in eyes), key=worth)


def beside_human(hand: RobotHand, joint_positions: Array, keypoints: Array | None) -> list[Piece]:
    """Return a hand in its palm's frame and, at its side, a human's in theirs."""
    transforms = invert(hand.anatomy.root_from_palm) @ hand.model.link_transforms(joint_positions)
    pieces = hand_pieces(hand, transforms, f"{hand.side} hand")
    if keypoints is not None:
        points = survey(keypoints[None], hand.side).points[0] + _to_human(hand)
        pieces.append(sticks(points, BONES, _HUMAN_BONE_M, HUMAN_RGB))
    return pieces


def palm_camera(hand: RobotHand) -> Camera:
    """Return a view of `beside_human`: from before the palms, a little toward the thumbs."""
    thumbward, centre = 1.0 if hand.side == "right" else -1.0, _to_human(hand) * (0.0, 0.3, 0.0)
    centre[2] = 0.45 * _length_m(hand)
    return Camera(centre + 2.45 * _length_m(hand) * np.array([0.85, 0.45 * thumbward, 0.2]), centre, np.eye(3)[2], 36.0)


def _length_m(hand: RobotHand) -> float:
    model, tip = hand.model, hand.anatomy.fingers[2].tip
    reach = model.link_transforms(model.expand(hand.opened))[model.link_index(tip)] - hand.anatomy.root_from_palm
    return max(float(np.linalg.norm(reach[:3, 3])), 0.2)


def _to_human(hand: RobotHand) -> Array:
    return np.array([0.0, (-1.0 if hand.side == "right" else 1.0) * _length_m(hand), 0.0])
