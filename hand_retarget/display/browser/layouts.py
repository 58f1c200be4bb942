"""How a scene is laid out in the browser: as it is, around its table, or as a close-up of its hands."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np
import viser

from hand_retarget.core.transforms import Array, apply, from_xyz_rpy, invert, rotation_about
from hand_retarget.display.meshes import Piece
from hand_retarget.display.scene import RobotPose, SceneState, human_hand, robot_pieces, scene_pieces
from hand_retarget.display.viewpoints import UP, Viewpoint
from hand_retarget.human.keypoints import BASES, WRIST

_BESIDE_M = np.array([0.0, -0.3, 0.0])
"""Over a table, the operator's hand is drawn this far aside, or the robot would hide it."""
_HUMAN_TO_ROBOT_M = 0.21
_BETWEEN_SIDES_M = 0.72
"""From the middle of one side's pair to the other's. The robots may lean toward each other, and must not meet."""
_ROOM_FOR_OBJECT = 1.6
"""With an object in them, the hands are this many times as far apart, and as far from the camera."""
_CLOSE_UP_FIELD_DEG = 15.0
"""A long lens, so that both hands are seen from nearly the same angle."""
_THUMB_TOWARD_CAMERA_RAD = np.radians(20.0)


class Layout(Protocol):
    """Turns each state of a scene into the pieces that a `BrowserView` draws."""

    viewpoint: Viewpoint

    def pieces(self, state: SceneState) -> list[Piece]:
        """Return a state's pieces, with the robots' visual shapes."""


class InPlace:
    """Everything where it truly is. Human hands are left out: they are in a tracker's frame, or inside the robot's.

    Args:
        viewpoint: Where it is seen from at first.
        furniture: What stands still. It gives way to any table that a state brings.
    """

    def __init__(self, viewpoint: Viewpoint, furniture: Sequence[Piece] = ()) -> None:
        self.viewpoint = viewpoint
        self._furniture = list(furniture)

    def pieces(self, state: SceneState) -> list[Piece]:
        furniture = [] if state.tables else self._furniture
        return furniture + scene_pieces(replace(state, human_hands={}), "visual")


class OverTable:
    """A scene whose table may be laid anywhere, as it is under a floating hand. Until then, nothing is shown."""

    viewpoint = Viewpoint(np.array([0.9, 1.0, 0.75]), np.array([0.0, 0.0, 0.22]), UP, 30.0)

    def pieces(self, state: SceneState) -> list[Piece]:
        if not state.tables:
            return []
        view_from_world = from_xyz_rpy(-state.tables[0].pose[:3, 3])
        aside = {side: keypoints + _BESIDE_M for side, keypoints in state.human_hands.items()}
        return [piece.moved(view_from_world) for piece in scene_pieces(replace(state, human_hands=aside), "visual")]


class CloseUp:
    """Each floating hand beside its human's, with any object in both. Here z is up, and the camera looks from +x.

    Recordings come in any frame, so each pair is turned upright and toward the camera.

    Args:
        gui: The panel that gets the controls.
        sides: The hands.
        has_object: Whether to leave room for one.
    """

    def __init__(self, gui: viser.GuiApi, sides: Iterable[str], has_object: bool = False) -> None:
        self._gui = gui
        self._follows = gui.add_checkbox("Follow wrist", True, hint="Keep each wrist in its place.")
        gui.add_button("Face the palm", hint="Turn each hand upright again.").on_click(self._face_again)
        self._has_legend = False
        spread = _ROOM_FOR_OBJECT if has_object else 1.0
        in_order = sorted(sides, reverse=True)  # As seen from the front: right, then left.
        self._pairs: dict[str, _Pair] = {}
        for place, side in enumerate(in_order):
            centre_m = _BETWEEN_SIDES_M * (place - (len(in_order) - 1) / 2)
            self._pairs[side] = _Pair(side, spread * centre_m, spread * _HUMAN_TO_ROBOT_M)
        eye = spread * np.array([2.1 * len(in_order) - 0.4, 0.0, 0.3])
        self.viewpoint = Viewpoint(eye, np.array([0.0, 0.0, 0.1]), UP, _CLOSE_UP_FIELD_DEG)

    def face(self, side: str, keypoints: Array, world_from_root: Array) -> None:
        """Turn a side so that this frame is upright. Otherwise the first one with a human hand is."""
        self._pairs[side].face(keypoints, world_from_root)

    def pieces(self, state: SceneState) -> list[Piece]:
        pieces = []
        for pose in state.robots:
            side = pose.robot.name
            pieces += self._pairs[side].pieces(pose, state.human_hands.get(side), state.objects, self._follows.value)
            if pose.measured is not None and not self._has_legend:
                self._gui.add_markdown("The blue hand is measured, and the grey one commanded.")
                self._has_legend = True
        return pieces

    def _face_again(self, _: object) -> None:
        for pair in self._pairs.values():
            pair.needs_facing = True


class _Pair:
    """One side's human and robot hands. They are turned alike, about their wrists."""

    def __init__(self, side: str, centre_m: float, apart_m: float) -> None:
        self._thumb_sign = 1.0 if side == "right" else -1.0
        self._human_place = from_xyz_rpy((0.0, centre_m - self._thumb_sign * apart_m / 2, 0.0))
        self._robot_place = from_xyz_rpy((0.0, centre_m + self._thumb_sign * apart_m / 2, 0.0))
        self._turn = np.eye(3)
        self._wrist_in_root = np.zeros(3)
        self._faced_root = np.eye(4)
        """`world_from_root` in the frame that was made upright."""
        self.needs_facing = True

    def face(self, keypoints: Array, world_from_root: Array) -> None:
        """Choose the turn that gives this frame its fingers up and its palm toward the camera."""
        knuckles = keypoints[list(BASES[1:])]
        along = knuckles.mean(axis=0) - keypoints[WRIST]
        across = self._thumb_sign * (knuckles[0] - knuckles[-1])
        normal = np.cross(across, along)
        axes = np.array([normal, np.cross(along, normal), along])
        lengths = np.linalg.norm(axes, axis=1, keepdims=True)
        if not (lengths > 0.0).all():
            return
        self._turn = rotation_about(UP, -self._thumb_sign * _THUMB_TOWARD_CAMERA_RAD) @ (axes / lengths)
        self._wrist_in_root = apply(invert(world_from_root), keypoints[WRIST])
        self._faced_root = world_from_root
        self.needs_facing = False

    def pieces(self, pose: RobotPose, keypoints: Array | None, objects: Sequence[Piece], follows: bool) -> list[Piece]:
        """Return both hands in their places. The robot's root locates the wrist, since bad frames have one too."""
        is_unknown = not np.isfinite(pose.world_from_root).all()
        is_idle = keypoints is None and np.array_equal(pose.world_from_root, np.eye(4))  # Before the first good frame.
        if is_unknown or is_idle:
            pose = replace(pose, world_from_root=self._faced_root)
        elif keypoints is not None and self.needs_facing:
            self.face(keypoints, pose.world_from_root)

        wrist = apply(pose.world_from_root if follows else self._faced_root, self._wrist_in_root)
        upright = np.eye(4)
        upright[:3, :3] = self._turn
        upright[:3, 3] = -self._turn @ wrist
        robot = robot_pieces(pose, "visual")
        human = [] if keypoints is None else human_hand(keypoints)
        pieces = [piece.moved(self._robot_place @ upright) for piece in [*robot, *objects]]
        pieces += [piece.moved(self._human_place @ upright) for piece in [*human, *objects]]
        return pieces
