"""The node that retargets one hand: it converts, calls the `Retargeter` and publishes."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import lru_cache

from builtin_interfaces.msg import Time
from pydantic import Field
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from hand_retarget.human.gestures import gesture_keypoints
from hand_retarget.human.source import Source
from hand_retarget.ros.cdr import Template
from hand_retarget.ros.diagnostics import TrackingHealth
from hand_retarget.ros.display import HumanMarkers, RobotFrames
from hand_retarget.ros.held_object import HeldObject
from hand_retarget.ros.inputs import Frame, PoseInputs
from hand_retarget.ros.program import Program
from hand_retarget.schema import Schema
from hand_retarget.sides import Side
from hand_retarget.tracking.retargeter import Result, Retargeter
from hand_retarget.tracking.settings import Settings, TorchSettings

_TICK_S = 0.1
_LIVE_TORCH = TorchSettings(torch_budget_s=0.03)


class HandParameters(Schema):
    """The node's parameters, besides the fields of `Settings` and `Source`."""

    side: Side = Field(default="right", description="left or right.")
    robot: str = Field(default="inspire", description="A shipped profile's name, or a profile's path.")
    urdf: str = Field(default="", description="A URDF to use in place of the profile's own.")
    mode: str = Field(default="teleop", description="teleop, grasp or vector.")
    device: str = Field(default="cpu", description="Where the solver runs: cpu, cuda or auto.")
    solver: str = Field(default="compiled", description="compiled, or torch for a loss of your own.")
    calibration: str = Field(default="", description="An operator's profile, from `hand-retarget calibrate`.")
    object_mesh: str = Field(default="", description="The object's mesh, for grasp mode.")
    table: str | list[float] = Field(
        default="", description="For grasp mode: a, b, c, d, where ax + by + cz >= d is above."
    )
    frame: str = Field(default="world", min_length=1, description="The wrist's parent, if the input names none.")
    publish_tf: bool = Field(default=True, description="Publish the links' TF and the description.")
    publish_wrist_tf: bool | None = Field(default=None, description="Publish the wrist's TF; as publish_tf if unset.")
    idle_joint_states: bool = Field(default=False, description="Publish the open hand's joints until a pose arrives.")


class HandNode(Program):
    """Each frame is solved as it arrives. A timer only reports, and keeps the last pose visible."""

    def __init__(self) -> None:
        super().__init__("hand_retarget", HandParameters, Settings, TorchSettings, Source)
        self._options = options = self.read(HandParameters)
        settings, source, side = self.read(Settings), self.read(Source), options.side
        self.get_logger().info("Loading the solver. The first start compiles it, which takes longer.")
        torch_settings = self.read(TorchSettings, defaults=_LIVE_TORCH if options.solver == "torch" else None)
        arguments = options.model_dump(include={"robot", "side", "urdf", "mode", "device", "solver", "calibration"})
        self._hand = Retargeter(**arguments, settings=settings, torch_settings=torch_settings)
        self.get_logger().info(f"The {options.solver} solver runs on {self._hand.device}.")
        self._idle_pose = self._upright_open_hand()
        self._hand.set_scene(options.object_mesh, options.table or None)
        mesh = self._hand.object
        self._object = mesh and HeldObject(self, side, mesh.path, source)
        self._tracked, self._frame_id = False, options.frame

        self._joints = lru_cache(maxsize=4)(self._joints_template)
        self._joint_publisher = self.create_publisher(JointState, f"hand/{side}/joint_states", 10)
        wrist_tf = options.publish_tf if options.publish_wrist_tf is None else options.publish_wrist_tf
        self._frames = RobotFrames(self, side, self._hand.model, options.publish_tf, wrist_tf)
        self._markers = HumanMarkers(self, side)
        inputs = PoseInputs(self, side, source, self._on_frame)
        self._health = TrackingHealth(self, side, settings.timeout_s, inputs.topics)
        self.every(_TICK_S, self._tick)

    def _upright_open_hand(self) -> Result:
        upright = self._hand.step(gesture_keypoints(0.0, self._hand.side), 0.0)
        self._hand.reset()
        return upright._replace(joint_positions=self._hand.open_positions)

    def _on_frame(self, frame: Frame) -> None:
        start_s = time.perf_counter()
        object_pose, problem = self._object.pose_for(frame) if self._object else (None, "")
        result = self._hand.step(frame.keypoints, frame.t, object_pose)
        self._health.count(result.status, frame.problem or problem, time.perf_counter() - start_s)
        if result.status.tracking:
            self._tracked = True
            self._enter_frame(frame.frame_id or self._options.frame)
        if not self._tracked:  # There is no pose to hold yet, and an open hand would drop what it carries.
            return
        self._publish_joints(result, frame.stamp)
        header = Header(stamp=frame.stamp, frame_id=self._frame_id)
        self._frames.publish(result, header)
        if self._object:
            self._object.publish(header)
        if result.status.tracking and frame.keypoints is not None:
            self._markers.publish(frame.keypoints, header)

    def _enter_frame(self, frame_id: str) -> None:
        if frame_id != self._frame_id:
            self._frame_id = frame_id
            self.get_logger().info(
                f"Poses are in the frame {frame_id!r}. If RViz shows nothing, make that its fixed frame.", once=True
            )

    def _joints_template(self, frame_id: str) -> Template:
        def build(stamp: Time, positions: Sequence[float]) -> JointState:
            header = Header(stamp=stamp, frame_id=frame_id)
            return JointState(header=header, name=self._hand.joint_names, position=positions)

        return Template(build, len(self._hand.joint_names))

    def _publish_joints(self, result: Result, stamp: Time) -> None:
        self._joint_publisher.publish(self._joints(self._frame_id).filled(stamp, result.joint_positions))

    def _tick(self) -> None:
        self._health.report()
        if not self._tracked:
            # Stamp zero: TF would refuse a recording's poses as old, had it seen the present time.
            self._frames.publish(self._idle_pose, Header(stamp=Time(), frame_id=self._frame_id))
            if self._options.idle_joint_states:
                self._publish_joints(self._idle_pose, self.get_clock().now().to_msg())
        elif self._health.silent:
            self._frames.repeat()
