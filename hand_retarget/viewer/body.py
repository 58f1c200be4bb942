"""A humanoid's motion in the browser."""

from __future__ import annotations

import numpy as np
import viser

from hand_retarget.formats.episode import BodyTrack, Episode
from hand_retarget.human.bodies import BONES
from hand_retarget.viewer.figures import RobotFigure
from hand_retarget.viewer.player import Playback

_HUMAN_RGB = (226, 124, 62)


class BodyPlayer(Playback):
    """The robot on its floor, with the fitted human's skeleton inside it."""

    def __init__(self, server: viser.ViserServer, episode: Episode, body: BodyTrack) -> None:
        super().__init__(server.gui, episode.name, episode.t)
        self._body, scene = body, server.scene
        self._robot = RobotFigure(scene, "/robot", body.humanoid.model)
        self._human = scene.add_line_segments("/human", np.zeros((len(BONES), 2, 3)), _HUMAN_RGB)
        centre = body.world_from_root[body.tracked.argmax(), :3, 3]
        scene.add_grid("/floor", 10.0, 10.0, position=(centre[0], centre[1], 0.0), visible=body.stands)
        server.initial_camera.position, server.initial_camera.look_at = centre + np.array([1.8, 1.0, 0.4]), centre

    def _draw(self, frame: int) -> None:
        body = self._body
        self._robot.show(body.joint_positions[frame], body.world_from_root[frame])
        self._human.points = body.fitted_human[frame, np.array(BONES)].astype(np.float32)
