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
from hand_retarget.retargeting.body.retargeter import BodyResult, BodyRetargeter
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

    schemas = (BodyParameters, BodySettings, Settings, Source)

    def __init__(self) -> None:
        super().__init__("body_retarget")
        options = self.read(BodyParameters)
        settings = self.read(Settings)
        self._decoder = SmplhDecoder(self.read(Source))
        self._input_clock = InputClock(self)
        self._frozen = FrozenGuard()
        self.get_logger().info("Loading the solver. The first start compiles it, which takes longer.")
        self._robot = BodyRetargeter(
            options.robot,
            options.urdf,
            options.device,
            fit=options.fit,
            body_settings=self.read(BodySettings),
            settings=settings,
        )
        idle = self._robot.step(None, 0.0)
        subscription = self.create_subscription(JointState, "body/smplh", self._on_pose, NEWEST)
        health = TrackingHealth(self, "body", settings.timeout_s, [subscription.topic_name])
        display = LiveDisplay(self, "body", self._robot.model, options)
        self.serve("body", self._robot.joint_names, idle, display, health)

    def _on_pose(self, message: JointState) -> None:
        start_s = time.perf_counter()
        t, stamp = self._input_clock.read(message.header.stamp)
        try:
            body = self._decoder.body(read_named_values(message))
            result = self._robot.step(body.points, t, body.hands)
            status, problem = self._judge(result, message)
        except InputError as error:
            result = self._robot.step(None, t)
            status = result.status
            problem = str(error)
        if self.held or result.status.tracking:
            self.held = result
        self.answer(status, problem, stamp, start_s)

    def _judge(self, result: BodyResult, message: JointState) -> tuple[Status, str]:
        """Return the status to report for a frame, and anything more that is known of a fault."""
        if not result.status.tracking:
            return result.status, ""
        if self._frozen.is_frozen(np.asarray(message.position), time.monotonic()):
            return Status.FROZEN, ""
        for side, hand_status in result.hand_statuses.items():
            if not hand_status.tracking:
                return hand_status, f"The {side} hand holds its pose. {hand_status.message}"
        return result.status, ""
