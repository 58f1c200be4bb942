"""The package's body layout, 17 points and both hands' keypoints, found among a skeleton's named joints."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.transforms import Array
from hand_retarget.human.keypoints import BASES, TIPS

LIMB_PARTS = ("Hip", "Knee", "Ankle", "Foot", "Shoulder", "Elbow", "Wrist")
HIP, KNEE, ANKLE, TOE, SHOULDER, ELBOW, WRIST = range(len(LIMB_PARTS))
RIGHT = len(LIMB_PARTS)
"""Adding this to the index of a left point gives the index of the right one."""
_LEFT_POINTS = tuple(f"L_{part}" for part in LIMB_PARTS)
_RIGHT_POINTS = tuple(f"R_{part}" for part in LIMB_PARTS)
POINTS = (*_LEFT_POINTS, *_RIGHT_POINTS, "Pelvis", "Neck", "Head")
LIMB_POINTS = 2 * RIGHT
PELVIS = 2 * RIGHT
NECK = 2 * RIGHT + 1
HEAD = 2 * RIGHT + 2
_LEFT_BONES = ((HIP, KNEE), (KNEE, ANKLE), (ANKLE, TOE), (SHOULDER, ELBOW), (ELBOW, WRIST))
_RIGHT_BONES = tuple((start + RIGHT, end + RIGHT) for start, end in _LEFT_BONES)
_TRUNK_BONES = (
    (PELVIS, HIP),
    (PELVIS, HIP + RIGHT),
    (PELVIS, NECK),
    (NECK, HEAD),
    (NECK, SHOULDER),
    (NECK, SHOULDER + RIGHT),
)
BONES = _LEFT_BONES + _RIGHT_BONES + _TRUNK_BONES

_DIGITS = ("thumb", "index", "middle", "ring", "pinky")
_TOES = ("toebase", "toe", "toes", "toe0", "ball", "forefoot", "toeend")
_OTHER_NAMES = {"pelvis": ("hips", "root"), "neck": ("neck1",), "wrist": ("hand",), "foot": _TOES}
# Motion capture skeletons name a joint after the bone that starts there. "Leg" is the thigh in SOMA, else the shin.
_BY_BONE = {
    "hip": ("upleg", "upperleg", "thigh", "thighbend", "femur", "hip", "leg"),
    "knee": ("shin", "calf", "lowerleg", "lowleg", "tibia", "knee", "leg"),
    "ankle": ("ankle", "foot"),
    "foot": _TOES,
    "shoulder": ("arm", "upperarm", "uparm", "shldr", "shldrbend", "humerus"),
    "elbow": ("forearm", "lowerarm", "lowarm", "forearmbend", "radius"),
    "wrist": ("hand", "wrist"),
}
_LEG_PARTS = ("hip", "knee", "ankle", "foot")
_MOST_LISTED = 80
_JOINT_ENDINGS = ("1", "2", "3", "4", "end", "tip")
_LAST_BONE_SHARE = 0.9
"""The length of a digit's last bone, as a share of the one before it."""
_MISSING = -1
"""The row of a joint that a skeleton lacks. `Skeleton.body` puts NaN there."""


class Body(NamedTuple):
    """A human body, in one frame or in many.

    Attributes:
        points: (..., 17, 3) metres, in the order of `POINTS`.
        hands: (..., 2, 21, 3) metres: the keypoints of the left and the right hand, with NaN where they are unknown.
    """

    points: Array
    hands: Array


