"""Where the shipped launch, config and urdf folders are, and the user's cache."""

from __future__ import annotations

import os
from pathlib import Path

from hand_retarget.core.errors import ConfigError


def resource_path(*parts: str) -> Path:
    """Return a shipped file or folder: in a checkout, or in `share` after pip or colcon."""
    package = Path(__file__).resolve().parents[1]
    installed = [prefix / "share" / "hand_retarget" for prefix in package.parents]
    for folder in (package.parent, *installed):
        if (folder / "urdf").is_dir() and (folder / "package.xml").is_file():
            return folder.joinpath(*parts)
    raise ConfigError(f"No share/hand_retarget folder was found above {package}. Reinstall the package.")


def cache_path(name: str) -> Path:
    """Return a place for what is slow to compute. The user may delete it at any time."""
    return Path(os.path.expanduser(os.environ.get("XDG_CACHE_HOME") or "~/.cache"), "hand_retarget", name)
