"""A replay's picture: the bag's TF and markers on the replay's clock, and whatever of them the bag lacks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from hand_retarget.core.sides import SIDES, Side
from hand_retarget.core.status import Status
from hand_retarget.episode.channels import is_latched
from hand_retarget.formats.bags.storage import Stored
from hand_retarget.formats.bags.transforms import edges_in, restamped
from hand_retarget.retargeting.retargeter import Result
from hand_retarget.robot.model import RobotModel
from hand_retarget.ros.base_node import BaseNode
from hand_retarget.ros.display.clock import as_stamp, nanoseconds
from hand_retarget.ros.display.fixed_frame import FixedFrame
from hand_retarget.ros.display.frames import FOLLOWED_LINK, RobotFrames, publish_description, publish_identity
from hand_retarget.ros.display.markers import RESEND_S, HumanMarkers
from hand_retarget.ros.replay.moments import INPUTS, Moments, decoded
from hand_retarget.ros.replay.outlets import Outlets

Restamp = Callable[[int], int]


def is_picture(message: Stored) -> bool:
    """Return whether a message is played through `RecordedScene` alone, under another stamp."""
    return message.topic == "/tf" or message.kind.startswith("visualization_msgs/")


class RecordedScene:
    """`first` are the messages of the bag's first moment. `load_model` is called only for a robot that it lacks."""

    def __init__(
        self,
        node: BaseNode,
        outlets: Outlets,
        moments: Moments,
        first: Sequence[Stored],
        load_model: Callable[[Side], RobotModel],
        fixed_frame: str,
        joins: bool,
    ) -> None:
        self._node = node
        self._outlets = outlets
        self._moments = moments
        self._fixed_frame = fixed_frame
        topics = {message.topic for message in first}
        parents = {edge.child: edge.parent for one in first if one.topic == "/tf" for edge in edges_in(one.raw)}
        self._humans = {side: HumanMarkers(node, side) for side in SIDES if f"/hand/{side}/markers" not in topics}
        self._robots: dict[str, tuple[RobotFrames, RobotModel]] = {}
        self._links = {str(side): FixedFrame(node, side, fixed_frame, joins) for side in SIDES}
        self._frame_ids: dict[str, str] = {}
        self._objects: dict[str, Any] = {}
        node.every(RESEND_S, self._resend_objects)
        for side in SIDES:
            links = [child for child in parents if child.startswith(f"{side}/") and child != f"{side}/object"]
            named = links + [parents[link] for link in links]
            roots = [link for link in named if _is_root(link, side, parents)]
            if roots and f"{side}/{FOLLOWED_LINK}" not in (*links, *roots):
                publish_identity(node, roots[0], f"{side}/{FOLLOWED_LINK}")
            if f"/hand/{side}/joint_states" not in topics:
                continue
            if f"/hand/{side}/robot_description" not in topics:
                publish_description(node, side, load_model(side))
            if not links:
                model = load_model(side)
                self._robots[f"/hand/{side}/joint_states"] = RobotFrames(node, side, model), model

    def play(self, message: Stored, restamp: Restamp) -> None:
        """Show what a message holds of the picture, if anything."""
        if message.topic == "/tf":
            self._note_frames(message)
            self._outlets.publish(message.topic, restamped(message.raw, restamp))
        elif is_picture(message):
            self._show_markers(message, restamp)
        elif message.topic in self._robots:
            self._draw_robot(message, restamp)
        elif message.topic.endswith(INPUTS):
            for side, keypoints, frame_id in self._moments.hands_in(message):
                if side in self._humans:
                    header = Header(stamp=as_stamp(restamp(message.at_ns)), frame_id=frame_id or self._fixed_frame)
                    self._humans[side].publish(keypoints, header)

    def stand(self, messages: Iterable[Stored], stamp_ns: int) -> None:
        """Show one moment. Of two messages with the same frame, the later in `messages` counts."""
        edges: dict[str, Any] = {}
        for message in messages:
            if message.topic != "/tf":
                self.play(message, lambda _: stamp_ns)
                continue
            content = decoded(message)
            if content:
                self._note_frames(message)
                edges |= {edge.child_frame_id: edge for edge in content.transforms}
        for edge in edges.values():
            edge.header.stamp = as_stamp(stamp_ns)
        if edges:
            self._outlets.publish("/tf", TFMessage(transforms=list(edges.values())))

    def check_frames(self) -> None:
        """Report on each hand that the bag places in another frame than the fixed one."""
        for side, frame_id in self._frame_ids.items():
            self._links[side].check(frame_id)

    def _note_frames(self, message: Stored) -> None:
        edge = next(edges_in(message.raw), None)  # The hand node and `dexycb` put the wrist or the object first.
        if edge is None:
            return
        side = edge.child.partition("/")[0]
        if side in self._links and not edge.parent.startswith(f"{side}/"):
            self._frame_ids[side] = edge.parent

    def _resend_objects(self) -> None:
        for topic, marker in self._objects.items():
            self._outlets.publish(topic, marker)

    def _show_markers(self, message: Stored, restamp: Restamp) -> None:
        content = decoded(message)
        if not content:
            return
        for marker in getattr(content, "markers", [content]):
            stamp_ns = nanoseconds(marker.header.stamp)
            if stamp_ns:  # Zero asks for the latest transform, which is right.
                marker.header.stamp = as_stamp(restamp(stamp_ns))
        self._outlets.publish(message.topic, content)
        if is_latched(message.topic):
            self._objects[message.topic] = content

    def _draw_robot(self, message: Stored, restamp: Restamp) -> None:
        frames, model = self._robots[message.topic]
        joints = decoded(message)
        by_name = dict(zip(joints.name, joints.position, strict=False)) if joints else {}
        lacking = [name for name in model.driven_names if name not in by_name]
        if lacking:
            self._node.get_logger().warning(
                f"The bag's joint states lack {lacking[0]}. Give their URDF as urdf.", once=True
            )
            return
        positions = model.expand([by_name[name] for name in model.driven_names])
        header = Header(stamp=as_stamp(restamp(nanoseconds(joints.header.stamp))), frame_id=self._fixed_frame)
        frames.publish(Result(positions, np.zeros(3), np.eye(4)[3], Status.OK), header)


def _is_root(link: str, side: str, parents: dict[str, str]) -> bool:
    return link.startswith(f"{side}/") and not parents.get(link, "").startswith(f"{side}/")
