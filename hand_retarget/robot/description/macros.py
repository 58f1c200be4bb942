"""Expand xacro in a process of its own, whose time and memory are limited.

A few lines of macros or expressions can ask for any amount of either, and a bag or a motion can name such a file.
"""

from __future__ import annotations

import json
import logging
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from hand_retarget.core.errors import ModelError

MOST_CPU_S = 4
"""Makers' descriptions take under a second."""
MOST_MEMORY_BYTES = 256 << 20
_IMPORT_ROOT = Path(__file__).parents[3]
_log = logging.getLogger(__name__)


def expand_xacro(path: Path, arguments: Mapping[str, str]) -> str:
    """Return the URDF text of a xacro file. Arguments that are not given have their defaults."""
    request = {
        "path": str(path.absolute()),
        "arguments": dict(arguments),
        "most_cpu_s": MOST_CPU_S,
        "most_memory_bytes": MOST_MEMORY_BYTES,
    }
    # Python imports from its working folder, so that must be ours, and not one that may have come with the robot.
    command = [sys.executable, "-m", "hand_retarget.robot.description.expansion"]
    done = subprocess.run(
        command, input=json.dumps(request), capture_output=True, text=True, cwd=_IMPORT_ROOT, check=False
    )
    if done.returncode < 0:
        raise ModelError(
            f"{path}: xacro was stopped, as its macros or expressions take over {MOST_CPU_S} s, unlike any robot's. "
            "Mend that or, if you trust the file, expand it yourself: xacro FILE -o robot.urdf"
        )
    if done.returncode:
        raise ModelError(f"{path}: xacro cannot expand it. {done.stderr.strip()}")
    answer = json.loads(done.stdout)
    if answer["unused"]:
        _log.warning("%s makes no use of these arguments: %s.", path.name, ", ".join(answer["unused"]))
    return str(answer["urdf"])
