"""Former names."""

from typing import Any

from hand_retarget.display.scene import RobotPose, robot_pieces, robot_table
from hand_retarget.display.viewpoints import overview
from hand_retarget.robot.robot import arm_robot


def arm_pieces(arms: Any, joint_positions: Any) -> Any:
    robot = arm_robot(arms)
    return robot_pieces(RobotPose(robot, joint_positions)) + robot_table(robot)


def arm_camera(arms: Any, joint_positions: Any, bearing_deg: float) -> Any:
    return overview(arms.model.link_transforms(joint_positions)[..., :3, 3], bearing_deg)
