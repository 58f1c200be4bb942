"""Where the shipped launch, config and urdf folders are."""

from __future__ import annotations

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
