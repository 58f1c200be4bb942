"""Arms in the browser."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import viser

from hand_retarget.display.browser.figures import RobotFigure
from hand_retarget.display.browser.scene import set_lights
from hand_retarget.episode.posed import PosedArms, PosedEpisode
from hand_retarget.robot.arm.loading import ArmRobot


class ArmScene:
    """The robot stands at the origin, and is seen from its right."""

    def __init__(self, server: viser.ViserServer, robot: ArmRobot) -> None:
        scene = server.scene
        table_m = robot.profile.table_m
        self.figure = RobotFigure(scene, "/robot", robot.model)
        self._statuses = {str(one): server.gui.add_text(f"{one.title()} arm", "", disabled=True) for one in robot.hands}
        scene.add_grid("/table", 2.0, 2.0, position=(0.0, 0.0, (table_m or 0.0) - 0.001), visible=table_m is not None)
        centre = np.mean([robot.flange(side, robot.home)[:3, 3] for side in robot.hands], axis=0)
        camera = server.initial_camera
        camera.fov = np.radians(40.0)
        camera.look_at = centre
        camera.position = centre + np.array([0.8, -1.3, 0.4])
        set_lights(scene)

    def show_status(self, side: str, status: str) -> None:
        """Say what an arm is doing."""
        self._statuses[side].value = status  # type: ignore[misc]  # viser's setter is hidden from mypy


def arm_drawer(server: viser.ViserServer, episode: PosedEpisode) -> Callable[[int], None]:
    """Return what draws a frame of a motion, with the axes of each wrist target."""
    (arms,) = episode.parts_of(PosedArms)
    scene = ArmScene(server, arms.part.arms)
    axes = {side: server.scene.add_frame(f"/{side}", axes_length=0.1, axes_radius=0.003) for side in arms.targets}

    def draw(frame: int) -> None:
        scene.figure.show(episode.joint_positions(episode.robots[0], frame), np.eye(4))
        for side, target in arms.targets.items():
            axes[side].position = target.values[frame, :3]
            axes[side].wxyz = np.roll(target.values[frame, 3:], 1)
            scene.show_status(side, target.status[frame] if target.status else "")

    return draw
