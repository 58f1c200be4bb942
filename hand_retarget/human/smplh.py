"""SMPL+H poses to joints and keypoints, with the user's model file or on the built-in skeleton."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.errors import ConfigError, InputError
from hand_retarget.core.sides import as_side
from hand_retarget.core.transforms import Array
from hand_retarget.human.bodies import Body, Skeleton
from hand_retarget.human.model import SkinnedModel
from hand_retarget.human.model_files import REGISTER, configured_path, load_smplh
from hand_retarget.human.parametric import ParametricDecoder, Pose, keypoint_rows
from hand_retarget.human.skeleton import BODY, FIRST_FINGER_JOINTS, WRISTS, built_in_body
from hand_retarget.human.source import Source

NAMES = (
    *("global_orient", "body_pose", "transl", "betas", "dmpls", "flat_hand_mean"),
    *("left_hand_pose", "right_hand_pose", "left_hand_pca", "right_hand_pca"),
)
TIP_VERTICES = (2746, 2319, 2445, 2556, 2673, 6191, 5782, 5905, 6016, 6133)  # Left, then right; thumb first.
JOINT_NAMES = (
    *BODY,
    *(f"{side}_{digit}{n}" for side in "LR" for digit in ("Index", "Middle", "Pinky", "Ring", "Thumb") for n in "123"),
)
_JOINTS = len(JOINT_NAMES)
_KEYPOINTS = {
    side: keypoint_rows(wrist, FIRST_FINGER_JOINTS[side], _JOINTS + 5 * place)
    for place, (side, wrist) in enumerate(WRISTS.items())
}
_BODY_ROWS = Skeleton(JOINT_NAMES).rows


class SmplhDecoder(ParametricDecoder):
    """Decodes a body's poses. Results are in metres and in ROS's axes; docs/mano.md describes a pose."""

    needed_file = f"SMPLH_MALE.pkl or SMPLH_FEMALE.pkl, as smplx has them. {REGISTER}, and set smplh_model."

    def __init__(self, source: Source | None = None) -> None:
        source = source or Source()
        super().__init__(source)
        place = configured_path(source.smplh_model, "HAND_RETARGET_SMPLH_MODEL")
        dmpl_place = configured_path(source.dmpl_model, "HAND_RETARGET_DMPL_MODEL")
        self.model = load_smplh(place, source.gender, dmpl_place) if place else None
        self._sparse = self.model.with_vertices(TIP_VERTICES) if self.model else built_in_body()
        rest = np.tile(np.eye(3), (_JOINTS, 1, 1))
        self._sparse.posed(rest, np.empty(0), np.empty(0))  # Compile now.

    def keypoints(self, pose: Pose, side: str) -> Array:
        """Return one hand's (21, 3) keypoints."""
        return self._points(self._sparse, pose).take(_KEYPOINTS[as_side(side)], axis=0)

    def joints(self, pose: Pose) -> Array:
        """Return the (52, 3) joints, in the order of `JOINT_NAMES`."""
        return self._points(self._sparse, pose)[:_JOINTS]

    def body(self, pose: Pose) -> Body:
        """Return the common body, with both hands."""
        points = self._points(self._sparse, pose)
        return Body(points[_BODY_ROWS], points[list(_KEYPOINTS.values())])

    def mesh(self, pose: Pose) -> tuple[Array, NDArray[np.int64]]:
        """Return the (6890, 3) vertices and their triangles."""
        if self.model is None:
            raise ConfigError(f"There is no mesh without {self.needed_file}")
        return self._points(self.model, pose)[_JOINTS:], self.model.faces

    def _points(self, model: SkinnedModel, pose: Pose) -> Array:
        values = self._read(pose, NAMES)
        if "body_pose" not in values:
            raise InputError(f"The pose has no body_pose, only: {', '.join(values)}. Give 63 values, even if zeros.")
        hands = (self._fingers(values, f"{side}_hand", model.hand_spaces.get(side)) for side in WRISTS)
        points = self._posed(model, values, self._rotations(values, "body_pose", len(BODY) - 1), *hands)
        if "transl" in values:
            points += self._position(values, "transl")
        if self.model is None:
            self._note("SMPL+H poses are decoded on the built-in skeleton, without betas. Set smplh_model to use one.")
        return points @ self._to_ros_axes
