"""The node that moves any hand through its own driver or ros2_control."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from hand_retarget.control.follower import Follower, FollowerSettings
from hand_retarget.control.hands import HandClearance
from hand_retarget.control.lag import HAND
from hand_retarget.core.errors import ConfigError
from hand_retarget.core.sides import Side
from hand_retarget.robot.controller import DriverLayout, JointMap
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile
from hand_retarget.robot.hand.servos import hand_limits
from hand_retarget.robot.limits import read_moveit_limits
from hand_retarget.ros.base_node import BaseNode
from hand_retarget.ros.driving.controlled_robot import ControlledRobot
from hand_retarget.ros.driving.controllers import TAKES, Controller, JointOutlet
from hand_retarget.ros.driving.targets import Targets


class ControllerParameters(Controller):
    """The node's parameters, besides `FollowerSettings`."""

    hardware: Literal["driver", "forward_position", "trajectory", "joint_state"] = Field(
        description="The kind of command. With driver, the profile says."
    )
    side: Side = Field(default="right", description="left or right.")
    robot: str = Field(description="A shipped profile's name, or a profile's path.")
    urdf: str = Field(default="", description="A URDF to use in place of the profile's own.")
    joint_limits: str = Field(default="", description="MoveIt's joint_limits.yaml for the hand.")
    follow: Literal["joint_states", "joint_commands"] = Field(default="joint_states", description="The targets' topic.")
    driver_rate_hz: float = Field(default=60.0, ge=25.0, le=200.0, description="Commands a second.")


class ControllerNode(BaseNode):
    """It sends nothing until the hand is enabled, and halts the hand when it ends."""

    def __init__(self) -> None:
        super().__init__("hand_controller", ControllerParameters, FollowerSettings)
        options = self.read(ControllerParameters)
        side = options.side
        profile = load_profile(options.robot, side)
        hand = load_hand(profile, side, options.urdf)
        layout = profile.drivers.get(side, DriverLayout())
        interface = layout.interface if options.hardware == "driver" else options.hardware
        if not interface:
            raise ConfigError(f"The profile has no driver for the {side} hand. Add one, or name the kind of command.")
        if layout.interface not in (None, interface):  # Another driver has other names and offsets.
            layout = DriverLayout()
        layout = options.layout(layout, interface)
        joints = JointMap(hand.model, layout, options.joint_prefix)
        limits = hand_limits(hand).narrowed(joints.lower, joints.upper)
        if options.joint_limits:
            limits = limits.updated(read_moveit_limits(options.joint_limits, limits.names))

        period_s = 1.0 / options.driver_rate_hz
        clearance = HandClearance(hand, limits)
        follower = Follower(limits, self.read(FollowerSettings), period_s, clearance, HAND, TAKES[interface])
        own_names = JointMap(hand.model, DriverLayout())
        self._targets = Targets(self, side, follower, own_names.from_driver, options.follow)
        outlet = JointOutlet(self, interface, layout.controller, joints, period_s)
        self._robot = ControlledRobot(self, f"hand/{side}", follower, outlet, joints, layout, self._targets.accept)
        self.every(period_s, self._cycle)
        self.every(0.1, lambda: self._robot.report(self._targets.refusal()))

    def close(self) -> None:
        self._robot.halt()

    def _cycle(self) -> None:
        self._robot.read()
        self._robot.write(self._robot.follower.step())
