"""A live node's picture of its robot: idle at first, then each result, and the last one again during silence."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from builtin_interfaces.msg import Time
from pydantic import Field
from rclpy.node import Node
from std_msgs.msg import Header

from hand_retarget.core.schema import Schema
from hand_retarget.robot.model import RobotModel
from hand_retarget.ros.display.clock import DisplayClock, nanoseconds
from hand_retarget.ros.display.frames import RobotFrames, publish_description

if TYPE_CHECKING:
    from hand_retarget.ros.display.frames import Pose

_TF_CACHE_NS = 10 * 10**9
"""tf2 refuses a transform that is this much older than the newest."""


class DisplayParameters(Schema):
    """The base of the parameters of a node that shows a robot."""

    frame: str = Field(default="world", min_length=1, description="The root link's parent, if the input names none.")
    publish_tf: bool = Field(default=True, description="Publish the links' TF and the description.")
    restamp_tf: bool = Field(default=True, description="Stamp TF by the ROS clock if the input has a clock of its own.")


class LiveDisplay:
    """Publishes a robot's description and TF.

    Args:
        node: The one that publishes.
        name: The robot's, with which its frames begin.
        model: Its links.
        options: The node's parameters.
        publishes_root: Whether to publish the root link's pose too.
        also_draw: Is given the header of each pose that is shown, to publish what belongs with it.
    """

    def __init__(
        self,
        node: Node,
        name: str,
        model: RobotModel,
        options: DisplayParameters,
        publishes_root: bool = True,
        also_draw: Callable[[Header], None] = lambda _: None,
    ) -> None:
        self._frames = RobotFrames(node, name, model, options.publish_tf, publishes_root)
        if options.publish_tf:
            publish_description(node, name, model)
        self._node = node
        self._options = options
        self._also_draw = also_draw
        self._clock = DisplayClock(node)
        self._restamps = options.restamp_tf and options.publish_tf  # robot_state_publisher keeps the input's stamps.
        self.fixed_frame = options.frame
        self._pose: Pose | None = None
        self._header = Header()

    @property
    def is_idle(self) -> bool:
        """Whether no pose has been shown yet."""
        return self._pose is None

    @property
    def age_ns(self) -> int:
        """How far the ROS clock has gone since the last pose's stamp."""
        if self.is_idle:
            return 0
        return self._clock.now_ns() - nanoseconds(self._header.stamp)

    def show(self, result: Pose, frame_id: str, input_stamp: Time) -> None:
        """Show a frame's result."""
        if not self._options.publish_tf and abs(nanoseconds(input_stamp) - self._clock.now_ns()) > _TF_CACHE_NS:
            self._node.get_logger().warning(
                "The poses are not stamped by the ROS clock, so tf2 may refuse what robot_state_publisher makes of "
                "them. Stamp them by the ROS clock, or leave their stamps zero.",
                once=True,
            )
        stamp = self._clock.stamp(input_stamp) if self._restamps else input_stamp
        self._pose = result
        self._header = Header(stamp=stamp, frame_id=frame_id)
        self._draw(result)

    def show_idle(self, result: Pose, joints_stamp: Time | None = None) -> None:
        """Show the pose of a robot that has had no input, under the stamp of its joint state if it has one."""
        if self._restamps and self._clock.now_ns():
            self._frames.publish(result, Header(stamp=self._clock.stamp(joints_stamp), frame_id=self.fixed_frame))
        elif joints_stamp and nanoseconds(joints_stamp):
            self._frames.publish(result, Header(stamp=joints_stamp, frame_id=self.fixed_frame))

    def repeat(self) -> None:
        """Show the last pose again, for listeners that have just started. Its stamp still tells its age."""
        if self._pose is None:
            return
        if self._restamps and self._clock.has_gone_back(self._clock.now_ns()):
            self._header.stamp = self._clock.stamp()
        self._draw(self._pose)

    def _draw(self, pose: Pose) -> None:
        self._frames.publish(pose, self._header)
        self._also_draw(self._header)
