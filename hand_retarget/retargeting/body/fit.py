"""A fitted human shape, and its file."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from hand_retarget.core.documents import read_json_file
from hand_retarget.core.files import write_json
from hand_retarget.core.schema import Schema, Versioned
from hand_retarget.human.smplh import JOINT_NAMES
from hand_retarget.robot.hand.profile import Offset
from hand_retarget.robot.humanoid.profile import Marker

_BANDS = ((0.5, "check the URDF"), (0.15, "check the mapping"), (0.1, "adjust the weights"), (0.08, "fair"))


class PoseFit(Schema):
    """The fit in one pose. `figure` is the score of GBC (Generalized Behavior Cloning), a framework for humanoids.

    It is 1000 times the mean squared weighted coordinate error, in square metres.
    """

    name: str
    figure: float
    errors_mm: dict[str, float]

    @property
    def band(self) -> str:
        """The rating that GBC's thresholds give to the figure."""
        return next((words for least, words in _BANDS if self.figure > least), "good")


class BodyFit(Versioned):
    """A human fitted to a robot: SMPL+H with `betas` and `dmpls`, or the built-in skeleton, multiplied by `scale`."""

    model: Literal["smplh", "built-in"]
    gender: str
    scale: float
    betas: list[float]
    dmpls: list[float]
    limb_scales: dict[str, float]
    rest_joints: list[Offset] = Field(min_length=len(JOINT_NAMES), max_length=len(JOINT_NAMES))
    """The scaled joints in SMPL's zero pose and axes. Retargeting needs only these, and so needs no model file."""
    mapping: dict[str, Marker]
    urdf_name: str
    urdf_sha256: str
    poses: list[PoseFit]
    diagnosis: list[str]

    @property
    def is_broken(self) -> bool:
        """Whether the mapping or the URDF is wrong, as opposed to the robot merely having inhuman proportions."""
        return any(words.startswith(("Left and right", "The scale")) for words in self.diagnosis)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fit as JSON, atomically."""
        write_json(Path(path), self.model_dump(mode="json"))

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> BodyFit:
        """Read what `save` wrote."""
        return cls.parse(read_json_file(Path(path).expanduser(), "Make it with `hand-retarget fit-body`."), str(path))

    def report(self) -> str:
        """Return the figures as a table, and then the diagnosis."""
        lines = [f"{'error, mm':<12}" + "".join(f"{pose.name:>20}" for pose in self.poses)]
        lines += [
            f"{name:<12}" + "".join(f"{pose.errors_mm[name]:20.1f}" for pose in self.poses) for name in self.mapping
        ]
        lines.append(f"{'GBC figure':<12}" + "".join(f"{pose.figure:20.3f}" for pose in self.poses))
        lines.append(" " * 12 + "".join(f"{pose.band:>20}" for pose in self.poses))
        shape = self.limb_scales or {"largest beta": float(np.abs(self.betas).max(initial=0.0))}
        lines.append(", ".join(f"{name} {value:.2f}" for name, value in ({"scale": self.scale} | shape).items()))
        return "\n".join([*lines, *self.diagnosis])
