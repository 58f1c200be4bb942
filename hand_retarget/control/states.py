"""What a driven part can be doing."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum


class State(Enum):
    """In order of precedence. Each value is the cause and the remedy, for people."""

    DISCONNECTED = "The robot's readings do not arrive, or cannot be true."
    FAULT = "The robot was halted. Remove the cause, then call the enable service."
    RECONNECTED = "The link or the controller was lost for a while. Call the enable service to move the robot."
    DISABLED = "Nothing is sent. Call the enable service to move the robot."
    FROZEN = "The readings do not follow the commands. Check the robot and its cable, then call the enable service."
    HOT = "Halted until the motors cool."
    HOLDING = "No fresh target, so the robot holds its pose."
    WAITING = "The robot is being moved, or does not answer its commands. They wait for it."
    CLEARING = "Backing off, then clearing a fault."
    BLOCKED = "There is no clear way to the target. Command an open hand."
    FOLLOWING = "Following."

    @property
    def allows_steps(self) -> bool:
        """Whether commands may go toward a target."""
        return self in (State.WAITING, State.CLEARING, State.BLOCKED, State.FOLLOWING)

    @property
    def is_error(self) -> bool:
        """Whether something is wrong with the robot or its link."""
        return self in (State.DISCONNECTED, State.FAULT, State.FROZEN, State.HOT, State.CLEARING)


def first_of(states: Iterable[State | None]) -> State:
    """Return the state that takes precedence, or `FOLLOWING` if there is none."""
    found = list(states)
    return next((state for state in State if state in found), State.FOLLOWING)
