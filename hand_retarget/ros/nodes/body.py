"""The node that retargets a humanoid: it converts, calls the `BodyRetargeter` and publishes."""

from __future__ import annotations

import time

import numpy as np
from pydantic import Field
from sensor_msgs.msg import JointState

from hand_retarget.control.guards.operator import FrozenGuard
from hand_retarget.core.errors import InputError
from hand_retarget.core.status import Status
from hand_retarget.formats.messages import read_named_values
from hand_retarget.human.smplh import SmplhDecoder
from hand_retarget.human.source import Source
from hand_retarget.retargeting.body.retargeter import BodyRetargeter
from hand_retarget.retargeting.body.setup import BodySettings
from hand_retarget.retargeting.settings import Settings
from hand_retarget.ros.base_node import NEWEST
from hand_retarget.ros.diagnostics import TrackingHealth
from hand_retarget.ros.display.live import DisplayParameters, LiveDisplay
from hand_retarget.ros.inputs.keypoints import InputClock
from hand_retarget.ros.nodes.retargeting import RetargetingNode


class BodyParameters(DisplayParameters):
    """The node's parameters, besides the fields of `BodySettings`, `Settings` and `Source`."""

    robot: str = Field(default="auto", description="g1, h1, a profile's path, or auto for the one that fits the URDF.")
    urdf: str = Field(default="", description="The humanoid's URDF.")
    fit: str = Field(default="", description="A file from `hand-retarget fit-body`; the built-in skeleton's if empty.")
    device: str = Field(default="cpu", description="Where the solver runs: cpu, cuda or auto.")


class BodyNode(RetargetingNode):
    """Body and fingers go out as one message, with the input's stamp. It commands no motor."""

    def __init__(self) -> None:
        super().__init__("body_retarget", BodyParameters, BodySettings, Settings, Source)
        own = self.read(BodyParameters)
        settings, self._decoder, self._times = self.read(Settings), SmplhDecoder(self.read(Source)), InputClock(self)
        self.get_logger().info("Loading the solver. The first start compiles it, which takes longer.")
        self._robot = BodyRetargeter(
            own.robot, own.urdf, own.device, fit=own.fit, body_settings=self.read(BodySettings), settings=settings
        )
        self._frozen = FrozenGuard()
        idle = self._robot.step(None, 0.0)
        topic = self.create_subscription(JointState, "body/smplh", self._on_pose, NEWEST).topic_name
        health = TrackingHealth(self, "body", settings.timeout_s, [topic])
        self.serve("body", self._robot.joint_names, idle, LiveDisplay(self, "body", self._robot.model, own), health)

    def _on_pose(self, message: JointState) -> None:
        start_s = time.perf_counter()
        t, stamp = self._times.read(message.header.stamp)
        try:
            body = self._decoder.body(read_named_values(message))
            result = self._robot.step(body.points, t, body.hands)
            problem = ""
        except InputError as error:
            result = self._robot.step(None, t)
            problem = str(error)
        status = result.status
        for side, of_hand in result.hand_statuses.items():
            if status.tracking and not of_hand.tracking:
                status = of_hand
                problem = f"The {side} hand holds its pose. {of_hand.message}"
        if result.status.tracking and self._frozen.is_frozen(np.asarray(message.position), time.monotonic()):
            status = Status.FROZEN
            problem = ""
        self.held = result if self.held or result.status.tracking else None
        self.answer(status, problem, stamp, start_s)
