"""The browser view: each side's human hand beside its robot hand, served on this machine only."""

from __future__ import annotations

import contextlib
import html
import io
import logging
from collections.abc import Mapping
from functools import cached_property

import numpy as np
import viser
from numpy.typing import ArrayLike

from hand_retarget.core.status import TRACKING, Status
from hand_retarget.core.transforms import Array, apply, from_poses
from hand_retarget.display.browser.figures import HumanFigure, ObjectFigure, RobotFigure
from hand_retarget.display.browser.placement import Stage, rigid
from hand_retarget.human.keypoints import KEYPOINT_COUNT
from hand_retarget.robot.geometry.objects import ObjectMesh
from hand_retarget.robot.model import RobotModel

TRACKED = frozenset(TRACKING)

_HOST = "127.0.0.1"
_MEASURED_RGBA = (0.15, 0.5, 0.95, 0.45)
_SPACING_M = 0.21
_BETWEEN_SIDES_M = 0.72
"""From a human hand to its robot, and between the two sides' pairs, whose robots may lean toward each other."""
_MESSAGES = {status.value: status.message for status in Status}
_log = logging.getLogger(__name__)


def open_server(port: int) -> tuple[viser.ViserServer, str]:
    """Return a server on loopback, and its address. Port 0 takes any free one."""
    with contextlib.redirect_stdout(io.StringIO()):  # viser prints a banner, whatever `verbose` says.
        server = viser.ViserServer(_HOST, port, label="hand_retarget", verbose=False)
    url = f"http://{_HOST}:{server.get_port()}"
    if port not in (0, server.get_port()):
        _log.warning("Port %d is not free, so the viewer is at %s.", port, url)
    server.gui.configure_theme(show_logo=False, show_share_button=False)
    server.gui.main_panel.dock_right()
    return server, url


def close_server(server: viser.ViserServer) -> None:
    """Stop it, quietly."""
    with contextlib.redirect_stdout(io.StringIO()):
        server.stop()


def set_lights(scene: viser.SceneApi) -> None:
    """Light a scene with no picture to download."""
    scene.configure_default_lights(enabled=False)
    scene.configure_environment_map(None)
    scene.add_light_ambient("/lights/ambient", intensity=0.7)
    scene.add_light_directional("/lights/key", intensity=2.0, position=(1.0, -0.7, 1.2))
    scene.add_light_directional("/lights/back", intensity=1.0, position=(-1.0, 1.0, 0.3))


class HandViewer:
    """A server that shows one robot model for each side. Use it as a context manager; port 0 takes any free one."""

    def __init__(self, models: Mapping[str, RobotModel], port: int = 0) -> None:
        self._server, self.url = open_server(port)
        self.gui = self._server.gui
        self._follow = self.gui.add_checkbox("Follow wrist", True, hint="Keep each wrist in its place.")
        self._hands: dict[str, _HandPair] = {}
        self.gui.add_button("Face the palm", hint="Turn each hand upright again.").on_click(self._face_again)
        try:
            for place, side in enumerate(sorted(models, reverse=True)):  # As seen from the front: right, then left.
                centre_m = _BETWEEN_SIDES_M * (place - (len(models) - 1) / 2)
                self._hands[side] = _HandPair(self._server, side, models[side], centre_m)
            self._set_camera_and_lights()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> HandViewer:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the server."""
        close_server(self._server)

    def face(self, side: str, keypoints: Array, base_position: ArrayLike, base_quaternion: ArrayLike) -> None:
        """Turn a side so that this frame is upright. Otherwise the first tracked frame is."""
        self._hands[side].stage.face(keypoints, rigid(base_position, base_quaternion))

    def show(
        self,
        side: str,
        keypoints: ArrayLike | None,
        joint_positions: ArrayLike,
        base_position: ArrayLike,
        base_quaternion: ArrayLike,
        status: str,
        object_pose: ArrayLike | None = None,
    ) -> None:
        """Draw one frame of one side. The human hand is hidden while it is not tracked."""
        points = np.asarray(keypoints if status in TRACKED else None, dtype=np.float64)
        drawable = points.shape == (KEYPOINT_COUNT, 3) and np.isfinite(points).all()
        base = rigid(base_position, base_quaternion)
        self._hands[side].object_pose = object_pose
        with self._server.atomic():
            self._hands[side].show(points if drawable else None, joint_positions, base, str(status), self._follow.value)

    def add_object(self, side: str, mesh: ObjectMesh) -> None:
        """Put an object in both of a side's hands, and move them apart to make room."""
        self._hands[side].add_object(mesh)
        self._server.initial_camera.position = tuple(1.5 * np.array(self._server.initial_camera.position))

    def show_measured(self, side: str, joint_positions: ArrayLike) -> None:
        """Draw a real hand's pose over the commanded one, from the next frame on."""
        self._hands[side].measured = joint_positions

    def _face_again(self, _: object) -> None:
        for hand in self._hands.values():
            hand.stage.needs_facing = True

    def _set_camera_and_lights(self) -> None:
        camera = self._server.initial_camera
        scene = self._server.scene
        camera.fov = np.radians(15.0)  # A long lens, so that both hands are seen from nearly the same angle.
        camera.look_at = (0.0, 0.0, 0.1)
        camera.position = (2.1 * len(self._hands) - 0.4, 0.0, 0.3)
        set_lights(scene)


