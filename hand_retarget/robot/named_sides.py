"""The side that a maker's names give to a limb or a hand."""

from __future__ import annotations

import re
from collections.abc import Iterable

from hand_retarget.core.sides import Side

_WORDS: dict[Side, set[str]] = {"left": {"left", "l", "lh"}, "right": {"right", "r", "rh"}}


def named_side(names: Iterable[str]) -> Side | None:
    """Return the side that every one of some names has as a word, such as `left_elbow`, `L_link2` or `armLeft3`."""
    sides = set(_WORDS)
    for name in names:
        words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}
        sides = {side for side in sides if words & _WORDS[side]}
    return sides.pop() if len(sides) == 1 else None
