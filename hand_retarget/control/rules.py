"""The form of a safety rule."""

from __future__ import annotations

from typing import Generic

from hand_retarget.control.device import CommandT, Reading
from hand_retarget.control.states import State
from hand_retarget.core.transforms import Array


class Rule(Generic[CommandT]):
    """One danger's guard. It may halt the robot, send it elsewhere than its target, or add to a command.

    A `Follower` calls these methods in the order in which they stand. Each does nothing unless a rule overrides it.
    """

    fault = ""
    """What happened, if this rule's state is `FAULT`."""

    def note_reading(self, reading: Reading, now_s: float) -> None:
        """Take a reading that is believed."""

    def watch(self, now_s: float) -> None:
        """Update what `state` rests on. It is called in every cycle, also while the robot is disabled."""

    def state(self, now_s: float) -> State | None:
        """Return the state that this rule imposes, if any. `FAULT` halts and disables, and `HOT` only halts."""
        return None

    def steer(self, start: Array, goal: Array, now_s: float) -> Array:
        """Return where the next step should head, in place of `goal`, from `start`. All three are (driven,)."""
        return goal

    def amend(self, command: CommandT, goal: Array, now_s: float) -> CommandT:
        """Return what to send in place of a command that heads for `goal`."""
        return command

    def note_sent(self, command: CommandT) -> None:
        """Take a command that the device has accepted."""

    def forgive(self) -> None:
        """Forget past trouble, because somebody has called `enable`."""
