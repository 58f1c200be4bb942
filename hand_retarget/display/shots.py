"""What each frame of an episode shows, and from where."""

from __future__ import annotations

import math

import numpy as np

from hand_retarget.core.transforms import Array, apply, frame_along, from_poses, invert
from hand_retarget.display.arms import arm_camera, arm_pieces
from hand_retarget.display.meshes import HUMAN_RGB, body_pieces, floor, hand_pieces, sticks
from hand_retarget.display.raster import Camera, Piece, render
from hand_retarget.episode.posed import PosedArms, PosedBody, PosedEpisode
from hand_retarget.human.bodies import BONES as BODY_BONES
from hand_retarget.human.bodies import HIP, RIGHT
from hand_retarget.human.hand_statistics import survey
from hand_retarget.human.keypoints import BONES
from hand_retarget.robot.geometry.objects import OBJECT_RGBA
from hand_retarget.robot.hand.loading import RobotHand

OBJECT = "object"
BODY = "body"
_BODY_DISTANCE_M = 1.3
_BODY_ELEVATION_DEG = 8.0
_BODY_FIELD_DEG = 78.0
_FOLLOW_S = 0.7
_FIELD_DEG = 40.0
_ELEVATION_DEG = 25.0
_BEARINGS = 8
_HUMAN_BONE_M = 0.006
_BODY_BONE_M = 0.022
_PROP_RGB = (0.62, 0.5, 0.42)


class Stage:
    """With an object, the whole scene from where it is best seen. With none, the upright hand beside the human's."""

    def __init__(self, episode: PosedEpisode, shows_human: bool = True) -> None:
        self.episode = episode
        poses = episode.object_poses
        tracks = list(episode.hands.values())
        self._body = next(iter(episode.parts_of(PosedBody)), None)
        self._arms = next(iter(episode.parts_of(PosedArms)), None)
        tracked = self._body.tracked if self._body else episode.tracked
        self.rows = np.flatnonzero(np.logical_or.accumulate(tracked)) if tracked.any() else np.arange(len(episode.t))
        self._object = from_poses(poses) if episode.object and poses is not None else None
        points = episode.skeleton
        self.tags = [tag for tag, shown in ((BODY, points), (OBJECT, self._object)) if shown is not None]
        self.tags += [f"{side} hand" for side in (episode.expected.contact if episode.expected else episode.hands)]
        self._fixed: list[Piece] = []
        self._is_scene = self._object is not None or points is not None or not shows_human
        if points is not None:
            self._follow_body(points)
        elif self._arms:
            poses = episode.joint_positions(episode.robots[0], slice(None, None, 1 + len(episode.t) // 1000))
            self._cameras = [arm_camera(self._arms.part.arms, poses)] * len(episode.t)
        else:
            self._cameras = [self._frame_scene() if self._is_scene else palm_camera(tracks[0].hand)] * len(episode.t)

    def pieces(self, row: int) -> list[Piece]:
        """Return a frame's."""
        episode = self.episode
        pieces = list(self._fixed)
        if self._arms:
            return arm_pieces(self._arms.part.arms, episode.joint_positions(episode.robots[0], row))
        pieces += body_pieces(self._body, row, BODY) if self._body else []
        if episode.skeleton is not None and not self._body:
            pieces.append(sticks(episode.skeleton[row], BODY_BONES, _BODY_BONE_M, HUMAN_RGB)._replace(tag=BODY))
        for side, track in episode.hands.items():
            if not self._is_scene:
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
        return self._cameras[row]

    def _follow_body(self, points: Array) -> None:
        """Keep before the body, turning with its hips, but smoothly."""
        from scipy.ndimage import uniform_filter1d

        is_whole = np.isfinite(points).all(axis=(1, 2)) & (np.arange(len(points)) >= self.rows[0])
        points = points[np.maximum.accumulate(np.where(is_whole, np.arange(len(points)), is_whole.argmax()))]
        up = self.episode.up
        window = self.episode.frames(_FOLLOW_S)
        centres = uniform_filter1d((points.min(axis=1) + points.max(axis=1)) / 2, window, axis=0)
        ahead = uniform_filter1d(np.cross(points[:, HIP] - points[:, HIP + RIGHT], up), window, axis=0) + 1e-9
        tilt = math.radians(_BODY_ELEVATION_DEG)
        ways = math.cos(tilt) * ahead / np.linalg.norm(ahead, axis=1, keepdims=True) + math.sin(tilt) * up
        eyes = centres + _BODY_DISTANCE_M * ways
        self._cameras = [Camera(eye, centre, up, _BODY_FIELD_DEG) for eye, centre in zip(eyes, centres, strict=True)]
        plane = self.episode.table or [*up, float((points @ up).min()) - _BODY_BONE_M]
        if self.episode.table or not self._body:
            self._fixed = floor(plane, centres.mean(axis=0), 3.0 + np.ptp(centres, axis=0).max())
        self._fixed += [
            Piece(p.mesh.vertices, p.mesh.faces, _PROP_RGB).moved(p.world_from_mesh) for p in self.episode.clutter
        ]
        if self.episode.object and self.episode.rests is not None:
            for rest in from_poses(self.episode.rests):  # A task names no furniture, so a post stands for each support.
                top = apply(rest, self.episode.object.vertices)
                post = np.array(
                    [[*top.mean(axis=0)[:2], height] for height in (plane[3], top[:, 2].min() - _BODY_BONE_M)]
                )
                self._fixed.append(sticks(post, [(0, 1)], _BODY_BONE_M, _PROP_RGB))

    def _frame_scene(self) -> Camera:
        rows = self.rows[np.linspace(0, len(self.rows) - 1, 24).astype(int)]
        up = self.episode.up
        points = np.vstack([piece.vertices[::7] for row in rows for piece in self.pieces(row)])
        points = points[np.isfinite(points).all(axis=1)]
        points = points if len(points) else np.eye(3)
        centre = (points.min(axis=0) + points.max(axis=0)) / 2
        radius_m = float(np.linalg.norm(points - centre, axis=1).max())
        if self.episode.table:
            self._fixed = floor(self.episode.table, centre, 2 * radius_m)
        tilt = math.radians(_ELEVATION_DEG)
        turns = np.linspace(0.0, math.tau, _BEARINGS, endpoint=False)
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
    thumbward = 1.0 if hand.side == "right" else -1.0
    centre = _to_human(hand) * (0.0, 0.3, 0.0)
    centre[2] = 0.45 * _length_m(hand)
    return Camera(centre + 2.45 * _length_m(hand) * np.array([0.85, 0.45 * thumbward, 0.2]), centre, np.eye(3)[2], 36.0)


def _length_m(hand: RobotHand) -> float:
    model = hand.model
    tip = hand.anatomy.fingers[2].tip
    reach = model.link_transforms(model.expand(hand.opened))[model.link_index(tip)] - hand.anatomy.root_from_palm
    return max(float(np.linalg.norm(reach[:3, 3])), 0.2)


def _to_human(hand: RobotHand) -> Array:
    return np.array([0.0, (-1.0 if hand.side == "right" else 1.0) * _length_m(hand), 0.0])
