"""Left and right."""

from __future__ import annotations

import os
from typing import Literal, cast, get_args

from hand_retarget.core.errors import check_choice

Side = Literal["left", "right"]
SIDES: tuple[Side, ...] = get_args(Side)


def as_side(side: str) -> Side:
    """Return a side, and refuse any other word."""
    check_choice("side", side, SIDES)
    return cast(Side, side)


def sides_of(side: str) -> tuple[Side, ...]:
    """Return the hands that `right`, `left` or `both` stands for."""
    check_choice("side", side, ("right", "left", "both"))
    return ("right", "left") if side == "both" else (as_side(side),)


def handedness_of(side: str) -> float:
    """Return 1 for the right hand and -1 for the left: the sign of whatever a mirror reverses."""
    return 1.0 if side == "right" else -1.0


def for_side(path: str | os.PathLike[str], side: str) -> str:
    """Return a path in which `{side}` stands for the side, and `~` for the home folder."""
    return os.path.expanduser(os.fspath(path).replace("{side}", side))
