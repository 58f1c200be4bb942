"""A real hand moves only for its operator: a hand node, a driver and a simulated hand that grips an object."""

import resource
import time

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.serialization import serialize_message
from rig import OPEN, count_map
from sensor_msgs.msg import JointState, PointCloud2
from std_srvs.srv import SetBool, Trigger

from hand_retarget import gesture_keypoints
from hand_retarget.formats.bags.reading import Bag
from hand_retarget.formats.bags.writing import BagRecorder
from hand_retarget.hardware.inspire.simulation.hand import SimulatedHand
from hand_retarget.hardware.inspire.simulation.server import SimulatedServer
from hand_retarget.hardware.inspire.simulation.wire import SimulatedWire
from hand_retarget.ros.messages import header, points_message

FIST = gesture_keypoints(1.8, "right")
OPENED = gesture_keypoints(0.0, "right")
OBJECT_COUNTS = 500
POINTS = "/hand/right/points"
JOINTS = "/hand/right/joint_states"


class Sender:
    """One publisher at 50 Hz, of `pose` as a tracker or of an open hand's joints. `late_s` sets its clock back."""

    def __init__(self, probe, pose=None, late_s=0.0):
        self.pose = pose
        self.late_s = late_s
        self.noise_m = 1e-4
        self.sent = 0
        self._node = probe.node
        self._random = np.random.default_rng(0)
        if pose is None:
            self._publisher = probe.publisher(JointState, JOINTS)
        else:
            self._publisher = probe.publisher(PointCloud2, POINTS)
        self._timer = probe.node.create_timer(0.02, self._send)

    def _send(self):
        stamp_s = time.time() - self.late_s
        if self.pose is None:
            joints = count_map().to_joints(OPEN)
            message = JointState(header=header(stamp_s), name=list(joints), position=list(joints.values()))
        else:
            message = points_message(self.pose + self._random.normal(0, self.noise_m, (21, 3)), stamp_s)
        self._publisher.publish(message)
        self.sent += 1

    def stop(self):
        self._node.destroy_timer(self._timer)
        self._node.destroy_publisher(self._publisher)


class Bench:
    def __init__(self, start_node, probe, server):
        self.probe = probe
        self.server = server
        self.hand = server.wire.hands[1]
        self.hand.obstacles[:4] = [OBJECT_COUNTS] * 4
        node = start_node()
        self.driver = start_node("inspire_driver_node", hardware="serial", port=server.address.port, hand_id=1)
        node.await_output("Waiting")
        self.driver.await_output("disabled: ")
        self._diagnostics = probe.listen(DiagnosticArray, "/diagnostics")
        self._measured = probe.listen(JointState, "/hand/right/measured_joint_states")
        self.operator = Sender(probe, FIST)
        self.enable()
        self.grips()

    def enable(self):
        self.probe.until(lambda: self.probe.call(SetBool, "/hand/right/enable", data=True).success)

    def counts(self):
        return count_map().to_counts(self._measured[-1].name, self._measured[-1].position)[:4]

    def grips(self):
        self.operator.pose = FIST
        self.probe.until(lambda: self._measured and self.counts().max() < OBJECT_COUNTS + 1)
        self.says("driver", "following: Following.")

    def opens(self):
        self.probe.until(lambda: self.counts().min() > 900)

    def says(self, who, words):
        """Wait for a new diagnostic, and return it."""

        def found():
            entries = (entry for message in self._diagnostics for entry in message.status)
            return next((one for one in entries if one.name.endswith(who) and words in one.message), None)

        self._diagnostics.clear()
        self.probe.until(found)
        return found()

    def keeps_its_grip(self, sender, cause, frames=60):
        """Since it first gripped, and through so many more of a sender's frames."""
        assert self.says("driver", cause).level != DiagnosticStatus.OK
        until = sender.sent + frames
        self.probe.until(lambda: sender.sent > until)
        angles = [count_map().to_counts(one.name, one.position)[:4] for one in self._measured]
        gripped = next(row for row in range(len(angles)) if angles[row].max() < OBJECT_COUNTS + 1)
        assert np.max(angles[gripped:]) < OBJECT_COUNTS + 1


@pytest.fixture
def bench(start_node, probe):
    with SimulatedServer(SimulatedWire("serial", {1: SimulatedHand()})) as server:
        bench = Bench(start_node, probe, server)
        yield bench
        assert bench.driver.interrupt() == 0


