"""An arm or a hand behind a position controller, as a `Device`, and its driver."""

from __future__ import annotations

import time

from rclpy.node import Node

from hand_retarget.control.device import Device, Reading
from hand_retarget.control.driver import Driver
from hand_retarget.control.follower import Follower
from hand_retarget.control.smooth import PathCommand
from hand_retarget.core.errors import InputError
from hand_retarget.robot.controller import DriverLayout, JointMap
from hand_retarget.ros.driving.controllers import Outlet, stamp_before
from hand_retarget.ros.driving.joint_reports import joint_reports


class ControllerDevice(Device[PathCommand]):
    """Its positions are the model's driven joints.

    Args:
        node: The node that has its topics.
        outlet: Where its commands go.
        joints: Its driver's joints.
        layout: Where its driver reports them.

    Attributes:
        unread: Why there would be no fresh reading.
    """

    def __init__(self, node: Node, outlet: Outlet, joints: JointMap, layout: DriverLayout) -> None:
        self.name = layout.controller
        self.outlet = outlet
        self.reports = joint_reports(node, layout, joints.names)
        self.unread = f"{self.reports.name} is silent."
        self._was_read = False
        self._joints = joints
        self._clock = node.get_clock()

    def read(self) -> list[Reading]:
        readings = []
        for names, positions in self.reports.take():
            try:
                readings.append(Reading(self._joints.from_driver(names, positions)))
            except InputError as error:
                if not self._was_read:  # After that, it is another robot's message on a shared topic.
                    self.unread = f"{self.reports.name}: {error} Check state_topic and joint_prefix."
        if readings:
            self._was_read = True
            self.unread = f"The robot has fallen silent on {self.reports.name}. Check its driver."
        return readings

    def write(self, command: PathCommand) -> None:
        due = stamp_before(self._clock, time.monotonic() - command.due_s)
        self.outlet.send(command, due, self.reports.shares_clock and not self._clock.ros_time_is_active)

    def deactivation(self) -> str:
        return self.outlet.problem()


class ControllerDriver(Driver[PathCommand]):
    """It also knows what the ROS graph and the controller's manager say against moving the robot."""

    device: ControllerDevice

    def __init__(self, device: ControllerDevice, follower: Follower[PathCommand]) -> None:
        super().__init__(device, follower)

    def lateness_s(self) -> float:
        return time.monotonic() - self.sent.due_s if self.sent else 0.0

    def prepare(self) -> None:
        self.device.outlet.activity.search()

    def refusal(self, asked_s: float) -> str:
        if self.enabled:
            return ""
        device = self.device
        manager = device.outlet.activity.silent_manager(asked_s)
        if manager:
            return f"{manager} does not answer. Check that it runs."
        return device.deactivation() or device.reports.problem() or self._reading_problem() or super().refusal(asked_s)

    def warnings(self) -> list[str]:
        problem = self._reading_problem() or self.device.deactivation()
        return [problem] if problem else []

    def _reading_problem(self) -> str:
        now_s = self.follower.clock()
        doubt = self.follower.readings.doubt(now_s)
        if doubt:
            return f"{self.device.reports.name}: {doubt} Check that only the robot's driver sends there."
        return "" if self.follower.readings.is_fresh(now_s) else self.device.unread
