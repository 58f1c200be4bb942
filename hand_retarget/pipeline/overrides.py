"""The robot and the scene that a file names, and what a user gives in their place."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from hand_retarget.core.errors import ConfigError, check_choice
from hand_retarget.core.sides import SIDES, as_side, for_side
from hand_retarget.human.source import Source
from hand_retarget.retargeting.retargeter import MODES
from hand_retarget.robot.geometry.objects import ObjectMesh, load_object
from hand_retarget.robot.hand.loading import RobotHand, load_hand
from hand_retarget.robot.hand.profile import load_profile
from hand_retarget.robot.transforms import Array, read_plane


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

    def __post_init__(self) -> None:
        check_choice("side", self.side, SIDES, optional=True)
        check_choice("mode", self.mode, MODES, optional=True)

    def scene(
        self, mesh: str | None, poses: Array | None, table: Sequence[float] | None
    ) -> tuple[ObjectMesh | None, Array | None, list[float] | None]:
        """Return an episode's object, its poses and its table, given the file's."""
        file, plane = self.object_mesh or mesh, self.table or table
        return (load_object(file) if file else None), poses, (read_plane(plane).tolist() if plane else None)


def urdf_of(path: Path, recipe: Mapping[str, Any], overrides: Overrides) -> str | Path | None:
    """Return the URDF that a file's recipe names, unless the user names another."""
    urdf: str | Path | None = overrides.urdf or recipe.get("urdf")
    if urdf and not overrides.urdf and not Path(urdf).is_file():
        raise ConfigError(f"{path}: was made with {urdf}, which is not there. Give its new place with --urdf.")
    return urdf


def hand_of(path: Path, recipe: Mapping[str, Any], overrides: Overrides) -> RobotHand:
    """Return the robot that a file's recipe names, unless the user names another."""
    urdf = urdf_of(path, recipe, overrides)
    try:
        return _load(overrides.robot or recipe.get("robot", "inspire"), recipe["side"], str(urdf) if urdf else None)
    except ConfigError as error:
        raise ConfigError(f"{path}: its robot cannot be loaded. Give one with --robot. {error}") from error


def _load(robot: str, side: str, urdf: str | None) -> RobotHand:
    files = (Path(for_side(file, side)) for file in (robot, urdf) if file)
    versions = tuple((file.resolve(), file.stat().st_mtime_ns) for file in files if file.is_file())
    return _load_version(robot, side, urdf, versions)


@lru_cache(maxsize=8)
def _load_version(robot: str, side: str, urdf: str | None, _versions: object) -> RobotHand:
    """A folder's episodes share one hand, and so all that is measured of it once."""
    return load_hand(load_profile(robot), as_side(side), urdf)
