"""Tell a recording that is played back from a tracker that has a clock of its own."""

from __future__ import annotations

from typing import NamedTuple

SLACK_S = 2.0
"""Latency, and the jitter in it, stay under this."""
_CALENDAR_FROM_S = 1e9
"""The year 2001. A smaller stamp counts from the start of a program or of a computer."""
_START_UP_S, _SAME_START_S = 120.0, 10.0


class _Reading(NamedTuple):
    stamp_s: float
    now_s: float
    first_stamp_s: float
    """The first that was heard from this clock."""

    @property
    def age_s(self) -> float:
        return self.now_s - self.stamp_s


class StampGuard:
    """An old stamp alone proves nothing, since a tracker's clock may be off by any amount. A change of clock does."""

    def __init__(self) -> None:
        self._followed: _Reading | None = None
        self._refused: _Reading | None = None

    def allows(self, stamp_s: float, now_s: float, locked: bool) -> bool:
        """Return whether to follow a message. `now_s` is the calendar's time, and a stamp of zero means the present."""
        new, last = _Reading(stamp_s or now_s, now_s, stamp_s or now_s), self._followed
        if last and _continues(last, new):
            new = new._replace(first_stamp_s=last.first_stamp_s)
        elif last and locked and _is_recorded(last, new):
            self._refused = new
            return False
        self._followed, self._refused = new, None
        return True

    def accept(self, now_s: float) -> None:
        """Follow the clock that is being refused at this moment, if there is one."""
        if self._refused and now_s - self._refused.now_s < SLACK_S:
            self._followed = self._refused


def _continues(last: _Reading, new: _Reading) -> bool:
    """A clock goes on if it keeps its offset. One that is not the calendar's may also stand still or run slowly."""
    if abs(new.age_s - last.age_s) < SLACK_S:
        return True
    return abs(last.age_s) > SLACK_S and -SLACK_S < new.stamp_s - last.stamp_s < new.now_s - last.now_s


def _is_recorded(last: _Reading, new: _Reading) -> bool:
    if new.stamp_s > _CALENDAR_FROM_S:
        return new.age_s > SLACK_S
    has_restarted = (
        new.stamp_s < new.now_s - last.now_s + _START_UP_S or abs(new.stamp_s - last.first_stamp_s) < _SAME_START_S
    )
    return new.stamp_s < last.stamp_s < _CALENDAR_FROM_S and not has_restarted
