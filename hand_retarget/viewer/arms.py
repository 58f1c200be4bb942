"""Arms in the browser, with their wrist targets."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import viser

from hand_retarget.pipeline.loaded import LoadedArms
from hand_retarget.retargeting.arm.retargeter import Columns
from hand_retarget.retargeting.arm.robot import ArmRobot
from hand_retarget.robot.transforms import Array
from hand_retarget.viewer.figures import RobotFigure
from hand_retarget.viewer.scene import set_lights


class ArmScene:
    """The robot stands at the origin, and is seen from behind its right shoulder, as its operator would stand."""

    def __init__(self, server: viser.ViserServer, robot: ArmRobot) -> None:
        scene, table_m = server.scene, robot.profile.table_m
        self.figure = RobotFigure(scene, "/robot", robot.model)
        self._targets = {
            str(side): scene.add_frame(f"/{side}", True, axes_length=0.1, axes_radius=0.003) for side in robot.hands
        }
        self._statuses = {
            str(side): server.gui.add_text(f"{side.title()} arm", "", disabled=True) for side in robot.hands
        }
        scene.add_grid("/table", 2.0, 2.0, position=(0.0, 0.0, table_m or 0.0), visible=table_m is not None)
        centre = np.mean([robot.flange(side, robot.home)[:3, 3] for side in robot.hands], axis=0) * (0.8, 0.8, 0.7)
        server.initial_camera.look_at, server.initial_camera.position = centre, centre + np.array([0.35, -0.9, 0.3])
        set_lights(scene)
        self.figure.show(
            Columns(robot).joined(robot.home, [one.hand.model.expand(one.hand.opened) for one in robot.hands.values()]),
            np.eye(4),
        )

    def show_target(self, side: str, pose: Array, status: str) -> None:
        """Move a target, and say what its arm makes of it."""
        self._targets[side].position, self._targets[side].wxyz = pose[:3], np.roll(pose[3:], 1)
        self._statuses[side].value = status  # type: ignore[misc]  # viser's setter is hidden from mypy


def arm_drawer(server: viser.ViserServer, arms: LoadedArms) -> Callable[[int], None]:
    """Return what draws a frame of a motion."""
    scene = ArmScene(server, arms.robot)

    def draw(frame: int) -> None:
        scene.figure.show(arms.joint_positions[frame], np.eye(4))
        for side, target in arms.targets.items():
            scene.show_target(side, target.values[frame], target.status[frame] if target.status else "")

    return draw
