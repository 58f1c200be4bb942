"""A rendered camera in the physics world, so that demonstrations can be recorded with no hardware."""

from __future__ import annotations

import array

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from hand_retarget.core.transforms import from_poses
from hand_retarget.display.meshes import floor, hand_pieces
from hand_retarget.display.raster import Camera, Piece, render
from hand_retarget.hardware.inspire.simulation.physics import PhysicsHand, Snapshot
from hand_retarget.robot.geometry.objects import OBJECT_RGBA

WIDTH = 320
HEIGHT = 240
_EYE_M = np.array([0.5, -0.45, 0.5])
_AIM_M = np.array([0.0, 0.03, 0.14])
_FIELD_DEG = 45.0
"""From the middle of the table."""


class TableCamera:
    """It draws only while something subscribes."""

    def __init__(self, node: Node, side: str, hand: PhysicsHand) -> None:
        self._hand = hand
        self._publisher = node.create_publisher(Image, f"hand/{side}/camera/image_raw", 10)
        still = np.tile(np.eye(7)[6], (len(hand.objects), 1))
        self._picture(Snapshot(still[0], hand.model.expand(hand.robot.opened), still, np.zeros(3)))  # Compile now.

    def publish(self, world: Snapshot, header: Header) -> None:
        """Publish a picture of a moment."""
        if self._publisher.get_subscription_count():
            data = array.array("B", self._picture(world))
            self._publisher.publish(
                Image(header=header, height=HEIGHT, width=WIDTH, encoding="rgb8", step=3 * WIDTH, data=data)
            )

    def _picture(self, world: Snapshot) -> bytes:
        links = from_poses(world.base) @ self._hand.model.link_transforms(world.joint_positions)
        pieces = [*hand_pieces(self._hand.robot, links), *floor([0.0, 0.0, 1.0, world.table[2]], world.table, 0.8)]
        for one, pose in zip(self._hand.objects, from_poses(world.object_poses), strict=True):
            pieces.append(Piece(one.mesh.vertices, one.mesh.faces, OBJECT_RGBA).moved(pose))
        camera = Camera(world.table + _EYE_M, world.table + _AIM_M, np.eye(3)[2], _FIELD_DEG)
        return render(pieces, camera, WIDTH, HEIGHT).rgb.tobytes()
