"""A driven hand's or arm's topics, services and diagnostics."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.task import Future
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from std_srvs.srv import SetBool, Trigger

from hand_retarget.control.driver import Driver
from hand_retarget.control.states import State
from hand_retarget.core.transforms import Array
from hand_retarget.robot.model import RobotModel
from hand_retarget.ros.base_node import LATCHED
from hand_retarget.ros.diagnostics import Reporter
from hand_retarget.ros.driving.controllers import stamp_before
from hand_retarget.ros.messages import header

ANSWER_WITHIN_S = 2.0
"""How long `enable` waits for the robot to be ready, and `stop` for it to stand still."""
LONGEST_HALT_S = 4.0
"""A node that ends sends its last commands for at most this long."""
_LOOK_EVERY_S = 0.005
_HALT_PERIOD_S = 0.001


class DrivenPart:
    """`publish` belongs to the thread that cycles the driver, and all else to the executor's.

    Args:
        node: The node that has its topics and services.
        namespace: Where those are: `arm`, or `hand/<side>`.
        driver: Its device and its rules.
        model: The part's joints.
        on_enable: Called each time that the enable service succeeds.
        on_stop: Called on each stop, and when the part is disabled for any other reason.
        to_driven: Turns the device's positions into the model's driven joints, if they are in other units.
    """

    def __init__(
        self,
        node: Node,
        namespace: str,
        driver: Driver[Any],
        model: RobotModel,
        on_enable: Callable[[], None],
        on_stop: Callable[[], None],
        to_driven: Callable[[Array], Array] = lambda positions: positions,
    ) -> None:
        self.driver = driver
        self._node = node
        self._model = model
        self._on_enable = on_enable
        self._on_stop = on_stop
        self._to_driven = to_driven

        self._measured = node.create_publisher(JointState, f"{namespace}/measured_joint_states", 10)
        self._commanded = node.create_publisher(JointState, f"{namespace}/commanded_joint_states", 10)
        self._enabled = node.create_publisher(Bool, f"{namespace}/enabled", LATCHED)
        self._published_reading_s = driver.follower.readings.believed_s
        self._published_command = driver.sent
        self._announce()

        part = namespace.split("/")[-1]
        self._reporter = Reporter(node, f"hand_retarget: {part} driver", driver.device.name)
        self._reported_s = time.monotonic()
        self._reported_cycles = 0

        self._stops = 0
        self._waits = ReentrantCallbackGroup()  # While a service waits, the node's other callbacks run.
        node.create_service(SetBool, f"{namespace}/enable", self._serve_enable, callback_group=self._waits)
        node.create_service(Trigger, f"{namespace}/stop", self._serve_stop, callback_group=self._waits)

    def publish(self) -> Time:
        """Publish what the last cycle read and wrote, and return the stamp of its reading."""
        readings = self.driver.follower.readings
        clock = self._node.get_clock()
        stamp = clock.now().to_msg()
        if readings.position is not None and readings.believed_s != self._published_reading_s:
            self._published_reading_s = readings.believed_s
            self._measured.publish(self._joint_state(readings.position, stamp))
        command = self.driver.sent
        if command is not None and command is not self._published_command:
            self._published_command = command
            due = stamp_before(clock, self.driver.lateness_s())
            self._commanded.publish(self._joint_state(command.position, due))
        return stamp

    def notice(self) -> None:
        """Tell the other nodes if the part has disabled itself, or was enabled without the service."""
        if self.driver.enabled == self._was_enabled:
            return
        self._announce()
        if not self._was_enabled:
            self._on_stop()

    def report(self, refusal: str) -> None:
        """Publish a diagnostic if it is time. `refusal` says why a target was not followed, if one was not."""
        self.notice()
        state = self.driver.state
        warnings = self.driver.warnings()
        if state is State.FAULT:
            warnings.insert(0, self.driver.follower.fault)
        if refusal:
            warnings.append(f"A target was refused: {refusal}")
        knows_cause = state is State.DISCONNECTED and self.driver.problem in warnings
        sentences = warnings if knows_cause else [state.value, *warnings]
        message = f"{state.name.lower()}: {' '.join(sentences)}"
        if not self._reporter.is_due(message):
            return
        values = {"state": state.name.lower(), "rate_hz": f"{self._measure_rate_hz():.1f}", **self.driver.details()}
        if state.is_error:
            self._reporter.publish(DiagnosticStatus.ERROR, message, values)
        elif state is State.FOLLOWING and not warnings:
            self._reporter.publish(DiagnosticStatus.OK, message, values)
        else:
            self._reporter.publish(DiagnosticStatus.WARN, message, values)

    def halt(self) -> None:
        """Stop, and cycle the driver until the halt is sent. It is for a node that no longer spins."""
        self.driver.stop()
        deadline_s = time.monotonic() + LONGEST_HALT_S
        while self.driver.follower.is_sending and time.monotonic() < deadline_s:
            self.driver.cycle()
            self.publish()
            time.sleep(_HALT_PERIOD_S)
        self._announce()

    def _announce(self) -> None:
        """Tell the hand nodes, which guard their operator's place while the part is enabled."""
        self._was_enabled = self.driver.enabled
        self._enabled.publish(Bool(data=self._was_enabled))

    def _joint_state(self, positions: Array, stamp: Time) -> JointState:
        joints = self._model.expand(self._to_driven(positions))
        return JointState(header=header(stamp), name=self._model.joint_names, position=joints.tolist())

    def _measure_rate_hz(self) -> float:
        """Return the cycles a second since the last call."""
        now_s = time.monotonic()
        cycles = self.driver.tally["cycles"]
        rate_hz = (cycles - self._reported_cycles) / (now_s - self._reported_s)
        self._reported_s = now_s
        self._reported_cycles = cycles
        return rate_hz

    async def _until(self, condition: Callable[[], bool]) -> None:
        """Wait for a condition, but no longer than `ANSWER_WITHIN_S`."""
        if condition():
            return
        deadline_s = time.monotonic() + ANSWER_WITHIN_S
        is_over = Future()

        def look() -> None:
            if not is_over.done() and (condition() or time.monotonic() > deadline_s):
                is_over.set_result(None)

        timer = self._node.create_timer(_LOOK_EVERY_S, look, self._waits, Clock(clock_type=ClockType.STEADY_TIME))
        await is_over
        self._node.destroy_timer(timer)

    async def _serve_enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        if not request.data:
            return await self._serve_stop(request, response)
        driver = self.driver
        asked_s = driver.follower.clock()
        stops = self._stops
        driver.prepare()
        await self._until(lambda: self._stops != stops or not driver.refusal(asked_s))
        refusal = "It was stopped meanwhile." if self._stops != stops else driver.refusal(asked_s)
        self.notice()
        if refusal or not driver.enable():
            response.message = f"Not enabled. {refusal or driver.refusal(asked_s)}"
            return response
        self._on_enable()
        self._announce()  # Even if it was enabled before, since that admits a new operator.
        response.success = True
        response.message = "Enabled. The robot ramps from where it is to the next target."
        return response

    async def _serve_stop(self, _: object, response: Trigger.Response) -> Trigger.Response:
        driver = self.driver
        self._stops += 1
        driver.stop()
        asked_s = driver.follower.clock()
        self._announce()
        self._on_stop()
        await self._until(lambda: driver.has_halted(asked_s) or driver.state is State.DISCONNECTED)
        response.success = driver.has_halted(asked_s)
        if response.success:
            response.message = "Halted and disabled."
        else:
            cause = " ".join(driver.warnings()) or "Its readings do not show it standing."
            response.message = (
                f"Disabled, but not seen to halt. {cause} If it moves, press its emergency stop or cut its power."
            )
        return response
