"""Arms, as pieces to draw."""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from hand_retarget.core.transforms import Array
from hand_retarget.display.meshes import floor, hand_pieces
from hand_retarget.display.raster import Camera, Piece
from hand_retarget.robot.arm.loading import ArmRobot

ARM = "arm"
_ARM_RGB = (0.85, 0.86, 0.9)
_FIELD_DEG = 40.0
_TILT_RAD = math.radians(15.0)


def arm_pieces(robot: ArmRobot, joint_positions: Array) -> list[Piece]:
    """Return the arms as convex hulls, their hands, and the table if there is one."""
    by_name = dict(zip(robot.model.joint_names, joint_positions, strict=True))
    root_from = robot.arms.link_transforms([by_name[name] for name in robot.arms.joint_names])
    pieces = [piece.moved(root_from[link]) for link, piece in _hulls(robot)]
    for side, carried in robot.hands.items():
        model = carried.hand.model
        root = root_from[robot.arms.link_index(carried.flange)] @ carried.flange_from_root
        fingers = [by_name[carried.prefix + name] for name in model.joint_names]
        pieces += hand_pieces(carried.hand, root @ model.link_transforms(fingers), f"{side} hand")
    table_m = robot.profile.table_m
    return pieces + ([] if table_m is None else floor([0.0, 0.0, 1.0, table_m], np.array([0.3, 0.0, 0.0]), 1.6))


def arm_camera(robot: ArmRobot, joint_positions: Array, bearing_deg: float = -50.0) -> Camera:
    """Return a view of the whole robot in rows of poses."""
    points = robot.model.link_transforms(joint_positions)[..., :3, 3].reshape(-1, 3)
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    bearing = math.radians(bearing_deg)
    distance_m = (np.linalg.norm(points - centre, axis=1).max() + 0.05) / math.sin(math.radians(_FIELD_DEG / 2))
    way = np.array([math.cos(bearing), math.sin(bearing), math.tan(_TILT_RAD)]) * math.cos(_TILT_RAD)
    return Camera(centre + distance_m * way, centre, np.eye(3)[2], _FIELD_DEG)


@cache
def _hulls(robot: ArmRobot) -> list[tuple[int, Piece]]:
    shapes = (
        (link, shape)
        for link, name in enumerate(robot.arms.link_names)
        for shape in robot.arms.robot.shapes(name, "visual")
        if not shape.missing
    )
    hulls = ((link, shape.mesh().convex_hull) for link, shape in shapes)
    return [(link, Piece(np.array(hull.vertices), np.array(hull.faces), _ARM_RGB, ARM)) for link, hull in hulls]
