"""A humanoid's profile: which link matches which human joint, and the capsules used for collisions."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from hand_retarget.core.errors import ConfigError, unknown_choice
from hand_retarget.core.resources import resource_path
from hand_retarget.core.schema import Schema, Versioned, read_yaml
from hand_retarget.human.smplh import JOINT_NAMES
from hand_retarget.robot.controller import Name
from hand_retarget.robot.description.shapes import Shape, capsule_shapes
from hand_retarget.robot.description.urdf import read_urdf
from hand_retarget.robot.hand.profile import Offset

AUTO = "auto"
_NO_URDF = "No humanoid's URDF is shipped. Give yours as urdf."
Rotations = dict[str, Offset]
"""The rotation of each named SMPL+H joint, as extrinsic x, y, z angles in SMPL's axes."""


class Marker(Schema):
    """A point fixed to a link. The weight multiplies the error before it is squared."""

    link: Name
    offset: Offset = (0.0, 0.0, 0.0)
    weight: float = Field(default=1.0, ge=0.0)


class PosePair(Schema):
    """A human pose, relative to SMPL's zero pose, and the robot's joints in that pose. Omitted joints are zero."""

    human: Rotations = Field(default={})
    robot: dict[Name, float] = Field(default={})


class Capsule(Schema):
    """A collision capsule, in metres in a link's frame."""

    start: Offset
    end: Offset
    radius: float = Field(gt=0.0)


def shapes_of(capsules: Iterable[Capsule]) -> list[Shape]:
    """Return the cylinders and spheres that make up some capsules."""
    return [shape for capsule in capsules for shape in capsule_shapes(capsule.start, capsule.end, capsule.radius)]


def _link_as_marker(entry: Any) -> Any:
    return {"link": entry} if isinstance(entry, str) else entry


class BodyProfile(Versioned):
    """The content of a humanoid's profile file. docs/humanoids.md explains each key."""

    urdf: Path | None = None
    mapping: dict[str, Annotated[Marker, BeforeValidator(_link_as_marker)]] = Field(min_length=2)
    rotation_map: Rotations = Field(default={})
    t_pose: dict[Name, float] | None = None
    poses: list[PosePair] = Field(default=[])
    shapes: dict[Name, list[Capsule]] = Field(default={})
    keep_apart: list[tuple[list[Name], list[Name]]] = Field(default=[])
    hands: str | None = None

    @model_validator(mode="after")
    def _check_joints(self) -> BodyProfile:
        posed = [name for pose in self.poses for name in pose.human]
        for name in (*self.mapping, *self.rotation_map, *posed):
            if name not in JOINT_NAMES:
                raise ValueError(unknown_choice("SMPL+H joint", name, JOINT_NAMES))
        if "Pelvis" not in self.mapping:
            raise ValueError("The mapping has no Pelvis, from which all else is measured. Add it.")
        return self


def shipped_humanoids() -> dict[str, Path]:
    """Return the files of the shipped profiles, by name."""
    return {path.stem: path for path in sorted(resource_path("config", "humanoids").glob("*.yaml"))}


def is_humanoid(robot: str) -> bool:
    """Return whether a name or a file is a humanoid's profile, and not a hand's."""
    if robot == AUTO or robot in shipped_humanoids():
        return True
    path = Path(robot).expanduser()
    return path.is_file() and "mapping" in read_yaml(path, ["namings"])


def find_body_profile(robot: str | os.PathLike[str], urdf: Path | None) -> tuple[str, BodyProfile, Path]:
    """Return a profile's name or absolute path, its content and the URDF. `auto` finds a shipped profile that fits."""
    name = str(robot)
    if name == AUTO:
        if urdf is None:
            raise ConfigError(_NO_URDF)
        name = _shipped_profile_for(urdf)

    shipped = shipped_humanoids()
    path = shipped.get(name, Path(name).expanduser())
    if not path.is_file():
        raise ConfigError(f"{unknown_choice('humanoid', name, shipped)} Or give the path of a profile.")
    profile = BodyProfile.load(path)
    if urdf is None:
        if profile.urdf is None:
            raise ConfigError(_NO_URDF)
        urdf = path.parent / profile.urdf
    if name not in shipped:
        name = os.path.abspath(path)
    return name, profile, Path(urdf).expanduser().absolute()


def _shipped_profile_for(urdf: Path) -> str:
    """Return the name of the first shipped profile whose every mapped link is in a URDF."""
    links = read_urdf(urdf).links
    shipped = shipped_humanoids()
    for name, file in shipped.items():
        if all(marker.link in links for marker in BodyProfile.load(file).mapping.values()):
            return name
    raise ConfigError(f"{urdf}: fits none of the profiles {', '.join(shipped)}. Make one with `hand-retarget init`.")
