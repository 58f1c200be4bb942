"""Shows an arm node's robot in a browser, with a button for the clutch."""

from __future__ import annotations

import math
import time

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from pydantic import Field
from sensor_msgs.msg import JointState

from hand_retarget.core.schema import Schema
from hand_retarget.display.browser.arms import ArmScene
from hand_retarget.display.browser.scene import close_server, open_server
from hand_retarget.display.browser.table import Props
from hand_retarget.robot.arm.loading import load_arms
from hand_retarget.ros.base_node import NEWEST, BaseNode, Inbox
from hand_retarget.ros.display.scene_watcher import SceneWatcher
from hand_retarget.ros.inputs.clutch import RemoteClutch


class ArmViewerParameters(Schema):
    """The node's parameters."""

    robot: str = Field(default="simple_arm", description="The arm node's profile.")
    urdf: str = Field(default="", description="The arm node's URDF.")
    browser_port: int = Field(default=8080, ge=0, le=65535, description="The port on loopback; 0 takes any free one.")
    duration_s: float | None = Field(default=None, gt=0.0, description="Stop this long after the arm first follows.")
    physics: bool = Field(default=False, description="Show the objects of the hardware physics.")


class ArmViewerNode(BaseNode):
    """It draws 30 times a second."""

    def __init__(self) -> None:
        super().__init__("arm_viewer", ArmViewerParameters)
        options = self.read(ArmViewerParameters)
        self._robot = load_arms(options.robot, options.urdf)
        self._duration_s = options.duration_s
        self._end_s = math.inf
        self._server, url = open_server(options.browser_port)
        self._scene, self._clutch = ArmScene(self._server, self._robot), RemoteClutch(self)
        self._button = self._server.gui.add_button("Engage")
        self._button.on_click(lambda _: self._clutch.set(not self._clutch.engaged))
        for side in self._robot.hands if options.physics else ():
            SceneWatcher(self, side, self._server.gui, Props(self._server.scene, "/props"))
        self._joints = Inbox(self, JointState, "arm/joint_states", NEWEST)
        self.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)
        self.every(1.0 / 30.0, self._draw)
        self.get_logger().info(f"Open {url} in a browser. Ctrl-C stops.")

    def close(self) -> None:
        close_server(self._server)

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for entry, side in ((entry, side) for entry in message.status for side in self._robot.hands):
            if entry.name == f"hand_retarget: {side} arm":
                self._scene.show_status(side, status := entry.message.partition(":")[0])
                if status == "ok" and self._duration_s:
                    self._end_s = min(self._end_s, time.monotonic() + self._duration_s)

    def _draw(self) -> None:
        for message, _ in self._joints.take():
            if message.name == self._robot.model.joint_names and len(message.position) == len(message.name):
                self._scene.figure.show(message.position, np.eye(4))
        self._button.label = "Release" if self._clutch.engaged else "Engage"
        self.finished |= time.monotonic() > self._end_s
