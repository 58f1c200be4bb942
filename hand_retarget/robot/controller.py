"""How a robot's driver takes commands: its topic, and the order, names, offsets and ranges of its joints."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from hand_retarget.core.errors import ConfigError, InputError, unknown_choice
from hand_retarget.core.schema import Schema
from hand_retarget.core.transforms import Array
from hand_retarget.robot.model import RobotModel


def _number_as_text(name: Any) -> Any:
    return str(name) if isinstance(name, int) else name


def _name_as_joint(entry: Any) -> Any:
    return entry if isinstance(entry, dict) else {"joint": entry}


Name = Annotated[str, BeforeValidator(_number_as_text)]
"""A link's or a joint's name. Some robots number them, and YAML then gives an integer."""

_NO_TRAVEL = 1e-9
"""Two ranges that share less than this only touch."""


class DriverJoint(Schema):
    """The driver calls the URDF's `joint` by `name`, and its position is `scale` times the URDF's plus `offset`.

    `lower` and `upper` end the range that the driver accepts, in its own units. Where URDFs of one robot differ in a
    joint's sign, `scale` may be `auto`: 1 or -1, whichever puts far more of the joint's travel within that range.
    """

    joint: Name
    name: Name = ""
    scale: float | Literal["auto"] = 1.0
    offset: float = 0.0
    lower: float | None = None
    upper: float | None = None

    @model_validator(mode="after")
    def _check_range(self) -> DriverJoint:
        lower, upper = self.accepted
        if lower >= upper:
            raise ValueError(f"the lower of {self.joint} must be less than its upper.")
        return self

    @property
    def accepted(self) -> tuple[float, float]:
        """The ends of the driver's range, which are infinite where none is stated."""
        lower = -math.inf if self.lower is None else self.lower
        upper = math.inf if self.upper is None else self.upper
        return lower, upper


class DriverLayout(Schema):
    """A profile's `driver`. Without `joints`, the driver has the URDF's driven joints, in the URDF's order."""

    interface: Literal["forward_position", "trajectory", "joint_state"] | None = None
    controller: str = ""
    state_topic: str = "/joint_states"
    state_service: str = ""
    joints: list[Annotated[DriverJoint, BeforeValidator(_name_as_joint)]] = Field(default=[])


class JointMap:
    """Between a model's driven joints and a driver's. `names` are the driver's, in its order.

    `lower` and `upper` are the model's limits, narrowed to what the driver accepts. They are in the URDF's units, and
    in the order of `model.driven_names`.
    """

    def __init__(self, model: RobotModel, layout: DriverLayout, prefix: str = "") -> None:
        joints = layout.joints or [DriverJoint(joint=name) for name in model.driven_names]
        listed = [joint.joint for joint in joints]
        _check_names(model, listed)
        self.names = [prefix + (joint.name or joint.joint) for joint in joints]
        self.model = model
        self._columns = [model.joint_names.index(name) for name in listed]
        self._driven = [listed.index(name) for name in model.driven_names]
        self._scales = np.array([_scale_of(model, joint) for joint in joints])
        self._offsets = np.array([joint.offset for joint in joints])
        self._accepted = np.array([joint.accepted for joint in joints])
        self.lower: Array = model.lower.copy()
        self.upper: Array = model.upper.copy()
        for joint, scale in zip(joints, self._scales, strict=True):
            self._narrow(joint, scale)

    def to_driver(self, driven: Array) -> list[Any]:
        """Return the driver's positions, or rows of them. Each is in range, or a driver may drop the whole command."""
        if not np.isfinite(driven).all():
            raise ValueError(f"{driven} are not finite positions.")
        positions = self._scales * self.model.expand(driven)[..., self._columns] + self._offsets
        return list(np.clip(positions, self._accepted[:, 0], self._accepted[:, 1]).tolist())

    def from_driver(self, names: Sequence[str], positions: Sequence[float]) -> Array:
        """Return the driven joints from a driver's state, which may hold other joints too."""
        by_name = dict(zip(names, positions, strict=False))
        values = (np.array([by_name.get(name, np.nan) for name in self.names]) - self._offsets) / self._scales
        for place in self._driven:
            if not np.isfinite(values[place]):
                raise InputError(f"it has no position for {self.names[place]}.")
        return np.asarray(values[self._driven])

    def _narrow(self, joint: DriverJoint, scale: float) -> None:
        """Keep a joint's motor where the driver accepts the joint."""
        motor, lower, upper = _accepted_travel(self.model, joint, scale)
        lower = max(lower, self.lower[motor])
        upper = min(upper, self.upper[motor])
        if upper - lower < min(_NO_TRAVEL, self.upper[motor] - self.lower[motor]):
            least, most = joint.accepted
            raise ConfigError(
                f"driver: it accepts {joint.joint} from {least:g} to {most:g}, which leaves no travel within the "
                "URDF's limits. In the profile, reverse that joint's scale if it turns the other way, or correct its "
                "offset, lower and upper."
            )
        self.lower[motor] = lower
        self.upper[motor] = upper


def _check_names(model: RobotModel, listed: list[str]) -> None:
    unknown = [name for name in listed if name not in model.joint_names]
    if unknown:
        raise ConfigError(f"driver: {unknown_choice('joint', unknown[0], model.driven_names)}")
    wrong = [name for name in model.driven_names if listed.count(name) != 1]
    if wrong:
        raise ConfigError(f"driver: its joints must have {', '.join(wrong)} exactly once.")


def _scale_of(model: RobotModel, joint: DriverJoint) -> float:
    if joint.scale == 0.0:
        raise ConfigError(f"driver: the scale of {joint.joint} is zero. Give 1, or -1 if it turns the other way.")
    if joint.scale != "auto":
        return joint.scale
    travels = {}
    for sign in (1.0, -1.0):
        _, lower, upper = _accepted_travel(model, joint, sign)
        travels[sign] = max(upper - lower, 0.0)
    if min(travels.values()) >= 0.5 * max(travels.values()):  # A wrong guess would mirror the joint's motion.
        raise ConfigError(
            f"driver: the lower and upper of {joint.joint} do not show which way it turns. Give 1 or -1 as its scale."
        )
    return 1.0 if travels[1.0] > travels[-1.0] else -1.0


def _accepted_travel(model: RobotModel, joint: DriverJoint, scale: float) -> tuple[int, float, float]:
    """Return the driven joint that moves a driver's joint, and the part of its limits in which that is accepted.

    The ends cross if there is no such part.
    """
    column = model.joint_names.index(joint.joint)
    motor = int(model.driver[column])
    slope = scale * model.multiplier[column]
    at_zero = scale * model.offset[column] + joint.offset
    least, most = joint.accepted
    if slope != 0.0:
        lower, upper = sorted([(least - at_zero) / slope, (most - at_zero) / slope])
        return motor, max(lower, model.lower[motor]), min(upper, model.upper[motor])
    if least <= at_zero <= most:
        return motor, model.lower[motor], model.upper[motor]
    return motor, math.inf, -math.inf
