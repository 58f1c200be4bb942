"""How a robot's driver takes commands: its topic, and the order, names and offsets of its joints."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from hand_retarget.core.errors import ConfigError, InputError, unknown_choice
from hand_retarget.core.schema import Schema
from hand_retarget.robot.model import RobotModel
from hand_retarget.robot.transforms import Array

Name = Annotated[str, BeforeValidator(lambda name: str(name) if isinstance(name, int) else name)]


class DriverJoint(Schema):
    """The driver calls the URDF's `joint` by `name`, and its position is `scale` times the URDF's plus `offset`."""

    joint: Name
    name: Name = ""
    scale: float = 1.0
    offset: float = 0.0


class DriverLayout(Schema):
    """A profile's `driver`. Without `joints`, the driver has the URDF's driven joints, in the URDF's order."""

    interface: Literal["forward_position", "trajectory", "joint_state"] | None = None
    controller: str = ""
    state_topic: str = "/joint_states"
    state_service: str = ""
    joints: list[
        Annotated[DriverJoint, BeforeValidator(lambda one: one if isinstance(one, dict) else {"joint": one})]
    ] = Field(default=[])


class JointMap:
    """Between a model's driven joints and a driver's. `names` are the driver's, in its order."""

    def __init__(self, model: RobotModel, layout: DriverLayout, prefix: str = "") -> None:
        joints = layout.joints or [DriverJoint(joint=name) for name in model.driven_names]
        listed = [joint.joint for joint in joints]
        for name in set(listed).difference(model.joint_names):
            raise ConfigError(f"driver: {unknown_choice('joint', name, model.driven_names)}")
        if wrong := [name for name in model.driven_names if listed.count(name) != 1]:
            raise ConfigError(f"driver: its joints must have {', '.join(wrong)} exactly once.")
        if not all(joint.scale for joint in joints):
            raise ConfigError("driver: a joint's scale is zero. Give 1, or -1 if it turns the other way.")
        self._model, self.names = model, [prefix + (joint.name or joint.joint) for joint in joints]
        self._columns, self._driven = (
            list(map(model.joint_names.index, listed)),
            list(map(listed.index, model.driven_names)),
        )
        self._scales, self._offsets = np.array([(joint.scale, joint.offset) for joint in joints]).T

    def to_driver(self, driven: Array) -> list[float]:
        """Return the driver's positions."""
        return list((self._scales * self._model.expand(driven)[self._columns] + self._offsets).tolist())

    def from_driver(self, names: Sequence[str], positions: Sequence[float]) -> Array:
        """Return the driven joints from a driver's state, which may hold other joints too."""
        by_name = dict(zip(names, positions, strict=False))
        values = (np.array([by_name.get(name, np.nan) for name in self.names]) - self._offsets) / self._scales
        for place in self._driven:
            if not np.isfinite(values[place]):
                raise InputError(f"it has no position for {self.names[place]}.")
        return np.asarray(values[self._driven])
