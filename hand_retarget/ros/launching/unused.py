"""Arguments that a launch file is given and does not use."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Iterable, Iterator

from hand_retarget.core.errors import ConfigError
from hand_retarget.ros.launching.arms import ARM_ARGUMENTS
from hand_retarget.ros.launching.body import BODY_ARGUMENTS
from hand_retarget.ros.launching.hands import ANY_HAND_ARGUMENTS, HAND_ARGUMENTS
from hand_retarget.ros.launching.replay import REPLAY_ARGUMENTS

LAUNCH_FILES = {
    "inspire.launch.py": HAND_ARGUMENTS,
    "replay.launch.py": REPLAY_ARGUMENTS,
    "humanoid.launch.py": BODY_ARGUMENTS,
    "arm.launch.py": ARM_ARGUMENTS,
    "hand.launch.py": ANY_HAND_ARGUMENTS,
}
"""Each launch file's arguments. A message about an unused argument names the first file that takes it."""


def check_unused(given: Iterable[str], arguments: Collection[str], is_included: bool) -> Iterator[str]:
    """Refuse another launch file's argument, and yield a warning for any other that is not used.

    An included file also sees the arguments of the file that includes it, so it only points out likely slips.
    """
    for name in given:
        if name in arguments:
            continue
        problem = f"The argument {name!r} is not used here."
        files = [file for file, own in LAUNCH_FILES.items() if name in own]
        nearest = difflib.get_close_matches(name, arguments, n=1, cutoff=0.7)
        if files and not is_included:
            raise ConfigError(f"{problem} Leave it out, or use {files[0]}, which takes it.")
        if files:
            yield f"{problem} {files[0]} takes it."
        elif nearest:
            yield f"{problem} Did you mean {nearest[0]!r}?"
        elif not is_included:
            yield f"{problem} --show-args lists those that are."
