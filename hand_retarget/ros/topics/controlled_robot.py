"""An arm or a hand behind a position controller: its commands, its readings, its services and its diagnostics."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.task import Future
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from std_srvs.srv import SetBool, Trigger

from hand_retarget.control.follower import Follower, State
from hand_retarget.core.errors import ConfigError, InputError
from hand_retarget.robot.controller import DriverLayout, JointMap
from hand_retarget.robot.model import RobotModel
from hand_retarget.ros.base_node import LATCHED, RECENT, BaseNode, Inbox
from hand_retarget.ros.diagnostics import Reporter
from hand_retarget.ros.messages import header
from hand_retarget.ros.topics.controllers import CommandPublisher, Controller

POSE = "pose"
"""The interface of an arm whose own controller follows the wrist target. It is read, and sent no joint command."""


class ControlledRobot:
    """Call `read` and then `write` in every cycle. `on_enable` is called just after the robot has been enabled."""

    def __init__(
        self,
        node: BaseNode,
        namespace: str,
        model: RobotModel,
        follower: Follower,
        interface: str,
        layout: DriverLayout,
        given: Controller,
        on_enable: Callable[[], None],
    ) -> None:
        self.follower, self._model, self._on_enabled, self._now = follower, model, on_enable, node.get_clock().now
        layout = _overridden(layout, given)
        if interface != POSE and not (layout.controller and (layout.joints or interface == "trajectory")):
            raise ConfigError(
                f"{namespace} needs its controller's name. Unless that takes trajectories, its commands have no names, "
                "so it also needs the joints in its order. Give both as `driver` in the profile, or as parameters."
            )
        self._map, self._problem = (
            JointMap(model, layout, given.joint_prefix),
            f"{layout.state_service or layout.state_topic} is silent.",
        )
        self._commands = (
            None if interface == POSE else CommandPublisher(node, interface, layout.controller, self._map.names)
        )
        self._states, self._topic = Inbox(node, JointState, layout.state_topic, RECENT), layout.state_topic
        self._leap = _LeapPositions(node, layout.state_service) if layout.state_service else None
        self._measured, self._commanded = (
            node.create_publisher(JointState, f"{namespace}/{name}_joint_states", 10)
            for name in ("measured", "commanded")
        )
        self._enabled, self._was_enabled = node.create_publisher(Bool, f"{namespace}/enabled", LATCHED), False
        self._enabled.publish(Bool(data=False))
        self._reporter = Reporter(node, f"hand_retarget: {namespace.split('/')[-1]} driver", layout.controller)
        node.create_service(SetBool, f"{namespace}/enable", self._on_enable)
        node.create_service(Trigger, f"{namespace}/stop", self._on_stop)

    def read(self) -> None:
        """Take the newest reading. Other robots may share the topic."""
        readings = [(state.name, state.position) for state, _ in self._states.take()]
        for names, positions in reversed(readings + (self._leap.take(self._map.names) if self._leap else [])):
            try:
                self.follower.observe(self._map.from_driver(names, positions))
            except InputError as error:
                self._problem = f"{self._topic}: {error} Check state_topic and joint_prefix."
            else:
                return self._measured.publish(self._joint_state(self.follower.measured))

    def write(self) -> None:
        """Send the command that is due."""
        if self.follower.enabled and self._unheard():  # A controller that came back would jump to the newest command.
            self.follower.stop(State.RECONNECTED)
        if (command := self.follower.step()) is not None and self._commands:
            self._commands.publish(self._map.to_driver(command))
            self._commanded.publish(self._joint_state(command))
        if self.follower.enabled != self._was_enabled:
            self._was_enabled = self.follower.enabled
            self._enabled.publish(Bool(data=self._was_enabled))

    def report(self, refusal: str = "") -> None:
        """Publish a diagnostic if it is time. `refusal` says why a target was not followed."""
        state = self.follower.state
        detail = self._problem if state is State.DISCONNECTED else self._unheard() or refusal
        if self._reporter.is_due(message := f"{state.name.lower()}: {state.value} {detail}".strip()):
            level = DiagnosticStatus.OK if state is State.FOLLOWING else DiagnosticStatus.WARN
            is_error = state in (State.DISCONNECTED, State.FAULT)
            self._reporter.publish(
                DiagnosticStatus.ERROR if is_error else level, message, {"state": state.name.lower()}
            )

    def halt(self) -> None:
        """Stop now."""
        self.read()
        self.follower.stop()
        self.write()

    def _unheard(self) -> str:
        return self._commands.problem() if self._commands else ""

    def _joint_state(self, driven: Any) -> JointState:
        positions = self._model.expand(driven).tolist()
        return JointState(header=header(self._now().to_msg()), name=self._model.joint_names, position=positions)

    def _on_enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        if not request.data:
            return self._on_stop(request, response)
        self.read()
        if self._unheard() or not self.follower.enable():
            response.message = f"Not enabled: {self._unheard() or self._problem}"
        else:
            self._on_enabled()
            self._was_enabled = False  # So that it is announced again, which admits a new operator.
            response.success, response.message = True, "Enabled. The robot ramps from where it is to the next target."
        return response

    def _on_stop(self, _: object, response: Trigger.Response) -> Trigger.Response:
        self.halt()
        response.success = self.follower.state is not State.DISCONNECTED
        response.message = "Halted and disabled." if response.success else f"Disabled, but not halted. {self._problem}"
        return response


class _LeapPositions:
    """The LEAP hand's own node publishes no state, and answers a service instead."""

    def __init__(self, node: BaseNode, service: str) -> None:
        try:
            from leap_hand.srv import LeapPosition
        except ImportError as error:
            raise ConfigError(f"Reading {service} needs the package leap_hand ({error}). Source it.") from error
        self._client, self._request = node.create_client(LeapPosition, service), LeapPosition.Request()
        self._asked: Future | None = None

    def take(self, names: list[str]) -> list[tuple[list[str], Any]]:
        """Return the answer if one has come, and ask again."""
        answer = self._asked.result() if self._asked and self._asked.done() else None
        if not self._client.service_is_ready():
            self._asked = None
        elif answer or not self._asked:
            self._asked = self._client.call_async(self._request)
        return [(names, answer.position)] if answer else []


def _overridden(layout: DriverLayout, given: Controller) -> DriverLayout:
    """Parameters replace what the profile says."""
    joints = [name.removeprefix(given.joint_prefix) for name in given.controller_joints.replace(",", " ").split()]
    changes = {"controller": given.controller, "joints": joints}
    if given.state_topic != Controller().state_topic:
        layout = layout.model_copy(update={"state_topic": given.state_topic, "state_service": ""})
    return DriverLayout.parse(layout.model_dump() | {key: value for key, value in changes.items() if value})
