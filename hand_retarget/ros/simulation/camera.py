"""A rendered camera in the simulated world, so that demonstrations can be recorded with no hardware."""

from __future__ import annotations

import array
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from hand_retarget.core.transforms import from_poses
from hand_retarget.display.meshes import floor
from hand_retarget.display.raster import render
from hand_retarget.display.scene import RobotPose, SceneState, object_piece, scene_pieces
from hand_retarget.display.viewpoints import Viewpoint
from hand_retarget.sim.rows import OBJECT_POSES, Row, base_track, joints_track

if TYPE_CHECKING:
    from hand_retarget.sim.world import World

WIDTH = 320
HEIGHT = 240
_EYE_M = np.array([0.5, -0.45, 0.5])
"""Where the camera stands, from the middle of the table."""
_AIM_M = np.array([0.0, 0.03, 0.14])
"""What it looks at, likewise."""
_UP = np.array([0.0, 0.0, 1.0])
_FIELD_DEG = 45.0
_FLOOR_M = 0.8


class TableCamera:
    """It draws only while something subscribes."""

    def __init__(self, node: Node, side: str, world: World) -> None:
        self._world = world
        self._publisher = node.create_publisher(Image, f"hand/{side}/camera/image_raw", 10)
        # Load the meshes and compile the rasteriser now, and not while the world runs.
        _draw(SceneState([RobotPose(robot, robot.home) for robot in world.robots]), world)

    def publish(self, row: Row, header: Header) -> None:
        """Publish a picture of one of the world's rows."""
        if not self._publisher.get_subscription_count():
            return
        data = array.array("B", picture(self._world, row).tobytes())
        image = Image(header=header, height=HEIGHT, width=WIDTH, encoding="rgb8", step=3 * WIDTH, data=data)
        self._publisher.publish(image)


def picture(world: World, row: Row) -> NDArray[np.uint8]:
    """Return (HEIGHT, WIDTH, 3): what the camera sees of one of a world's rows."""
    robots = []
    for robot in world.robots:
        world_from_root = from_poses(row[base_track(robot.name)]) if robot.floats else np.eye(4)
        robots.append(RobotPose(robot, row[joints_track(robot.name)], world_from_root))
    poses = zip(world.objects, row[OBJECT_POSES], strict=True)
    objects = [object_piece(rigid.mesh, from_poses(pose)) for rigid, pose in poses]
    return _draw(SceneState(robots, objects), world)


def _draw(state: SceneState, world: World) -> NDArray[np.uint8]:
    table = world.table
    table_top = floor([0.0, 0.0, 1.0, table[2]], table, _FLOOR_M)
    viewpoint = Viewpoint(table + _EYE_M, table + _AIM_M, _UP, _FIELD_DEG)
    return render(scene_pieces(state) + table_top, viewpoint, WIDTH, HEIGHT).rgb
