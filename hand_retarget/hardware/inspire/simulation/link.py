"""The driver's link to a simulated hand in another process, which a busy machine may hold up for seconds."""

from __future__ import annotations

import math
import time
from collections.abc import Callable

from hand_retarget.hardware.inspire.links import TcpLink
from hand_retarget.hardware.inspire.simulation.server import LOOPBACK

MOST_REPLY_S = 0.01
"""However long a reply takes, the link's clock counts no more than this, which is twice a serial wire's time."""
MOST_PAUSE_S = 0.04
"""Nor does it count more than this from a reply to the next request, which is the driver's longest period."""


class SimulatorLink:
    """A `Link` to a port of the loopback interface, so it can reach no real hand.

    A driver that reads `clock` does not take a stall, of the simulator or of itself, for a lost link. It still notices
    a simulator that has ended, since that closes the connection.

    Attributes:
        port: Where the simulator listens, once that is known.
    """

    name = "the simulator"
    timeout_s = 5.0

    def __init__(self, wall_clock: Callable[[], float] = time.monotonic) -> None:
        self.port: int | None = None
        self._wall_clock = wall_clock
        self._connection: TcpLink | None = None
        # The wall clock's time at the last event, this clock's time then, and how far it may run on from there.
        # They are one tuple so that other threads see them change together.
        self._mark = (wall_clock(), wall_clock(), math.inf)

    def clock(self) -> float:
        """Return the time in seconds, less the stalls while connected. Any thread may call it."""
        wall_s, marked_s, most_s = self._mark
        return marked_s + min(self._wall_clock() - wall_s, most_s)

    def send(self, frame: bytes) -> None:
        if self.port is None:
            raise OSError("it is not up yet. Wait for hand_simulator_node, or start it")
        if self._connection is None:
            self._connection = TcpLink(LOOPBACK, self.port)
            self._connection.timeout_s = self.timeout_s
        self._run_on_for(MOST_REPLY_S)
        self._connection.send(frame)

    def receive(self, timeout_s: float) -> bytes:
        received = self._connection.receive(timeout_s) if self._connection else b""
        if received:
            self._run_on_for(MOST_PAUSE_S)
        return received

    def recover(self) -> None:
        self.close()

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None
            self._run_on_for(math.inf)

    def _run_on_for(self, most_s: float) -> None:
        now_s = self.clock()
        self._mark = (self._wall_clock(), now_s, most_s)
