"""The decoding that MANO and SMPL+H poses share: checking named values, and turning them into rotations."""

from __future__ import annotations

import logging
from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hand_retarget.core.errors import InputError, unknown_choice
from hand_retarget.core.transforms import Array
from hand_retarget.human.model import HandSpace, SkinnedModel, rotation_matrices
from hand_retarget.human.skeleton import POSE_ROWS
from hand_retarget.human.source import Source

Pose = Mapping[str, ArrayLike]
"""Values by name, such as `global_orient`; each may have any shape."""

_NONE = np.empty(0)
_UNTURNED = np.eye(3)[None]
_log = logging.getLogger(__name__)


def keypoint_rows(wrist: int, first_finger_joint: int, first_tip: int) -> NDArray[np.int64]:
    """Return which of a model's points are one hand's 21 keypoints."""
    digits = np.column_stack([first_finger_joint + POSE_ROWS, first_tip + np.arange(5)])
    return np.concatenate([[wrist], digits.ravel()])


class ParametricDecoder:
    """The base of both decoders. `notes` lists what was approximated; each note is also logged, once."""

    needed_file = ""
    """For error messages: the model file that holds the hand's PCA space, and how to get it."""

    def __init__(self, source: Source) -> None:
        self.notes: list[str] = []
        self._convention = source.convention
        self._to_ros_axes = source.to_ros_axes

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)
            _log.warning("%s", note)

    def _read(self, pose: Pose, names: Collection[str]) -> dict[str, Array]:
        """Return each of a pose's arrays as a flat one, and refuse an unknown name."""
        for name in pose:
            if name not in names:
                raise InputError(unknown_choice("pose value", name, names))
        return {name: np.ascontiguousarray(values, dtype=np.float64).ravel() for name, values in pose.items()}

    def _posed(self, model: SkinnedModel, values: dict[str, Array], *rotations: Array) -> Array:
        """Return the model's points, given the rotations of every joint but the root."""
        root = self._rotations(values, "global_orient", 1) if "global_orient" in values else _UNTURNED
        betas = values.get("betas", _NONE)
        dmpls = values.get("dmpls", _NONE)
        beta_count = len(model.shape_directions)
        if beta_count > 0:  # The built-in skeleton has none, and a note of its own.
            if len(betas) > beta_count and betas[beta_count:].any():
                self._note(f"The model has {beta_count} betas, so further ones are not used.")
            if len(dmpls) > len(model.dmpl_directions) and dmpls.any():
                self._note("The pose has dmpls that are not used. Set dmpl_model to use them.")
        return model.posed(np.concatenate((root, *rotations)), betas, dmpls)

    def _rotations(self, values: dict[str, Array], name: str, count: int) -> Array:
        """Return (count, 3, 3) from matrices or from axis-angle values."""
        given = values[name]
        if len(given) == 9 * count:
            return given.reshape(count, 3, 3)
        if len(given) != 3 * count:
            pca = f" Name PCA coefficients {name.replace('_pose', '_pca')}." if count == 15 else ""
            raise InputError(
                f"{name} has {len(given)} values. Give {3 * count} (axis-angle) or {9 * count} (matrices).{pca}"
            )
        return rotation_matrices(given)

    def _fingers(self, values: dict[str, Array], hand: str, space: HandSpace | None) -> Array:
        """Return a hand's 15 rotations from `<hand>_pose` or `<hand>_pca`."""
        pose_name = f"{hand}_pose"
        pca_name = f"{hand}_pca"
        is_pca = pca_name in values
        if is_pca == (pose_name in values):
            raise InputError(f"The pose must have either {pose_name} or {pca_name}. It has: {', '.join(values)}.")
        adds_mean = self._adds_mean(values, is_pca)

        if is_pca:
            coefficients = values[pca_name]
            if space is None:
                raise InputError(f"PCA cannot be decoded without {self.needed_file}")
            if len(coefficients) > 45:
                raise InputError(f"{pca_name} has {len(coefficients)} values. Give at most 45.")
            angles = coefficients @ space.components[: len(coefficients)]
            return rotation_matrices(angles + space.mean if adds_mean else angles)

        if adds_mean and len(values[pose_name]) == 45:  # Matrices are always absolute.
            if space is None:
                raise InputError(f"{pose_name} relative to the mean pose cannot be decoded without {self.needed_file}")
            return rotation_matrices(values[pose_name] + space.mean)
        return self._rotations(values, pose_name, 15)

    def _adds_mean(self, values: dict[str, Array], is_pca: bool) -> bool:
        """Return whether the fingers are given relative to the model's mean pose."""
        if "flat_hand_mean" in values:
            return not values["flat_hand_mean"].any()
        rule = self._convention.mean_pose
        return rule == "always" or (rule == "pca" and is_pca)

    def _position(self, values: dict[str, Array], name: str) -> Array:
        if len(values[name]) != 3:
            raise InputError(f"{name} has {len(values[name])} values. Give 3, in metres.")
        return values[name]
