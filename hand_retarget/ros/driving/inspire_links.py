"""Inspire hands that the driver reaches over topics: ros2_control's controllers, and Unitree's DFX service."""

from __future__ import annotations

import random
import time
from collections.abc import Sequence
from typing import NamedTuple

from rclpy.node import Node
from sensor_msgs.msg import JointState

from hand_retarget.control.lag import HAND
from hand_retarget.control.readings import Readings
from hand_retarget.core.errors import ConfigError, InputError, LinkError, unknown_choice
from hand_retarget.core.transforms import Array
from hand_retarget.hardware.inspire.counts import CountMap
from hand_retarget.hardware.inspire.device import InspireHand
from hand_retarget.hardware.inspire.unitree import UnitreeService
from hand_retarget.robot.hand.servos import hand_limits
from hand_retarget.ros.base_node import NEWEST, RECENT, BaseNode
from hand_retarget.ros.driving.controllers import CommandPublisher, Controller
from hand_retarget.ros.driving.joint_reports import made_up_states

_STALE_S = 0.1


class _Heard(NamedTuple):
    counts: Array
    heard_s: float


class InspireOnController(InspireHand):
    """A hand behind a controller of ros2_control, whose `interface` is `forward_position` or `trajectory`."""

    def __init__(self, node: BaseNode, options: Controller, count_map: CountMap, interface: str) -> None:
        super().__init__(options.controller)
        if not options.controller or not (options.joint_names or interface == "trajectory"):
            raise ConfigError(
                "ros2_control needs the controller's name as controller. A forward position controller's commands "
                "have no names, so give its joints too, in its order, as controller_joints."
            )
        self._node = node
        self._map = count_map
        self._prefix = options.joint_prefix
        self._joints = options.joint_names or [self._prefix + name for name in count_map.names]
        known = [self._prefix + name for name in count_map.hand.model.joint_names]
        for name in self._joints:
            if name not in known:
                raise ConfigError(f"controller_joints: {unknown_choice('joint', name, known)} Or set joint_prefix.")
        self._commands = CommandPublisher(node, interface, options.controller, self._joints)
        self._topic = options.state_topic
        self._readings = Readings(hand_limits(count_map.hand), HAND.noise)
        self._newest: _Heard | None = None
        self._unusable = ""
        node.create_subscription(JointState, self._topic, self._hear, RECENT)

    def survey(self) -> None:
        problem = made_up_states(self._node, self._topic)
        if problem:
            raise LinkError(problem)

    def read_angles(self) -> Array:
        now_s = time.monotonic()
        newest = self._newest  # The executor's thread replaces it.
        doubt = self._readings.doubt(now_s)
        if doubt:
            raise LinkError(f"{self._topic}: {doubt} Check that only the hand's driver sends there.")
        if newest is None or now_s - newest.heard_s > _STALE_S:
            name = self._prefix + self._map.names[0]
            raise LinkError(self._unusable or f"{self._topic} has no fresh {name}. Check state_topic and joint_prefix.")
        deactivation = self.deactivation()
        if deactivation:
            raise LinkError(deactivation)
        return newest.counts

    def deactivation(self) -> str:
        return self._commands.activity.problem()

    def write_angles(self, counts: Sequence[int]) -> None:
        problem = self._commands.problem()
        if problem:
            raise LinkError(problem)
        by_name = self._map.to_joints(counts)
        self._commands.publish([by_name[name.removeprefix(self._prefix)] for name in self._joints])

    def _hear(self, state: JointState) -> None:
        if self._prefix + self._map.names[0] not in state.name:  # Other robots may share the topic.
            return
        own = {name: at for name, at in zip(state.name, state.position, strict=False) if name.startswith(self._prefix)}
        try:
            counts = self._map.to_counts([name.removeprefix(self._prefix) for name in own], list(own.values()))
        except InputError as error:
            self._unusable = f"{self._topic} cannot be used: {error}"
            return
        self._unusable = ""
        now_s = time.monotonic()
        if self._readings.take(self._map.to_driven(counts), now_s):
            self._newest = _Heard(counts, now_s)


def unitree_service(node: Node, one_handed: bool) -> UnitreeService:
    """Connect to the service's two topics."""
    try:
        from unitree_go.msg import MotorCmd, MotorCmds, MotorStates
    except ImportError as error:
        raise ConfigError(
            f"hardware unitree needs the package unitree_go ({error}). Build and source unitree_ros2."
        ) from error
    publisher = node.create_publisher(MotorCmds, "/inspire/cmd", 1)
    mark = random.SystemRandom().randrange(1, 2**32)  # Tells our commands from others'. The service reads only q.

    def publish(values: list[float]) -> None:
        publisher.publish(MotorCmds(cmds=[MotorCmd(q=q, reserve=[mark, 0, 0]) for q in values]))

    service = UnitreeService(publish, one_handed)

    def overhear(message: MotorCmds) -> None:
        if not any(motor.reserve[0] == mark for motor in message.cmds):
            service.overhear([motor.q for motor in message.cmds])

    def hear(message: MotorStates) -> None:
        service.hear([motor.q for motor in message.states], [motor.lost for motor in message.states])

    node.create_subscription(MotorStates, "/inspire/state", hear, NEWEST)
    node.create_subscription(MotorCmds, "/inspire/cmd", overhear, RECENT)
    return service
