"""How far and how fast each driven joint may move, and MoveIt's file of such limits."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError, model_validator

from hand_retarget.core.errors import ConfigError
from hand_retarget.core.schema import Schema, read_yaml
from hand_retarget.core.transforms import Array


def is_stated(limit: float) -> bool:
    """Return whether a URDF's effort or velocity means anything. Those who do not know them write zero."""
    return 0.0 < limit < math.inf


@dataclass(frozen=True, eq=False)
class JointLimits:
    """Each array has a value for each driven joint, in radians or metres, and seconds."""

    names: list[str]
    lower: Array
    upper: Array
    speed: Array
    acceleration: Array
    jerk: Array
    guessed_speeds: tuple[str, ...] = ()
    """The joints whose speed nothing has stated."""

    @property
    def is_continuous(self) -> Array:
        """Which joints turn without end."""
        return np.asarray(np.isinf(self.lower) & np.isinf(self.upper))

    def require_speeds(self, profile_key: str) -> None:
        """Refuse to drive a real robot at a speed that is a guess. `profile_key` is where its profile states one."""
        if self.guessed_speeds:
            raise ConfigError(
                f"Nothing states how fast {', '.join(self.guessed_speeds)} may move, and a real robot is not driven on "
                f"a guess. Give `{profile_key}` in the profile, or MoveIt's joint_limits.yaml as joint_limits."
            )

    def narrowed(self, lower: Array, upper: Array) -> JointLimits:
        """Return these limits, within another range of positions too."""
        return replace(self, lower=np.maximum(self.lower, lower), upper=np.minimum(self.upper, upper))

    def updated(self, stated: Mapping[str, Mapping[str, float]]) -> JointLimits:
        """Return these limits with some values replaced. `stated` has them by field, and then by joint.

        A range of positions can only become narrower.
        """

        def column(field: str) -> Array:
            given = stated.get(field, {})
            return np.array([given.get(name, old) for name, old in zip(self.names, getattr(self, field), strict=True)])

        limits = replace(self, speed=column("speed"), acceleration=column("acceleration"), jerk=column("jerk"))
        guessed = tuple(name for name in self.guessed_speeds if name not in stated.get("speed", {}))
        limits = replace(limits, guessed_speeds=guessed)
        limits = limits.narrowed(column("lower"), column("upper"))
        is_empty = limits.lower > limits.upper
        if is_empty.any():
            name = self.names[is_empty.argmax()]
            raise ConfigError(f"The joint limits leave {name} no range. Check min_position and max_position.")
        return limits


class _MoveItJoint(Schema):
    """A value counts unless its flag is false. An unknown key is refused, since it may be a limit that is misspelt."""

    has_position_limits: bool = True
    has_velocity_limits: bool = True
    has_acceleration_limits: bool = True
    has_jerk_limits: bool = True
    min_position: float | None = None
    max_position: float | None = None
    max_velocity: float | None = None
    max_acceleration: float | None = None
    max_jerk: float | None = None
    has_deceleration_limits: bool = True
    max_deceleration: float | None = None
    # Other programs read these from the same file.
    has_effort_limits: bool = True
    max_effort: float | None = None
    angle_wraparound: bool = False
    has_soft_limits: bool = False
    soft_lower_limit: float | None = None
    soft_upper_limit: float | None = None
    k_position: float | None = None
    k_velocity: float | None = None

    @model_validator(mode="after")
    def _check_promises(self) -> _MoveItJoint:
        for rate in ("velocity", "acceleration", "jerk"):
            flag = f"has_{rate}_limits"
            if flag in self.model_fields_set and getattr(self, flag) and getattr(self, f"max_{rate}") is None:
                raise ValueError(f"{flag} is true, but there is no max_{rate}.")
        return self

    def stated(self) -> dict[str, float]:
        """Return the values that count, by the field of `JointLimits`."""
        flagged = {
            "lower": (self.has_position_limits, self.min_position),
            "upper": (self.has_position_limits, self.max_position),
            "speed": (self.has_velocity_limits, self.max_velocity),
            "acceleration": (self.has_acceleration_limits, self.max_acceleration),
            "jerk": (self.has_jerk_limits, self.max_jerk),
        }
        stated = {field: value for field, (counts, value) in flagged.items() if counts and value is not None}
        if self.has_deceleration_limits and self.max_deceleration and "acceleration" in stated:
            stated["acceleration"] = min(stated["acceleration"], abs(self.max_deceleration))
        return stated


class _MoveItFile(BaseModel, coerce_numbers_to_str=True):
    joint_limits: dict[str, _MoveItJoint]


def read_moveit_limits(file: str | os.PathLike[str], joints: list[str]) -> dict[str, dict[str, float]]:
    """Read what MoveIt's `joint_limits.yaml` says of some joints, for `JointLimits.updated`. It may have others."""
    path = Path(file).expanduser()
    try:
        entries = _MoveItFile.model_validate(read_yaml(path, ["joint_limits"])).joint_limits
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
        raise ConfigError(f"{path}: {key}: {cause}. Give a MoveIt package's joint_limits.yaml.") from None
    own = {name: entry for name, entry in entries.items() if name in joints}
    if not own:
        raise ConfigError(f"{path}: has none of the joints {', '.join(joints)}. Give this robot's file.")
    stated: dict[str, dict[str, float]] = {}
    for name, entry in own.items():
        for field, value in entry.stated().items():
            if value <= 0.0 and field not in ("lower", "upper"):
                raise ConfigError(f"{path}: the {field} limit of {name} is {value:g}. Give one above zero, or none.")
            stated.setdefault(field, {})[name] = value
    return stated
