"""The errors that this package raises. Each message names the cause and the remedy."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Iterable

BAD_INPUT = 2
"""The exit status of a command or a node that ends with one of these errors."""
_LONGEST_NAME = 200


class RetargetError(Exception):
    """Base of every error that a user can mend, such as a wrong argument or a damaged file.

    Its message names the cause and the remedy.
    """


class ConfigError(RetargetError):
    """A profile, setting or argument is wrong."""


class ModelError(RetargetError):
    """A robot description cannot be used."""


class InputError(RetargetError):
    """A recording, motion file or message cannot be read."""


class LinkError(RetargetError):
    """A real hand cannot be reached, or does not answer."""


class UnknownHandError(LinkError):
    """A hand answers, but not as a model whose registers are known."""


class NoGraspError(RetargetError):
    """A motion is sound as a file, but holds nothing that could be made a grasp."""


def unknown_choice(what: str, value: object, choices: Iterable[str]) -> str:
    """Return a message for a name that is not among the choices, with the nearest one."""
    valid = list(choices)
    if isinstance(value, str) and len(value) > _LONGEST_NAME:
        value = f"{value[:_LONGEST_NAME]}..."
    nearest = difflib.get_close_matches(str(value), valid, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return f"Unknown {what} {value!r}.{hint} Choose from: {', '.join(valid)}."


def check_choice(what: str, value: object, choices: Collection[str], optional: bool = False) -> None:
    """Refuse a setting or an argument that is not among the choices. An optional one may be None."""
    if optional and value is None:
        return
    if value not in tuple(choices):  # A set or a dictionary would raise TypeError for a value such as a list.
        raise ConfigError(unknown_choice(what, value, choices))
