"""One hand's cycle of reading, deciding and writing, and the thread that runs the hands of one bus."""

from __future__ import annotations

import itertools
import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence

from hand_retarget.core.errors import LinkError
from hand_retarget.core.transforms import Array
from hand_retarget.hardware.inspire.clearance import Clearance
from hand_retarget.hardware.inspire.device import Device
from hand_retarget.hardware.inspire.limits import Limits
from hand_retarget.hardware.inspire.safety import RETRY_S, Safety, State

HEALTH_EVERY = 3
"""Cycles."""
_HALT_WITHIN_S = 1.0


class Driver:
    """`cycle` belongs to one thread. Any other may call `enable`, `stop`, `command`, `sustain` and `hold`."""

    def __init__(
        self, device: Device, limits: Limits, clearance: Clearance, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.device = device
        self.safety = Safety(limits, clearance, device.health)
        self.problem = ""
        """Why the last cycle failed or could not write, if so."""
        self.tally: Counter[str] = Counter()
        self._clock = clock
        self._lock = threading.Lock()
        self._health_reads = itertools.cycle(device.health_reads)
        self._retry_s = -math.inf
        self._is_surveyed = False

    @property
    def enabled(self) -> bool:
        """Whether the hand may move."""
        return self.safety.enabled

    def enable(self) -> None:
        """Allow motion."""
        with self._lock:
            self.safety.enable()

    def stop(self) -> None:
        """Halt at the next cycle, and disable."""
        with self._lock:
            self.safety.stop()
            self._retry_s = -math.inf

    def command(self, counts: Array) -> None:
        """Replace the target. There is no queue, so only the newest is ever followed."""
        with self._lock:
            self.safety.command(counts, self._clock())

    def sustain(self) -> None:
        """Let a move toward the last target finish, though no new target has come."""
        with self._lock:
            self.safety.sustain(self._clock())

    def hold(self) -> None:
        """Forget the target at once."""
        with self._lock:
            self.safety.hold()

    def cycle(self) -> None:
        """Read, decide and write once."""
        if self._clock() < self._retry_s:
            return
        try:
            health_s = self._read()
            refusal = self.device.refusal()
            if refusal:
                self.problem = f"{self.device.name}: {refusal}"
                with self._lock:
                    self.safety.refuse(self._clock())
            else:
                self._write(health_s)
                self.problem = ""
        except LinkError as error:
            self.problem = f"{self.device.name}: {error}"
            self.tally["link_errors"] += 1
            with self._lock:
                self.safety.notice(self._clock())
            if self.safety.state is State.DISCONNECTED:
                self._retry_s = self._clock() + RETRY_S
                self._is_surveyed = False

    def _read(self) -> float:
        """Read the hand. Return the time that went on its health, which only some cycles read."""
        device = self.device
        self.tally["cycles"] += 1
        forces_g = device.health.forces_g
        began_s = self._clock()
        if not self._is_surveyed:  # At first contact, and after a lost link: know the model and its faults.
            device.survey()
            self._is_surveyed = True
        elif device.health_reads and self.tally["cycles"] % HEALTH_EVERY == 0 and not self.safety.halting:
            next(self._health_reads)()
        health_s = self._clock() - began_s
        if self.safety.awaits_contact and device.health.forces_g is forces_g:
            device.read_forces()
        angles = device.read_angles()
        with self._lock:
            self.safety.feedback.observe(angles, self._clock())
            if device.health.forces_g is not forces_g:
                self.safety.contact.feel(device.health.contact_forces_g, self.safety.feedback.angles, self._clock())
        return health_s

    def _write(self, health_s: float) -> None:
        with self._lock:
            now_s = self._clock()
            step_s = now_s - health_s
            action = self.safety.decide(now_s, step_s)
        if action.limits:
            self.device.write_limits(self.safety.limits.speed, self.safety.limits.force_g)
        if action.angles is not None:
            self.device.write_angles([round(count) for count in action.angles.tolist()])
            self.tally["commands"] += 1
        if action.speeds is not None:
            self.device.write_speeds([round(speed) for speed in action.speeds.tolist()])
        if action.clear:
            self.tally["clears"] += 1
            self.device.clear_errors()
        with self._lock:
            self.safety.sent(action, step_s)


class DriverThread(threading.Thread):
    """Cycles the hands of one bus in turn, so that their exchanges never overlap. However it ends, it halts them."""

    def __init__(self, drivers: Sequence[Driver], rate_hz: float, after_cycle: Callable[[Driver], None]) -> None:
        super().__init__(name="inspire bus")
        self._drivers = drivers
        self._period_s = 1.0 / rate_hz
        self._after_cycle = after_cycle
        self._ending = threading.Event()

    def run(self) -> None:
        due_s = time.monotonic()
        try:
            while not self._ending.wait(due_s - time.monotonic()):
                for driver in self._drivers:
                    driver.cycle()
                    self._after_cycle(driver)
                due_s = max(due_s + self._period_s, time.monotonic())
        finally:
            self._halt()

    def end(self) -> None:
        """Ask the thread to halt its hands and return."""
        self._ending.set()

    def _halt(self) -> None:
        for driver in self._drivers:
            driver.stop()
        deadline_s = time.monotonic() + _HALT_WITHIN_S
        while (
            owing := [driver for driver in self._drivers if driver.safety.halting]
        ) and time.monotonic() < deadline_s:
            for driver in owing:
                driver.cycle()
            time.sleep(0.005)
