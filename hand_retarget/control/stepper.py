"""The form of what turns goals into a device's commands, and the ramp that sets its pace."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import Generic

from hand_retarget.control.device import CommandT
from hand_retarget.control.states import State
from hand_retarget.core.transforms import Array


class Ramp:
    """The share of its speed that a robot may use. It rises from zero at each start.

    Args:
        duration_s: The time from rest to `top_share`.
        top_share: The share of the speed limits at the ramp's end, up to 1.
    """

    def __init__(self, duration_s: float, top_share: float = 1.0) -> None:
        self._duration_s = duration_s
        self._top_share = top_share
        self._began_s = math.inf

    @property
    def has_begun(self) -> bool:
        """Whether `begin` has been called since the last `reset`."""
        return self._began_s < math.inf

    def share(self, now_s: float) -> float:
        """Return the share that is allowed at a time."""
        progress = max(now_s - self._began_s, 0.0) / self._duration_s
        return self._top_share * min(progress, 1.0)

    def begin(self, now_s: float) -> None:
        """Start to rise, unless it has already."""
        self._began_s = min(self._began_s, now_s)

    def hold_back(self, progress: float, now_s: float) -> None:
        """Go back to a point of the ramp, from 0 to 1, if it is past that, and rise again from there."""
        self._began_s = max(self._began_s, now_s - progress * self._duration_s)

    def reset(self) -> None:
        """Go back to zero, and stay there."""
        self._began_s = math.inf


class Stepper(ABC, Generic[CommandT]):
    """How one kind of device is started, moved and halted. Whether it may move is its `Follower`'s business.

    Attributes:
        is_sending: Whether commands must still go out even if no target is followed, as they do to halt the robot.
        is_hindered: Whether the last step toward a goal was refused, because it would have collided.
    """

    is_sending = False
    is_hindered = False

    @property
    @abstractmethod
    def position(self) -> Array | None:
        """(driven,): the last command, or the reading if the next move starts there."""

    @property
    @abstractmethod
    def rest(self) -> Array | None:
        """(driven,): where the commands would end if no more targets came."""

    @property
    @abstractmethod
    def is_moving(self) -> bool:
        """Whether the commands are on their way somewhere."""

    @abstractmethod
    def watch(self, now_s: float) -> None:
        """Notice whatever calls for a new start. It is called first in every cycle."""

    @abstractmethod
    def catch_up(self, now_s: float) -> bool:
        """Allow for the time since the last command, and return whether another may be made now."""

    @abstractmethod
    def follow(self, goal: Array, now_s: float) -> CommandT:
        """Return the next command toward a (driven,) goal. The first after a pause moves nothing."""

    @abstractmethod
    def wind_down(self, now_s: float) -> CommandT | None:
        """Return the next command while no target is followed, if one is needed."""

    @abstractmethod
    def halt(self, why: State, now_s: float) -> None:
        """End the move that is under way, for the reason that a state gives."""

    @abstractmethod
    def forget(self) -> None:
        """Send nothing more, not even a halt, and begin the next move at a reading."""

    def state(self, now_s: float) -> State | None:
        """Return what keeps it from following, if that should be shown."""
        return None

    def refusal(self, now_s: float) -> str:
        """Return why the robot cannot be enabled now, if it cannot."""
        return ""

    def is_ready(self, now_s: float) -> bool:
        """Return whether it would follow a goal now."""
        return True

    def is_still(self, now_s: float) -> bool:
        """Return whether the robot has halted, as far as can be told."""
        return not self.is_sending

    def note_enabled(self) -> None:
        """Note that the robot was disabled, and no longer is."""

    def note_sent(self, command: CommandT) -> None:
        """Take a command that the device has accepted."""
