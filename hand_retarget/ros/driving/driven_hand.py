"""One driven hand's topics, services and diagnostics."""

from __future__ import annotations

import time
from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from std_srvs.srv import SetBool, Trigger

from hand_retarget.core.transforms import Array
from hand_retarget.hardware.inspire.counts import CountMap
from hand_retarget.hardware.inspire.driver import Driver
from hand_retarget.hardware.inspire.report import by_channel, faults
from hand_retarget.hardware.inspire.safety import State
from hand_retarget.ros.base_node import LATCHED
from hand_retarget.ros.diagnostics import Reporter
from hand_retarget.ros.driving.targets import Targets
from hand_retarget.ros.messages import header

_NEWTONS_PER_G = 0.00981
_CONFIRM_S = 0.15
_ERRORS = (State.DISCONNECTED, State.FAULT, State.FROZEN, State.HOT, State.CLEARING)


class DrivenHand:
    """`publish_state` runs on the bus's thread, and the rest on the executor's."""

    def __init__(self, node: Node, side: str, driver: Driver, count_map: CountMap, follows: str) -> None:
        self._driver = driver
        self._map = count_map
        self._now = node.get_clock().now
        self._measured, self._commanded, self._forces, self._contacts = (
            node.create_publisher(JointState, f"hand/{side}/{topic}", 10)
            for topic in ("measured_joint_states", "commanded_joint_states", "forces", "contacts")
        )
        self._reporter = Reporter(node, f"hand_retarget: {side} driver", driver.device.name)
        self._reading_s = driver.safety.feedback.at_s
        self._commands = 0
        self._forces_g = driver.device.health.forces_g
        self._targets = Targets(node, side, driver, count_map.to_counts, follows)
        self._was_enabled = False
        self._enabled = node.create_publisher(Bool, f"hand/{side}/enabled", LATCHED)
        self._enabled.publish(Bool(data=False))
        self._reported = time.monotonic(), 0
        node.create_service(SetBool, f"hand/{side}/enable", self._on_enable)
        node.create_service(Trigger, f"hand/{side}/stop", self._on_stop)

    def publish_state(self) -> None:
        """Publish what is new since the last cycle."""
        safety = self._driver.safety
        health = self._driver.device.health
        now = header(self._now().to_msg())

        def joints(counts: Array) -> JointState:
            by_name = self._map.to_joints(counts)
            return JointState(header=now, name=list(by_name), position=list(by_name.values()))

        if safety.feedback.at_s != self._reading_s:
            self._reading_s = safety.feedback.at_s
            self._measured.publish(joints(safety.feedback.angles))
        if self._driver.tally["commands"] != self._commands and safety.commanded is not None:
            self._commands = self._driver.tally["commands"]
            self._commanded.publish(joints(safety.commanded.round()))
        if health.forces_g is not self._forces_g:
            self._forces_g = health.forces_g
            newtons = [_NEWTONS_PER_G * force for force in health.contact_forces_g]
            self._forces.publish(JointState(header=now, name=self._map.names, effort=newtons))
            self._contacts.publish(
                JointState(header=now, name=self._map.names, effort=(1.0 * safety.contact.touching).tolist())
            )

    def report(self) -> None:
        """Publish a diagnostic if it is time."""
        driver = self._driver
        now_s = time.monotonic()
        state = driver.safety.state
        health = driver.device.health
        if driver.safety.enabled != self._was_enabled:
            self._announce()
        warnings = [f"{fault}." for fault in faults(health)]
        if max(health.temperatures_c, default=-1) >= driver.safety.limits.warm_c:
            warnings.append(f"A motor is at {max(health.temperatures_c)} C.")
        if refusal := self._targets.refusal():
            warnings.append(f"A command was refused: {refusal}")
        if driver.safety.halting:
            warnings.append("A halt has not reached the hand.")
        cause = driver.problem if state is State.DISCONNECTED and driver.problem else state.value
        message = " ".join([f"{state.name.lower()}: {cause}", *warnings])
        if not self._reporter.is_due(message):
            return
        before_s, cycles = self._reported
        self._reported = (now_s, driver.tally["cycles"])
        rate_hz = (driver.tally["cycles"] - cycles) / (now_s - before_s)
        values = {"state": state.name.lower(), "rate_hz": f"{rate_hz:.1f}", **driver.tally, **by_channel(health)}
        level = DiagnosticStatus.OK if state is State.FOLLOWING and not warnings else DiagnosticStatus.WARN
        self._reporter.publish(DiagnosticStatus.ERROR if state in _ERRORS else level, message, values)

    def _announce(self) -> None:
        """Tell the hand node, which guards its operator's place while the hand is enabled."""
        self._was_enabled = self._driver.safety.enabled
        self._enabled.publish(Bool(data=self._was_enabled))

    def _on_enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        if not request.data:
            return self._on_stop(request, response)
        problem = self._driver.problem  # The wait keeps a state topic from being read, which would hide this cause.
        if not _soon(lambda: self._driver.safety.state is not State.DISCONNECTED):  # Or plugging it in would move it.
            response.message = f"Not enabled. {problem or State.DISCONNECTED.value}"
        else:
            self._targets.accept()
            self._driver.enable()
            self._announce()
            response.success = True
            response.message = "Enabled. The hand ramps from where it is to the next command."
        return response

    def _on_stop(self, _: object, response: Trigger.Response) -> Trigger.Response:
        self._driver.stop()
        safety = self._driver.safety
        asked_s = time.monotonic()
        response.success = _soon(lambda: not safety.halting and safety.feedback.at_s > asked_s)
        if response.success:
            response.message = "Halted and disabled."
        else:
            owed = " The halt is sent as soon as it answers." if safety.halting else ""
            response.message = (
                f"Disabled, but the hand has not confirmed that it stands still.{owed} If it moves, cut its power. "
                f"{self._driver.problem}"
            ).strip()
        return response


def _soon(condition: Callable[[], bool]) -> bool:
    """Wait for the bus's thread, but not so long that the other hand's command goes stale."""
    deadline_s = time.monotonic() + _CONFIRM_S
    while not condition() and time.monotonic() < deadline_s:
        time.sleep(0.002)
    return condition()
