"""A body's motion in the browser: a humanoid's, or a human's with its hands and any object."""

from __future__ import annotations

import numpy as np
import viser

from hand_retarget.core.transforms import from_poses
from hand_retarget.display.browser.figures import ObjectFigure, RobotFigure, SkeletonFigure
from hand_retarget.episode.posed import PosedBody, PosedEpisode, PosedHand
from hand_retarget.human.bodies import HIP, PELVIS, RIGHT
from hand_retarget.robot.model import RobotModel


class BodyScene:
    """A humanoid has the fitted human's skeleton inside it. The view starts from the front, on the whole path."""

    def __init__(self, server: viser.ViserServer, episode: PosedEpisode) -> None:
        scene = server.scene
        body = next(iter(episode.parts_of(PosedBody)), None)
        points = episode.skeleton
        assert points is not None
        self._points = points
        self._poses = episode.object_poses
        tracks: list[tuple[RobotModel, PosedBody | PosedHand]] = (
            [(body.model, body)] if body else [(track.hand.model, track) for track in episode.hands.values()]
        )
        self._robots = [(RobotFigure(scene, f"/robot{i}", model), track) for i, (model, track) in enumerate(tracks)]
        self._object = episode.object and ObjectFigure(scene, "/object", episode.object)
        for number, prop in enumerate(episode.clutter):
            ObjectFigure(scene, f"/clutter{number}", prop.mesh).show(prop.world_from_mesh)
        first = points[tracks[0][1].tracked.argmax()]
        self._skeleton = SkeletonFigure(scene, "/human", first)
        ahead = np.cross(first[HIP] - first[HIP + RIGHT], (0.0, 0.0, 1.0)) + 1e-9
        path = points[tracks[0][1].tracked, PELVIS]
        centre = (path.min(axis=0) + path.max(axis=0)) / 2
        distance_m = 2.2 + 0.7 * np.ptp(path, axis=0).max()
        scene.add_grid("/floor", 10.0, 10.0, position=centre * (1, 1, 0), visible=body is None or body.stands)
        server.initial_camera.position = centre + distance_m * (ahead / np.linalg.norm(ahead) + np.array([0, 0, 0.2]))
        server.initial_camera.look_at = centre

    def draw(self, frame: int) -> None:
        """Show a frame."""
        if not np.isfinite(self._points[frame]).all():
            return
        self._skeleton.show(self._points[frame])
        for figure, track in self._robots:
            figure.show(track.joint_positions[frame], track.world_from_root[frame])
        if self._object and self._poses is not None:
            self._object.show(from_poses(self._poses[frame]))
