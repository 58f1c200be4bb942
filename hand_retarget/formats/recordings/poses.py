"""MANO, SMPL+H and AMASS poses in an `.npz` file, decoded to one hand's keypoints."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.sides import SIDES, handedness_of
from hand_retarget.core.transforms import Array
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.recordings.raw import CHOOSE_A_HAND, CHOOSE_A_HUMANOID, RawRecording
from hand_retarget.human import mano, smplh
from hand_retarget.human.bodies import Body
from hand_retarget.human.source import Source

_PACKED_KEYS = ("poses", "pose", "axis_angle", "pose_aa", "pose_m")
_FINGER_KEYS = ("hand_pose", "hand_pca", "left_hand_pose", "left_hand_pca", "right_hand_pose", "right_hand_pca")
POSE_KEYS = (*_PACKED_KEYS, *_FINGER_KEYS, "pose_body")

# The parts of a packed pose, by its length: MANO, DexYCB, a body alone, SMPL, SMPL+H, and SMPL-X with its jaw and eyes.
_PACKINGS = {
    48: {"global_orient": 3, "hand_pose": 45},
    51: {"global_orient": 3, "hand_pca": 45, "transl": 3},
    66: {"global_orient": 3, "body_pose": 63},
    72: {"global_orient": 3, "body_pose": 69},
    156: {"global_orient": 3, "body_pose": 63, "left_hand_pose": 45, "right_hand_pose": 45},
    165: {"global_orient": 3, "body_pose": 63, "face": 9, "left_hand_pose": 45, "right_hand_pose": 45},
}
_ONE_POSE = ((15, 3), (16, 3), (15, 3, 3))
_ALIASES = {
    "transl": ("transl", "trans"),
    "global_orient": ("global_orient", "root_orient"),
    "body_pose": ("body_pose", "pose_body"),
}
_PREFIXED = {
    "hand_pose": ("hand_pose",),
    "betas": ("betas",),
    "global_orient": ("rot", *_ALIASES["global_orient"]),
    "transl": _ALIASES["transl"],
}
_STILL_RAD = 1e-4
_SMPL_BODY = 69
_MOST_VALUES = 1000
"""In one frame of one entry."""
_MIDDLE_JOINTS = [1, 4, 7, 10]
"""The four fingers', among a hand's 15."""
_BACKWARD_RAD = 0.25
_BACKWARD_SHARE = 0.05

_mano_decoder = lru_cache(maxsize=2)(mano.ManoDecoder)
_smplh_decoder = lru_cache(maxsize=2)(smplh.SmplhDecoder)


def read_poses(archive: Archive, side: str, source: Source) -> RawRecording:
    """Decode every frame. The file's `gender` chooses the model, and `pose_m` implies the `dexycb` preset."""
    values = _values(archive)
    notes = []
    if values.pop("face", None) is not None:
        values.pop("betas", None)
        notes.append("This is SMPL-X. Its pose is decoded as SMPL+H, without its betas, which are another model's.")
    if archive.find("pose_m") and "preset" not in source.model_fields_set:
        source = source.model_copy(update={"preset": "dexycb"})
    is_body = "body_pose" in values
    decode: Callable[..., Array]
    if is_body:
        decode = partial(_smplh_decoder(_with_gender(archive, source)).keypoints, side=side)
    else:
        decode = _mano_decoder(side, source).keypoints
    points = np.array(_decoded(archive, values, decode))
    hand = f"{side}_hand" if is_body else "hand"
    _check_bends_forward(values, hand, side, source)
    fingers = values.get(f"{hand}_pose", values.get(f"{hand}_pca"))
    if fingers is not None and len(fingers) > 1 and np.ptp(fingers, axis=0).max() < _STILL_RAD:
        notes.append(f"The clip has no finger motion: the {side} hand keeps one pose throughout.")
    return RawRecording(points, sides=[side], decoded_from="SMPL+H" if is_body else "MANO", notes=tuple(notes))


def read_prefixed_poses(archive: Archive, side: str, source: Source) -> RawRecording:
    """Decode entries such as `right_hand_pose`, in which a fork of HaWoR saves its poses."""
    frames = len(archive.numbers(archive.find(f"{side}_hand_pose") or ""))
    values = {}
    for name, aliases in _PREFIXED.items():
        key = archive.find(*(f"{side}_{alias}" for alias in aliases))
        if key:
            values[name] = _by_frame(archive, key, frames)
    return decode_hawor(values, side, source)


def decode_hawor(values: dict[str, Array], side: str, source: Source) -> RawRecording:
    """Decode MANO's values, a row for each frame, as HaWoR means them: absolute, with the left shape's sign mended."""
    if not source.model_fields_set & {"preset", "fix_left_shape"}:
        source = source.model_copy(update={"fix_left_shape": True})
    points = np.array(_each_decoded(values, _mano_decoder(side, source).keypoints))
    return RawRecording(points, sides=[side], decoded_from="MANO")


def read_body_poses(archive: Archive, source: Source) -> Body:
    """Decode SMPL+H. SMPL and SMPL-X are decoded as that, without their betas. Absent fingers are flat."""
    values = _values(archive, needs_fingers=False)
    if "body_pose" not in values:
        raise archive.error(f"holds a hand's poses, not a body's. {CHOOSE_A_HAND}")
    if values.pop("face", None) is not None or archive.find("pose_jaw"):
        values.pop("betas", None)
    for side in SIDES:
        _check_bends_forward(values, f"{side}_hand", side, source)
        if not values.keys() & {f"{side}_hand_pose", f"{side}_hand_pca"}:
            values[f"{side}_hand_pose"] = np.zeros((len(values["body_pose"]), 45))
    if values["body_pose"].shape[1] == _SMPL_BODY:
        values["body_pose"] = values["body_pose"][:, :63]
        values.pop("betas", None)
    bodies = _decoded(archive, values, _smplh_decoder(_with_gender(archive, source)).body)
    return Body(np.array([body.points for body in bodies]), np.array([body.hands for body in bodies]))


