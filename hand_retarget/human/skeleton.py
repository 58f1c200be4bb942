"""MANO axis-angle poses decoded on a built-in rigid skeleton, so that no model file is needed.

MANO's right hand rests with its fingers along -x, its thumb toward +z and its palm facing -y; the left is the mirror
image in x. Every joint's frame is parallel to the hand's at rest. docs/mano.md gives the skeleton's error.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

from hand_retarget.errors import ConfigError, InputError, unknown_choice

Array = NDArray[np.float64]

# The rows of `hand_pose`, base to tip, for thumb, index, middle, ring and little finger. MANO has little before ring.
POSE_ROWS = np.array([[12, 13, 14], [0, 1, 2], [3, 4, 5], [9, 10, 11], [6, 7, 8]])
PALM_NORMAL = np.array([0.0, -1.0, 0.0])

# An adult right hand, thumb first. At rest each digit is a straight line from its base joint.
_BASES_MM = np.array([[-25, -15, 25], [-85, -5, 20], [-95, 0, 0], [-80, 0, -25], [-65, -10, -45]])
_LENGTHS_MM = np.array([[30, 28, 32], [35, 20, 25], [31, 21, 26], [32, 24, 25], [24, 16, 21]])
SPREAD_RAD = np.radians([45, 1, -12, -16, -30])  # from -x toward the thumb's side
_DROOP_RAD = np.radians([7, -2, 0, 2, 1])  # toward the side that the palm faces
_WRIST_AT_REST_M = np.array([0.095, 0.005, 0.005])

DIRECTIONS = np.column_stack(
    [-np.cos(SPREAD_RAD) * np.cos(_DROOP_RAD), -np.sin(_DROOP_RAD), np.sin(SPREAD_RAD) * np.cos(_DROOP_RAD)]
)
_BASES_M = 1e-3 * _BASES_MM[:, None, :]
_BONES_M = 1e-3 * _LENGTHS_MM[:, :, None] * DIRECTIONS[:, None, :]
_MIRRORS = {"left": np.array([-1.0, 1.0, 1.0]), "right": np.ones(3)}


def mano_keypoints(global_orient: ArrayLike, hand_pose: ArrayLike, wrist: ArrayLike, side: str) -> Array:
    """Return the (21, 3) keypoints of a MANO pose, in metres.

    `global_orient` (3) and `hand_pose` (45) are absolute axis-angle values: all zeros is a flat hand. `wrist` (3) is
    the wrist's position. Values that are not finite give keypoints that are not finite.
    """
    mirror = _mirror(side)
    rotation_vectors = np.vstack([_rows("hand_pose", hand_pose, 15), _rows("global_orient", global_orient, 1)])
    with np.errstate(invalid="ignore", over="ignore"):
        rotations = Rotation.from_rotvec(rotation_vectors).as_matrix()
    hand_from_bone = rotations[POSE_ROWS]
    for joint in (1, 2):
        hand_from_bone[:, joint] = hand_from_bone[:, joint - 1] @ hand_from_bone[:, joint]
    bones = np.einsum("djab,djb->dja", hand_from_bone, _BONES_M * mirror)
    digits = np.concatenate([_BASES_M * mirror, bones], axis=1).cumsum(axis=1)
    in_hand = np.vstack([np.zeros(3), digits.reshape(-1, 3)])
    keypoints: Array = in_hand @ rotations[-1].T + _rows("wrist", wrist, 1)
    return keypoints


def wrist_from_transl(transl: ArrayLike, side: str) -> Array:
    """Return the wrist's position for MANO's `transl`, which moves a model whose wrist is not at its origin."""
    wrist: Array = _rows("transl", transl, 1)[0] + _WRIST_AT_REST_M * _mirror(side)
    return wrist


def _mirror(side: str) -> Array:
    if side not in _MIRRORS:
        raise ConfigError(unknown_choice("side", side, _MIRRORS))
    return _MIRRORS[side]


def _rows(name: str, values: ArrayLike, count: int) -> Array:
    array = np.asarray(values, dtype=np.float64)
    if array.size != 3 * count:
        raise InputError(f"{name} has {array.size} values. Give {3 * count}; PCA and matrices cannot be decoded.")
    return array.reshape(count, 3)
