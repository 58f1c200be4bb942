"""A loop of built-in gestures, for demonstrations and tests.

The hands are those of a person who faces +x with z up: upright, palms forward, one each side of the origin.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from hand_retarget.core.errors import check_choice
from hand_retarget.core.transforms import Array
from hand_retarget.human.model import rotation_matrices
from hand_retarget.human.parametric import keypoint_rows
from hand_retarget.human.skeleton import DIRECTIONS, PALM_NORMAL, POSE_ROWS, SPREAD_RAD, built_in_hand


class _Digit(NamedTuple):
    """A digit's pose in degrees: its heading toward the thumb, each joint's bend from the base, and its roll."""

    heading: float
    base: float
    middle: float
    end: float
    roll: float = 0.0


_Fingers = tuple[_Digit, ...]


class _Gesture(NamedTuple):
    """A pose, the time to reach it and the time to hold it. The wrist turns about x, y and z."""

    name: str
    thumb: _Digit
    fingers: _Fingers
    move_s: float = 0.5
    hold_s: float = 0.5
    wrist_deg: tuple[float, float, float] = (0.0, 0.0, 0.0)


_STRAIGHT = tuple(_Digit(heading, 3, 4, 2) for heading in (6, -4, -13, -25))
_RELAXED = tuple(_Digit(heading, 12, 14, 8) for heading in (4, -4, -11, -20))
_CURLED = (_Digit(-3, 80, 100, 60), _Digit(-4, 85, 100, 60), _Digit(-8, 85, 100, 60, -3), _Digit(-14, 80, 100, 60, -12))

_THUMB_OUT = _Digit(52, 10, 2, 0, 55)
_THUMB_UP = _Digit(68, 8, -5, -12, 55)
_THUMB_READY = _Digit(38, 40, 8, 8, 75)
_THUMB_ASIDE = _Digit(36, 36, 10, 15, 75)
_THUMB_OVER_FINGERS = _Digit(22, 41, 33, 55, 95)


def _count(straight: int) -> _Fingers:
    """Return the fingers of a hand that shows a number, counted from the index finger."""
    return _STRAIGHT[:straight] + _CURLED[straight:]


def _relaxed_but(finger: int, bent: _Digit) -> _Fingers:
    fingers = list(_RELAXED)
    fingers[finger] = bent
    return tuple(fingers)


_RELEASE = _Gesture("release", _THUMB_READY, _RELAXED, move_s=0.4, hold_s=0.0)

_LOOP = (
    _Gesture("open", _THUMB_OUT, _STRAIGHT, hold_s=0.7),
    _Gesture("fist", _THUMB_ASIDE, _CURLED, move_s=0.6, hold_s=0.0),
    _Gesture("fist", _THUMB_OVER_FINGERS, _CURLED, move_s=0.3, hold_s=0.7),
    _Gesture("thumbs up", _THUMB_ASIDE, _CURLED, move_s=0.3, hold_s=0.0),
    _Gesture("thumbs up", _THUMB_UP, _CURLED, move_s=0.7, hold_s=0.7, wrist_deg=(55, 0, 0)),
    _Gesture("point", _THUMB_ASIDE, _count(1), move_s=0.7, hold_s=0.0),
    _Gesture("point", _THUMB_OVER_FINGERS, _count(1), move_s=0.4, hold_s=0.7, wrist_deg=(0, 15, 0)),
    _Gesture("two", _THUMB_OUT, _count(1), move_s=0.6, hold_s=0.4),
    _Gesture("three", _THUMB_OUT, _count(2), move_s=0.4, hold_s=0.4),
    _Gesture("four", _THUMB_OUT, _count(3), move_s=0.4, hold_s=0.4),
    _Gesture("five", _THUMB_OUT, _STRAIGHT, move_s=0.4, hold_s=0.4),
    _Gesture(
        "pinch",
        _Digit(19, 33, 15, 20, 79),
        _relaxed_but(0, _Digit(2, 46, 47, 26)),
        move_s=0.8,
        hold_s=1.0,
        wrist_deg=(0, 0, -55),
    ),
    _RELEASE._replace(wrist_deg=(0, 0, -30)),
    _Gesture("thumb to middle", _Digit(6, 32, 18, 22, 86), _relaxed_but(1, _Digit(-4, 52, 47, 24))),
    _RELEASE,
    _Gesture("thumb to ring", _Digit(-4, 37, 23, 22, 89), _relaxed_but(2, _Digit(-8, 49, 49, 24, -10))),
    _RELEASE,
    _Gesture("thumb to little", _Digit(-15, 37, 28, 27, 94), _relaxed_but(3, _Digit(-10, 56, 37, 24, -25))),
    _RELEASE,
    _Gesture("wave", _THUMB_OUT, _STRAIGHT, hold_s=0.0, wrist_deg=(18, 0, 0)),
    _Gesture("wave", _THUMB_OUT, _STRAIGHT, move_s=0.6, hold_s=0.0, wrist_deg=(-12, 0, 0)),
)

# Time zero is the start of the first gesture's hold, so that the loop begins with a still, open hand.
_ENDS_S = np.cumsum([gesture.move_s + gesture.hold_s for gesture in _LOOP])
GESTURES_DURATION_S = round(float(_ENDS_S[-1]), 6)

_ANGLES_RAD = np.radians([[gesture.thumb, *gesture.fingers] for gesture in _LOOP])
_WRISTS_RAD = np.radians([gesture.wrist_deg for gesture in _LOOP])
_BEND_AXES = np.cross(DIRECTIONS, PALM_NORMAL)
_BEND_AXES /= np.linalg.norm(_BEND_AXES, axis=1, keepdims=True)
_UPRIGHT = Rotation.from_matrix([[0, -1, 0], [0, 0, 1], [-1, 0, 0]])  # MANO's rest pose to fingers up, palm forward
_KEYPOINTS = keypoint_rows(wrist=0, first_finger_joint=1, first_tip=16)
_RIGHT_WRIST_M = (0.0, -0.15, 0.0)
_MIRRORS = {"left": (1.0, -1.0, 1.0), "right": (1.0, 1.0, 1.0)}


def gesture_keypoints(t_s: float, side: str) -> Array:
    """Play a loop of built-in gestures, for testing without a tracker.

    The person faces +x with z up, and holds each hand upright, 15 cm to its side of the origin.

    Args:
        t_s: Any time in seconds. The loop begins with a still, open hand.
        side: `left` or `right`.

    Returns:
        (21, 3) keypoints in metres.

    Raises:
        RetargetError: The side is unknown.
    """
    check_choice("side", side, _MIRRORS)
    pose = gesture_pose(t_s)
    rotations = rotation_matrices(np.concatenate([pose["global_orient"], pose["hand_pose"]]))
    right = built_in_hand("right").posed(rotations, betas=np.empty(0), dmpls=np.empty(0))[_KEYPOINTS]
    return (right - right[0] + pose["wrist"]) * _MIRRORS[side]


def held_keypoints(name: str, side: str) -> Array:
    """Return the keypoints of a gesture as it is held."""
    last = max(place for place, gesture in enumerate(_LOOP) if gesture.name == name)
    return gesture_keypoints(_ENDS_S[last] - _LOOP[0].move_s - 1e-6, side)


def gesture_pose(t_s: float) -> dict[str, Array]:
    """Return the right hand's MANO pose at any time."""
    goal, share = _progress(t_s)
    angles = (1.0 - share) * _ANGLES_RAD[goal - 1] + share * _ANGLES_RAD[goal]
    wrist = Rotation.from_rotvec((1.0 - share) * _WRISTS_RAD[goal - 1] + share * _WRISTS_RAD[goal])
    return {
        "global_orient": (wrist * _UPRIGHT).as_rotvec(),
        "hand_pose": _hand_pose(angles).ravel(),
        "wrist": np.array(_RIGHT_WRIST_M),
    }


