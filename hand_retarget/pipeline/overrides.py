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
from hand_retarget.robot.description.address import description_exists
from hand_retarget.robot.robot import Robot, load_robot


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


def urdf_of(path: Path, arguments: Mapping[str, Any], overrides: Overrides) -> str | Path | None:
    """Return the URDF that a file names, unless the user names another."""
    if overrides.urdf:
        return overrides.urdf
    urdf: str | None = arguments.get("urdf")
    if urdf and not description_exists(urdf):
        raise ConfigError(f"{path}: was made with {urdf}, which is not there. Give its new place with --urdf.")
    return urdf


def robot_of(path: Path, episode: Episode, overrides: Overrides) -> Robot:
    """Return the robot that an episode names or describes, unless the user names another."""
    arguments = episode.provenance.arguments
    profile = overrides.robot or arguments.get("robot", "inspire")
    urdf = urdf_of(path, arguments, overrides)
    # A recorded description is that of the whole robot, so it can stand in only for the model of a part that is alone.
    is_alone = list(episode.provenance.nodes) == [episode.root]
    description = episode.scene.descriptions.get(episode.root, "") if is_alone and not urdf else ""
    files = [Path(for_side(file, episode.side)) for file in (profile, urdf) if file]
    versions = tuple((file.resolve(), file.stat().st_mtime_ns) for file in files if file.is_file())
    try:
        robot = _load(profile, episode.side, str(urdf or ""), description, versions)
    except ConfigError as error:
        raise ConfigError(f"{path}: its robot cannot be loaded. Give its profile with --robot. {error}") from error
    if robot.name != episode.root:
        raise ConfigError(f"{path}: is not a motion of {profile}. Give the profile that it was made with as --robot.")
    return robot


@lru_cache(maxsize=8)
def _load(profile: str, side: Side, urdf: str, description: str, _versions: object) -> Robot:
    """A folder's episodes share one robot, and so all that is measured of it once."""
    if not description:
        return load_robot(profile, urdf or None, side)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "robot_description")
        file.write_text(description)
        return load_robot(profile, file, side)
