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
from hand_retarget.retargeting.arm.retargeter import Columns
from hand_retarget.retargeting.retargeter import Result
from hand_retarget.robot.arm.loading import ArmRobot
from hand_retarget.ros.base_node import NEWEST, Inbox
from hand_retarget.ros.cdr import Template
from hand_retarget.ros.display.frames import RobotFrames, edge, publish_description

_ORIGIN = np.eye(7)[6]


class ArmDisplay:
    """The fingers are taken from each hand's topic of the name `fingers`. The robot's root is at `frame`."""

    def __init__(self, node: Node, robot: ArmRobot, frame: str, fingers: str) -> None:
        self._robot = robot
        self._frame = frame
        self._columns = Columns(robot)
        names = robot.model.joint_names
        self._inboxes = [Inbox(node, JointState, f"hand/{side}/{fingers}", NEWEST) for side in robot.hands]
        self._models = [carried.hand.model for carried in robot.hands.values()]
        self._fingers = [carried.hand.model.expand(carried.hand.opened) for carried in robot.hands.values()]
        self._joints, self._tf = (
            node.create_publisher(*topic, 10) for topic in ((JointState, "arm/joint_states"), (TFMessage, "/tf"))
        )
        self._frames = RobotFrames(node, "arm", robot.model)
        publish_description(node, "arm", robot.model)

        def joint_state(stamp: Time, positions: Sequence[float]) -> JointState:
            return JointState(header=Header(stamp=stamp, frame_id=frame), name=names, position=positions)

        self._template = Template(joint_state, len(names))

    def publish_joints(self, driven: Array, stamp: Time) -> Array:
        """Publish every joint's position, and return them."""
        for k, (inbox, model) in enumerate(zip(self._inboxes, self._models, strict=True)):
            for message, _ in inbox.take():
                if message.name == model.joint_names and len(message.position) == len(message.name):
                    self._fingers[k] = np.array(message.position)
        positions = self._columns.joined(driven, self._fingers)
        self._joints.publish(self._template.filled(stamp, positions))
        return positions

    def publish_frames(self, positions: Array, driven: Array, targets: Array, stamp: Time) -> None:
        """Publish the links, each target, and the root of each hand node's own frames."""
        header = Header(stamp=stamp, frame_id=self._frame)
        edges = []
        self._frames.publish(Result(positions, _ORIGIN[:3], _ORIGIN[3:], Status.OK), header)
        for (side, carried), target in zip(self._robot.hands.items(), targets, strict=True):
            root = to_poses(self._robot.flange(side, driven) @ carried.flange_from_root)
            edges.append(edge(header, f"{side}/{carried.hand.model.link_names[0]}", root.tolist()))
            edges.append(edge(header, f"{side}/target", target[:7].tolist()))
        self._tf.publish(TFMessage(transforms=edges))
