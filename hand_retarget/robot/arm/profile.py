"""An arm's profile: which joints move, where the hands are, and what must be kept clear."""

from __future__ import annotations

import os
from pathlib import Path

from pydantic import Field, PositiveFloat

from hand_retarget.core.errors import ConfigError, unknown_choice
from hand_retarget.core.resources import resource_path
from hand_retarget.core.schema import Schema, Versioned, read_yaml
from hand_retarget.core.sides import Side
from hand_retarget.robot.arm.settings import ArmSettings
from hand_retarget.robot.controller import DriverLayout, Name
from hand_retarget.robot.hand.profile import Offset
from hand_retarget.robot.humanoid.profile import Capsule


class Mount(Schema):
    """The palm's frame in the flange's. Its origin is the wrist, z points along the fingers, and x out of the palm."""

    xyz: Offset = (0.0, 0.0, 0.0)
    rpy: Offset = (0.0, 0.0, 0.0)


class Arm(Schema):
    """One arm. Without `mount`, the hand is in the arm's own URDF."""

    flange: Name
    hand: str = "inspire"
    mount: Mount | None = None
    hand_urdf: Path | None = None


class ArmProfile(Versioned):
    """The content of an arm's profile file. docs/arms.md explains each key."""

    urdf: Path
    arms: dict[Side, Arm] = Field(min_length=1)
    home: dict[Name, float] = Field(min_length=1)
    speeds: dict[Name, PositiveFloat] = Field(default={})
    accelerations: dict[Name, PositiveFloat] = Field(default={})
    jerks: dict[Name, PositiveFloat] = Field(default={})
    joint_limits: Path | None = None
    table_m: float | None = None
    shapes: dict[Name, list[Capsule]] = Field(default={})
    ignore_collisions: list[tuple[Name, Name]] = Field(default=[])
    settings: ArmSettings = ArmSettings()
    driver: DriverLayout = DriverLayout()


def shipped_arms() -> dict[str, Path]:
    """Return the files of the shipped profiles, by name."""
    return {path.stem: path for path in sorted(resource_path("config", "arms").glob("*.yaml"))}


def is_arm(robot: object) -> bool:
    """Return whether a name or a file is an arm's profile."""
    if not isinstance(robot, str | os.PathLike):
        return False
    if str(robot) in shipped_arms():
        return True
    path = Path(robot).expanduser()
    return path.is_file() and "arms" in read_yaml(path, ["namings"])


def find_arm_profile(robot: str | os.PathLike[str]) -> tuple[str, Path, ArmProfile]:
    """Return a profile's name or absolute path, the folder that its paths start from, and its content."""
    shipped = shipped_arms()
    path = shipped.get(str(robot), Path(os.path.abspath(Path(robot).expanduser())))
    if not is_arm(path):
        remedy = "Or give a profile from `hand-retarget init ROBOT.urdf --arm`."
        raise ConfigError(f"{unknown_choice('arm', str(robot), shipped)} {remedy}")
    name = str(robot) if str(robot) in shipped else str(path)
    return name, path.parent, ArmProfile.load(path)
