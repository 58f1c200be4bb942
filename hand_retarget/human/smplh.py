"""SMPL+H poses to joints and keypoints, with the user's model file or on the built-in skeleton."""

from __future__ import annotations

from itertools import product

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
    "global_orient",
    "body_pose",
    "transl",
    "betas",
    "dmpls",
    "flat_hand_mean",
    "left_hand_pose",
    "right_hand_pose",
    "left_hand_pca",
    "right_hand_pca",
)
TIP_VERTICES = (2746, 2319, 2445, 2556, 2673, 6191, 5782, 5905, 6016, 6133)  # Left, then right; thumb first.
_DIGIT_NAMES = ("Index", "Middle", "Pinky", "Ring", "Thumb")
_FINGER_JOINT_NAMES = tuple(f"{side}_{digit}{number}" for side, digit, number in product("LR", _DIGIT_NAMES, "123"))
JOINT_NAMES = tuple(BODY) + _FINGER_JOINT_NAMES
_JOINTS = len(JOINT_NAMES)
_KEYPOINTS = {
    side: keypoint_rows(wrist, FIRST_FINGER_JOINTS[side], _JOINTS + 5 * place)
    for place, (side, wrist) in enumerate(WRISTS.items())
}
_BODY_ROWS = Skeleton(JOINT_NAMES).rows


class SmplhDecoder(ParametricDecoder):
    """Turns SMPL+H poses into keypoints, joints or a mesh, in metres and in ROS's axes.

    A *pose* is a mapping with these arrays, of any shape. A rotation is 3 axis-angle values, or 9 of a matrix.

    - `global_orient`: the root's rotation. Optional.
    - `body_pose`: the rotations of the 21 other joints of the body.
    - `left_hand_pose` and `right_hand_pose`: the 15 rotations of each hand; or in their place `left_hand_pca` and
      `right_hand_pca`, up to 45 coefficients each.
    - `transl`: the translation, 3 values in metres. Optional.
    - `betas` and `dmpls`: the coefficients of shape and of soft tissue. Optional.
    - `flat_hand_mean`: 0 adds the hands' mean pose and 1 does not, whatever the preset. Optional.

    Args:
        source: The poses' conventions, and where the model files are. Without those files, a built-in skeleton is used.

    Attributes:
        notes: What was approximated so far. Each note is also logged, once.

    Raises:
        RetargetError: A model file cannot be read.
    """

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
        """Decode one hand's keypoints.

        Args:
            pose: The named arrays of one frame.
            side: `left` or `right`.

        Returns:
            (21, 3) metres.

        Raises:
            RetargetError: A name is unknown, an array has the wrong size, or the pose needs the missing model file.
        """
        return self._points(self._sparse, pose).take(_KEYPOINTS[as_side(side)], axis=0)

    def joints(self, pose: Pose) -> Array:
        """Decode every joint's position.

        Args:
            pose: The named arrays of one frame.

        Returns:
            (52, 3) metres, in SMPL+H's order: the body, the left hand, and the right hand.

        Raises:
            RetargetError: A name is unknown, an array has the wrong size, or the pose needs the missing model file.
        """
        return self._points(self._sparse, pose)[:_JOINTS]

    def body(self, pose: Pose) -> Body:
        """Decode what a `BodyRetargeter` takes.

        Args:
            pose: The named arrays of one frame.

        Returns:
            The body's (17, 3) `points` and the (2, 21, 3) keypoints of its `hands`, left first, in metres.

        Raises:
            RetargetError: A name is unknown, an array has the wrong size, or the pose needs the missing model file.
        """
        points = self._points(self._sparse, pose)
        return Body(points[_BODY_ROWS], points[list(_KEYPOINTS.values())])

    def mesh(self, pose: Pose) -> tuple[Array, NDArray[np.int64]]:
        """Decode a pose's surface.

        Args:
            pose: The named arrays of one frame.

        Returns:
            The (6890, 3) vertices in metres, and the (triangles, 3) indices of each triangle's corners.

        Raises:
            RetargetError: There is no model file, a name is unknown, or an array has the wrong size.
        """
        if self.model is None:
            raise ConfigError(f"There is no mesh without {self.needed_file}")
        return self._points(self.model, pose)[_JOINTS:], self.model.faces

    def _points(self, model: SkinnedModel, pose: Pose) -> Array:
        values = self._read(pose, NAMES)
        if "body_pose" not in values:
            raise InputError(f"The pose has no body_pose, only: {', '.join(values)}. Give 63 values, even if zeros.")
        body = self._rotations(values, "body_pose", len(BODY) - 1)
        left = self._fingers(values, "left_hand", model.hand_spaces.get("left"))
        right = self._fingers(values, "right_hand", model.hand_spaces.get("right"))
        points = self._posed(model, values, body, left, right)
        if "transl" in values:
            points += self._position(values, "transl")
        if self.model is None:
            self._note("SMPL+H poses are decoded on the built-in skeleton, without betas. Set smplh_model to use one.")
        return points @ self._to_ros_axes
