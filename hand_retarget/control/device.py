"""What a driver needs of a robot."""

from __future__ import annotations

from typing import NamedTuple, Protocol, TypeVar

from hand_retarget.core.transforms import Array

CommandT = TypeVar("CommandT")
"""A kind of device's command. Each has the `position` of the driven joints, and whatever else that device takes."""
_Command_contra = TypeVar("_Command_contra", contravariant=True)


class Reading(NamedTuple):
    """What a device reports at one moment. Nobody has yet checked whether it can be true.

    Attributes:
        positions: (driven,): the joints, in the units of the device's commands.
        forces: (driven,): each motor's force in grams above its reading at rest, if that was read too.
    """

    positions: Array
    forces: Array | None = None


class Device(Protocol[_Command_contra]):
    """Joints that can be read and commanded: an Inspire hand, or any robot behind a controller."""

    name: str

    def read(self) -> list[Reading]:
        """Return every reading since the last call, oldest first. Raise `LinkError` if the link fails."""

    def write(self, command: _Command_contra) -> None:
        """Send a command. Raise `LinkError` if it is known not to have arrived."""

    def refusal(self) -> str:
        """Return why nothing may be written for the moment, though the robot can be read. It is usually empty."""
        return ""

    def deactivation(self) -> str:
        """Return why the robot's controller ignores commands, if that is known. It may jump to the newest one later."""
        return ""
