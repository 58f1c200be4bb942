"""Tell a recording or a backlog that is played back from a live tracker, which may have a clock of its own."""

from __future__ import annotations

from typing import NamedTuple

SLACK_S = 2.0
"""Stamps whose age changes by more than this are from another clock."""
LATE_S = 0.3
"""A message that took this much longer than usual to come has waited in a queue."""
CLOCK_ERROR_S = 900.0
"""A computer's calendar may be this slow. Older stamps are a recording's."""
OLD_STAMPS = (
    "The stamps are old, as those of a replayed bag or of a backlog are. To follow them, call the enable service."
)
_DRIFT = 0.001
"""Seconds a second by which two clocks may part."""
_CALENDAR_FROM_S = 1e9
"""The year 2001. A smaller stamp counts from the start of a program or of a computer."""
_START_UP_S = 120.0
"""A tracker that counts from its own start sends its first stamp within this time."""
_SAME_START_S = 10.0
"""A stamp this near the first that was heard is of the same tracker, restarted."""


class _Stamp(NamedTuple):
    stamp_s: float
    now_s: float
    first_stamp_s: float
    """The first that was heard from this clock."""
    usual_age_s: float
    """The least age that its stamps have had lately."""

    @property
    def age_s(self) -> float:
        return self.now_s - self.stamp_s

    @property
    def is_calendar(self) -> bool:
        return self.stamp_s > _CALENDAR_FROM_S


class StampGuard:
    """A tracker's own clock may show any time, so only its changes count. A calendar time must also be recent."""

    def __init__(self) -> None:
        self._followed: _Stamp | None = None
        self._refused: _Stamp | None = None

    def allows(self, stamp_s: float, now_s: float, locked: bool) -> bool:
        """Return whether to follow a message. `now_s` is the calendar's time, and a stamp of zero means the present."""
        stamp_s = stamp_s or now_s
        new = _Stamp(stamp_s, now_s, stamp_s, now_s - stamp_s)
        last = self._followed
        if last and _continues(last, new):
            usual_age_s = min(last.usual_age_s + _DRIFT * (now_s - last.now_s), new.age_s)
            is_old = new.is_calendar and new.age_s - usual_age_s > LATE_S
            following = new._replace(first_stamp_s=last.first_stamp_s, usual_age_s=usual_age_s)
        else:
            is_old = _is_recorded(last, new)
            following = new
        if locked and is_old:
            self._refused = new
            return False
        is_trusted = not is_old or not new.is_calendar or new.age_s < CLOCK_ERROR_S
        self._followed = following if is_trusted else None
        self._refused = None
        return True

    def accept(self, now_s: float) -> None:
        """Follow the clock that is being refused at this moment, if there is one."""
        if self._refused and now_s - self._refused.now_s < SLACK_S:
            self._followed = self._refused


def _continues(last: _Stamp, new: _Stamp) -> bool:
    """A clock goes on if it keeps its offset. One that is not the calendar's may also stand still or run slowly."""
    if abs(new.age_s - last.age_s) < SLACK_S:
        return True
    return not last.is_calendar and -SLACK_S < new.stamp_s - last.stamp_s < new.now_s - last.now_s


def _is_recorded(last: _Stamp | None, new: _Stamp) -> bool:
    if new.is_calendar:
        return new.age_s > SLACK_S
    if last is None or last.is_calendar:
        return False
    is_young = new.stamp_s < new.now_s - last.now_s + _START_UP_S
    has_restarted = is_young or abs(new.stamp_s - last.first_stamp_s) < _SAME_START_S
    return new.stamp_s < last.stamp_s and not has_restarted
