"""Decide whether a frame can be trusted. Each check returns a status code."""

from __future__ import annotations

import math
from typing import Annotated

from hand_retarget.core import status
from hand_retarget.human.hand_features import Human, bone, knuckles_centre, measure
from hand_retarget.human.keypoints import BASES, KEYPOINT_COUNT, WRIST
from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats, Record, Time
from hand_retarget.kernels.vectors import clip, norm, row, set_row, smoothstep, sub

# The accepted hand sizes, relative to an average hand.
SMALLEST_HAND = 0.35
LARGEST_HAND = 2.5

# The accepted dimensions, for a hand of average size.
SMALLEST_PALM_M = 0.015
LARGEST_PALM_M = 0.2
SHORTEST_BONE_M = 0.001
LONGEST_BONE_M = 0.12

STRAYS_TO_RESTART = 5
"""This many early stamps in a row, each later than the last, show that the clock has restarted."""
MOST_BONE_CHANGE = 0.35
"""The largest change in bone lengths from one frame to the next, as a fraction of their sum."""
MISFITS_TO_RESTART = 12
"""After this many refusals in a row, a new shape is accepted."""
WRIST_NOISE_M = 0.1
"""How far a tracker may misplace the wrist."""
WRIST_SPEED_GAIN_M_PER_S = 4.0
"""How much faster than in the last frame the wrist may move."""
VOTE_S = 0.5
"""This many seconds of clear evidence decide that the input is of the other hand."""
FRAME_S = 1.0 / 30.0
"""The duration assumed for a frame after a gap, and the most that one frame counts for in the vote on the side."""
TELLING_CURL_RAD = math.radians(12.0)
"""The fingers' curl begins to show the side at this angle."""
IMPOSSIBLE_CURL_RAD = math.radians(45.0)
"""No fingers bend backward by this much."""
TELLING_THUMB_M = 0.005
"""The thumb's base begins to show the side at this distance from the palm's plane."""
CLEAR_THUMB_M = 0.014
"""At this distance it counts in full."""


class StampHistory(Record):
    """What the time stamp check remembers, for a hand or a body."""

    last_t: Time
    stray_t: Time  # The last stamp that was refused.
    strays: int  # How many refused stamps in a row have been increasing.


class CheckedHand(StampHistory):
    """A hand's current frame, and what the checks remember of earlier ones."""

    keypoints: Annotated[Floats, KEYPOINT_COUNT, 3]
    human: Human
    tracked: int  # Whether any frame has been used yet.
    holding: int  # Whether tracking is lost, so that the robot holds its last pose.
    patience_s: float  # The longest gap between frames that is not yet lost tracking.
    side_vote: float  # It rises from 0 to 1 while the input looks like the other hand.
    wrong_side: int
    bones: Annotated[Floats, KEYPOINT_COUNT]  # The length of the bone that starts at each point, in the last frame.
    misfits: int  # How many frames in a row had other bones.
    wrist: Annotated[Floats, 1, 3]  # The wrist's last accepted position.
    wrist_t: Time  # Its time.
    wrist_speed: float  # Its speed, in metres a second.


@kernel
def time_step(timeout_s: float, state: CheckedHand, t: Time) -> float:
    """Return the time since the last frame. A gap in the stream counts as one frame, and as lost tracking.

    For a stream that is always slower than the timeout, the allowed gap (`patience_s`) doubles until it is enough.
    """
    dt = float(t - state.last_t)
    patience_s = max(timeout_s, state.patience_s)
    if dt > 0.0 and state.tracked:
        state.patience_s = min(3.0 * dt, 2.0 * patience_s)
    if 0.0 < dt <= patience_s:
        return dt
    state.holding |= state.tracked
    return FRAME_S


@kernel
def check_stamp(state: StampHistory, t: Time) -> int:
    """Refuse a stamp that is not later than the last, until several increasing ones show that the clock restarted."""
    if not math.isfinite(t):
        return status.NOT_FINITE
    if t <= state.last_t:
        state.strays = state.strays + 1 if t > state.stray_t else 1
        state.stray_t = t
        if state.strays < STRAYS_TO_RESTART:
            return status.BACKWARD_STAMP
    state.last_t = t
    state.strays = 0
    return status.OK


@kernel
def check_numbers(keypoints: Floats) -> int:
    """Refuse keypoints that are not finite, or are all zero."""
    total = 0.0
    for i in range(KEYPOINT_COUNT):
        total += abs(keypoints[i, 0]) + abs(keypoints[i, 1]) + abs(keypoints[i, 2])
    if not math.isfinite(total):
        return status.NOT_FINITE
    return status.OK if total > 0.0 else status.ALL_ZEROS


