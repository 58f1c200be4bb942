"""Tell a pedal that is held down from one whose program has died."""

from __future__ import annotations

import math

SHORTEST_SILENCE_S = 0.5
LONGEST_SILENCE_S = 1.5
"""It is longer than the period of `ros2 topic pub`."""
_MISSED_MESSAGES = 3


class Pedal:
    """It is down for as long as it keeps saying so. The ROS graph would not do: a killed node stays in it for 20 s."""

    def __init__(self) -> None:
        self._is_down = False
        self._heard_s = -math.inf
        self._period_s = math.inf

    def hear(self, is_down: bool, now_s: float) -> bool:
        """Take a message, and return whether it is a change."""
        is_change = is_down != self._is_down
        if is_change:
            self._period_s = math.inf
        elif math.isinf(self._period_s):
            self._period_s = now_s - self._heard_s
        else:
            self._period_s = max(0.9 * self._period_s, now_s - self._heard_s)
        self._is_down = is_down
        self._heard_s = now_s
        return is_change

    def has_died(self, now_s: float) -> bool:
        """Return true, once, when a pedal that was down has fallen silent."""
        allowed_s = min(max(_MISSED_MESSAGES * self._period_s, SHORTEST_SILENCE_S), LONGEST_SILENCE_S)
        has_died = self._is_down and now_s - self._heard_s > allowed_s
        if has_died:
            self._is_down = False
        return has_died
