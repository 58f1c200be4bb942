"""Decide whether a frame can be trusted. Each check returns a status code."""

from __future__ import annotations

import math

from hand_retarget.core.status import (
    ALL_ZEROS,
    BACKWARD_STAMP,
    BENT_BACKWARD,
    COLLAPSED,
    MISSHAPEN,
    NOT_FINITE,
    OK,
    WRIST_JUMP,
    WRONG_SIDE,
    WRONG_UNITS,
)
from hand_retarget.human.hand_features import bone, knuckles_centre
from hand_retarget.human.keypoints import BASES, KEYPOINT_COUNT, WRIST
from hand_retarget.kernels.jit import Floats, Record, kernel
from hand_retarget.kernels.vectors import clip, norm, row, set_row, smoothstep, sub

SMALLEST_HAND, LARGEST_HAND = 0.35, 2.5
"""Over an average hand."""
SMALLEST_PALM_M, LARGEST_PALM_M, SHORTEST_BONE_M, LONGEST_BONE_M = 0.015, 0.2, 0.001, 0.12
"""For an average hand."""
STRAYS_TO_RESTART = 5
MOST_BONE_CHANGE, MISFITS_TO_RESTART = 0.35, 12
"""Of the bones' whole length, from one frame to the next; and the frames after which it is another hand."""
WRIST_NOISE_M, WRIST_SPEED_GAIN_M_PER_S = 0.1, 4.0
"""How far a tracker may misplace the wrist, and how much faster than in the last frame the wrist may move."""
VOTE_S = 0.5
"""Of clear evidence decide the side."""
FRAME_S = 1.0 / 30.0
"""What a frame counts for after a break, and the most that it counts for in the vote."""
TELLING_CURL_RAD, IMPOSSIBLE_CURL_RAD = math.radians(12.0), math.radians(45.0)
TELLING_THUMB_M, CLEAR_THUMB_M = 0.005, 0.014


@kernel
def time_step(timeout_s: float, state: Record, t: float) -> float:
    """Return the time since the last frame. A break in the stream counts as one frame, and as lost tracking.

    A stream that is always slower than the timeout is not broken: the patience doubles until it suffices.
    """
    dt, patience_s = t - state.last_t, max(timeout_s, state.patience_s)
    if dt > 0.0 and state.tracked:
        state.patience_s = min(3.0 * dt, 2.0 * patience_s)
    if 0.0 < dt <= patience_s:
        return float(dt)
    state.holding |= state.tracked
    return FRAME_S


@kernel
def check_stamp(state: Record, t: float) -> int:
    """Refuse a stamp that is not later than the last, until several in order show that the clock has restarted."""
    if not math.isfinite(t):
        return NOT_FINITE
    if t <= state.last_t:
        state.strays = state.strays + 1 if t > state.stray_t else 1
        state.stray_t = t
        if state.strays < STRAYS_TO_RESTART:
            return BACKWARD_STAMP
    state.last_t, state.strays = t, 0
    return OK


@kernel
def check_numbers(keypoints: Floats) -> int:
    total = 0.0
    for i in range(KEYPOINT_COUNT):
        total += abs(keypoints[i, 0]) + abs(keypoints[i, 1]) + abs(keypoints[i, 2])
    if not math.isfinite(total):
        return NOT_FINITE
    return OK if total > 0.0 else ALL_ZEROS


@kernel
def check_shape(human: Record) -> int:
    """Refuse what has not the size and proportions of a hand."""
    if not human.hand_size <= LARGEST_HAND:
        return WRONG_UNITS
    points = human.points
    length, width = knuckles_centre(points)[2], abs(points[BASES[1], 1] - points[BASES[4], 1])
    if human.hand_size < SMALLEST_HAND or min(length, width) < SMALLEST_PALM_M * human.hand_size:
        return COLLAPSED
    if max(length, width) > LARGEST_PALM_M * human.hand_size:
        return COLLAPSED
    for base in BASES:
        for i in range(base, base + 3):
            if not SHORTEST_BONE_M * human.hand_size < norm(bone(points, i)) < LONGEST_BONE_M * human.hand_size:
                return COLLAPSED
    return OK


@kernel
def check_bones(state: Record) -> int:
    """Refuse a frame whose bones are unlike the last good one's, as a confused tracker's are."""
    change, length = 0.0, 0.0
    for i in range(1, KEYPOINT_COUNT - 1):
        if i % 4:
            change += abs(norm(bone(state.human.points, i)) - state.bones[i])
            length += state.bones[i]
    if length > 0.0 and change > MOST_BONE_CHANGE * length and state.misfits < MISFITS_TO_RESTART:
        state.misfits += 1
        return MISSHAPEN
    state.misfits = 0
    for i in range(1, KEYPOINT_COUNT - 1):
        state.bones[i] = norm(bone(state.human.points, i))
    return OK


@kernel
def wrist_reach_m(speed_m_per_s: float, elapsed_s: float) -> float:
    """Return how far a wrist that moved at this speed can have gone since."""
    return WRIST_NOISE_M + (speed_m_per_s + WRIST_SPEED_GAIN_M_PER_S) * elapsed_s


@kernel
def check_wrist(state: Record, t: float) -> int:
    """Refuse a wrist that has leapt, until enough time has passed for it to have moved there."""
    wrist, elapsed_s, speed = row(state.keypoints, WRIST), t - state.wrist_t, 0.0
    if elapsed_s > 0.0:  # Otherwise this is the first frame, or the tracker has restarted.
        distance_m = norm(sub(wrist, row(state.wrist, 0)))
        if distance_m > wrist_reach_m(state.wrist_speed, elapsed_s):
            return WRIST_JUMP
        speed = max(distance_m - WRIST_NOISE_M, 0.0) / elapsed_s
    set_row(state.wrist, 0, wrist)
    state.wrist_t, state.wrist_speed = t, speed
    return OK


@kernel
def side_evidence(human: Record) -> float:
    """Fingers bend toward the palm and the thumb is rooted before it; the other hand's seem behind, and count negative.

    The fingers count double. A hand flat in one plane is its own mirror image, and gives none.
    """
    curl = human.outer_curl
    thumb_m = 0.5 * (human.points[BASES[0], 0] + human.points[BASES[0] + 1, 0]) / human.hand_size
    evidence = math.copysign(smoothstep(abs(curl), TELLING_CURL_RAD, IMPOSSIBLE_CURL_RAD), curl)
    return evidence + math.copysign(0.5 * smoothstep(abs(thumb_m), TELLING_THUMB_M, CLEAR_THUMB_M), thumb_m)


@kernel
def check_side(state: Record, dt: float) -> int:
    """Vote on the side."""
    evidence = side_evidence(state.human)
    state.side_vote = clip(state.side_vote - evidence * min(dt, FRAME_S) / VOTE_S, 0.0, 1.0)
    if state.side_vote >= 1.0:
        state.wrong_side = 1
    elif state.side_vote <= 0.5:
        state.wrong_side = 0
    if state.wrong_side:
        return WRONG_SIDE
    return BENT_BACKWARD if state.human.outer_curl < -IMPOSSIBLE_CURL_RAD else OK
