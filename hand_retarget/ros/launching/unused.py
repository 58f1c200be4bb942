"""Arguments that a launch file is given and does not use."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Iterable, Iterator

from hand_retarget.core.errors import ConfigError
from hand_retarget.ros.launching.arms import ARM_ARGUMENTS
from hand_retarget.ros.launching.body import BODY_ARGUMENTS
from hand_retarget.ros.launching.hands import HAND_ARGUMENTS
from hand_retarget.ros.launching.replay import REPLAY_ARGUMENTS

_LAUNCH_FILES = {
    "inspire.launch.py": HAND_ARGUMENTS,
    "replay.launch.py": REPLAY_ARGUMENTS,
    "humanoid.launch.py": BODY_ARGUMENTS,
    "arm.launch.py": ARM_ARGUMENTS,
}


def check_unused(given: Iterable[str], arguments: Collection[str], is_included: bool) -> Iterator[str]:
    """Refuse another launch file's argument, and yield a warning for any other that is not used.

    An included file also sees the arguments of the file that includes it, so it only points out likely slips.
    """
    for name in given:
        if name in arguments:
            continue
        problem = f"The argument {name!r} is not used here."
        if file := next((file for file, own in _LAUNCH_FILES.items() if name in own), None):
            if not is_included:
                raise ConfigError(f"{problem} Leave it out, or use {file}, which takes it.")
            yield f"{problem} {file} takes it."
        elif nearest := difflib.get_close_matches(name, arguments, n=1, cutoff=0.7):
            yield f"{problem} Did you mean {nearest[0]!r}?"
        elif not is_included:
            yield f"{problem} --show-args lists those that are."
