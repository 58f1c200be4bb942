"""Built-in rigid skeletons, which stand in for the MANO and SMPL+H files. Their only vertices are the fingertips.

MANO's right hand rests with its fingers along -x, its thumb toward +z and its palm facing -y; the left is the mirror
image in x. An SMPL+H body rests in a T with y up, facing +z. docs/mano.md gives the hand's error.
"""

from __future__ import annotations

from functools import cache

import numpy as np

from hand_retarget.core.transforms import Array
from hand_retarget.human.model import SkinnedModel

# The rows of `hand_pose`, base to tip, for thumb, index, middle, ring and little finger. MANO has little before ring.
POSE_ROWS = np.array([[12, 13, 14], [0, 1, 2], [3, 4, 5], [9, 10, 11], [6, 7, 8]])
PALM_NORMAL = np.array([0.0, -1.0, 0.0])
WRISTS = {"left": 20, "right": 21}
FIRST_FINGER_JOINTS = {"left": 22, "right": 37}

# An adult right hand, thumb first. At rest each digit is a straight line from its base joint.
_BASES_MM = np.array([[-25, -15, 25], [-85, -5, 20], [-95, 0, 0], [-80, 0, -25], [-65, -10, -45]])
_LENGTHS_MM = np.array([[30, 28, 32], [35, 20, 25], [31, 21, 26], [32, 24, 25], [24, 16, 21]])
SPREAD_RAD = np.radians([45, 1, -12, -16, -30])  # from -x toward the thumb's side
_DROOP_RAD = np.radians([7, -2, 0, 2, 1])  # toward the side that the palm faces
_WRIST_AT_REST_M = np.array([0.095, 0.005, 0.005])
DIRECTIONS = np.column_stack(
    [-np.cos(SPREAD_RAD) * np.cos(_DROOP_RAD), -np.sin(_DROOP_RAD), np.sin(SPREAD_RAD) * np.cos(_DROOP_RAD)]
)
_MIRRORS = {"left": np.array([-1.0, 1.0, 1.0]), "right": np.ones(3)}

# An adult of 1.72 m, in SMPL's order: each joint's parent, and its offset from that in centimetres.
BODY = {
    "Pelvis": ("", (0, -23, 2)),
    "L_Hip": ("Pelvis", (7, -9, 0)),
    "R_Hip": ("Pelvis", (-7, -9, 0)),
    "Spine1": ("Pelvis", (0, 11, -3)),
    "L_Knee": ("L_Hip", (3, -39, 0)),
    "R_Knee": ("R_Hip", (-3, -39, 0)),
    "Spine2": ("Spine1", (0, 14, 1)),
    "L_Ankle": ("L_Knee", (-1, -41, -4)),
    "R_Ankle": ("R_Knee", (1, -41, -4)),
    "Spine3": ("Spine2", (0, 6, 2)),
    "L_Foot": ("L_Ankle", (3, -6, 12)),
    "R_Foot": ("R_Ankle", (-3, -6, 12)),
    "Neck": ("Spine3", (0, 21, -4)),
    "L_Collar": ("Spine3", (8, 12, -3)),
    "R_Collar": ("Spine3", (-8, 12, -3)),
    "Head": ("Neck", (0, 8, 5)),
    "L_Shoulder": ("L_Collar", (10, 4, -1)),
    "R_Shoulder": ("R_Collar", (-10, 4, -1)),
    "L_Elbow": ("L_Shoulder", (26, -1, -3)),
    "R_Elbow": ("R_Shoulder", (-26, -1, -3)),
    "L_Wrist": ("L_Elbow", (25, 1, 0)),
    "R_Wrist": ("R_Elbow", (-25, 1, 0)),
}


@cache
def built_in_hand(side: str) -> SkinnedModel:
    """Return a hand with MANO's joints."""
    return _with_hands([-1], [_WRIST_AT_REST_M * _MIRRORS[side]], {side: 0})


@cache
def built_in_body() -> SkinnedModel:
    """Return a body with SMPL+H's joints. The left hand's fingertips come first."""
    names = list(BODY)
    parents = []
    joints: list[Array] = []
    for parent_name, offset_cm in BODY.values():
        parent = names.index(parent_name) if parent_name else -1
        start = joints[parent] if parent_name else np.zeros(3)
        parents.append(parent)
        joints.append(start + 0.01 * np.array(offset_cm))
    return _with_hands(parents, joints, WRISTS)


def _with_hands(parents: list[int], joints: list[Array], wrists: dict[str, int]) -> SkinnedModel:
    """Return a model of these joints, with a hand's 15 joints and 5 fingertips added at each wrist."""
    bones_mm = _LENGTHS_MM[:, :, None] * DIRECTIONS[:, None]
    from_wrist_m = 1e-3 * np.concatenate([_BASES_MM[:, None], bones_mm], axis=1).cumsum(axis=1)  # (5, 4, 3)
    tips = []
    tip_joints = []
    for side, wrist in wrists.items():
        digits = joints[wrist] + from_wrist_m * _MIRRORS[side]
        tips += list(digits[:, 3])
        tip_joints += list(len(joints) + POSE_ROWS[:, 2])
        for digit in POSE_ROWS[:, 0].argsort():  # MANO's order.
            base = len(joints)
            parents += [wrist, base, base + 1]
            joints += list(digits[digit, :3])
    rest = np.array(joints + tips)
    return SkinnedModel(
        parents=np.array(parents),
        rest=rest,
        shape_directions=np.empty((0, *rest.shape)),
        dmpl_directions=np.empty((0, *rest.shape)),
        pose_directions=np.empty((len(tips), 3, 0)),
        weights=np.eye(len(joints))[tip_joints],
        faces=np.empty((0, 3), dtype=np.int64),
    )
