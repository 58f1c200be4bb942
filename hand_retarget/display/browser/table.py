"""The browser view of a simulation: the robot, the operator's hand and the objects, where they truly are."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import viser

from hand_retarget.core.transforms import Array, from_poses
from hand_retarget.display.browser.figures import HumanFigure, ObjectFigure, RobotFigure
from hand_retarget.display.browser.scene import close_server, open_server, set_lights
from hand_retarget.robot.geometry.objects import load_object
from hand_retarget.robot.model import RobotModel

_BESIDE_M = (0.0, -0.3, 0.0)
"""The operator's hand is drawn aside, or the robot would hide it."""


class Props:
    """A table and its objects, under one node of a scene."""

    def __init__(self, scene: viser.SceneApi, name: str) -> None:
        self._scene = scene
        self._name = name
        self._objects: dict[Path, ObjectFigure] = {}
        self._table: viser.BoxHandle | None = None

    def show_table(self, middle: Array, size: Array, rgb: tuple[float, float, float]) -> None:
        """Draw the table."""
        self._table = self._table or self._scene.add_box(f"{self._name}/table", rgb, size)
        self._table.position = middle

    def show_object(self, mesh: Path, pose: Array) -> None:
        """Draw an object."""
        if mesh not in self._objects:
            self._objects[mesh] = ObjectFigure(self._scene, f"{self._name}/{len(self._objects)}", load_object(mesh))
        self._objects[mesh].show(from_poses(pose))


class TableViewer(Props):
    """A server on loopback. `robots` are by name, and each is hidden until it is shown."""

    def __init__(self, robots: Mapping[str, RobotModel], port: int = 0) -> None:
        self._server, self.url = open_server(port)
        self.gui = self._server.gui
        scene = self._server.scene
        self._centre = scene.add_frame("/world", show_axes=False, visible=False)
        self._robots = {name: RobotFigure(scene, f"/world/{name}", model) for name, model in robots.items()}
        self._human = HumanFigure(scene, "/world/human")
        super().__init__(scene, "/world")
        camera = self._server.initial_camera
        camera.fov = np.radians(30.0)
        camera.look_at = (0.0, 0.0, 0.22)
        camera.position = (0.9, 1.0, 0.75)
        set_lights(scene)

    def close(self) -> None:
        """Stop the server."""
        close_server(self._server)

    def show_table(self, middle: Array, size: Array, rgb: tuple[float, float, float]) -> None:
        """Draw the table, which the camera looks at."""
        super().show_table(middle, size, rgb)
        self._centre.position = -middle
        self._centre.visible = True

    def show_robot(self, name: str, joint_positions: Array, base: Array) -> None:
        """Draw a robot, with its root link in a pose."""
        self._robots[name].show(joint_positions, from_poses(base))

    def show_human(self, keypoints: Array | None) -> None:
        """Draw the operator's hand, or hide it."""
        self._human.show(None if keypoints is None else keypoints + _BESIDE_M)
