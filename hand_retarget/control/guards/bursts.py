"""Keep an arm from playing the frames that queued while a tracker stalled, whatever their stamps say."""

from __future__ import annotations

import math

DRAINED_S = 0.2
"""A queue has emptied when frames have come at their usual pace for this long."""
_LONGEST_S = 2.0
"""Frames that are still hasty this long after a stall have a new pace."""
_HASTE = 1.5
"""Frames that come so many times as often as usual are from a queue."""


class BurstGuard:
    """After a silence of over `stall_s`, frames are refused until they have stopped coming faster than they used to."""

    def __init__(self, stall_s: float) -> None:
        self._stall_s = stall_s
        self._heard_s = -math.inf
        self._period_s = 0.0
        self._stalled_s = -math.inf
        self._counted_from_s = math.inf
        """While the queue may be emptying, when the present count of frames began."""
        self._count = 0

    def allows(self, now_s: float) -> bool:
        """Take a frame's arrival, and return whether the frame is live."""
        silence_s = now_s - self._heard_s
        self._heard_s = now_s
        if math.isinf(silence_s):
            return True
        if silence_s > self._stall_s:
            self._stalled_s = now_s
            self._count_from(now_s)
        elif math.isinf(self._counted_from_s):
            self._period_s += 0.05 * (silence_s - self._period_s)
        else:
            self._count += 1
            counted_s = now_s - self._counted_from_s
            if counted_s > DRAINED_S:
                is_hasty = self._count * self._period_s > _HASTE * counted_s
                is_draining = is_hasty and now_s - self._stalled_s < _LONGEST_S
                self._count_from(now_s if is_draining else math.inf)
        return math.isinf(self._counted_from_s)

    def _count_from(self, start_s: float) -> None:
        self._counted_from_s = start_s
        self._count = 0
