"""How to install what a tracker needs."""

from __future__ import annotations

import shlex
import sys

import numpy as np

from hand_retarget.core.errors import ConfigError


def missing_extra(source: str, error: ImportError) -> ConfigError:
    """Return the error for a source whose extra is missing. Its command keeps the NumPy that ROS is running on."""
    command = shlex.join(
        [sys.executable, "-m", "pip", "install", f"hand_retarget[{source}]", f"numpy=={np.__version__}"]
    )
    return ConfigError(f"The source {source} needs more packages ({error}). Run: {command}")
