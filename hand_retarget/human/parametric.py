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
        for name in pose:
            if name not in names:
                raise InputError(unknown_choice("pose value", name, names))
        return {name: np.ascontiguousarray(values, dtype=np.float64).ravel() for name, values in pose.items()}

    def _posed(self, model: SkinnedModel, values: dict[str, Array], *rotations: Array) -> Array:
        """Return the model's points, given the rotations of every joint but the root."""
        root = self._rotations(values, "global_orient", 1) if "global_orient" in values else _UNTURNED
        betas = values.get("betas", _NONE)
        dmpls = values.get("dmpls", _NONE)
        if 0 < len(model.shape_directions) < len(betas) and betas[len(model.shape_directions) :].any():
            self._note(f"The model has {len(model.shape_directions)} betas, so further ones are not used.")
        if len(dmpls) > len(model.dmpl_directions) and len(model.shape_directions) and dmpls.any():
            self._note("The pose has dmpls that are not used. Set dmpl_model to use them.")
        return model.posed(np.concatenate((root, *rotations)), betas, dmpls)

    def _rotations(self, values: dict[str, Array], name: str, count: int) -> Array:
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
        """Return a hand's 15 rotations from `<hand>_pose` or `<hand>_pca`. Matrices are always absolute."""
        name = f"{hand}_pose"
        pca = values.get(f"{hand}_pca")
        if (name in values) == (pca is not None):
            raise InputError(f"The pose must have either {name} or {hand}_pca. It has: {', '.join(values)}.")
        add_mean = self._convention.mean_pose in (("always",) if pca is None else ("always", "pca"))
        if "flat_hand_mean" in values:
            add_mean = not values["flat_hand_mean"].any()
        if pca is None and not (add_mean and len(values[name]) == 45):
            return self._rotations(values, name, 15)
        if space is None:
            what = f"{name} relative to the mean pose" if pca is None else "PCA"
            raise InputError(f"{what} cannot be decoded without {self.needed_file}")
        if pca is not None and len(pca) > 45:
            raise InputError(f"{hand}_pca has {len(pca)} values. Give at most 45.")
        angles = values[name] if pca is None else pca @ space.components[: len(pca)]
        return rotation_matrices(angles + space.mean if add_mean else angles)

    def _position(self, values: dict[str, Array], name: str) -> Array:
        if len(values[name]) != 3:
            raise InputError(f"{name} has {len(values[name])} values. Give 3, in metres.")
        return values[name]
