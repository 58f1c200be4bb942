"""Whether TF joins the frame of the poses to RViz's fixed frame. If it does not, RViz draws a white heap."""

from __future__ import annotations

import time

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile
from tf2_msgs.msg import TFMessage

from hand_retarget.formats.bags.transforms import edges_in
from hand_retarget.ros.base_node import DISCOVERY_S, Inbox
from hand_retarget.ros.diagnostics import Reporter
from hand_retarget.ros.display.frames import OWN_STATIC_STAMP_NS, publish_identity

_LISTEN_S = 1.0
_OWN_FRAMES = ("left/", "right/", "body/", "arm/")
_TF_TOPICS = {"/tf": 100, "/tf_static": QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)}


class FixedFrame:
    """Watches TF, and reports on `/diagnostics`.

    Args:
        node: The one that listens and reports.
        side: The hand that the report is about.
        name: RViz's fixed frame.
        joins: Whether to make the two frames the same, which it does only while no other program uses the fixed one.
    """

    def __init__(self, node: Node, side: str, name: str, joins: bool) -> None:
        self._node = node
        self._name = name
        self._joins = joins
        self._inboxes: list[Inbox] = []
        self._parents: dict[str, str] = {}
        self._judge_from_s = time.monotonic() + DISCOVERY_S
        self._join: Publisher | None = None
        self._joined_root = ""
        self._reporter = Reporter(node, f"hand_retarget: {side} frames", f"{side}_hand")

    def check(self, frame_id: str) -> None:
        """Report on the frame that the poses are in. Call it several times a second."""
        if not self._inboxes:
            if frame_id == self._name:
                return
            self._inboxes = [Inbox(self._node, TFMessage, topic, qos, raw=True) for topic, qos in _TF_TOPICS.items()]
            self._judge_from_s = max(self._judge_from_s, time.monotonic() + _LISTEN_S)
        self._listen()
        if time.monotonic() < self._judge_from_s:
            return
        root = self._root(frame_id)
        is_used = self._name in self._parents or self._name in self._parents.values()
        needs_join = self._joins and not is_used and root != self._name
        self._set_join(root if needs_join else "")
        self._report(frame_id, root)

    def _report(self, frame_id: str, root: str) -> None:
        level = DiagnosticStatus.OK
        message = f"ok: The poses are in {frame_id!r}, which TF joins to {self._name!r}."
        if root != self._root(self._name):
            effect = "RViz is shown the two as one frame" if self._join else "RViz cannot place the hand"
            level = DiagnosticStatus.WARN
            message = (
                f"no_transform: No transform leads from {self._name!r} to {frame_id!r}, the frame of the poses, so "
                f"{effect}. Launch with frame:={frame_id}, or publish that transform."
            )
        if self._reporter.is_due(message):
            self._reporter.publish(level, message, {})

    def _listen(self) -> None:
        """Note the parent of each frame that other programs publish."""
        for inbox in self._inboxes:
            for raw, _ in inbox.take():
                for edge in edges_in(raw):
                    if edge.child.startswith(_OWN_FRAMES) or edge.stamp_ns == OWN_STATIC_STAMP_NS:
                        break  # The whole message is this package's own.
                    self._parents[edge.child] = edge.parent

    def _root(self, frame_id: str) -> str:
        for _ in self._parents:  # Bounded, since a faulty tree may have a loop.
            frame_id = self._parents.get(frame_id, frame_id)
        return frame_id

    def _set_join(self, root: str) -> None:
        """Join the fixed frame to this root and to no other, or with an empty name to none."""
        if root == self._joined_root:
            return
        if self._join:
            self._node.destroy_publisher(self._join)
        self._joined_root = root
        self._join = publish_identity(self._node, self._name, root) if root else None
