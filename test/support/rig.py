"""The real driver, protocols and simulated hands, joined in simulated time, with the rules that they must keep."""

import struct
from functools import cache
from itertools import pairwise
from types import SimpleNamespace

import numpy as np

from hand_retarget.hardware.inspire.clearance import ThumbClearance
from hand_retarget.hardware.inspire.counts import CountMap
from hand_retarget.hardware.inspire.device import Bus, WiredHand
from hand_retarget.hardware.inspire.driver import InspireDriver
from hand_retarget.hardware.inspire.limits import Limits
from hand_retarget.hardware.inspire.links import SerialLink, TcpLink
from hand_retarget.hardware.inspire.protocols import Eb90, ModbusRtu, ModbusTcp
from hand_retarget.hardware.inspire.simulation.hand import SimulatedHand
from hand_retarget.hardware.inspire.simulation.wire import SimulatedWire
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile

PROTOCOLS = {"serial": Eb90, "rtu": ModbusRtu, "tcp": ModbusTcp}
OPEN = np.full(6, 1000.0)
FIST = np.array([0, 0, 0, 0, 1000, 1000.0])


@cache
def count_map(side="right", urdf=None):
    return CountMap(load_hand(load_profile("inspire"), side, urdf))


@cache
def clearance(side="right", urdf=None):
    return ThumbClearance(count_map(side, urdf))


def sent_angles(hand):
    """Return the times and the counts of the commands that a hand received."""
    writes = [write for write in hand.writes if write.address == 1486]
    counts = [struct.unpack("<6h", write.data) for write in writes]
    return np.array([write.at_s for write in writes]), np.reshape(counts, (-1, 6))


def assert_safe_writes(hand, limits=None):
    """Only the four registers, with the limits set first, and no command further from the last than speed allows."""
    limits = limits or Limits()
    previous = None
    assert not hand.writes or next(write.address for write in hand.writes if write.address != 1522) == 1498
    for before, write in pairwise([None, *hand.writes]):
        if write.address == 1486:
            counts = np.array(struct.unpack("<6h", write.data))
            assert counts.min() >= 0 and counts.max() <= 1000 and counts.any()
            if before.address != 1498:  # Else it is a start, from the measured pose.
                assert np.abs(counts - previous).max() <= 2 * 0.05 * 1.25 * limits.speed
            previous = counts
        elif write.address == 1522:
            assert all(1 <= speed <= limits.speed for speed in struct.unpack("<6h", write.data))
        elif write.address == 1498:
            assert write.data == struct.pack("<6h", *[limits.force_g] * 6)
        else:
            assert (write.address, write.data.rstrip(b"\0")) == (1004, b"\1")


class Driver(InspireDriver):
    """The real driver. `safety` gathers what the tests look at inside it."""

    @property
    def safety(self):
        feedback = SimpleNamespace(angles=self.readings.position, at_s=self.readings.believed_s)
        return SimpleNamespace(
            state=self.state, halting=self.follower.is_sending, feedback=feedback, contact=self.contact
        )


class Rig:
    """It is its own `Link`. `hand` and `driver` are the first of `hands` and `drivers`."""

    name = "rig"

    def __init__(self, protocol="serial", starts=(OPEN,), seed=0, side="right", urdf=None, **limits):
        self.now_s = 0.0
        self.plugged = True
        self.limits = Limits(**limits)
        self.timeout_s = TcpLink.timeout_s if protocol == "tcp" else SerialLink.timeout_s
        self.hands = [SimulatedHand(start, self.clock, remembers=10**6) for start in starts]
        self.wire = SimulatedWire(protocol, dict(enumerate(self.hands, start=1)), seed)
        self.bus = Bus(self, PROTOCOLS[protocol](), self.clock)
        self.drivers = [
            Driver(WiredHand(self.bus, hand_id), self.limits, clearance(side, urdf), self.clock)
            for hand_id in self.wire.hands
        ]
        self.hand = self.hands[0]
        self.driver = self.drivers[0]
        self.poses = []
        self.states = []

    @property
    def state(self):
        return self.driver.state.name.lower()

    def enabled(self):
        for driver in self.drivers:
            driver.enable()
        return self

    def run(self, duration_s, *targets):
        """Cycle at 60 Hz. A target is counts, a function of time, or None. Return the first hand's true pose."""
        end_s = self.now_s + duration_s
        while self.now_s < end_s:
            due_s = self.now_s + 1 / 60
            for driver, target in zip(self.drivers, targets, strict=False):
                counts = target(self.now_s) if callable(target) else target
                if counts is not None:
                    driver.command(np.array(counts, float))
            for driver in self.drivers:
                driver.cycle()
            self.poses.append(self.hand.angles())
            self.states.append(self.state)
            assert self.now_s - due_s < 3 * self.timeout_s + 0.2, "The cycle hung."
            self.now_s = max(self.now_s, due_s)
        return np.array(self.hand.angles())

    def clock(self):
        return self.now_s

    def send(self, frame):
        if not self.plugged:
            raise OSError("it is unplugged")
        while self.wire.replies and self.wire.replies[0][0] <= self.now_s:
            self.wire.replies.popleft()
        self.wire.feed(frame, self.now_s)

    def receive(self, timeout_s):
        if self.wire.replies and self.wire.replies[0][0] <= self.now_s + timeout_s:
            due_s, data = self.wire.replies.popleft()
            self.now_s = max(self.now_s, due_s)
            return data
        self.now_s += timeout_s + 1e-9
        return b""

    def recover(self):
        if self.wire.protocol == "tcp":
            self.close()

    def close(self):
        self.wire.reset()


def peak_force_g(counts_per_s, stiffness_g_per_count, object_at=700, **limits):
    """Return the force that the ring finger reaches, as an operator closes it at some speed to far past an object."""
    rig = Rig(**limits).enabled()
    rig.hand.obstacles[1] = object_at
    rig.hand.stiffness_g_per_count[1] = stiffness_g_per_count
    start = min(1000, object_at + counts_per_s)
    rig.run(1.5, [1000, start, 1000, 1000, 1000, 1000])
    start_s = rig.now_s
    rig.run(6.0, lambda t: [1000, max(0, start - counts_per_s * (t - start_s)), 1000, 1000, 1000, 1000])
    assert not any(rig.hand.errors) and rig.state == "following"
    return (object_at - min(pose[1] for pose in rig.poses)) * stiffness_g_per_count


def stroke_s(protocol, drag_g=0, **limits):
    """Return how long the fingers take to close in free air."""
    rig = Rig(protocol, **limits).enabled()
    rig.hand.moving_force_g = drag_g
    rig.run(1.0, OPEN)
    start_s = rig.now_s
    while rig.run(1e-6, FIST)[:4].max() > 5:
        assert rig.now_s < 60
    return rig.now_s - start_s
