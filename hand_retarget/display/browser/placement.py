"""Where a hand is drawn. Recordings come in any frame, so each hand is turned upright and toward the camera.

On the stage, z is up and the camera looks from +x.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from hand_retarget.core.transforms import Array, from_poses
from hand_retarget.human.keypoints import BASES, WRIST

_THUMB_TOWARD_CAMERA_DEG = 20.0


def rigid(position: ArrayLike, quaternion: ArrayLike) -> Array:
    """Return the (4, 4) transform of a position and an xyzw quaternion."""
    return from_poses(np.concatenate([position, quaternion]))


class Stage:
    """One side's `stage_from_input`: fixed by `face`, but for a shift that may keep the wrist at the origin."""

    def __init__(self, side: str) -> None:
        self._thumb_sign = 1.0 if side == "right" else -1.0
        self._rotation = np.eye(3)
        self._wrist_in_base = np.array([0.0, 0.0, 0.0, 1.0])
        self.faced_base = np.eye(4)
        self.needs_facing = True

    def face(self, keypoints: Array, input_from_base: Array) -> None:
        """Turn the stage so that this frame has its fingers up and its palm toward the camera."""
        along = keypoints[list(BASES[1:])].mean(axis=0) - keypoints[WRIST]
        across = self._thumb_sign * (keypoints[BASES[1]] - keypoints[BASES[4]])
        normal = np.cross(across, along)
        axes = np.array([normal, np.cross(along, normal), along])
        lengths = np.linalg.norm(axes, axis=1, keepdims=True)
        if not (lengths > 0.0).all():
            return
        turn = Rotation.from_euler("z", -self._thumb_sign * _THUMB_TOWARD_CAMERA_DEG, degrees=True)
        self._rotation = turn.as_matrix() @ (axes / lengths)
        self._wrist_in_base = np.linalg.solve(input_from_base, [*keypoints[WRIST], 1.0])
        self.faced_base = input_from_base
        self.needs_facing = False

    def stage_from_input(self, input_from_base: Array, follow: bool) -> Array:
        """Return the transform for a frame. The robot's base locates the wrist, since bad frames have one too."""
        wrist = (input_from_base if follow else self.faced_base) @ self._wrist_in_base
        transform = np.eye(4)
        transform[:3, :3] = self._rotation
        transform[:3, 3] = -self._rotation @ wrist[:3]
        return transform
