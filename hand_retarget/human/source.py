"""The units, axes and conventions in which a tracker or a data set gives its poses."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from hand_retarget.core.errors import ConfigError
from hand_retarget.core.schema import Schema
from hand_retarget.core.transforms import Array, from_poses, to_poses

MeanPose = Literal["pca", "always", "never"]
Fingertips = Literal["smplx", "manopth"]
METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}


class Convention(NamedTuple):
    """The choices on which tools that write MANO or SMPL+H poses differ, and which a pose does not record."""

    mean_pose: MeanPose
    fix_left_shape: bool = False
    fingertips: Fingertips = "smplx"
    left_is_mirrored_right: bool = False
    zeros_are_lost: bool = False


PRESETS = {
    "absolute": Convention("pca"),
    "dexycb": Convention("pca", fingertips="manopth", zeros_are_lost=True),
    "smplx": Convention("always"),
    "manopth": Convention("never", fingertips="manopth"),
    "hamer": Convention("never", left_is_mirrored_right=True),
    "wilor": Convention("never", left_is_mirrored_right=True),
    "hot3d": Convention("pca", fix_left_shape=True),
}

_ROS_AXES = {
    "ros": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "optical": ((0, -1, 0), (0, 0, -1), (1, 0, 0)),
    "y_up": ((0, -1, 0), (0, 0, 1), (-1, 0, 0)),
    "y_forward": ((0, -1, 0), (1, 0, 0), (0, 0, 1)),
}
"""The source's x, y and z in ROS's axes."""
_REVERSED_IF_LEFT_HANDED = {"ros": 1, "optical": 1, "y_up": 2, "y_forward": 1}
"""Which of the source's axes points the other way if they are left-handed."""


class Source(Schema):
    """The units, axes and conventions of an input, given as keywords. docs/sources.md gives them for each tracker.

    Raises:
        ValueError: A name is unknown or a value is out of range.
    """

    units: Literal["m", "cm", "mm"] = Field(default="m", description="The unit of keypoints.")
    axes: Literal["ros", "optical", "y_up", "y_forward"] = Field(
        default="ros",
        description="ros: x forward, z up. optical: x right, y down. y_up: x right, y up. y_forward: x right, z up.",
    )
    left_handed: bool = Field(default=False, description="The keypoints' axes are left-handed, as in Unity.")
    mirrored: bool = Field(default=False, description="The keypoints come from a mirrored image, as of a selfie.")
    image_aspect: float | None = Field(
        default=None, ge=0.1, le=10.0, description="For image landmarks: the picture's width over its height."
    )
    check_anatomy: bool = Field(default=True, description="Refuse a recording whose points are not built like a hand.")
    rate_hz: float | None = Field(default=None, gt=0.0, description="The frame rate of files that hold no times.")
    time_units: Literal["s", "ms", "us", "ns"] = Field(default="s", description="The unit of a file's times.")
    topic: str = Field(default="", description="Which topic of a bag holds the poses, if that is not plain.")
    preset: Literal["absolute", "dexycb", "smplx", "manopth", "hamer", "wilor", "hot3d"] = Field(
        default="absolute", description="The tool that made the MANO or SMPL+H poses. It sets the next three."
    )
    mean_pose: MeanPose | None = Field(
        default=None, description="Add the model's mean pose to PCA only, always (to axis-angle too), or never."
    )
    fix_left_shape: bool | None = Field(default=None, description="Correct the x sign of MANO_LEFT's shape space.")
    fingertips: Fingertips | None = Field(default=None, description="Whose vertices are MANO's fingertips.")
    mano_dir: str = Field(default="", description="The folder of MANO's files; else $HAND_RETARGET_MANO_DIR.")
    smplh_model: str = Field(default="", description="An SMPL+H file or folder; else $HAND_RETARGET_SMPLH_MODEL.")
    dmpl_model: str = Field(default="", description="A DMPL file or folder; else $HAND_RETARGET_DMPL_MODEL.")
    gender: Literal["neutral", "male", "female"] = Field(
        default="neutral", description="Which model of such a folder to take, where the input names none."
    )

    @property
    def convention(self) -> Convention:
        """The preset's convention, overridden by any setting that was given."""
        chosen = self.model_dump(include=set(Convention._fields), exclude_none=True)
        return PRESETS[self.preset]._replace(**chosen)

    @property
    def to_ros_axes(self) -> Array:
        """(3, 3): the rotation into ROS's axes, to be applied as `points @ matrix`."""
        return np.array(_ROS_AXES[self.axes], dtype=np.float64)

    @property
    def keypoints_to_ros(self) -> Array:
        """(3, 3): like `to_ros_axes`, but it also converts keypoints to metres and undoes any mirroring."""
        matrix = METRES[self.units] * self.to_ros_axes
        if self.image_aspect:  # An image landmark's y is a share of the height, while x and z are of the width.
            matrix[1] /= self.image_aspect
        if self.left_handed:
            matrix[_REVERSED_IF_LEFT_HANDED[self.axes]] *= -1.0
        if self.mirrored:
            matrix[:, 1] *= -1.0
        return matrix

    def object_poses_to_ros(self, poses: Array) -> Array:
        """Convert an object's poses to ROS's axes.

        Args:
            poses: (frames, 7): positions, which are always in metres, and xyzw quaternions.

        Returns:
            (frames, 7) in the same form.
        """
        if self.axes == "ros":
            return poses
        turn = np.eye(4)
        turn[:3, :3] = self.to_ros_axes.T
        return to_poses(turn @ from_poses(poses))

    def head_poses_to_ros(self, poses: Array) -> Array:
        """Convert a head's poses to ROS's axes. The head's own axes are converted too, so that x is forward.

        Args:
            poses: (..., 7): positions in the source's units, and xyzw quaternions.

        Returns:
            (..., 7): positions in metres, and xyzw quaternions.
        """
        positions = poses[..., :3] @ self.keypoints_to_ros
        turn = self.keypoints_to_ros / METRES[self.units]
        vector = np.linalg.det(turn) * poses[..., 3:6] @ turn  # A mirror reverses the sense of a rotation.
        return np.concatenate([positions, vector, poses[..., 6:]], axis=-1)

    def check_serves_objects(self) -> None:
        """Refuse to mirror a hand that holds an object, because the object would not be mirrored with it.

        Raises:
            RetargetError: `mirrored` or `left_handed` is set.
        """
        if self.mirrored or self.left_handed:
            raise ConfigError("A mirrored hand would miss its object. Mirror both beforehand, or leave the object out.")
