"""What a scene holds at one instant, and the list of meshes that shows it. The browser and the rasteriser draw that."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

import numpy as np

from hand_retarget.core.transforms import Array
from hand_retarget.display.meshes import Colour, Mesh, Piece, axes, balls, capsules, floor, rods
from hand_retarget.display.robots import collision_meshes, visual_meshes
from hand_retarget.human.bodies import BONES as BODY_BONES
from hand_retarget.human.keypoints import BONES as HAND_BONES
from hand_retarget.robot.geometry.objects import OBJECT_RGBA, ObjectMesh
from hand_retarget.robot.parts import BODY, BodyPart
from hand_retarget.robot.robot import Robot

Shapes = Literal["visual", "collision"]
"""Which of a robot's shapes are drawn: those that people know it by, or those that an audit measures."""

OBJECT = "object"
"""The tag of the object that is picked up."""
HUMAN_COLOUR = (0.95, 0.6, 0.3)
BODY_BONE_M = 0.022
"""The radius of a human body's bones."""

_INNER_BONE_M = 0.012
"""Their radius inside a robot's body, which thicker ones would hide."""
_KEYPOINT_COLOUR = (0.89, 0.49, 0.24)
_HAND_BONE_COLOUR = (0.94, 0.67, 0.46)
_KNUCKLE_LINE = ((5, 9), (9, 13), (13, 17))
_HAND_RODS = np.array([*HAND_BONES, *_KNUCKLE_LINE])
_KEYPOINT_RADII_M = 1e-3 * np.array([13.0, 10.0, 8.5, 7.5, 6.5] + 4 * [8.5, 7.5, 7.0, 6.0])
_MEASURED_COLOUR = (0.15, 0.5, 0.95, 0.45)
_TABLE_MIDDLE = np.array([0.3, 0.0, 0.0])
_TABLE_M = 1.6
_TARGET_AXIS_M = 0.1
_TARGET_RADIUS_M = 0.003


@dataclass(frozen=True, eq=False)
class RobotPose:
    """A robot at one instant.

    Attributes:
        robot: Any.
        joint_positions: (joints,), in the order of `robot.model.joint_names`.
        world_from_root: (4, 4): the pose of its root link.
        measured: (joints,): what a real one reports, which is drawn over its visual shapes.
        world_from_parts: The (4, 4) root poses of parts whose collision shapes need not lie where the joints put them,
            as those of a hand that was simulated without its arm.
    """

    robot: Robot
    joint_positions: Array
    world_from_root: Array = field(default_factory=lambda: np.eye(4))
    measured: Array | None = None
    world_from_parts: Mapping[str, Array] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class SceneState:
    """Everything that is drawn at one instant, in the world's frame and in metres.

    Attributes:
        robots: Each robot in its pose.
        objects: The objects. See `object_piece`.
        tables: What a simulator has laid under them.
        human_hands: (21, 3) keypoints for each side that is to be seen.
        human_body: (17, 3) points.
        targets: The (4, 4) poses that wrists are sent to.
    """

    robots: Sequence[RobotPose] = ()
    objects: Sequence[Piece] = ()
    tables: Sequence[Piece] = ()
    human_hands: Mapping[str, Array] = field(default_factory=dict)
    human_body: Array | None = None
    targets: Sequence[Array] = ()


def scene_pieces(state: SceneState, shapes: Shapes = "collision") -> list[Piece]:
    """List a scene's meshes with their poses.

    Args:
        state: What it holds.
        shapes: Which of the robots' shapes to list.

    Returns:
        The pieces. Collision shapes are tagged `left hand`, `right hand`, `arm` or `body`.
    """
    pieces = [*state.tables, *state.objects]
    for pose in state.robots:
        pieces += robot_pieces(pose, shapes)
    for keypoints in state.human_hands.values():
        pieces += human_hand(keypoints)
    if state.human_body is not None:
        is_inside_robot = any(pose.robot.parts_of(BodyPart) for pose in state.robots)
        pieces += _human_body(state.human_body, is_inside_robot)
    for target in state.targets:
        pieces += axes(target, _TARGET_AXIS_M, _TARGET_RADIUS_M)
    return pieces


def robot_pieces(pose: RobotPose, shapes: Shapes = "collision") -> list[Piece]:
    """Return the pieces of one robot."""
    if shapes == "collision":
        return _collision_pieces(pose)
    pieces = _visual_pieces(pose, pose.joint_positions)
    if pose.measured is not None:
        pieces += _visual_pieces(pose, pose.measured, _MEASURED_COLOUR)
    return pieces


def robot_table(robot: Robot) -> list[Piece]:
    """Return the table that a robot stands at, if its profile has one."""
    if robot.table_m is None:
        return []
    return floor([0.0, 0.0, 1.0, robot.table_m], _TABLE_MIDDLE, _TABLE_M)


def object_piece(mesh: ObjectMesh, world_from_object: Array, tag: str = "", colour: Colour = OBJECT_RGBA) -> Piece:
    """Return an object in a (4, 4) pose."""
    return Piece(_object_mesh(mesh, colour), world_from_object, tag)


def human_hand(keypoints: Array) -> list[Piece]:
    """Return a ball at each of (21, 3) keypoints, and a rod along each bone."""
    starts, ends = _HAND_RODS.T
    return [
        balls(keypoints, _KEYPOINT_RADII_M, _KEYPOINT_COLOUR),
        rods(keypoints[starts], keypoints[ends], 0.85 * _KEYPOINT_RADII_M[ends], _HAND_BONE_COLOUR),
    ]


def _human_body(points: Array, is_inside_robot: bool) -> list[Piece]:
    """Return a skeleton. It counts as the body in a picture only where no robot's does."""
    starts, ends = np.array(BODY_BONES).T
    if is_inside_robot:
        return capsules(points[starts], points[ends], _INNER_BONE_M, HUMAN_COLOUR)
    return capsules(points[starts], points[ends], BODY_BONE_M, HUMAN_COLOUR, BODY)


def _visual_pieces(pose: RobotPose, joint_positions: Array, tint: Colour | None = None) -> list[Piece]:
    model = pose.robot.model
    world_from_links = pose.world_from_root @ model.link_transforms(joint_positions)
    return [Piece(shape.mesh, world_from_links[shape.link]) for shape in visual_meshes(model, tint)]


def _collision_pieces(pose: RobotPose) -> list[Piece]:
    pieces = []
    for name, part in pose.robot.parts.items():
        world_from_part = pose.world_from_parts.get(name)
        if world_from_part is None:
            root_from_mount = pose.robot.model.link_transforms(pose.joint_positions)[part.mount]
            world_from_part = pose.world_from_root @ root_from_mount @ part.mount_from_root
        world_from_links = world_from_part @ part.model.link_transforms(pose.joint_positions[part.columns])
        pieces += [Piece(shape.mesh, world_from_links[shape.link], shape.tag) for shape in collision_meshes(part)]
    return pieces


@lru_cache(maxsize=64)
def _object_mesh(mesh: ObjectMesh, colour: Colour) -> Mesh:
    return Mesh(mesh.vertices, mesh.faces, colour)
