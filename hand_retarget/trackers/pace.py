"""Tells a stream's present frames from a backlog, by when they arrive."""

from __future__ import annotations

import math
from collections import deque

from hand_retarget.trackers.bridge import Sink

STALL_S = 0.25
"""A longer gap is a stall. The hands and the arms count tracking as lost after the same time."""
_WINDOW_S = 0.25
_SLACK = 1.15
"""Frames that come this much faster than the tracker makes them must have waited somewhere."""
_LONGEST_BACKLOG_S = 2.0
_DRAINS_WITHIN = 4.0
"""A burst has used its backlog up within this many times the stall's length."""
_STALLS_AGAIN_S = 1.0


class Pace:
    """A stream is live once it has flowed for a window without a stall, and no faster than its tracker can send.

    A hand that was out of view looks like a stall, so its first window is held back too.
    """

    def __init__(self, most_hz: float, sink: Sink) -> None:
        self._most_frames = _SLACK * most_hz * _WINDOW_S + 1.0
        self._sink = sink
        self._arrivals_s = deque[float]()
        self._last_s = -math.inf
        self._is_live = False
        self._settled_s = -math.inf
        self._drained_s = -math.inf

    def admits(self, now_s: float) -> bool:
        """Note that a frame has arrived, and return whether it shows the present."""
        gap_s = now_s - self._last_s
        self._last_s = now_s
        self._arrivals_s.append(now_s)
        while self._arrivals_s[0] < now_s - _WINDOW_S:
            self._arrivals_s.popleft()

        if gap_s > STALL_S:
            if not self._is_live and gap_s < _STALLS_AGAIN_S:
                self._sink.refuse(f"Frames keep coming over {STALL_S} s apart. Use a cable or a better network.")
            self._hold(now_s, gap_s)
        elif self._is_live and len(self._arrivals_s) > 2.0 * self._most_frames:  # Shorter gaps cannot save up so many.
            self._hold(now_s, _LONGEST_BACKLOG_S)

        if not self._is_live:
            self._is_live = self._has_caught_up(now_s)
        return self._is_live

    def _hold(self, now_s: float, backlog_s: float) -> None:
        self._is_live = False
        self._settled_s = now_s + _WINDOW_S
        self._drained_s = max(self._drained_s, now_s + _DRAINS_WITHIN * min(backlog_s, _LONGEST_BACKLOG_S))

    def _has_caught_up(self, now_s: float) -> bool:
        allowed = self._most_frames if now_s < self._drained_s else 2.0 * self._most_frames
        if len(self._arrivals_s) > allowed:
            self._sink.refuse("Frames come faster than the tracker makes them, so they are a backlog.")
            return False
        return now_s >= self._settled_s
