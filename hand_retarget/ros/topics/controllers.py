"""Hands that the driver reaches over topics: ros2_control's controllers, and Unitree's DFX service."""

from __future__ import annotations

import math
import random
import time
from collections.abc import Sequence

from builtin_interfaces.msg import Duration
from pydantic import Field
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from hand_retarget.core.errors import ConfigError, InputError, LinkError, unknown_choice
from hand_retarget.core.schema import Schema
from hand_retarget.inspire.counts import CountMap
from hand_retarget.inspire.device import Device
from hand_retarget.inspire.unitree import UnitreeService
from hand_retarget.robot.transforms import Array
from hand_retarget.ros.base_node import NEWEST, RECENT

_STALE_S = 0.1
_REACH_IN = Duration(nanosec=40_000_000)
_INTERFACES = {
    "forward_position": (Float64MultiArray, "/commands"),
    "trajectory": (JointTrajectory, "/joint_trajectory"),
    "joint_state": (JointState, ""),
}


class Controller(Schema):
    """One robot's controller."""

    controller: str = Field(default="", description="The ros2_control controller's name.")
    controller_joints: str = Field(default="", description="Its joints, in its order, with commas between.")
    joint_prefix: str = Field(default="", description="What ros2_control puts before the URDF's joint names.")
    state_topic: str = Field(default="/joint_states", description="The joint state broadcaster's topic.")


class CommandPublisher:
    """Positions for a controller of ros2_control, or for a driver whose topic `controller` takes a JointState."""

    def __init__(self, node: Node, interface: str, controller: str, names: list[str]) -> None:
        (self._kind, topic), self._names = _INTERFACES[interface], names
        self._publisher = node.create_publisher(self._kind, controller + topic, 1)

    def problem(self) -> str:
        """Return why a command would do nothing, if it would."""
        is_heard = self._publisher.get_subscription_count()
        return "" if is_heard else f"nothing listens on {self._publisher.topic_name}. Activate the controller."

    def publish(self, positions: list[float]) -> None:
        """Send a command."""
        if self._kind is JointTrajectory:  # A zero stamp means now; a past one would be refused.
            point = JointTrajectoryPoint(positions=positions, time_from_start=_REACH_IN)
            self._publisher.publish(JointTrajectory(joint_names=self._names, points=[point]))
        elif self._kind is JointState:
            self._publisher.publish(JointState(name=self._names, position=positions))
        else:
            self._publisher.publish(Float64MultiArray(data=positions))


class ControlledHand(Device):
    """A hand behind a forward position controller or a trajectory controller."""

    def __init__(self, node: Node, options: Controller, count_map: CountMap, as_trajectory: bool) -> None:
        super().__init__(options.controller)
        self._map, self._prefix = count_map, options.joint_prefix
        self._joints = options.controller_joints.replace(",", " ").split()
        if not options.controller or not (self._joints or as_trajectory):
            raise ConfigError(
                "ros2_control needs the controller's name as controller. A forward position controller's commands "
                "have no names, so give its joints too, in its order, as controller_joints."
            )
        self._joints = self._joints or [self._prefix + name for name in count_map.names]
        known = [self._prefix + name for name in count_map.hand.model.joint_names]
        for name in self._joints:
            if name not in known:
                raise ConfigError(f"controller_joints: {unknown_choice('joint', name, known)} Or set joint_prefix.")
        interface = "trajectory" if as_trajectory else "forward_position"
        self._commands = CommandPublisher(node, interface, options.controller, self._joints)
        self._state, self._heard_s, self._state_topic = JointState(), -math.inf, options.state_topic
        node.create_subscription(JointState, options.state_topic, self._hear, NEWEST)

    def read_angles(self) -> Array:
        state = self._state
        if time.monotonic() - self._heard_s > _STALE_S:
            name = self._prefix + self._map.names[0]
            raise LinkError(f"{self._state_topic} has no fresh {name}. Check state_topic and joint_prefix.")
        own = {name: at for name, at in zip(state.name, state.position, strict=False) if name.startswith(self._prefix)}
        try:
            return self._map.to_counts([name.removeprefix(self._prefix) for name in own], list(own.values()))
        except InputError as error:
            raise LinkError(f"{self._state_topic} cannot be used: {error}") from None

    def write_angles(self, counts: Sequence[int]) -> None:
        if problem := self._commands.problem():
            raise LinkError(problem)
        by_name = self._map.to_joints(counts)
        self._commands.publish([by_name[name.removeprefix(self._prefix)] for name in self._joints])

    def _hear(self, message: JointState) -> None:
        if self._prefix + self._map.names[0] in message.name:  # Other robots may share the topic.
            self._state, self._heard_s = message, time.monotonic()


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
