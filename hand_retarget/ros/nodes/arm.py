"""The node that makes one arm or two follow the operator's wrists. The fingers are the hand nodes' business."""

from __future__ import annotations

import math
import time
from typing import Literal

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from pydantic import Field

from hand_retarget.control.follower import Follower, FollowerLimits
from hand_retarget.core.errors import ConfigError
from hand_retarget.core.sides import for_side
from hand_retarget.human.source import Source
from hand_retarget.retargeting.arm.records import ARM_STATUSES, ArmStatus
from hand_retarget.retargeting.arm.robot import load_arms
from hand_retarget.retargeting.arm.settings import ArmSettings
from hand_retarget.retargeting.arm.solver import ArmSolver
from hand_retarget.robot.transforms import from_poses, invert, to_poses
from hand_retarget.ros.base_node import BaseNode
from hand_retarget.ros.diagnostics import Reporter
from hand_retarget.ros.display.arms import ArmDisplay
from hand_retarget.ros.messages import stamped_pose
from hand_retarget.ros.topics.clutch import Clutch
from hand_retarget.ros.topics.controlled_robot import POSE, ControlledRobot
from hand_retarget.ros.topics.controllers import Controller
from hand_retarget.ros.topics.wrists import Wrists

_TF_HZ = 50.0


class ArmParameters(Controller):
    """The node's parameters, besides the fields of `ArmSettings`, `FollowerLimits` and `Source`."""

    robot: str = Field(default="simple_arm", description="A shipped arm's name, or a profile from `init --arm`.")
    urdf: str = Field(default="", description="A URDF to use in place of the profile's own.")
    hardware: Literal["none", "forward_position", "trajectory", "pose"] = Field(
        default="none", description="The kind of the arm's controller."
    )
    control_rate_hz: float = Field(default=100.0, ge=25.0, le=500.0, description="Steps a second.")
    engaged: bool = Field(default=False, description="Start with the clutch engaged.")
    most_lag_rad: float = Field(default=0.3, gt=0.0, description="Halt an arm that is this far behind its commands.")
    frame: str = Field(default="world", min_length=1, description="The parent of the robot's root link in TF.")
    base_frame: str = Field(default="", description="The link that targets are given in; the root if empty.")
    target_topic: str = Field(default="arm/{side}/target", description="Where each wrist target is published.")
    fingers: Literal["joint_states", "measured_joint_states"] = Field(
        default="joint_states", description="The topic of each hand that its fingers are shown from."
    )


class ArmNode(BaseNode):
    """It steps on its own clock, since a controller needs steady commands however unevenly the poses arrive."""

    def __init__(self) -> None:
        super().__init__("arm_retarget", ArmParameters, ArmSettings, FollowerLimits, Source)
        self._options, self._limits = options, limits = self.read(ArmParameters), self.read(FollowerLimits)
        robot = load_arms(options.robot, options.urdf)
        self.get_logger().info("Loading the solver. The first start compiles it, which takes longer.")
        self._solver = ArmSolver(robot, self.read(ArmSettings, defaults=robot.profile.settings).model_dump())
        arms, self._base = robot.arms, options.base_frame or robot.arms.link_names[0]
        if arms.chain(base := arms.link_index(self._base)):
            raise ConfigError(f"The base_frame {self._base!r} moves. Give a link that is fixed to the robot's root.")
        self._base_from_root = invert(arms.link_transforms(arms.expand(robot.home))[base]) if base else None
        if len(robot.hands) > 1 and "{side}" not in options.target_topic:
            raise ConfigError("Each arm needs its own target_topic. Write {side} in it.")
        self._targets = [
            self.create_publisher(PoseStamped, for_side(options.target_topic, side), 10) for side in robot.hands
        ]
        self._wrists = Wrists(self, robot.hands, self.read(Source), limits.command_timeout_s)
        self._clutch, self._display = (
            Clutch(self, options.engaged),
            ArmDisplay(self, robot, options.frame, options.fingers),
        )
        self._reporters = [Reporter(self, f"hand_retarget: {side} arm", f"{side}_arm") for side in robot.hands]
        self._driven: ControlledRobot | None = None
        self._now_s, self._steps = time.monotonic(), 0
        if options.hardware != "none":
            most_lag = math.inf if options.hardware == POSE else options.most_lag_rad
            follower = Follower(robot.speeds, limits, most_lag, lambda: self._now_s)
            layout = robot.profile.driver
            self._driven = ControlledRobot(self, "arm", arms, follower, options.hardware, layout, options, self._begin)
        self.every(1.0 / options.control_rate_hz, self._step)
        self.every(0.1, self._report)

    def close(self) -> None:
        if self._driven:
            self._driven.halt()

    def _begin(self) -> None:
        """A robot that has just been enabled starts from where it is, and so does its target."""
        self._wrists.accept()
        follower = self._driven and self._driven.follower
        if follower and follower.commanded is None and follower.measured is not None:
            self._solver.restart_at(follower.measured)

    def _step(self) -> None:
        solver, self._now_s, stamp = self._solver, time.monotonic(), self.get_clock().now().to_msg()
        is_enabled = not self._driven or self._driven.follower.enabled
        self._wrists.fill(solver.poses, bool(self._driven) and is_enabled)
        if self._driven:
            self._drive(self._driven)
        else:
            solver.step(self._now_s, self._clutch.engaged, self._limits.speed_share)
        for publisher, row in zip(self._targets, solver.targets, strict=True) if is_enabled else ():
            pose = row[:7] if self._base_from_root is None else to_poses(self._base_from_root @ from_poses(row[:7]))
            publisher.publish(stamped_pose(pose, stamp, self._base))
        positions, self._steps = self._display.publish_joints(solver.driven, stamp), self._steps + 1
        if self._steps % math.ceil(self._options.control_rate_hz / _TF_HZ) == 0:
            self._display.publish_frames(positions, solver.driven, solver.targets, stamp)

    def _drive(self, robot: ControlledRobot) -> None:
        """The solver steps from the last command and within the ramp, so what is sent is what it found to be clear."""
        solver, follower = self._solver, robot.follower
        robot.read()
        if (start := follower.measured if follower.commanded is None else follower.commanded) is not None:
            solver.place(start)
        solver.step(self._now_s, self._clutch.engaged and follower.enabled, follower.share)
        if any(status.following for status in self._statuses()):
            follower.command(np.array(solver.driven))
        else:
            follower.hold()
        robot.write()

    def _statuses(self) -> list[ArmStatus]:
        return [ARM_STATUSES[int(code)] for code in self._solver.targets[:, 7]]

    def _report(self) -> None:
        self._clutch.check_pedal()
        if self._driven:
            self._driven.report()
        for reporter, status in zip(self._reporters, self._statuses(), strict=True):
            if reporter.is_due(message := f"{status}: {status.message}"):
                level = DiagnosticStatus.OK if status is ArmStatus.OK else DiagnosticStatus.WARN
                reporter.publish(level, message, {"status": status})
