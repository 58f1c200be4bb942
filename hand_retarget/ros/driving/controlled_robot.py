"""An arm or a hand behind a position controller: its commands, its readings, its services and its diagnostics."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Protocol

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.duration import Duration
from rclpy.task import Future
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from std_srvs.srv import SetBool, Trigger

from hand_retarget.control.follower import Command, Follower, State
from hand_retarget.core.errors import InputError
from hand_retarget.core.transforms import Array
from hand_retarget.robot.controller import DriverLayout, JointMap
from hand_retarget.ros.base_node import LATCHED, BaseNode
from hand_retarget.ros.diagnostics import Reporter
from hand_retarget.ros.driving.controller_manager import ControllerActivity
from hand_retarget.ros.driving.joint_reports import joint_reports
from hand_retarget.ros.messages import header

ANSWER_WITHIN_S = 2.0
"""How long `enable` waits for the robot to be ready, and `stop` for it to stand still."""
LONGEST_HALT_S = 4.0
"""A node that ends sends its last commands for at most this long."""


class Outlet(Protocol):
    """Where commands go."""

    activity: ControllerActivity

    def problem(self) -> str:
        """Return why a command would do nothing, if it would."""

    def send(self, command: Command, stamp: Time, shares_clock: bool) -> None:
        """Send a command that was due at a stamp. `shares_clock` says whether the robot's clock shows our time."""


