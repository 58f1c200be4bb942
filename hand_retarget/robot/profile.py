"""A robot profile: which links of a URDF are the palm and the fingers."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Literal, get_args

from pydantic import Field, model_validator

from hand_retarget.errors import ConfigError, unknown_choice
from hand_retarget.resources import resource_path
from hand_retarget.schema import Schema

Side = Literal["left", "right"]
FingerName = Literal["thumb", "index", "middle", "ring", "little"]
SIDES: tuple[Side, ...] = get_args(Side)
FINGER_NAMES: tuple[FingerName, ...] = get_args(FingerName)


class FingerLinks(Schema):
    """A finger's last moving link, and the link that marks its tip."""

    end: str
    tip: str


class Naming(Schema):
    """The link names of one family of URDFs, less the prefix that each side's may have."""

    prefixes: dict[Side, list[str]] = Field(default={"left": [""], "right": [""]})
    palm: str
    fingers: dict[FingerName, FingerLinks] = Field(min_length=4)

    @model_validator(mode="after")
    def _check_fingers(self) -> Naming:
        if lacking := [name for name in FINGER_NAMES[:4] if name not in self.fingers]:
            raise ValueError(f"There is no {lacking[0]} finger. Only the little finger may be left out.")
        return self


class Profile(Schema):
    """The content of a profile file. `urdf` holds the default models, relative to that file."""

    urdf: dict[Side, Path] = Field(default={})
    vector_scale: float = Field(default=1.0, gt=0.0, allow_inf_nan=False)
    namings: list[Naming] = Field(min_length=1)


def shipped_profiles() -> dict[str, Path]:
    """Return the files of the shipped profiles, by name."""
    return {path.stem: path for path in sorted(resource_path("config").glob("*.yaml"))}


def load_profile(robot: str | os.PathLike[str]) -> Profile:
    """Read a shipped profile by its name, or any other by its path."""
    shipped = shipped_profiles()
    path = shipped.get(str(robot), Path(robot).expanduser())
    if not path.is_file():
        raise ConfigError(f"{unknown_choice('robot', str(robot), shipped)} Or give the path of a profile.")
    profile = Profile.load(path)
    return profile.model_copy(update={"urdf": {side: path.parent / file for side, file in profile.urdf.items()}})
