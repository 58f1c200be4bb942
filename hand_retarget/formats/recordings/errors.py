"""The refusals of a recording that a caller may treat apart."""

from __future__ import annotations

from hand_retarget.core.errors import InputError


class DoubtError(InputError):
    """A recording can be read, but would mean something other than it seems to."""


class MissingRateError(InputError):
    """A recording has neither times nor a frame rate."""


class OtherSideError(InputError):
    """A recording is of the other hand than the one that was asked for."""