@kernel
def check_shape(human: Human) -> int:
    """Refuse keypoints that do not have the size and proportions of a hand."""
    if not human.hand_size <= LARGEST_HAND:
        return status.WRONG_UNITS
    points = human.points
    length = knuckles_centre(points)[2]
    width = abs(points[BASES[1], 1] - points[BASES[4], 1])
    if human.hand_size < SMALLEST_HAND or min(length, width) < SMALLEST_PALM_M * human.hand_size:
        return status.COLLAPSED
    if max(length, width) > LARGEST_PALM_M * human.hand_size:
        return status.COLLAPSED
    for base in BASES:
        for i in range(base, base + 3):
            if not SHORTEST_BONE_M * human.hand_size < norm(bone(points, i)) < LONGEST_BONE_M * human.hand_size:
                return status.COLLAPSED
    return status.OK


@kernel
def check_bones(state: CheckedHand) -> int:
    """Refuse a frame whose bone lengths differ much from the last good frame's, as when a tracker is confused."""
    change = 0.0
    length = 0.0
    for i in range(1, KEYPOINT_COUNT - 1):
        if i % 4 != 0:  # No bone starts at a tip.
            change += abs(norm(bone(state.human.points, i)) - state.bones[i])
            length += state.bones[i]
    if length > 0.0 and change > MOST_BONE_CHANGE * length and state.misfits < MISFITS_TO_RESTART:
        state.misfits += 1
        return status.MISSHAPEN
    state.misfits = 0
    for i in range(1, KEYPOINT_COUNT - 1):
        state.bones[i] = norm(bone(state.human.points, i))
    return status.OK


@kernel
def wrist_reach_m(speed_m_per_s: float, elapsed_s: float) -> float:
    """Return how far a wrist that moved at this speed can have gone since."""
    return WRIST_NOISE_M + (speed_m_per_s + WRIST_SPEED_GAIN_M_PER_S) * elapsed_s


@kernel
def wrist_speed(distance_m: float, elapsed_s: float) -> float:
    """Return a wrist's speed. Frames that arrive in a burst count as a usual frame apart."""
    return distance_m / max(elapsed_s, FRAME_S)


@kernel
def check_wrist(state: CheckedHand, t: Time) -> int:
    """Refuse a wrist that has jumped, until enough time has passed for it to have moved there."""
    wrist = row(state.keypoints, WRIST)
    elapsed_s = float(t - state.wrist_t)
    speed = 0.0
    if elapsed_s > 0.0:  # Otherwise this is the first frame, or the tracker has restarted.
        distance_m = norm(sub(wrist, row(state.wrist, 0)))
        if distance_m > wrist_reach_m(state.wrist_speed, elapsed_s):
            return status.WRIST_JUMP
        speed = wrist_speed(distance_m, elapsed_s)
    set_row(state.wrist, 0, wrist)
    state.wrist_t = t
    state.wrist_speed = speed
    return status.OK


@kernel
def side_evidence(human: Human) -> float:
    """Return a score that is positive if the hand is of the expected side, and negative if it is of the other.

    Fingers bend toward the palm, and the thumb starts in front of it; in the other hand both seem reversed. The fingers
    count double. A perfectly flat hand is its own mirror image, and scores zero.
    """
    curl = human.outer_curl
    thumb_m = 0.5 * (human.points[BASES[0], 0] + human.points[BASES[0] + 1, 0]) / human.hand_size
    evidence = math.copysign(smoothstep(abs(curl), TELLING_CURL_RAD, IMPOSSIBLE_CURL_RAD), curl)
    return evidence + math.copysign(0.5 * smoothstep(abs(thumb_m), TELLING_THUMB_M, CLEAR_THUMB_M), thumb_m)


@kernel
def check_side(state: CheckedHand, dt: float) -> int:
    """Refuse the wrong hand, by a running vote with hysteresis, and fingers that are bent far backward."""
    evidence = side_evidence(state.human)
    state.side_vote = clip(state.side_vote - evidence * min(dt, FRAME_S) / VOTE_S, 0.0, 1.0)
    if state.side_vote >= 1.0:
        state.wrong_side = 1
    elif state.side_vote <= 0.5:
        state.wrong_side = 0
    if state.wrong_side:
        return status.WRONG_SIDE
    return status.BENT_BACKWARD if state.human.outer_curl < -IMPOSSIBLE_CURL_RAD else status.OK


@kernel
def check_frame(state: CheckedHand, handedness: float, t: Time, dt: float) -> int:
    """Measure `state.keypoints` and run every check in turn. Return the first failure, or OK."""
    code = check_stamp(state, t)
    if code == status.OK:
        code = check_numbers(state.keypoints)
    if code == status.OK:
        measure(state.keypoints, handedness, state.human)
        code = check_shape(state.human)
    if code == status.OK:
        code = check_bones(state)
    if code == status.OK:
        code = check_wrist(state, t)
    if code == status.OK:
        code = check_side(state, dt)
    return code