def test_enable_never_follows_a_pose_that_is_held_or_frozen(bench, probe):
    joints = probe.listen(JointState, JOINTS)
    operator = bench.operator
    for cause in ("not_finite", "frozen"):
        assert probe.call(Trigger, "/hand/right/stop").success
        operator.pose = OPENED
        probe.until(lambda: joints and max(joints[-1].position[4:]) < 0.2)
        operator.pose = OPENED * (np.nan if cause == "not_finite" else 1)
        operator.noise_m = 0.0
        assert bench.says("tracking", f"{cause}: ").level == DiagnosticStatus.WARN
        bench.enable()
        heard = len(joints)
        bench.keeps_its_grip(operator, cause)
        assert len(joints) > heard + 10 and max(joints[-1].position[4:]) < 0.2
        operator.noise_m = 1e-4
        bench.grips()
    operator.pose = OPENED
    bench.opens()


def test_after_a_lost_link_stop_says_so_and_the_hand_waits_for_enable(bench, probe):
    bench.server.plugged = False
    bench.says("driver", "disconnected")
    bench.operator.pose = OPENED
    probe.pause(3.0)  # The outage itself.
    bench.server.plugged = True
    bench.keeps_its_grip(bench.operator, "reconnected: ")
    bench.enable()
    bench.opens()
    assert probe.call(Trigger, "/hand/right/stop").success
    bench.server.plugged = False
    bench.says("driver", "disconnected")
    reply = probe.call(Trigger, "/hand/right/stop")
    assert not reply.success and "cut its power" in reply.message


def test_a_second_publisher_is_never_followed_unless_it_is_enabled(bench, probe):
    for pose in (OPENED, None):
        second = Sender(probe, pose)
        bench.keeps_its_grip(second, "second publisher")
        second.stop()
        bench.grips()
    second = Sender(probe, OPENED)
    bench.keeps_its_grip(second, "second publisher", 10)
    bench.operator.stop()
    bench.keeps_its_grip(second, "second publisher", 120)
    bench.enable()
    bench.opens()


def test_another_person_or_a_leaping_wrist_is_never_followed_unless_enabled(bench):
    operator = bench.operator
    larger = OPENED[0] + 1.15 * (OPENED - OPENED[0])
    for cause, pose in (("other_person", larger), ("wrist_jump", OPENED + np.array([0, 1.0, 0]))):
        operator.pose = pose
        bench.says("tracking", f"{cause}: ")
        bench.keeps_its_grip(operator, cause, 130)
        bench.grips()
    operator.pose = larger
    bench.keeps_its_grip(operator, "other_person", 5)
    bench.enable()
    bench.opens()


def test_an_old_bag_is_not_followed_but_a_tracker_with_its_own_clock_is_and_may_restart(bench, probe):
    bench.operator.stop()
    for pose in (OPENED, None):
        bench.says("driver", "holding")
        bag = Sender(probe, pose, late_s=600)
        bench.keeps_its_grip(bag, "replayed bag")
        bag.stop()
    for first_stamp_s, pose in ((5000.0, OPENED), (0.1, FIST)):
        bench.says("tracking", "silent")
        bench.operator = Sender(probe, pose, late_s=time.time() - first_stamp_s)
        if pose is OPENED:
            bench.opens()
        else:
            bench.grips()
        bench.operator.stop()


def test_a_replay_leaves_a_running_drivers_topics_alone(bench, start_node, probe, tmp_path):
    topics = [f"/hand/right/{name}" for name in ("measured_joint_states", "commanded_joint_states", "forces")]
    bag = BagRecorder(tmp_path / "bag", dict.fromkeys(topics, "sensor_msgs/msg/JointState"))
    for frame in range(90):
        bag.add(topics[frame % 3], 10**9 + frame * 10**7, serialize_message(JointState(name=["recorded"])))
    bag.close()
    heard = [probe.listen(JointState, topic) for topic in topics]
    start_node("hand_replay_node", bag="bag", loop=True).await_output("Playing")
    aside = [probe.listen(JointState, topic.replace("right/", "right/recorded/")) for topic in topics]
    probe.until(lambda: all(len(messages) > 30 for messages in aside))
    assert not any(message.name == ["recorded"] for messages in heard for message in messages)


def test_a_recorder_whose_disk_is_full_says_so_and_ends_no_launch(bench, start_node, probe, tmp_path):
    recorder = start_node("hand_recorder_node", record="bag").await_output("Recording")

    def recorded_statuses():
        return sum(message.topic == "/hand/right/status" for message in Bag(tmp_path / "bag").scan())

    def has_found_the_hand_node():
        probe.pause(0.5)
        return recorded_statuses() > 10

    probe.until(has_found_the_hand_node)
    resource.prlimit(recorder.process.pid, resource.RLIMIT_FSIZE, (400_000, 400_000))
    assert bench.says("recorder", "stopped: ").level == DiagnosticStatus.ERROR
    assert recorder.process.poll() is None and recorder.interrupt() == 1 and "Traceback" not in recorder.output
    assert recorded_statuses() > 10
