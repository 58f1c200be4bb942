"""The node that moves any hand through its own driver or ros2_control."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from hand_retarget.control.follower import Follower, FollowerLimits
from hand_retarget.core.errors import ConfigError
from hand_retarget.core.sides import Side
from hand_retarget.robot.controller import DriverLayout, JointMap
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile
from hand_retarget.robot.transforms import Array
from hand_retarget.ros.base_node import BaseNode
from hand_retarget.ros.topics.controlled_robot import ControlledRobot
from hand_retarget.ros.topics.controllers import Controller
from hand_retarget.ros.topics.targets import Targets
from hand_retarget.sim.motors import servos_of


class ControllerParameters(Controller):
    """The node's parameters, besides `FollowerLimits`."""

    hardware: Literal["driver", "forward_position", "trajectory", "joint_state"] = Field(
        description="The kind of command. With driver, the profile says."
    )
    side: Side = Field(default="right", description="left or right.")
    robot: str = Field(description="A shipped profile's name, or a profile's path.")
    urdf: str = Field(default="", description="A URDF to use in place of the profile's own.")
    follow: Literal["joint_states", "joint_commands"] = Field(default="joint_states", description="The targets' topic.")
    driver_rate_hz: float = Field(default=60.0, ge=25.0, le=200.0, description="Commands a second.")


class ControllerNode(BaseNode):
    """It sends nothing until the hand is enabled, and halts the hand when it ends."""

    def __init__(self) -> None:
        super().__init__("hand_controller", ControllerParameters, FollowerLimits)
        options = self.read(ControllerParameters)
        profile, side = load_profile(options.robot, options.side), options.side
        hand, layout = load_hand(profile, side, options.urdf), profile.drivers.get(side, DriverLayout())
        if not (interface := layout.interface if options.hardware == "driver" else options.hardware):
            raise ConfigError(f"The profile has no driver for the {side} hand. Add one, or name the kind of command.")
        if layout.interface not in (None, interface):  # Another driver has other names and offsets.
            layout = DriverLayout()
        self._model, self._own_names = hand.model, JointMap(hand.model, DriverLayout())
        follower = Follower(servos_of(hand).speed, self.read(FollowerLimits))
        self._targets = Targets(self, side, follower, self._within_limits, options.follow)
        self._robot = ControlledRobot(
            self, f"hand/{side}", hand.model, follower, interface, layout, options, self._targets.accept
        )
        self.every(1.0 / options.driver_rate_hz, self._cycle)
        self.every(0.1, lambda: self._robot.report(self._targets.refusal()))

    def close(self) -> None:
        self._robot.halt()

    def _within_limits(self, names: Sequence[str], positions: Sequence[float]) -> Array:
        return np.clip(self._own_names.from_driver(names, positions), self._model.lower, self._model.upper)

    def _cycle(self) -> None:
        self._robot.read()
        self._robot.write()
