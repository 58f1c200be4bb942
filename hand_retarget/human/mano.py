"""MANO poses to keypoints, with the user's model file or on the built-in skeleton."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.errors import ConfigError, InputError, check_choice
from hand_retarget.core.sides import SIDES
from hand_retarget.core.transforms import Array
from hand_retarget.human.model import SkinnedModel
from hand_retarget.human.model_files import REGISTER, configured_path, load_mano
from hand_retarget.human.parametric import ParametricDecoder, Pose, keypoint_rows
from hand_retarget.human.skeleton import built_in_hand
from hand_retarget.human.source import Source

_MOTION_NAMES = ("global_orient", "hand_pose", "hand_pca", "transl", "wrist")
NAMES = (*_MOTION_NAMES, "betas", "flat_hand_mean")
TIP_VERTICES = {
    ("smplx", "left"): (744, 320, 443, 554, 671),
    ("smplx", "right"): (744, 320, 443, 554, 671),
    ("manopth", "left"): (745, 317, 445, 556, 673),
    ("manopth", "right"): (745, 317, 444, 556, 673),
}
_JOINTS = 16
_KEYPOINTS = keypoint_rows(0, 1, _JOINTS)


class ManoDecoder(ParametricDecoder):
    """Turns one side's MANO poses into keypoints or a mesh, in metres and in ROS's axes.

    A *pose* is a mapping with these arrays, of any shape:

    - `global_orient`: the root's rotation, as 3 axis-angle values or 9 of a matrix. Optional.
    - `hand_pose`: the 15 finger joints, as 45 or 135 values; or in its place `hand_pca`, up to 45 coefficients.
    - `transl` or `wrist`: 3 values in metres, MANO's translation or the wrist's position. Optional.
    - `betas`: the shape coefficients. Optional.
    - `flat_hand_mean`: 0 adds the mean pose and 1 does not, whatever the preset. Optional.

    Args:
        side: `left` or `right`.
        source: The poses' conventions, and the folder of the model files. Without those files, a built-in skeleton
            is used.

    Attributes:
        notes: What was approximated so far. Each note is also logged, once.

    Raises:
        RetargetError: The side is unknown, or the model file cannot be read.
    """

    def __init__(self, side: str, source: Source | None = None) -> None:
        check_choice("side", side, SIDES)
        source = source or Source()
        super().__init__(source)
        self._mirrors = side == "left" and self._convention.left_is_mirrored_right
        self._model_side = "right" if self._mirrors else side
        self.needed_file = f"MANO_{self._model_side.upper()}.pkl. {REGISTER}, and set mano_dir to its folder."

        self._model: SkinnedModel | None = None
        self._sparse = built_in_hand(self._model_side)  # The joints and the fingertips alone, which are quick to pose.
        folder = configured_path(source.mano_dir, "HAND_RETARGET_MANO_DIR")
        if folder:
            self._model = load_mano(folder, self._model_side, self._convention.fix_left_shape)
            self._sparse = self._model.with_vertices(TIP_VERTICES[self._convention.fingertips, self._model_side])
        self._points(self._sparse, {"hand_pose": np.zeros(45), "flat_hand_mean": 1})  # Compile now.

    def keypoints(self, pose: Pose) -> Array:
        """Decode a pose's keypoints.

        Args:
            pose: The named arrays of one frame.

        Returns:
            (21, 3) metres. Values that are not finite give keypoints that are not.

        Raises:
            RetargetError: A name is unknown, an array has the wrong size, or the pose needs the missing model file.
        """
        points = self._points(self._sparse, pose).take(_KEYPOINTS, axis=0)
        if self._model is None:
            self._note("MANO poses are decoded on the built-in skeleton, without betas. Set mano_dir to use the model.")
        return points

    def mesh(self, pose: Pose) -> tuple[Array, NDArray[np.int64]]:
        """Decode a pose's surface.

        Args:
            pose: The named arrays of one frame.

        Returns:
            The (778, 3) vertices in metres, and the (triangles, 3) indices of each triangle's corners.

        Raises:
            RetargetError: There is no model file, a name is unknown, or an array has the wrong size.
        """
        if self._model is None:
            raise ConfigError(f"There is no mesh without {self.needed_file}")
        vertices = self._points(self._model, pose)[_JOINTS:]
        triangles = self._model.faces
        if self._mirrors:  # A mirror turns the surface inside out.
            triangles = triangles[:, ::-1]
        return vertices, triangles

    def _points(self, model: SkinnedModel, pose: Pose) -> Array:
        """Return the model's joints and then its vertices."""
        values = self._read(pose, NAMES)
        fingers = self._fingers(values, "hand", model.hand_spaces.get(self._model_side))
        points = self._posed(model, values, fingers)
        if self._convention.zeros_are_lost and _is_all_zeros(values):
            return np.zeros_like(points)
        if self._mirrors:
            points[:, 0] *= -1.0
        if "wrist" in values and "transl" in values:
            raise InputError("The pose has both transl and wrist. Give one of them.")
        if "wrist" in values:
            points += self._position(values, "wrist") - points[0]
        elif "transl" in values:
            points += self._position(values, "transl")
        return points @ self._to_ros_axes


def _is_all_zeros(values: dict[str, Array]) -> bool:
    """Return whether a pose is zero, whatever its shape coefficients."""
    return not any(values[name].any() for name in values if name in _MOTION_NAMES)
