"""What the hand's node and the humanoid's share: publishing each frame's result, and reporting on the tracking."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from builtin_interfaces.msg import Time
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from hand_retarget.core.status import Status
from hand_retarget.ros.base_node import BaseNode
from hand_retarget.ros.cdr import Template
from hand_retarget.ros.diagnostics import TrackingHealth
from hand_retarget.ros.display.live import LiveDisplay
from hand_retarget.ros.inputs.frame_status import StatusPublisher

if TYPE_CHECKING:
    from hand_retarget.ros.display.frames import Pose

_TICK_S = 0.1


class RetargetingNode(BaseNode):
    """Each frame is solved as it arrives. A timer only reports, and keeps the last pose visible."""

    def serve(
        self, namespace: str, joint_names: list[str], idle: Pose, display: LiveDisplay, health: TrackingHealth
    ) -> None:
        """Start publishing.

        Args:
            namespace: The start of each topic's name, such as `hand/right`.
            joint_names: The robot's joints, in the order of a pose's positions.
            idle: The pose that is shown until the first good frame.
            display: What publishes the robot's description and TF.
            health: What reports on the tracking.
        """

        def joints_template(frame_id: str) -> Template:
            def build(stamp: Time, positions: Sequence[float]) -> JointState:
                return JointState(header=Header(stamp=stamp, frame_id=frame_id), name=joint_names, position=positions)

            return Template(build, len(joint_names))

        self.held: Pose | None = None
        """The pose to publish. There is none before the first good frame: an open hand would drop what it carries."""
        self.idle = idle
        self.display = display
        self.health = health
        self.frame_id = display.fixed_frame
        self._joints_template = lru_cache(maxsize=4)(joints_template)
        self._statuses = StatusPublisher(self, namespace)
        self._joint_publisher = self.create_publisher(JointState, f"{namespace}/joint_states", 10)
        self.every(_TICK_S, self.tick)

    def answer(self, status: Status, problem: str, stamp: Time, start_s: float) -> None:
        """Publish the held pose for a frame whose solving began at `start_s`, by `time.perf_counter`."""
        self.health.count(status, problem, time.perf_counter() - start_s)
        if self.held:
            self.publish_joints(self.held, status, stamp)
            self.display.show(self.held, self.frame_id, stamp)

    def publish_joints(self, pose: Pose, status: Status, stamp: Time) -> None:
        """Publish a joint state, after its status."""
        self._statuses.publish(status, stamp)
        template = self._joints_template(self.frame_id)
        self._joint_publisher.publish(template.filled(stamp, pose.joint_positions))

    def tick(self, idle_stamp: Time | None = None) -> None:
        """Report, and keep the picture there. Given a stamp, publish the idle pose as a joint state too."""
        self.health.report()
        if self.display.is_idle:
            if idle_stamp:
                self.publish_joints(self.idle, Status.SILENT, idle_stamp)
            self.display.show_idle(self.idle, idle_stamp)
        elif self.health.silent or not self.held:
            self.display.repeat()
