"""The node that retargets one hand: it converts, calls the `Retargeter` and publishes."""

from __future__ import annotations

import time

from builtin_interfaces.msg import Time
from pydantic import Field
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from hand_retarget.core.sides import Side
from hand_retarget.core.status import Status
from hand_retarget.core.transforms import Array
from hand_retarget.human.gestures import gesture_keypoints
from hand_retarget.human.source import Source
from hand_retarget.retargeting.retargeter import Retargeter
from hand_retarget.retargeting.settings import Settings, TorchSettings
from hand_retarget.ros.diagnostics import TrackingHealth
from hand_retarget.ros.display.fixed_frame import FixedFrame
from hand_retarget.ros.display.live import DisplayParameters, LiveDisplay
from hand_retarget.ros.display.markers import LIFETIME_NS, HumanMarkers
from hand_retarget.ros.inputs.held_object import HeldObject
from hand_retarget.ros.inputs.keypoints import Frame, PoseInputs
from hand_retarget.ros.inputs.operator_check import OperatorCheck
from hand_retarget.ros.inputs.tuning import LIVE_SETTINGS, Tuning
from hand_retarget.ros.inputs.wrists import WristPublisher
from hand_retarget.ros.nodes.retargeting import RetargetingNode

_LIVE_TORCH = TorchSettings(torch_budget_s=0.03)


class HandParameters(DisplayParameters):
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
    join_frames: bool = Field(default=False, description="For RViz, join the poses' frame to `frame` if TF does not.")
    publish_wrist_tf: bool | None = Field(default=None, description="Publish the wrist's TF; as publish_tf if unset.")
    publish_wrist: bool = Field(default=False, description="Publish the operator's wrist, for an arm node.")
    idle_joint_states: bool = Field(default=False, description="Publish the open hand's joints until a pose arrives.")


class HandNode(RetargetingNode):
    """A frame that is not the operator's is never solved, so it leaves no trace in the filter or the warm start."""

    schemas = (HandParameters, Settings, TorchSettings, Source)

    def __init__(self) -> None:
        super().__init__("hand_retarget")
        options = self.read(HandParameters)
        settings = self.read(Settings, live=LIVE_SETTINGS)
        source = self.read(Source)
        side = options.side
        self._options = options
        self._hand = self._load_retargeter(settings)
        upright = self._hand.step(gesture_keypoints(0.0, side), 0.0)
        idle = upright._replace(joint_positions=self._hand.open_positions)
        self._hand.set_scene(options.object_mesh, options.table or None)
        mesh = self._hand.object
        self._object = HeldObject(self, side, mesh.path, source) if mesh else None
        self._human: Array | None = None

        wrist_tf = options.publish_tf if options.publish_wrist_tf is None else options.publish_wrist_tf
        display = LiveDisplay(self, side, self._hand.model, options, wrist_tf, self._draw_scene)
        self._fixed_frame = FixedFrame(self, side, options.frame, options.join_frames)
        self._markers = HumanMarkers(self, side)
        self._operator = OperatorCheck(self, side, options.publish_wrist)
        self._wrist = WristPublisher(self, side) if options.publish_wrist else None
        self._tuning = Tuning(self, self._hand)
        self.create_service(Trigger, f"hand/{side}/reset", self._on_reset)
        inputs = PoseInputs(self, side, source, self._operator.senders, self._on_frame)
        health = TrackingHealth(self, side, settings.timeout_s, inputs.topics)
        self.serve(f"hand/{side}", self._hand.joint_names, idle, display, health)

    def _load_retargeter(self, settings: Settings) -> Retargeter:
        options = self._options
        self.get_logger().info("Loading the solver. The first start compiles it, which takes longer.")
        torch_settings = self.read(TorchSettings, defaults=_LIVE_TORCH if options.solver == "torch" else None)
        arguments = options.model_dump(include={"robot", "side", "urdf", "mode", "device", "solver", "calibration"})
        hand = Retargeter(**arguments, settings=settings, torch_settings=torch_settings)
        self.get_logger().info(f"The {options.solver} solver runs on {hand.device}.")
        return hand

    def tick(self, idle_stamp: Time | None = None) -> None:
        self._operator.check_driver()
        self._tuning.show_learning()
        if self.health.silent and self.display.age_ns > LIFETIME_NS:  # While a replay is paused, the human stays.
            self._human = None
        if self._options.idle_joint_states:
            idle_stamp = self.get_clock().now().to_msg()
        super().tick(idle_stamp)
        if self._options.publish_tf and self._options.publish_wrist_tf is not False:
            self._fixed_frame.check(self.frame_id)

    def _on_frame(self, frame: Frame) -> None:
        start_s = time.perf_counter()
        status, problem = self._solve(frame)
        self._human = frame.keypoints if status.tracking else None
        self.answer(status, problem, frame.stamp, start_s)
        if self._wrist:
            self._wrist.publish(self._human, frame)

    def _solve(self, frame: Frame) -> tuple[Status, str]:
        """Update the held pose if the frame is good. Return its status, and anything more that is known of a fault."""
        if reason := self._operator.reason(frame):
            return reason, ""
        object_pose = None
        problem = ""
        if self._object:
            object_pose, problem = self._object.pose_for(frame)
        result = self._hand.step(frame.keypoints, frame.t, object_pose)
        if not result.status.tracking:
            return result.status, frame.problem
        self.held = result
        self.frame_id = frame.frame_id or self._options.frame
        if self._operator.is_frozen(frame):
            return Status.FROZEN, ""
        return result.status, problem

    def _draw_scene(self, header: Header) -> None:
        if self._object:
            self._object.publish(header)
        if self._human is not None:
            self._markers.publish(self._human, header)

    def _on_reset(self, _: object, response: Trigger.Response) -> Trigger.Response:
        self._hand.reset()
        self._operator.forget()
        self.held = None
        response.success = True
        response.message = "The next pose starts afresh."
        return response
