"""An Inspire hand's driver, and the thread that runs the hands of one bus."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Sequence

import numpy as np

from hand_retarget.control.driver import Driver
from hand_retarget.control.follower import Follower, Timeouts
from hand_retarget.control.states import State
from hand_retarget.control.stepper import Ramp
from hand_retarget.core.errors import LinkError
from hand_retarget.hardware.inspire.clearance import ThumbClearance
from hand_retarget.hardware.inspire.contact import GentleContact
from hand_retarget.hardware.inspire.device import CountCommand, InspireHand
from hand_retarget.hardware.inspire.faults import FaultClearing, Heat
from hand_retarget.hardware.inspire.limits import Limits
from hand_retarget.hardware.inspire.readings import CountReadings, FrozenReadings
from hand_retarget.hardware.inspire.registers import CHANNELS, OPEN
from hand_retarget.hardware.inspire.report import by_channel, faults
from hand_retarget.hardware.inspire.stepper import CountStepper
from hand_retarget.robot.limits import JointLimits

RETRY_S = 0.4
"""Between attempts on a hand that is gone, each of which keeps its bus waiting."""
_HALT_WITHIN_S = 1.0
_HALT_PERIOD_S = 0.005


class InspireDriver(Driver[CountCommand]):
    """Drives one hand. Its targets are (6,) counts, in the order of `CHANNELS`.

    Args:
        device: The hand.
        limits: What it is held to.
        clearance: The model on which its thumb is kept clear of its fingers.
        clock: Returns the time in seconds.

    Attributes:
        readings: The hand's believed angles.
        contact: Tells which fingers touch something.
    """

    device: InspireHand

    def __init__(
        self,
        device: InspireHand,
        limits: Limits,
        clearance: ThumbClearance,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        device.configure(limits, clock)
        self.readings = CountReadings()
        ramp = Ramp(limits.ramp_s)
        frozen = FrozenReadings(device.health, limits.force_g)
        heat = Heat(device.health, limits.warm_c, limits.hot_c)
        clearing = FaultClearing(device.health, ramp, limits.most_clears)
        self.contact = GentleContact(limits.speed, limits.gentle)
        follower = Follower(
            _channel_limits(limits),
            self.readings,
            CountStepper(device, self.readings, frozen, ramp, limits.counts_per_s, clearance),
            [frozen, heat, clearing, self.contact],
            ramp,
            Timeouts(limits.command_timeout_s, limits.link_timeout_s + RETRY_S, limits.link_timeout_s),
            far_outside=OPEN,
            clock=clock,
        )
        super().__init__(device, follower)
        self._limits = limits
        self._retry_s = -math.inf

    def stop(self) -> None:
        super().stop()
        self._retry_s = -math.inf

    def cycle(self) -> None:
        if self.follower.clock() < self._retry_s:
            self._check_controller()
        else:
            super().cycle()

    def read(self) -> None:
        follower = self.follower
        self.device.is_in_haste = follower.is_sending
        self.device.needs_forces = self.state is State.FOLLOWING and self.contact.awaits_contact(follower.target)
        super().read()

    def warnings(self) -> list[str]:
        health = self.device.health
        warnings = super().warnings()
        warnings += [f"{fault}." for fault in faults(health)]
        if health.hottest_c >= self._limits.warm_c:
            warnings.append(f"A motor is at {health.hottest_c} C.")
        if self.follower.is_sending:
            warnings.append("A halt has not reached the hand. It is sent as soon as the hand answers.")
        return warnings

    def details(self) -> dict[str, object]:
        return {**super().details(), "clears": self.device.clears, **by_channel(self.device.health)}

    def _on_link_error(self, error: LinkError) -> None:
        super()._on_link_error(error)
        if self.state is State.DISCONNECTED:
            self._retry_s = self.follower.clock() + RETRY_S
            self.device.is_surveyed = False  # Another hand may be plugged in.


def _channel_limits(limits: Limits) -> JointLimits:
    """Return the limits in counts. The hand's own motors limit their acceleration."""
    unlimited = np.full(6, math.inf)
    return JointLimits(
        names=list(CHANNELS),
        lower=np.zeros(6),
        upper=np.full(6, float(OPEN)),
        speed=np.full(6, limits.counts_per_s),
        acceleration=unlimited,
        jerk=unlimited,
    )


class BusThread(threading.Thread):
    """Cycles the hands of one bus in turn, so that their exchanges never overlap. However it ends, it halts them.

    Args:
        drivers: The hands' drivers.
        rate_hz: Cycles a second, if the bus allows.
        after_cycle: Called on this thread with each driver, after each of its cycles.
    """

    def __init__(
        self,
        drivers: Sequence[InspireDriver],
        rate_hz: float,
        after_cycle: Callable[[InspireDriver], None] = lambda _: None,
    ) -> None:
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
        while time.monotonic() < deadline_s:
            owing = [driver for driver in self._drivers if driver.follower.is_sending]
            if not owing:
                return
            for driver in owing:
                driver.cycle()
            time.sleep(_HALT_PERIOD_S)
