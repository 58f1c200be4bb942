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

NAMES = ("global_orient", "hand_pose", "hand_pca", "transl", "wrist", "betas", "flat_hand_mean")
TIP_VERTICES = {
    ("smplx", "left"): (744, 320, 443, 554, 671),
    ("smplx", "right"): (744, 320, 443, 554, 671),
    ("manopth", "left"): (745, 317, 445, 556, 673),
    ("manopth", "right"): (745, 317, 444, 556, 673),
}
_JOINTS = 16
_KEYPOINTS = keypoint_rows(0, 1, _JOINTS)


class ManoDecoder(ParametricDecoder):
    """Decodes one side's poses. Results are in metres and in ROS's axes; docs/mano.md describes a pose."""

    def __init__(self, side: str, source: Source | None = None) -> None:
        check_choice("side", side, SIDES)
        source = source or Source()
        super().__init__(source)
        self._mirrors = side == "left" and self._convention.left_is_mirrored_right
        self._model_side = "right" if self._mirrors else side
        self.needed_file = f"MANO_{self._model_side.upper()}.pkl. {REGISTER}, and set mano_dir to its folder."
        folder = configured_path(source.mano_dir, "HAND_RETARGET_MANO_DIR")
        self._model = load_mano(folder, self._model_side, self._convention.fix_left_shape) if folder else None
        tips = TIP_VERTICES[self._convention.fingertips, self._model_side]
        self._sparse = self._model.with_vertices(tips) if self._model else built_in_hand(self._model_side)
        self._points(self._sparse, {"hand_pose": np.zeros(45), "flat_hand_mean": 1})  # Compile now.

    def keypoints(self, pose: Pose) -> Array:
        """Return the (21, 3) keypoints. Values that are not finite give keypoints that are not."""
        points = self._points(self._sparse, pose).take(_KEYPOINTS, axis=0)
        if self._model is None:
            self._note("MANO poses are decoded on the built-in skeleton, without betas. Set mano_dir to use the model.")
        return points

    def mesh(self, pose: Pose) -> tuple[Array, NDArray[np.int64]]:
        """Return the (778, 3) vertices and their triangles."""
        if self._model is None:
            raise ConfigError(f"There is no mesh without {self.needed_file}")
        return self._points(self._model, pose)[_JOINTS:], self._model.faces[:, :: -1 if self._mirrors else 1]

    def _points(self, model: SkinnedModel, pose: Pose) -> Array:
        values = self._read(pose, NAMES)
        points = self._posed(model, values, self._fingers(values, "hand", model.hand_spaces.get(self._model_side)))
        if self._convention.zeros_are_lost and not any(values[name].any() for name in values if name in NAMES[:5]):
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
