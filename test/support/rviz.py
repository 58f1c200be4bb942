"""What RViz would show with a .rviz file: its topics, under the rules of tf2 and of RViz's clock."""

import xml.etree.ElementTree as ET

import numpy as np
from cameras import Camera
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from hand_retarget.core.transforms import from_poses

CACHE_NS = 10 * 10**9
KEPT = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def nanoseconds(stamp):
    return stamp.sec * 10**9 + stamp.nanosec


class Buffer:
    """tf2's: ten seconds of each frame, and a lookup at the latest time that a whole chain has."""

    def __init__(self):
        self.moving = {}
        self.static = {}
        self.faults = []

    def add(self, edge, is_static=False):
        child = edge.child_frame_id
        stamp_ns = nanoseconds(edge.header.stamp)
        if is_static:
            self.static[child] = edge
            self.moving.pop(child, None)
            return
        self.static.pop(child, None)
        cache = self.moving.setdefault(child, {})
        newest_ns = max(cache, default=stamp_ns)
        if stamp_ns == 0 or stamp_ns < newest_ns - CACHE_NS:
            self.faults.append(f"TF_OLD_DATA: {child} at {stamp_ns}, after {newest_ns}")
            return
        cache[stamp_ns] = edge
        while (oldest_ns := next(iter(cache))) < stamp_ns - CACHE_NS:
            del cache[oldest_ns]

    def pose(self, frame, fixed_frame):
        """Return the latest transform, or None where RViz would draw a white link."""
        chain = []
        while frame != fixed_frame:
            if frame not in self.static and frame not in self.moving:
                return None
            chain.append(frame)
            frame = (self.static.get(frame) or self.moving[frame][max(self.moving[frame])]).header.frame_id
        common_ns = min((max(self.moving[one]) for one in chain if one in self.moving), default=0)
        pose = np.eye(4)
        for one in chain:
            earlier = [stamp_ns for stamp_ns in self.moving.get(one, ()) if stamp_ns <= common_ns]
            if one in self.moving and not earlier:
                return None
            transform = (self.static.get(one) or self.moving[one][max(earlier)]).transform
            shift = transform.translation
            turn = transform.rotation
            pose = from_poses([shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w]) @ pose
        return pose


class Rviz:
    """It is started as a launch plan's process would be. `resets` counts the times that its clock went back."""

    def __init__(self, probe, process):
        arguments = dict(zip(process.arguments[::2], process.arguments[1::2], strict=True))
        node = probe.node
        self.camera = Camera(arguments["-d"])
        self.fixed_frame = arguments["-f"]
        self.buffer = Buffer()
        self.links = {}
        self.objects = {}
        self.humans = {}
        self.resets = 0
        self._clock_ns = 0
        node.create_subscription(TFMessage, "/tf", self._on_tf, 100)
        node.create_subscription(TFMessage, "/tf_static", lambda message: self._on_tf(message, True), KEPT)
        if process.parameters["use_sim_time"]:
            node.create_subscription(Clock, "/clock", self._on_clock, 1)
        for display in self.camera.configuration["Visualization Manager"]["Displays"]:
            self._subscribe(node, display)

    def _subscribe(self, node, display):
        def on_description(message):
            names = [link.get("name") for link in ET.fromstring(message.data).findall("link")]
            self.links[display["TF Prefix"]] = [f"{display['TF Prefix']}/{name}" for name in names]

        kinds = {
            "RobotModel": (String, on_description),
            "Marker": (Marker, lambda marker: self.objects.update({display["Name"]: marker})),
            "MarkerArray": (MarkerArray, lambda array: self.humans.update({display["Name"]: array.markers[0]})),
        }
        if topic := display.get("Description Topic") or display.get("Topic"):
            kind, callback = kinds[display["Class"].partition("/")[2]]
            node.create_subscription(
                kind, topic["Value"], callback, KEPT if "Local" in topic["Durability Policy"] else 1
            )

    def _on_tf(self, message, is_static=False):
        for edge in message.transforms:
            self.buffer.add(edge, is_static)

    def _on_clock(self, message):
        if nanoseconds(message.clock) < self._clock_ns:
            self.resets += 1
            for forgotten in (self.buffer.moving, self.objects, self.humans):
                forgotten.clear()
        self._clock_ns = nanoseconds(message.clock)

    def position(self, frame):
        pose = self.buffer.pose(frame, self.fixed_frame)
        return np.full(3, np.nan) if pose is None else pose[:3, 3]

    def is_at(self, frame, position, within_m=1e-3):
        return np.linalg.norm(self.position(frame) - position) < within_m

    def shows(self, *prefixes, objects=0):
        """Whether every link of these robots, and so many objects, are placed and in the picture."""
        if not all(prefix in self.links for prefix in prefixes) or len(self.objects) != objects:
            return False
        frames = [frame for prefix in prefixes for frame in self.links[prefix]]
        frames += [marker.header.frame_id for marker in self.objects.values()]
        target = np.nan_to_num(self.position(self.camera.target_frame))
        return self.camera.sees(np.array([self.position(frame) for frame in frames]), target).all()