class _HandPair:
    """One side's two figures, and its line of status."""

    def __init__(self, server: viser.ViserServer, side: str, model: RobotModel, centre_m: float) -> None:
        self.stage = Stage(side)
        self.measured: ArrayLike | None = None
        self.object_pose: ArrayLike | None = None
        self._objects: list[ObjectFigure] = []
        self._side = side
        self._server = server
        self._model = model
        outward_m = _SPACING_M / 2 * (-1.0 if side == "right" else 1.0)
        self._places = [
            server.scene.add_frame(f"/{side}/{name}", show_axes=False, position=(0.0, centre_m + shift_m, 0.0))
            for name, shift_m in (("human", outward_m), ("robot", -outward_m))
        ]
        self._human = HumanFigure(server.scene, f"/{side}/human")
        self._robot = RobotFigure(server.scene, f"/{side}/robot", model)
        self._robot.show(np.zeros(len(model.joint_names)), np.eye(4))
        self._status = server.gui.add_html(_status_html(side, Status.SILENT.value))

    def add_object(self, mesh: ObjectMesh) -> None:
        for place in self._places:
            place.position = 1.6 * place.position
            self._objects.append(ObjectFigure(self._server.scene, f"{place.name}/object", mesh))

    def show(self, keypoints: Array | None, joint_positions: ArrayLike, base: Array, status: str, follow: bool) -> None:
        if keypoints is not None and self.stage.needs_facing:
            self.stage.face(keypoints, base)
        if status not in TRACKED and np.array_equal(base, np.eye(4)):  # No good frame has placed the robot yet.
            base = self.stage.faced_base
        stage_from_input = self.stage.stage_from_input(base, follow)
        self._human.show(None if keypoints is None else apply(stage_from_input, keypoints))
        self._robot.show(joint_positions, stage_from_input @ base)
        for figure in self._objects:
            figure.show(stage_from_input @ from_poses([np.nan] * 7 if self.object_pose is None else self.object_pose))
        if self.measured is not None:
            self._ghost.show(self.measured, stage_from_input @ base)
        self._status.content = _status_html(self._side, status)

    @cached_property
    def _ghost(self) -> RobotFigure:
        self._server.gui.add_markdown(f"The blue {self._side} hand is measured, and the grey one commanded.")
        return RobotFigure(self._server.scene, f"/{self._side}/robot/measured", self._model, _MEASURED_RGBA)


def _status_html(side: str, status: str) -> str:
    colour = "#2b7a3d" if status in TRACKED else "#c92a2a"
    return (
        f'<p style="margin: 0.4em 0.8em; font-size: 0.85em">{side.capitalize()} hand: '
        f'<b style="color: {colour}">{html.escape(status)}</b><br>{html.escape(_MESSAGES.get(status, ""))}</p>'
    )
