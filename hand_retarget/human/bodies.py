"""The package's body layout, 17 points and both hands' keypoints, found among a skeleton's named joints."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.transforms import Array

LIMB_PARTS = ("Hip", "Knee", "Ankle", "Foot", "Shoulder", "Elbow", "Wrist")
HIP, KNEE, ANKLE, TOE, SHOULDER, ELBOW, WRIST = range(len(LIMB_PARTS))
RIGHT = len(LIMB_PARTS)
"""Adding this to the index of a left point gives the index of the right one."""
POINTS = (*(f"{side}_{part}" for side in "LR" for part in LIMB_PARTS), "Pelvis", "Neck", "Head")
LIMB_POINTS = 2 * RIGHT
PELVIS = 2 * RIGHT
NECK = 2 * RIGHT + 1
HEAD = 2 * RIGHT + 2
_LEFT_BONES = ((HIP, KNEE), (KNEE, ANKLE), (ANKLE, TOE), (SHOULDER, ELBOW), (ELBOW, WRIST))
BONES = (
    *((a + side, b + side) for side in (0, RIGHT) for a, b in _LEFT_BONES),
    *((PELVIS, HIP), (PELVIS, HIP + RIGHT), (PELVIS, NECK), (NECK, HEAD), (NECK, SHOULDER), (NECK, SHOULDER + RIGHT)),
)

_DIGITS = ("thumb", "index", "middle", "ring", "pinky")
_OTHER_NAMES = {"pelvis": ("hips", "root"), "neck": ("neck1",), "foot": ("toe", "toebase")}
# Motion capture skeletons name a joint after the bone that starts there. "Leg" is the thigh in SOMA, else the shin.
_BY_BONE = {
    "hip": ("upleg", "upperleg", "thigh", "leg"),
    "knee": ("shin", "calf", "lowerleg", "leg"),
    "ankle": ("foot",),
    "foot": ("toebase", "toe", "toes", "toe0", "ball"),
    "shoulder": ("arm", "upperarm", "shldr"),
    "elbow": ("forearm", "lowerarm"),
    "wrist": ("hand",),
}
_LAST_BONE_SHARE = 0.9


class Body(NamedTuple):
    """`points` is (..., 17, 3), ordered as `POINTS`. `hands` is (..., 2, 21, 3), left first, and NaN where unknown."""

    points: Array
    hands: Array


class Skeleton:
    """Finds the body's points among joints that are named as in SMPL, SOMA, or the common skeletons of BVH files."""

    def __init__(self, joint_names: Sequence[str]) -> None:
        self._rows = {_plain(name): row for row, name in enumerate(joint_names)}
        others = _BY_BONE if self._find("lforearm", "llowerarm") >= 0 else {}
        self.rows = []
        for point in POINTS:
            side, _, part = point.lower().rpartition("_")
            names = others.get(part) or (part, *_OTHER_NAMES.get(part, ()))
            self.rows.append(self._find(*(side + name for name in names)))
        if lacking := [point for point, row in zip(POINTS[:LIMB_POINTS], self.rows, strict=False) if row < 0]:
            raise InputError(f"has no joint for {', '.join(lacking)}. Name them so. It has: {', '.join(joint_names)}.")
        self._hands = np.array([self._hand(side, self.rows[WRIST + place]) for side, place in (("l", 0), ("r", RIGHT))])

    def body(self, joints: Array) -> Body:
        """Return the body for (..., joints, 3) positions. A missing fingertip is extrapolated along its finger."""
        padded = np.concatenate([joints, np.full((*joints.shape[:-2], 1, 3), np.nan)], axis=-2)
        points = padded[..., self.rows, :]
        hands = padded[..., self._hands, :]
        for point, between in ((PELVIS, HIP), (NECK, SHOULDER), (HEAD, SHOULDER)):
            if self.rows[point] < 0:
                points[..., point, :] = points[..., (between, between + RIGHT), :].mean(axis=-2)
        first, second = (hands[..., k + 1 :: 4, :] - hands[..., k::4, :] for k in (1, 2))
        with np.errstate(all="ignore"):
            mirrored = 2 * second * (first * second).sum(-1, keepdims=True) / (second**2).sum(-1, keepdims=True) - first
            first_m, second_m = (np.linalg.norm(bone, axis=-1, keepdims=True) for bone in (first, second))
            way = mirrored / first_m + second / second_m
            way *= _LAST_BONE_SHARE * second_m / np.linalg.norm(way, axis=-1, keepdims=True)
        hands[..., 4::4, :] = np.where(self._hands[:, 4::4, None] < 0, hands[..., 3::4, :] + way, hands[..., 4::4, :])
        return Body(points, hands)

    def _find(self, *names: str) -> int:
        return next((self._rows[name] for name in names if name in self._rows), -1)

    def _hand(self, side: str, wrist: int) -> list[int]:
        rows = [wrist]
        for digit in _DIGITS:
            stems = (f"{side}{digit}", f"{side}hand{digit}")
            chain = [self._find(*(stem + end for stem in stems)) for end in ("1", "2", "3", "4", "end", "tip")]
            known = [row for row in chain if row >= 0]  # With five, the first is a metacarpal.
            rows += [*known, -1][:4] if len(known) == 3 else known[-4:] if len(known) > 3 else [-1] * 4
        return rows


def _plain(name: str) -> str:
    """Return a name without its rig's prefix, and with its side as a first letter."""
    name = re.sub(r"^(.+)[_. ](l|r|left|right)$", r"\2\1", name.lower().rpartition(":")[2])
    word = re.sub(r"^bip\d*|[^a-z0-9]|0(?=\d)", "", name)
    return re.sub(r"^.*?(?:(l)eft|(r)ight)", lambda match: match[1] or match[2], word)