class Skeleton:
    """Finds the points that a `BodyRetargeter` takes among a skeleton's named joints.

    Args:
        joint_names: The joints' names, as in SMPL, SOMA, or the common skeletons of BVH files.

    Raises:
        RetargetError: A hip, knee, ankle, toe, shoulder, elbow or wrist is not among the names.
    """

    def __init__(self, joint_names: Sequence[str]) -> None:
        self._row_of = {_plain(name): row for row, name in enumerate(joint_names)}
        self.rows = [self._find(self._names_of(point)) for point in POINTS]
        lacking = [_in_words(POINTS[point]) for point in range(LIMB_POINTS) if self.rows[point] == _MISSING]
        if lacking:
            named = [name[:40] for name in joint_names if name]
            raise InputError(
                f"has no joint for the {', '.join(lacking)}. Give a whole human body, with its joints named as in "
                f"docs/humanoids.md. It has: {', '.join(named[:_MOST_LISTED])}."
            )
        left = self._hand("l", self.rows[WRIST])
        right = self._hand("r", self.rows[WRIST + RIGHT])
        self._hand_rows = np.array([left, right])

    def body(self, joints: Array) -> Body:
        """Pick the body's points and the hands' keypoints from the joints.

        A missing pelvis is put between the hips, and a missing neck or head between the shoulders. A missing fingertip
        is extrapolated along its finger.

        Args:
            joints: (..., joints, 3) metres, in the order of the names.

        Returns:
            The (..., 17, 3) `points`, and the (..., 2, 21, 3) keypoints of the `hands`: left first, NaN where unknown.
        """
        unknown = np.full((*joints.shape[:-2], 1, 3), np.nan)
        padded = np.concatenate([joints, unknown], axis=-2)
        points = padded[..., self.rows, :]
        for point, left in ((PELVIS, HIP), (NECK, SHOULDER), (HEAD, SHOULDER)):
            if self.rows[point] == _MISSING:
                points[..., point, :] = points[..., (left, left + RIGHT), :].mean(axis=-2)

        hands = padded[..., self._hand_rows, :]
        lacks_tip = self._hand_rows[:, TIPS, None] == _MISSING
        hands[..., TIPS, :] = np.where(lacks_tip, _extrapolated_tips(hands), hands[..., TIPS, :])
        return Body(points, hands)

    def _names_of(self, point: str) -> list[str]:
        """Return the plain names that one of `POINTS` may have, likeliest first.

        Each limb has its own style. Among joints' names, "foot" is the toe; among bones', "shoulder" is the collar.
        """
        side, _, part = point.lower().rpartition("_")
        if part in _LEG_PARTS:
            is_named_by_bone = not all(side + joint in self._row_of for joint in ("hip", "knee", "ankle"))
        else:
            is_named_by_bone = any(side + bone in self._row_of for bone in _BY_BONE["elbow"])
        if is_named_by_bone and part in _BY_BONE:
            return [side + name for name in _BY_BONE[part]]
        return [side + name for name in (part, *_OTHER_NAMES.get(part, ()))]

    def _find(self, names: Sequence[str]) -> int:
        """Return the row of the first of these names that the skeleton has."""
        for name in names:
            if name in self._row_of:
                return self._row_of[name]
        return _MISSING

    def _hand(self, side: str, wrist: int) -> list[int]:
        """Return the rows of a hand's 21 keypoints."""
        rows = [wrist]
        for digit in _DIGITS:
            chain = [self._find([f"{side}{digit}{end}", f"{side}hand{digit}{end}"]) for end in _JOINT_ENDINGS]
            known = [row for row in chain if row != _MISSING]
            if len(known) > 3:
                rows += known[-4:]  # With five, the first is a metacarpal.
            elif len(known) == 3:
                rows += [*known, _MISSING]
            else:
                rows += [_MISSING] * 4
        return rows


def _in_words(point: str) -> str:
    """Return a limb's point as people call it. SMPL's foot is the toe."""
    side, _, part = point.partition("_")
    return f"{'left' if side == 'L' else 'right'} {part.lower().replace('foot', 'toe')}"


@np.errstate(all="ignore")
def _extrapolated_tips(hands: Array) -> Array:
    """Return (..., 5, 3): where the tips are if each last joint is bent half as much as the joint before it."""
    bases = np.array(BASES)
    last_joints = hands[..., bases + 2, :]
    first = hands[..., bases + 1, :] - hands[..., bases, :]
    second = last_joints - hands[..., bases + 1, :]
    first_m = np.linalg.norm(first, axis=-1, keepdims=True)
    second_m = np.linalg.norm(second, axis=-1, keepdims=True)
    # The first bone, mirrored in the second, is bent as much again. The last bone lies half way to that.
    mirrored = 2 * second * (first * second).sum(-1, keepdims=True) / (second**2).sum(-1, keepdims=True) - first
    last_bones = mirrored / first_m + second / second_m
    last_bones *= _LAST_BONE_SHARE * second_m / np.linalg.norm(last_bones, axis=-1, keepdims=True)
    return np.asarray(last_joints + last_bones)


def _plain(name: str) -> str:
    """Return a name in lower case, without its rig's prefix, and with its side as a first letter."""
    name = name.lower().rpartition(":")[2]  # mixamorig:LeftArm
    name = re.sub(r"^(.+)(?:[_. ](l|r)|(left|right))$", r"\2\3\1", name)  # upper_arm.L, HipLeft
    name = re.sub(r"^.*[_. ]([lr][_. ])", r"\1", name)  # CC_Base_L_Thigh
    name = re.sub(r"^bip\d*|[^a-z0-9]|0(?=\d)", "", name)  # Bip01 L Thigh, index_01
    return re.sub(r"^.*?(?:(l)eft|(r)ight)", lambda match: match[1] or match[2], name)
