"""Shows in a browser what the hand nodes publish, and prints their rate and latency."""

from __future__ import annotations

import statistics
import time

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from pydantic import Field
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from hand_retarget.core.sides import SIDES, Side, sides_of
from hand_retarget.core.status import Status
from hand_retarget.core.transforms import Array
from hand_retarget.display.browser.scene import TRACKED, HandViewer
from hand_retarget.display.browser.table import TableViewer
from hand_retarget.formats.messages import seconds
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile
from hand_retarget.ros.base_node import NEWEST, BaseNode, SidesParameters
from hand_retarget.ros.display.scene_watcher import SceneWatcher

_DRAW_S = 1.0 / 30.0
_REPORT_S = 2.0


class ViewerParameters(SidesParameters):
    """The node's parameters."""

    robot: str = Field(default="inspire", description="The hand nodes' profile.")
    left_urdf: str = Field(default="", description="The left hand node's URDF.")
    right_urdf: str = Field(default="", description="The right hand node's URDF.")
    browser_port: int = Field(default=8080, ge=0, le=65535, description="The port on loopback; 0 takes any free one.")
    duration_s: float | None = Field(default=None, gt=0.0, description="Stop after this long of tracked frames.")
    physics: bool = Field(default=False, description="Show the world of the hardware physics.")


class ViewerNode(BaseNode):
    """Draws the newest of each topic at a screen's rate."""

    def __init__(self) -> None:
        super().__init__("hand_viewer", ViewerParameters)
        options = self.read(ViewerParameters)
        self._remaining_s = options.duration_s or float("inf")
        self._since_s = time.monotonic()
        self._hands = [_Watched(self, side, options) for side in SIDES if side in sides_of(options.side)]
        models = {str(hand.side): hand.model for hand in self._hands}
        self._viewer = (TableViewer if options.physics else HandViewer)(models, options.browser_port)
        if isinstance(self._viewer, TableViewer):
            self._scene = SceneWatcher(self, options.side, self._viewer.gui, self._viewer)
        self.create_subscription(TFMessage, "/tf", self._on_tf, 10, raw=True)
        self.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)
        self.every(_DRAW_S, self._draw)
        self.every(_REPORT_S, self._report)
        self.get_logger().info(f"Open {self._viewer.url} in a browser. Ctrl-C stops.")

    def close(self) -> None:
        self._viewer.close()

    def _on_tf(self, message: bytes) -> None:
        for hand in self._hands:
            if f"{hand.root_frame}\0".encode() in message:
                hand.unread[TFMessage] = message

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for entry in message.status:
            for hand in self._hands:
                if entry.name == f"hand_retarget: {hand.side} tracking":
                    hand.status = entry.message.partition(":")[0]

    def _draw(self) -> None:
        for hand in self._hands:
            hand.read_newest()
            if isinstance(self._viewer, TableViewer):
                joints = hand.joint_positions if hand.measured is None else hand.measured
                self._viewer.show_robot(hand.side, joints, np.concatenate(hand.base))
                self._viewer.show_human(hand.keypoints if hand.status in TRACKED else None)
                continue
            if hand.measured is not None:
                self._viewer.show_measured(hand.side, hand.measured)
            self._viewer.show(hand.side, hand.keypoints, hand.joint_positions, *hand.base, hand.status)

    def _report(self) -> None:
        elapsed_s = time.monotonic() - self._since_s
        self._since_s = time.monotonic()
        if any(hand.ages_s for hand in self._hands):
            self._remaining_s -= elapsed_s
            self.finished |= self._remaining_s <= 0.0
        for hand in self._hands:
            if hand.ages_s:
                rate_hz = len(hand.ages_s) / elapsed_s
                latency_ms = 1e3 * statistics.median(hand.ages_s)
                self.get_logger().info(f"{hand.side} hand: rate {rate_hz:.1f} Hz, median latency {latency_ms:.1f} ms")
                hand.ages_s = []


class _Watched:
    """The newest of what one hand node has published. Latency runs from a pose's stamp to its joints' arrival here."""

    def __init__(self, node: BaseNode, side: Side, options: ViewerParameters) -> None:
        urdf = options.left_urdf if side == "left" else options.right_urdf
        hand = load_hand(load_profile(options.robot, side), side, urdf)
        self.side = side
        self.model = hand.model
        self._now = node.get_clock().now
        self.root_frame = f"{side}/{'physics/' * options.physics}{hand.model.link_names[0]}"
        self.status: str = Status.SILENT.value
        self.keypoints: Array | None = None
        self.joint_positions = hand.model.expand(hand.opened)
        self.measured: Array | None = None
        self.base = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 1.0)
        self.unread: dict[type, bytes] = {}
        """The large messages, which are decoded only if they are drawn."""
        self.ages_s: list[float] = []
        node.create_subscription(JointState, f"hand/{side}/joint_states", self._on_joints, 10)
        node.create_subscription(JointState, f"hand/{side}/measured_joint_states", self._on_measured, NEWEST)
        node.create_subscription(MarkerArray, f"hand/{side}/markers", self._on_markers, NEWEST, raw=True)

    def _on_joints(self, message: JointState) -> None:
        if message.name == self.model.joint_names and len(message.position) == len(message.name):
            self.joint_positions = np.array(message.position)
        if self.keypoints is not None:
            self.ages_s.append(1e-9 * self._now().nanoseconds - seconds(message.header.stamp))

    def _on_measured(self, message: JointState) -> None:
        if message.name == self.model.joint_names and len(message.position) == len(message.name):
            self.measured = np.array(message.position)

    def _on_markers(self, message: bytes) -> None:
        self.unread[MarkerArray] = message

    def read_newest(self) -> None:
        """Take the wrist's pose and the human hand from what has come."""
        messages = {kind: deserialize_message(raw, kind) for kind, raw in self.unread.items()}
        self.unread = {}
        for edge in messages.get(TFMessage, TFMessage()).transforms:
            if edge.child_frame_id == self.root_frame:
                shift = edge.transform.translation
                turn = edge.transform.rotation
                self.base = (shift.x, shift.y, shift.z), (turn.x, turn.y, turn.z, turn.w)
        for marker in messages.get(MarkerArray, MarkerArray()).markers:
            if marker.ns == "keypoints":
                self.keypoints = np.array([(point.x, point.y, point.z) for point in marker.points])