def _check_bends_forward(values: dict[str, Array], hand: str, side: str, source: Source) -> None:
    """Rotations count from a flat hand unless the user says otherwise. Refuse those that cannot be meant so."""
    pose = values.get(f"{hand}_pose")
    is_stated = "flat_hand_mean" in values or source.model_fields_set & {"preset", "mean_pose"}
    if is_stated or pose is None or pose.shape[1] not in (45, 135):
        return
    with np.errstate(all="ignore"):
        if pose.shape[1] == 45:
            bends_rad = pose.reshape(-1, 15, 3)[:, _MIDDLE_JOINTS, 2]
        else:
            turns = pose.reshape(-1, 15, 3, 3)[:, _MIDDLE_JOINTS]
            bends_rad = np.arctan2(turns[..., 1, 0], turns[..., 0, 0])
        is_backward = handedness_of(side) * bends_rad.mean(axis=1) < -_BACKWARD_RAD
    if is_backward.mean() > _BACKWARD_SHARE:
        raise InputError(
            f"its {side} fingers bend backward if their rotations count from a flat hand. Name the tool that made it "
            "with --preset: smplx if they count from the mean pose, hamer or wilor for those tools, or else absolute."
        )


def _decoded(archive: Archive, values: dict[str, Array], decode: Callable[..., Any]) -> list[Any]:
    try:
        return _each_decoded(values, decode)
    except InputError as error:
        raise archive.error(str(error)) from None


def _each_decoded(values: dict[str, Array], decode: Callable[..., Any]) -> list[Any]:
    with np.errstate(all="ignore"):
        return [decode(dict(zip(values, frame, strict=True))) for frame in zip(*values.values(), strict=True)]


def _values(archive: Archive, needs_fingers: bool = True) -> dict[str, Array]:
    """Return each value of a pose as (frames, numbers)."""
    leading_key = archive.find(*POSE_KEYS, "body_pose") or ""
    leading = archive.numbers(leading_key)
    if leading.size == 0:
        raise archive.error("has no frames. Record it again.")
    is_one_pose = leading.ndim < 2 or (leading.shape in _ONE_POSE and not leading_key.endswith("pca"))
    frames = 1 if is_one_pose else len(leading)
    values = _unpacked(archive, leading_key, leading.reshape(frames, -1)) if archive.find(*_PACKED_KEYS) else {}
    if needs_fingers and leading.size // frames == 3 + _SMPL_BODY:
        raise archive.error(f"holds SMPL's 72 values, which have no fingers. {CHOOSE_A_HUMANOID}")
    is_body = "body_pose" in values or archive.find(*_ALIASES["body_pose"])
    names = smplh.NAMES if is_body else mano.NAMES
    for name in names:
        key = archive.find(*_ALIASES.get(name, (name,)))
        if key and name not in values:
            values[name] = _by_frame(archive, key, frames)
    hands_key = archive.find("pose_hand")
    if hands_key and "left_hand_pose" not in values:  # AMASS's entry for both hands.
        hands = _by_frame(archive, hands_key, frames)
        values["left_hand_pose"] = hands[:, :45]
        values["right_hand_pose"] = hands[:, 45:]
    pca_key = archive.find("use_pca")
    if pca_key and archive.numbers(pca_key).any():
        values = {name.replace("hand_pose", "hand_pca"): numbers for name, numbers in values.items()}
    return values


def _unpacked(archive: Archive, key: str, poses: Array) -> dict[str, Array]:
    parts = _PACKINGS.get(poses.shape[1])
    if parts is None or (poses.shape[1] == 51) != (key == archive.find("pose_m")):
        raise archive.error(
            f"{key!r} has {poses.shape[1]} values a frame. Give 48 (MANO), 72 (SMPL), 156 (SMPL+H) or 165 (SMPL-X), "
            "or DexYCB's 51 as 'pose_m'."
        )
    return dict(zip(parts, np.split(poses, np.cumsum(list(parts.values()))[:-1], axis=1), strict=True))


def _by_frame(archive: Archive, key: str, frames: int) -> Array:
    """Return an entry with a row for each frame. A single row serves them all."""
    numbers = archive.numbers(key)
    if numbers.ndim < 2 or len(numbers) == 1 or frames == 1:
        if numbers.size > _MOST_VALUES:
            raise archive.error(f"{key!r} has {numbers.size} values for one frame. Give it a row for each frame.")
        return np.broadcast_to(numbers.ravel(), (frames, numbers.size))
    if len(numbers) != frames:
        raise archive.error(f"{key!r} has {len(numbers)} rows for {frames} frames. Give one a frame, or one for all.")
    return numbers.reshape(frames, -1)


def _with_gender(archive: Archive, source: Source) -> Source:
    key = archive.find("gender")
    if key is None or "gender" in source.model_fields_set:
        return source
    gender = archive.text(key).strip().lower().removeprefix("b'").removesuffix("'")  # Some were saved as str(bytes).
    if gender not in ("neutral", "male", "female"):
        raise archive.error(f"'gender' is {gender!r}. Choose a model with --set gender=neutral, male or female.")
    return source.model_copy(update={"gender": gender})