def gesture_name(t_s: float) -> str:
    """Return the name of the gesture that the hand holds or is moving to."""
    return _LOOP[_progress(t_s)[0]].name


def _progress(t_s: float) -> tuple[int, float]:
    """Return the current gesture and the share of the way to it, on a minimum-jerk curve."""
    elapsed_s = (t_s + _LOOP[0].move_s) % _ENDS_S[-1]
    goal = int(np.searchsorted(_ENDS_S[:-1], elapsed_s, side="right"))
    start_s = _ENDS_S[goal - 1] if goal else 0.0
    x = min((elapsed_s - start_s) / _LOOP[goal].move_s, 1.0)
    return goal, x**3 * (10.0 - 15.0 * x + 6.0 * x**2)


def _hand_pose(angles_rad: Array) -> Array:
    """Return MANO's (15, 3) rotation vectors from one row of `_Digit` angles for each digit."""
    heading, base, middle, end, roll = angles_rad.T[:, :, None]
    at_base = (
        Rotation.from_rotvec((SPREAD_RAD[:, None] - heading) * PALM_NORMAL)
        * Rotation.from_rotvec(base * _BEND_AXES)
        * Rotation.from_rotvec(-roll * DIRECTIONS)
    )
    pose = np.empty((15, 3))
    pose[POSE_ROWS] = np.stack([at_base.as_rotvec(), middle * _BEND_AXES, end * _BEND_AXES], axis=1)
    return pose
