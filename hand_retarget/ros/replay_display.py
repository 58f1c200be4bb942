"""Draws what a bag lacks: the human hand from its input topic, and the robot from its joint states."""

from __future__ import annotations

from functools import partial

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from hand_retarget.formats.bags.reading import Bag
from hand_retarget.human.source import Source
from hand_retarget.robot.hand import load_hand
from hand_retarget.robot.model import RobotModel
from hand_retarget.robot.profile import load_profile
from hand_retarget.ros.display import HumanMarkers, RobotFrames
from hand_retarget.ros.inputs import Frame, PoseInputs
from hand_retarget.sides import SIDES
from hand_retarget.tracking.retargeter import Result
from hand_retarget.tracking.status import Status


def complete_display(node: Node, bag: Bag, robot: str, urdf: str, frame_id: str, source: Source) -> None:
    """Subscribe the node to its own topics, wherever RViz would otherwise show nothing."""
    for side in SIDES:
        names = {topic.removeprefix(f"/hand/{side}/") for topic in bag.counts}
        if "markers" not in names and names & {"keypoints", "points", "mano", "/body/smplh"}:
            PoseInputs(node, side, source, partial(_draw_human, HumanMarkers(node, side), frame_id))
        has_tf = any(one.topic == "/tf" and f"{side}/".encode() in one.raw for one in bag.messages)
        if "joint_states" in names and not (has_tf and "robot_description" in names):
            model = load_hand(load_profile(robot), side, urdf).model
            frames = RobotFrames(node, side, model, links=True, wrist=True)  # It publishes the description.
            if not has_tf:
                draw = partial(_draw_robot, node, frames, model, frame_id)
                node.create_subscription(JointState, f"hand/{side}/joint_states", draw, 10)


def _draw_human(markers: HumanMarkers, frame_id: str, frame: Frame) -> None:
    if frame.keypoints is not None and np.isfinite(frame.keypoints).all():
        markers.publish(frame.keypoints, Header(stamp=frame.stamp, frame_id=frame.frame_id or frame_id))


def _draw_robot(node: Node, frames: RobotFrames, model: RobotModel, frame_id: str, message: JointState) -> None:
    by_name = dict(zip(message.name, message.position, strict=False))
    if lacking := [name for name in model.driven_names if name not in by_name]:
        node.get_logger().warning(f"The bag's joint states lack {lacking[0]}. Give their URDF as urdf.", once=True)
        return
    positions = model.expand([by_name[name] for name in model.driven_names])
    frames.publish(
        Result(positions, np.zeros(3), np.eye(4)[3], Status.OK), Header(stamp=message.header.stamp, frame_id=frame_id)
    )
