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
"""GBC's thresholds, worst first, each with its rating of a figure above it."""


class PoseFit(Schema):
    """The fit in one pose.

    Attributes:
        name: The pose's name, such as `T-pose`.
        figure: The score of GBC (Generalized Behavior Cloning), a framework for humanoids. It is 1000 times the mean
            squared weighted error of the joints' coordinates, in square metres.
        errors_mm: By human joint, its distance from the robot's matching point.
    """

    name: str
    figure: float
    errors_mm: dict[str, float]

    @property
    def band(self) -> str:
        """The rating that GBC's thresholds give to the figure."""
        for threshold, rating in _BANDS:
            if self.figure > threshold:
                return rating
        return "good"


class BodyFit(Versioned):
    """A human fitted to a robot, as `BodyFitter.fit` returns it.

    Attributes:
        model: `smplh`, or `built-in` for the package's own skeleton.
        gender: The gender of the SMPL+H model.
        scale: The factor by which the shaped human is multiplied.
        betas: SMPL+H's shape coefficients. Empty for the built-in skeleton.
        dmpls: DMPL's soft-tissue coefficients. Empty without that model.
        limb_scales: For the built-in skeleton, the factor on the length of each kind of limb.
        rest_joints: (52, 3) metres: the scaled joints in SMPL's zero pose and axes. Retargeting needs only these, and
            so needs no model file.
        mapping: By human joint, the matching point on the robot.
        urdf_name: The name of the robot's file.
        urdf_sha256: That file's hash. The fit is refused with any other file.
        poses: For each pose, its `name`, GBC's `figure` and each joint's `errors_mm`.
        diagnosis: The likely cause of a poor fit, with its remedy. Empty for a good one.
    """

    model: Literal["smplh", "built-in"]
    gender: str
    scale: float
    betas: list[float]
    dmpls: list[float]
    limb_scales: dict[str, float]
    rest_joints: list[Offset] = Field(min_length=len(JOINT_NAMES), max_length=len(JOINT_NAMES))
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
        """Write the fit as JSON, atomically.

        Args:
            path: The file to write.

        Raises:
            RetargetError: The file cannot be written.
        """
        write_json(Path(path), self.model_dump(mode="json"))

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> BodyFit:
        """Read what `save` wrote.

        Args:
            path: The JSON file.

        Returns:
            The fit.

        Raises:
            RetargetError: The file cannot be read, or holds no fit.
        """
        content = read_json_file(Path(path).expanduser(), "Make it with `hand-retarget fit-body`.")
        return cls.parse(content, str(path))

    def report(self) -> str:
        """Describe the fit for people.

        Returns:
            A table of each joint's error in each pose, then the shape, and then the diagnosis.
        """
        lines = [_table_row("error, mm", [pose.name for pose in self.poses])]
        for joint in self.mapping:
            lines.append(_table_row(joint, [f"{pose.errors_mm[joint]:.1f}" for pose in self.poses]))
        lines.append(_table_row("GBC figure", [f"{pose.figure:.3f}" for pose in self.poses]))
        lines.append(_table_row("", [pose.band for pose in self.poses]))

        shape = {"scale": self.scale}
        if self.limb_scales:
            shape.update(self.limb_scales)
        else:
            shape["largest beta"] = float(np.abs(self.betas).max(initial=0.0))
        lines.append(", ".join(f"{name} {value:.2f}" for name, value in shape.items()))
        return "\n".join(lines + self.diagnosis)


def _table_row(heading: str, cells: list[str]) -> str:
    return heading.ljust(12) + "".join(cell.rjust(20) for cell in cells)
