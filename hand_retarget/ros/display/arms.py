"""What an arm node shows: the whole robot's joints and TF, and where its hands are."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from builtin_interfaces.msg import Time
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from hand_retarget.core.status import Status
from hand_retarget.core.transforms import Array, to_poses
from hand_retarget.retargeting.retargeter import Result
from hand_retarget.robot.arm.loading import ArmRobot
from hand_retarget.robot.parts import ARM, HandPart
from hand_retarget.robot.robot import arm_robot
from hand_retarget.ros.base_node import NEWEST, Inbox
from hand_retarget.ros.cdr import Template
from hand_retarget.ros.display.frames import RobotFrames, edge, publish_description

_ORIGIN = np.zeros(3)
_UPRIGHT = np.array([0.0, 0.0, 0.0, 1.0])


class ArmDisplay:
    """Publishes an arm node's description, joint states and TF.

    Args:
        node: The one that publishes.
        arms: The robot.
        frame: The parent of its root link in TF.
        fingers: The topic of each hand that its joints are taken from, such as `joint_states`.
    """

    def __init__(self, node: Node, arms: ArmRobot, frame: str, fingers: str) -> None:
        robot = arm_robot(arms)
        self._arms = arms
        self._arm_part = robot.parts[ARM]
        self._frame = frame
        self._positions = robot.home
        self._finger_inboxes = {
            hand: Inbox(node, JointState, f"hand/{hand.name}/{fingers}", NEWEST) for hand in robot.parts_of(HandPart)
        }
        self._joints = node.create_publisher(JointState, "arm/joint_states", 10)
        self._tf = node.create_publisher(TFMessage, "/tf", 10)
        self._frames = RobotFrames(node, ARM, robot.model)
        publish_description(node, ARM, robot.model)
        names = robot.model.joint_names

        def joint_state(stamp: Time, positions: Sequence[float]) -> JointState:
            return JointState(header=Header(stamp=stamp, frame_id=frame), name=names, position=positions)

        self._template = Template(joint_state, len(names))

    def publish_joints(self, driven: Array, stamp: Time) -> Array:
        """Publish every joint's position, given those of the arms' driven joints, and return them."""
        for hand, inbox in self._finger_inboxes.items():
            for message, _ in inbox.take():
                if message.name == hand.model.joint_names and len(message.position) == len(message.name):
                    self._positions[hand.columns] = message.position
        self._positions[self._arm_part.columns] = self._arm_part.model.expand(driven)
        self._joints.publish(self._template.filled(stamp, self._positions))
        return self._positions.copy()

    def publish_frames(self, positions: Array, driven: Array, targets: Array, stamp: Time) -> None:
        """Publish the links, each target, and the root of each hand node's own frames."""
        header = Header(stamp=stamp, frame_id=self._frame)
        self._frames.publish(Result(positions, _ORIGIN, _UPRIGHT, Status.OK), header)
        edges = []
        for (side, carried), target in zip(self._arms.hands.items(), targets, strict=True):
            root = to_poses(self._arms.flange(side, driven) @ carried.flange_from_root)
            edges.append(edge(header, f"{side}/{carried.hand.model.link_names[0]}", root.tolist()))
            edges.append(edge(header, f"{side}/target", target[:7].tolist()))
        self._tf.publish(TFMessage(transforms=edges))