class ControlledRobot:
    """Call `read` and then `write` in every cycle.

    Args:
        node: The node that has its topics and services.
        namespace: Where those are.
        follower: Its rules.
        outlet: Its controller.
        joints: Its driver's joints.
        layout: Where its driver reports them.
        on_enable: Called each time that the enable service succeeds.
        on_stop: Called on each stop, and when it is disabled for any other reason.
    """

    def __init__(
        self,
        node: BaseNode,
        namespace: str,
        follower: Follower,
        outlet: Outlet,
        joints: JointMap,
        layout: DriverLayout,
        on_enable: Callable[[], None],
        on_stop: Callable[[], None] = lambda: None,
    ) -> None:
        self.follower = follower
        self._outlet = outlet
        self._joints = joints
        self._on_enabled = on_enable
        self._on_stopped = on_stop
        self._clock = node.get_clock()
        self._reports = joint_reports(node, layout, joints.names)
        self._unread = f"{self._reports.name} is silent."
        self._measured = node.create_publisher(JointState, f"{namespace}/measured_joint_states", 10)
        self._commanded = node.create_publisher(JointState, f"{namespace}/commanded_joint_states", 10)
        self._enabled = node.create_publisher(Bool, f"{namespace}/enabled", LATCHED)
        self._announce()
        self._reporter = Reporter(node, f"hand_retarget: {namespace.split('/')[-1]} driver", layout.controller)
        self._stops = 0
        self._next_cycle = Future()
        beside_the_cycle = ReentrantCallbackGroup()  # The services wait while it runs.
        node.create_service(SetBool, f"{namespace}/enable", self._on_enable, callback_group=beside_the_cycle)
        node.create_service(Trigger, f"{namespace}/stop", self._on_stop, callback_group=beside_the_cycle)

    def read(self) -> None:
        """Give the follower every reading that has come, and tell it if its controller has gone."""
        is_measured = False
        for names, positions in self._reports.take():
            try:
                is_measured |= self.follower.observe(self._joints.from_driver(names, positions))
                self._unread = f"{self._reports.name} is silent."
            except InputError as error:
                self._unread = f"{self._reports.name}: {error} Check state_topic and joint_prefix."
        if is_measured:
            self._measured.publish(self._joint_state(self.follower.readings.position, self._clock.now().to_msg()))
        if self._outlet.problem():
            self.follower.lose_controller()

    def write(self, command: Command | None) -> None:
        """Send what the follower's step gave."""
        if command is not None:
            lateness = Duration(seconds=time.monotonic() - command.due_s)
            now = self._clock.now()
            stamp = (now if self._clock.ros_time_is_active else now - lateness).to_msg()
            self._outlet.send(command, stamp, self._reports.shares_clock and not self._clock.ros_time_is_active)
            self._commanded.publish(self._joint_state(command.position, stamp))
        if self._was_enabled and not self.follower.enabled:
            self._announce()
            self._on_stopped()
        cycle = self._next_cycle
        self._next_cycle = Future()
        cycle.set_result(None)

    def report(self, refusal: str = "") -> None:
        """Publish a diagnostic if it is time. `refusal` says why a target was not followed."""
        state = self.follower.state
        detail = self._reading_problem() or self._outlet.problem() or refusal
        message = f"{state.name.lower()}: {state.value} {detail}".strip()
        if not self._reporter.is_due(message):
            return
        level = DiagnosticStatus.OK if state is State.FOLLOWING and not detail else DiagnosticStatus.WARN
        if state in (State.DISCONNECTED, State.FAULT):
            level = DiagnosticStatus.ERROR
        self._reporter.publish(level, message, {"state": state.name.lower()})

    def halt(self) -> None:
        """Stop, and return once the robot has been braked. It is for a node that no longer spins."""
        self.follower.stop()
        deadline_s = time.monotonic() + LONGEST_HALT_S
        while self.follower.is_sending and time.monotonic() < deadline_s:
            self.read()
            self.write(self.follower.step())
            time.sleep(self.follower.period_s / 8.0)
        self._announce()

    def _reading_problem(self) -> str:
        readings = self.follower.readings
        if readings.is_doubted(time.monotonic()):
            return f"{self._reports.name}: {readings.problem} Check that only the robot's driver sends there."
        return "" if readings.is_fresh(time.monotonic()) else self._unread

    def _announce(self) -> None:
        self._was_enabled = self.follower.enabled
        self._enabled.publish(Bool(data=self._was_enabled))

    def _joint_state(self, driven: Array | None, stamp: Time) -> JointState:
        assert driven is not None
        model = self._joints.model
        return JointState(header=header(stamp), name=model.joint_names, position=model.expand(driven).tolist())

    def _refusal(self, asked_s: float) -> str:
        if self.follower.enabled:
            return ""
        if manager := self._outlet.activity.silent_manager(asked_s):
            return f"{manager} does not answer. Check that it runs."
        return self._outlet.problem() or self._reports.problem() or self._reading_problem() or self.follower.refusal()

    async def _until(self, condition: Callable[[], bool]) -> None:
        deadline_s = time.monotonic() + ANSWER_WITHIN_S
        while not condition() and time.monotonic() < deadline_s:
            await self._next_cycle

    async def _on_enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        if not request.data:
            return await self._on_stop(request, response)
        asked_s = time.monotonic()
        stops = self._stops
        self._outlet.activity.search()
        await self._until(lambda: self._stops != stops or not self._refusal(asked_s))
        refusal = "It was stopped meanwhile." if self._stops != stops else self._refusal(asked_s)
        if refusal or not self.follower.enable():
            response.message = f"Not enabled: {refusal or self.follower.refusal()}"
            return response
        self._on_enabled()
        self._announce()  # Even if it was enabled before, since that admits a new operator.
        response.success = True
        response.message = "Enabled. The robot ramps from where it is to the next target."
        return response

    async def _on_stop(self, _: object, response: Trigger.Response) -> Trigger.Response:
        self._stops += 1
        self.follower.stop()
        self._announce()
        self._on_stopped()
        await self._until(lambda: self.follower.is_still or self.follower.state is State.DISCONNECTED)
        response.success = self.follower.is_still
        if response.success:
            response.message = "Halted and disabled."
        else:
            cause = self._reading_problem() or "Its joint states show it moving."
            response.message = f"Disabled, but not seen to halt. {cause} If it moves, press its emergency stop."
        return response
