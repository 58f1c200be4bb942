"""Hands behind Unitree's DFX service, which takes both in one message: twelve values, the right hand's first."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence

import numpy as np

from hand_retarget.core.errors import LinkError
from hand_retarget.inspire.device import Device
from hand_retarget.inspire.registers import OPEN
from hand_retarget.robot.transforms import Array

_PLACES = {"right": slice(0, 6), "left": slice(6, 12)}
_STALE_S = 0.1


class UnitreeService:
    """Keeps the last state heard. `publish` sends twelve values, from 0, closed, to 1, open."""

    def __init__(self, publish: Callable[[list[float]], None], clock: Callable[[], float] = time.monotonic) -> None:
        self._publish, self._clock = publish, clock
        self._lost: Array | None = None
        self._measured, self._commands = np.full(12, float(OPEN)), np.full(12, np.nan)
        self._heard_s = dict.fromkeys(_PLACES, -math.inf)

    def hear(self, values: Sequence[float], lost: Sequence[int]) -> None:
        """Take a state. After a failed read the service repeats the old values, and only `lost` rises."""
        if len(values) != 12:
            return
        before, self._lost, counts = self._lost, np.array(lost), OPEN * np.array(values)
        for side, place in _PLACES.items():
            if before is not None and (self._lost[place] == before[place]).all() and np.isfinite(counts[place]).all():
                self._measured[place], self._heard_s[side] = counts[place], self._clock()

    def read(self, side: str) -> Array:
        """Return a hand's counts."""
        if self._clock() - self._heard_s[side] > _STALE_S:
            raise LinkError("there is no fresh state. Check the service, its ports and ROS_DOMAIN_ID.")
        return self._measured[_PLACES[side]].copy()

    def write(self, side: str, counts: Sequence[int]) -> None:
        """Send a hand's counts. An entry left at zero would close the other hand, so that is held where it was found.

        One that has never answered is sent as open.
        """
        self._commands[_PLACES[side]] = counts
        for other, place in _PLACES.items():
            if np.isnan(self._commands[place]).any() and self._heard_s[other] > -math.inf:
                self._commands[place] = self._measured[place].round()
        both = np.nan_to_num(self._commands, nan=OPEN) + 0.1  # The service truncates.
        self._publish((np.clip(both, 0.0, OPEN) / OPEN).tolist())


class UnitreeHand(Device):
    """One of the two. The service offers no speed, force, fault or temperature."""

    def __init__(self, service: UnitreeService, side: str) -> None:
        super().__init__("Unitree's DFX service")
        self._service, self._side = service, side

    def read_angles(self) -> Array:
        return self._service.read(self._side)

    def write_angles(self, counts: Sequence[int]) -> None:
        self._service.write(self._side, counts)
