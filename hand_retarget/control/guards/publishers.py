"""Tell the operator's publisher from any other that sends to the same hand."""

from __future__ import annotations

from dataclasses import dataclass

HANDOVER_S = 0.5
"""After this much silence, a new publisher is the old one restarted."""
QUIET_S = 1.5
"""A rival has stopped after this much silence. It is longer than the period of `ros2 topic pub`."""
_FORGET_S = 5.0
_MOST_PUBLISHERS = 16


@dataclass(eq=False)
class _Publisher:
    topic: str
    number: int | None
    heard_s: float
    period_s: float = 0.02
    is_rival: bool = False

    def may_have_sent(self, topic: str, number: int | None) -> bool:
        """Return whether a message can be this publisher's next. Some middleware numbers none."""
        if topic != self.topic:
            return False
        return not number or number > (self.number or 0)

    def surprise_s(self, number: int | None, now_s: float) -> float:
        """Return how far from its expected time a message with this number would be."""
        return abs(now_s - self.heard_s - self.period_s * self._step(number))

    def hear(self, number: int | None, now_s: float) -> None:
        if now_s > self.heard_s:
            self.period_s += 0.2 * (min((now_s - self.heard_s) / self._step(number), 1.0) - self.period_s)
        self.number = number
        self.heard_s = now_s

    def _step(self, number: int | None) -> int:
        return max((number or 0) - (self.number or 0), 1)


class PublisherGuard:
    """rclpy does not say who sent a message, but each publisher numbers its own, and that tells them apart.

    The ROS graph alone would not do: a killed tracker stays in it for 20 s, and some publishers never send.
    """

    def __init__(self) -> None:
        self._publishers: list[_Publisher] = []
        self._owner: _Publisher | None = None

    def allows(self, topic: str, number: int | None, now_s: float, locked: bool) -> bool:
        """Return whether to follow a message. While two publishers send, neither is followed."""
        sender = self._sender(topic, number, now_s)
        owner = self._owner
        if sender is owner:
            for other in self._publishers:
                if other.heard_s > owner.heard_s:  # It has sent between two of the owner's messages.
                    other.is_rival = True
        elif owner is None or self._may_take_over(sender, owner, now_s, locked):
            self._owner = sender
            sender.is_rival = False
        sender.hear(number, now_s)
        is_contested = any(other.is_rival and now_s - other.heard_s < QUIET_S for other in self._publishers)
        return sender is self._owner and not is_contested

    def accept(self) -> None:
        """Let whichever publisher goes on sending take over."""
        for publisher in self._publishers:
            publisher.is_rival = False

    @staticmethod
    def _may_take_over(sender: _Publisher, owner: _Publisher, now_s: float, locked: bool) -> bool:
        if locked:
            return now_s - owner.heard_s > HANDOVER_S and not sender.is_rival
        return now_s - owner.heard_s > HANDOVER_S or sender.topic != owner.topic

    def _sender(self, topic: str, number: int | None, now_s: float) -> _Publisher:
        """Return, of the publishers whose last number is below this one, that which was due to send it now."""
        self._forget_the_silent(now_s)
        known = [one for one in self._publishers if one.may_have_sent(topic, number)]
        if known:
            return min(known, key=lambda one: one.surprise_s(number, now_s))
        self._publishers.append(_Publisher(topic, number, now_s))
        return self._publishers[-1]

    def _forget_the_silent(self, now_s: float) -> None:
        others = [one for one in self._publishers if one is not self._owner and now_s - one.heard_s < _FORGET_S]
        self._publishers = others[-_MOST_PUBLISHERS:]
        if self._owner:
            self._publishers.insert(0, self._owner)
