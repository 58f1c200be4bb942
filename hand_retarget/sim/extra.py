"""The optional packages that simulation needs."""

from __future__ import annotations

from importlib.util import find_spec

from hand_retarget.core.errors import ConfigError

INSTALL = "Install the physics extra: pip install 'hand_retarget[physics]', or pip install mujoco coacd."


def lacking_packages() -> list[str]:
    """Return the simulator's packages that are not installed."""
    return [package for package in ("mujoco", "coacd") if find_spec(package) is None]


def require_physics() -> None:
    """Raise `ConfigError` unless the simulator's packages are installed."""
    lacking = lacking_packages()
    if lacking:
        raise ConfigError(f"Simulation needs {' and '.join(lacking)}. {INSTALL}")
