"""A simulated robot and its operator, on the topics of a test's probe. They run while the probe waits."""

import time

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import JointState
from servos import ForwardController, Servo, TrajectoryController, wrapped
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import SetBool
from trajectory_msgs.msg import JointTrajectory

from hand_retarget.formats.messages import seconds
from hand_retarget.ros.base_node import Inbox
from hand_retarget.ros.messages import header, stamped_pose

CYCLE_S = 0.005


class Robot:
    """A controller `c` and a late servo. `commands` has what it was told, in the order of `names`.

    Its joint states come in another order, on a topic that it shares.
    """

    def __init__(self, probe, interface, names, start, speed=3.0, acceleration=7.5, topic=None):
        self.names = list(names)
        self.servo = Servo(start, speed, acceleration)
        self.controller = TrajectoryController() if interface == "trajectory" else ForwardController()
        self._commands = []
        self.wraps = False
        self.accepts = lambda positions: True
        self.clock_error_s = 0.0
        self.stamps_s = []
        self._now_s = time.time()
        self._states = probe.node.create_publisher(JointState, "/joint_states", 10)
        kind, own_topic = {
            "forward_position": (Float64MultiArray, "/c/commands"),
            "trajectory": (JointTrajectory, "/c/joint_trajectory"),
            "joint_state": (JointState, topic),
        }[interface]
        self._inbox = Inbox(probe.node, kind, topic or own_topic, 1000)
        probe.node.create_timer(0.01, self._tell)

    @property
    def commands(self):
        self._catch_up()
        return self._commands

    @property
    def position(self):
        return self.servo.position

    @property
    def longest_step(self):
        return np.abs(np.diff(self.commands, axis=0)).max()

    def switch(self, is_active):
        self._catch_up()
        self.servo.place(self.position)
        self.controller.switch(is_active, self.position)

    def _hear(self, message):
        if isinstance(message, JointTrajectory):
            order = [message.joint_names.index(name) for name in self.names]
            positions = np.array([point.positions for point in message.points])[:, order]
            velocities = np.array([point.velocities for point in message.points])[:, order]
            times_s = [seconds(point.time_from_start) for point in message.points]
            self._commands.append(positions[0])
            self.stamps_s.append(seconds(message.header.stamp))
            if all(map(self.accepts, positions)):
                self.controller.hear(times_s, positions, velocities, seconds(message.header.stamp))
        else:
            self._commands.append(np.array(message.position if isinstance(message, JointState) else message.data))
            self.controller.hear(self._commands[-1])

    def _advance(self, until_s):
        while self._now_s + CYCLE_S < until_s:
            self._now_s += CYCLE_S
            self.servo.advance(self.controller.update(self._now_s, CYCLE_S, self.servo), self._now_s, CYCLE_S)

    def _catch_up(self):
        """Each command acts from when it came, however late a busy machine lets this run."""
        for message, information in self._inbox.take():
            self._advance(1e-9 * information["received_timestamp"])
            self._hear(message)
        self._advance(time.time())

    def _tell(self):
        self._catch_up()
        reported = wrapped(self.position, self.wraps)
        stamped = header(time.time() + self.clock_error_s)
        self._states.publish(JointState(header=stamped, name=self.names[::-1], position=reported[::-1].tolist()))
        self._states.publish(JointState(name=["another_robots_joint"], position=[1.0]))


class Wrist:
    """A tracker at 60 Hz. `pose` is a position and a rotation vector, which moves by `velocity` with each frame."""

    RATE_HZ = 60

    def __init__(self, probe, pose=(0.0,) * 6):
        self.pose = np.array(pose, float)
        self.velocity = np.zeros(6)
        self.is_sending = True
        self.sent = 0
        self._probe = probe
        self._publisher = probe.publisher(PoseStamped, "/hand/right/wrist", qos=200)
        self._timer = probe.node.create_timer(1 / self.RATE_HZ, self._tick)

    def send(self, stamp_s):
        pose = [*self.pose[:3], *Rotation.from_rotvec(self.pose[3:]).as_quat()]
        self._publisher.publish(stamped_pose(pose, stamp_s))

    def wait(self, duration_s):
        """Let so many seconds' frames go by, however long a busy machine takes over them."""
        until = self.sent + round(duration_s * self.RATE_HZ)
        self._probe.until(lambda: self.sent >= until)

    def move(self, velocity, duration_s=0.0, until=lambda: True):
        self.velocity = np.pad(np.array(velocity, float), (0, 6 - len(velocity)))
        self.wait(duration_s)
        self._probe.until(until, patience_s=30)
        self.velocity = np.zeros(6)

    def stop(self):
        self._probe.node.destroy_timer(self._timer)
        self._probe.node.destroy_publisher(self._publisher)

    def _tick(self):
        self.pose = self.pose + self.velocity / self.RATE_HZ
        self.sent += 1
        if self.is_sending:
            self.send(time.time())


class Diagnostics:
    def __init__(self, probe):
        self._probe = probe
        self._heard = probe.listen(DiagnosticArray, "/diagnostics")

    def ever(self, words):
        return any(words in entry.message for message in self._heard for entry in message.status)

    def says(self, words):
        """Wait for a new entry."""
        self._heard.clear()
        self._probe.until(lambda: self.ever(words), patience_s=30)


def enable(probe, robot):
    """Ask until the node has discovered the robot, which takes DDS an unknown time."""
    deadline = time.monotonic() + 30
    while not (answer := probe.call(SetBool, f"{robot}/enable", data=True)).success:
        assert time.monotonic() < deadline, answer.message


def engage(probe):
    assert probe.call(SetBool, "/arm/clutch", data=True).success


def greatest_rates(states, period_s):
    """Return the greatest speed, acceleration and jerk in some commanded joint states, wherever none came late."""
    positions = np.array([state.position for state in states])
    is_on_time = np.diff([seconds(state.header.stamp) for state in states]) < 1.5 * period_s
    rates = []
    for order in (1, 2, 3):
        is_whole = np.convolve(is_on_time, np.ones(order), "valid") == order
        rates.append(np.abs(np.diff(positions, order, axis=0))[is_whole].max() / period_s**order)
    return np.array(rates)
