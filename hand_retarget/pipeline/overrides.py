"""The robot and the scene that a file names, and what a user gives in their place."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from hand_retarget.core.errors import ConfigError, check_choice
from hand_retarget.core.sides import SIDES, Side, for_side
from hand_retarget.episode.episode import Episode
from hand_retarget.episode.material import Material
from hand_retarget.human.source import Source
from hand_retarget.retargeting.retargeter import MODES
from hand_retarget.robot.hand.loading import RobotHand, load_hand
from hand_retarget.robot.hand.profile import load_profile


@dataclass(frozen=True)
class Overrides:
    """What a user gives in place of what a file names, or where it names nothing."""

    robot: str | None = None
    urdf: Path | None = None
    object_mesh: Path | None = None
    table: Sequence[float] | None = None
    side: str | None = None
    mode: str | None = None
    source: Source | None = None
    physics: bool = False
    """Whether to take the joint positions for commands, in a motion that has none."""
    material: Material = field(default_factory=Material)

    def __post_init__(self) -> None:
        check_choice("side", self.side, SIDES, optional=True)
        check_choice("mode", self.mode, MODES, optional=True)


def urdf_of(path: Path, recipe: Mapping[str, Any], overrides: Overrides) -> str | Path | None:
    """Return the URDF that a file's recipe names, unless the user names another."""
    urdf: str | Path | None = overrides.urdf or recipe.get("urdf")
    if urdf and not overrides.urdf and not (Path(urdf).is_file() or Path(str(urdf).rpartition("#")[0]).is_file()):
        raise ConfigError(f"{path}: was made with {urdf}, which is not there. Give its new place with --urdf.")
    return urdf


def hand_of(path: Path, episode: Episode, overrides: Overrides) -> RobotHand:
    """Return the robot hand that an episode names or describes, unless the user names another."""
    if episode.has_arms:
        raise ConfigError(f"{path}: is an arm's motion, and a hand's is needed here. Open it with `view` or `audit`.")
    recipe = episode.provenance.recipe
    robot = overrides.robot or recipe.get("robot", "inspire")
    urdf = urdf_of(path, recipe, overrides)
    files = (Path(for_side(file, episode.side)) for file in (robot, urdf) if file)
    versions = tuple((file.resolve(), file.stat().st_mtime_ns) for file in files if file.is_file())
    try:
        return _load(robot, episode.side, urdf and str(urdf), "" if urdf else episode.scene.description, versions)
    except ConfigError as error:
        raise ConfigError(f"{path}: its robot cannot be loaded. Give one with --robot. {error}") from error


@lru_cache(maxsize=8)
def _load(robot: str, side: Side, urdf: str | None, description: str, _versions: object) -> RobotHand:
    """A folder's episodes share one hand, and so all that is measured of it once."""
    if not description:
        return load_hand(load_profile(robot, side), side, urdf)
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "robot_description")).write_text(description)
        return load_hand(load_profile(robot, side), side, file)
