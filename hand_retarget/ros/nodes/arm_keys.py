"""The arm's clutch and stop, on the keyboard of a terminal."""

from __future__ import annotations

import os
import select
import sys
import termios
import tty

from std_srvs.srv import Trigger

from hand_retarget.core.errors import ConfigError
from hand_retarget.core.sides import SIDES
from hand_retarget.ros.base_node import BaseNode
from hand_retarget.ros.topics.clutch import RemoteClutch


class ArmKeysNode(BaseNode):
    """The space bar engages, and any other key releases. So a key that is held down never makes the clutch flutter."""

    def __init__(self) -> None:
        super().__init__("arm_keys")
        if not sys.stdin.isatty():
            raise ConfigError("This needs a terminal of its own. Start it with `ros2 run`, not from a launch file.")
        self._clutch, self._modes = RemoteClutch(self), termios.tcgetattr(sys.stdin)
        robots = ("arm", *(f"hand/{side}" for side in SIDES))
        self._stops = [self.create_client(Trigger, f"{robot}/stop") for robot in robots]
        self.every(0.01, self._listen)

    def begin(self) -> None:
        tty.setcbreak(sys.stdin)
        self.get_logger().info("Space engages the clutch, and any other key releases it. S also stops every robot.")

    def close(self) -> None:
        self._clutch.set(False)
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, self._modes)

    def _listen(self) -> None:
        if not select.select([sys.stdin], [], [], 0.0)[0]:
            return
        keys = os.read(sys.stdin.fileno(), 64).lower()
        self._clutch.set(engages := set(keys) == set(b" "))
        for stop in self._stops if b"s" in keys else ():
            if stop.service_is_ready():
                stop.call_async(Trigger.Request())
        done = "Stopped." if b"s" in keys else "Engaged." if engages else "Released."
        self.get_logger().info(done if self._clutch.exists else "No arm node is running.")
