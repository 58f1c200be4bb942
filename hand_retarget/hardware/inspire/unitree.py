"""Hands behind Unitree's DFX service, which takes both in one message: twelve values, the right hand's first.

No value leaves a motor alone: the service clamps each to 0..1 and writes all twelve, again and again for a second. To
move one hand, the other must therefore be sent a target that changes nothing. That is the target that it already has,
if that is known, and else the pose in which it stands still. Where there is neither, nothing is sent at all.
"""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Sequence

import numpy as np

from hand_retarget.core.errors import LinkError
from hand_retarget.core.transforms import Array
from hand_retarget.hardware.inspire.device import InspireHand
from hand_retarget.hardware.inspire.readings import NOISE_COUNTS
from hand_retarget.hardware.inspire.registers import OPEN

_PLACES = {"right": slice(0, 6), "left": slice(6, 12)}
_OTHER = {"right": "left", "left": "right"}
_STALE_S = 0.1
_SILENT_S = 0.25
"""A hand that misses reads for longer is not answering."""
_RESTART_S = 1.0
"""A hand that was silent for longer may have lost its power, and with it its target."""
_REPEAT_S = 1.0
"""For so long, the service keeps writing its last command."""
_STILL_COUNTS = 5.0
_STILL_S = 0.2


class _Hand:
    """What is known of one hand, in counts."""

    def __init__(self) -> None:
        self.measured = np.full(6, float(OPEN))
        self.heard_s = -math.inf
        self.target: Array | None = None
        """What it was last sent, by anyone, unless it may since have been given another target or lost this one."""
        self._commanded_s = -math.inf
        self._came_to = self.measured
        """Where its last command took it."""
        self._still_at = self.measured
        self._still_since_s = math.inf

    @property
    def is_still(self) -> bool:
        return self.heard_s - self._still_since_s >= _STILL_S

    def observe(self, counts: Array, now_s: float) -> None:
        is_back = now_s - self.heard_s > _RESTART_S
        if is_back or np.abs(counts - self._still_at).max() > _STILL_COUNTS:
            self._still_at = counts
            self._still_since_s = now_s
        if now_s - self._commanded_s <= _REPEAT_S:
            self._came_to = counts
        if is_back or np.abs(counts - self._came_to).max() > _STILL_COUNTS:
            self.target = None
        self.measured = counts
        self.heard_s = now_s

    def command(self, counts: Array | None, now_s: float) -> None:
        self.target = counts
        self._commanded_s = now_s

    def idle_target(self) -> Array:
        """Return the target that leaves it as it is.

        Its own target keeps up a grip. Readings fall short of a target, so sending each new one would make it creep.
        """
        return self.measured.round() if self.target is None else self.target


class UnitreeService:
    """`publish` sends twelve values, from 0, closed, to 1, open. Any thread may call any method.

    A missing hand looks just like one whose replies are lost while its commands arrive. Only `one_handed` tells that
    the robot has a single hand.
    """

    def __init__(
        self,
        publish: Callable[[list[float]], None],
        one_handed: bool = False,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._publish = publish
        self._one_handed = one_handed
        self._clock = clock
        self._lock = threading.RLock()
        self._hands = {side: _Hand() for side in _PLACES}
        self._lost = np.zeros(12)
        self._state_s = -math.inf
        self._rival_s = -math.inf

    def hear(self, values: Sequence[float], lost: Sequence[int]) -> None:
        """Take a state. After a failed read the service repeats the old values, and only `lost` rises."""
        if len(values) != 12:
            return
        counts = OPEN * np.array(values)
        with self._lock:
            now_s = self._clock()
            is_same_run = now_s - self._state_s <= _SILENT_S  # A service that restarts counts from zero again.
            is_read = np.array(lost) == self._lost
            is_plausible = (counts >= -NOISE_COUNTS) & (counts <= OPEN + NOISE_COUNTS)
            for side, place in _PLACES.items():
                if is_same_run and is_read[place].all() and is_plausible[place].all():
                    self._hands[side].observe(counts[place], now_s)
            self._lost = np.array(lost)
            self._state_s = now_s

    def overhear(self, values: Sequence[float]) -> None:
        """Take a command that another program has sent."""
        counts = np.trunc(OPEN * np.array(values))
        is_understood = len(counts) == 12 and np.isfinite(counts).all()
        with self._lock:
            self._rival_s = self._clock()
            for side, place in _PLACES.items():
                self._hands[side].command(counts[place] if is_understood else None, self._rival_s)

    def read(self, side: str) -> Array:
        """Return a hand's counts."""
        with self._lock:
            hand = self._hands[side]
            if self._clock() - hand.heard_s > _STALE_S:
                raise LinkError("there is no fresh state. Check the service, its ports and ROS_DOMAIN_ID.")
            return hand.measured.copy()

    def refusal(self, side: str) -> str:
        """Return why a command for this hand might move the other, with the remedy. It is empty if none would."""
        name = _OTHER[side]
        other = self._hands[name]
        with self._lock:
            now_s = self._clock()
            if now_s - self._rival_s <= _REPEAT_S:
                return (
                    "another program sends on /inspire/cmd, where every command moves both hands. "
                    "End it. To drive both hands, use one driver with side:=both."
                )
            silent = f"the {name} hand does not answer, and every command moves both hands. Check its power and cable."
            if other.heard_s == -math.inf:
                return "" if self._one_handed else f"{silent} If the robot has no {name} hand, set one_handed:=true."
            if now_s - other.heard_s > _SILENT_S:
                return silent
            if other.target is None and not other.is_still:
                return f"the {name} hand is not yet still, and every command moves both hands. Let it come to rest."
            return ""

    def write(self, side: str, counts: Sequence[int]) -> None:
        """Send a hand's counts, with a target for the other that leaves it as it is."""
        with self._lock:
            refusal = self.refusal(side)
            if refusal:
                raise LinkError(refusal)
            both = np.empty(12)
            for name, place in _PLACES.items():
                hand = self._hands[name]
                both[place] = counts if name == side else hand.idle_target()
                hand.command(both[place], self._clock())
            values = np.clip(both + 0.1, 0.0, OPEN) / OPEN  # The service truncates.
            self._publish(values.tolist())


class UnitreeHand(InspireHand):
    """One of the two. The service offers no speed, force, fault or temperature."""

    def __init__(self, service: UnitreeService, side: str) -> None:
        super().__init__("Unitree's DFX service")
        self._service = service
        self._side = side

    def read_angles(self) -> Array:
        return self._service.read(self._side)

    def refusal(self) -> str:
        return self._service.refusal(self._side)

    def write_angles(self, counts: Sequence[int]) -> None:
        self._service.write(self._side, counts)
