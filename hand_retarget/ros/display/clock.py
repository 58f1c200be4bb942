"""Stamps for TF and markers that tf2 never refuses."""

from __future__ import annotations

from builtin_interfaces.msg import Time
from rclpy.node import Node

SAME_CLOCK_NS = 10**9
"""A stamp this near the ROS clock is taken to come from it."""


class DisplayClock:
    """tf2 drops a transform that is 10 s older than its frame's newest, whoever published that.

    A tracker's own clock may restart, and so may this node, so only the ROS clock is safe. An input's stamp is kept
    whenever it is from that clock.
    """

    def __init__(self, node: Node) -> None:
        self._clock = node.get_clock()
        self._last_ns = 0

    def now_ns(self) -> int:
        """Return the ROS clock's time, which is zero until a simulated one has been heard."""
        return int(self._clock.now().nanoseconds)

    def has_gone_back(self, now_ns: int) -> bool:
        """Return whether the ROS clock has jumped back past the last stamp. RViz then forgets every transform."""
        return 0 < now_ns < self._last_ns - SAME_CLOCK_NS

    def stamp(self, input_stamp: Time | None = None) -> Time:
        """Return the stamp for an input's result, or for the present. Each is later than the one before."""
        now_ns = self.now_ns()
        stamp_ns = now_ns
        if input_stamp is not None:
            is_from_this_clock = abs(nanoseconds(input_stamp) - now_ns) < SAME_CLOCK_NS
            if is_from_this_clock or now_ns == 0:
                stamp_ns = nanoseconds(input_stamp)
        if not self.has_gone_back(now_ns):
            stamp_ns = max(stamp_ns, self._last_ns + 1)
        self._last_ns = stamp_ns
        return as_stamp(stamp_ns)


def nanoseconds(stamp: Time) -> int:
    """Return a stamp's time exactly."""
    return int(stamp.sec * 10**9 + stamp.nanosec)


def as_stamp(time_ns: int) -> Time:
    """Return the stamp of a time."""
    return Time(sec=time_ns // 10**9, nanosec=time_ns % 10**9)
