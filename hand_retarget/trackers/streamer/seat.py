"""Keeps to one running copy of the app. Its protocol has no password and no name for the sender."""

from __future__ import annotations

import math
from typing import NamedTuple

HANDOVER_S = 2.0


class Sender(NamedTuple):
    """One socket of a client."""

    protocol: str
    host: str
    port: int


class Seat:
    """The app opens a socket for each hand and one for the head, so each of these parts has one sender.

    All are on one machine and use one protocol. The seat is free again once they have all fallen silent.
    """

    def __init__(self) -> None:
        self._senders: dict[str, Sender] = {}
        self._rivals: set[Sender] = set()
        self._heard_s = -math.inf

    def allows(self, sender: Sender, part: str, now_s: float) -> bool:
        """Return whether a sender may speak for a part. One that has tried for another's may speak for none."""
        if now_s - self._heard_s > HANDOVER_S:
            self._senders.clear()
            self._rivals.clear()
        if any((one.protocol, one.host) != (sender.protocol, sender.host) for one in self._senders.values()):
            return False
        if self._senders.get(part, sender) != sender:
            self._rivals.add(sender)
        return sender not in self._rivals

    def give(self, sender: Sender, part: str, now_s: float) -> None:
        """Note a good line from a sender that is allowed."""
        self._senders[part] = sender
        self._heard_s = now_s
