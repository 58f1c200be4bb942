"""Where a replay is in its bag, and the clock that it publishes."""

from __future__ import annotations

import bisect
from collections.abc import Sequence

from hand_retarget.ros.display.clock import SAME_CLOCK_NS

_SAME_FRAME_NS = 1000
_STEP_NS = 1_000_000


class Playhead:
    """The clock is the bag's time until the first loop or seek backward, and from then on ahead of it.

    It never goes back, because RViz would then forget every transform and marker, and tf2 refuse older ones.
    """

    def __init__(self, times_ns: Sequence[int]) -> None:
        self._times_ns = times_ns
        self._now_ns = times_ns[0]
        self._ahead_ns = 0
        self._earliest_ns = 1
        self.next = 0
        """The place of the first message that has not been played."""

    @property
    def clock_ns(self) -> int:
        """The time to publish."""
        return self._now_ns + self._ahead_ns

    @property
    def position_s(self) -> float:
        """From the bag's start."""
        return self.position_of(self._now_ns)

    @property
    def length_s(self) -> float:
        """From the first message to the last."""
        return self.position_of(self._times_ns[-1])

    @property
    def has_ended(self) -> bool:
        """Whether every message has been played."""
        return self.next == len(self._times_ns)

    def position_of(self, at_ns: int) -> float:
        """Return how far from the start a message was recorded."""
        return 1e-9 * (at_ns - self._times_ns[0])

    def advance(self, duration_s: float) -> range:
        """Move on, and return the places of the messages that are now due."""
        self._now_ns += round(1e9 * duration_s)
        start = self.next
        self.next = max(self.next, bisect.bisect_right(self._times_ns, self._now_ns))
        return range(start, self.next)

    def seek(self, position_s: float) -> None:
        """Go to a moment. Its own messages count as played."""
        to_ns = self._times_ns[0] + round(1e9 * min(max(0.0, position_s), self.length_s))
        if to_ns <= self._now_ns and self.next:
            self._ahead_ns += self._now_ns - to_ns + _STEP_NS
        self._now_ns = to_ns
        self.next = bisect.bisect_right(self._times_ns, to_ns + _SAME_FRAME_NS)

    def rewind(self) -> None:
        """Go to before the first message."""
        self.seek(0.0)
        self.next = 0

    def stand(self) -> int:
        """Return the stamp of a still picture of this moment. No later transform gets an earlier one."""
        self._earliest_ns = max(self.clock_ns, 1)
        return self._earliest_ns

    def display_stamp_ns(self, at_ns: int, stamp_ns: int) -> int:
        """Return the stamp for a transform or marker that was recorded at one time with another as its stamp."""
        is_on_bags_clock = 0 <= at_ns - stamp_ns < SAME_CLOCK_NS
        return max((stamp_ns if is_on_bags_clock else at_ns) + self._ahead_ns, self._earliest_ns)
