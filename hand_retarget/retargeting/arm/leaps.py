"""The arms' inputs, and what to make of one that leaps.

A recentred headset leaps and stays. A tracker's glitch leaps and comes back, often slowly, and an arm that followed the
way back would end as far off as the leap was long. So after a leap the arm waits while the hand is coming back.
"""

from __future__ import annotations

import math

from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats
from hand_retarget.kernels.rotations import turn_between
from hand_retarget.kernels.vectors import Frame, frame_in, frame_of_pose, norm, set_frame, sub
from hand_retarget.retargeting.arm.pace import distance_between
from hand_retarget.retargeting.arm.records import ArmState

# No hand moves farther than LEAP_M + LEAP_M_PER_S * duration, or turns by more than the same sum in radians.
LEAP_M = 0.04
LEAP_M_PER_S = 4.0
LEAP_RAD = 0.35
LEAP_RAD_PER_S = 25.0

LONGEST_FRAME_S = 0.05
"""A longer wait earns no longer step, and excuses no longer leap."""
GLITCH_S = 0.5
"""A hand that was out of view for longer may really be elsewhere."""
PATIENCE_S = 0.5
"""A leap is for good once the hand has come no nearer for this long."""
FLIP_PATIENCE_S = 3.0
"""The patience after a turn of over a right angle, which is a palm that was taken for the back of the hand."""
BACK_M = 0.005
"""A hand that is this near where it was has come back."""
BACK_PATIENCE_S = 0.15
"""The patience for such a hand."""
NEARER_M = 0.003
"""A hand has come nearer if it has done so by this distance, or by `NEARER_SHARE` of what was left."""
NEARER_SHARE = 0.1


@kernel
def observe(state: ArmState, k: int, pose: Floats, dt: float) -> bool:
    """Take an input, and return whether it is a pose to follow. Unlatch it if it is none, or if it has leapt."""
    if not _is_pose(pose):
        state.latched[k] = 0
        state.lost_s[k] += dt
        return False
    frame = frame_of_pose(pose)
    last = frame_in(state.seen[k])
    elapsed_s = state.seen_s[k] + dt
    move_m = norm(sub(frame[3], last[3]))
    turn = norm(turn_between(last, frame))
    if move_m > LEAP_M + LEAP_M_PER_S * elapsed_s or turn > LEAP_RAD + LEAP_RAD_PER_S * elapsed_s:
        state.latched[k] = 0
        if state.lost_s[k] < GLITCH_S:
            _begin_waiting(state, k, last, FLIP_PATIENCE_S if turn > math.pi / 2.0 else PATIENCE_S)
    is_repeated = move_m == 0.0 and turn < 1e-9  # A slow tracker's pose is given again and again.
    state.seen_s[k] = min(elapsed_s, LONGEST_FRAME_S) if is_repeated else 0.0
    state.lost_s[k] = 0.0
    set_frame(state.seen[k], frame)
    if state.patience_s[k] > 0.0 and _has_settled(state, k, frame, dt):
        state.patience_s[k] = 0.0
    return bool(state.patience_s[k] == 0.0)


@kernel
def _is_pose(pose: Floats) -> bool:
    """Return whether an input has a position that is not huge, and a quaternion. NaN fails every comparison."""
    squares = pose[3] * pose[3] + pose[4] * pose[4] + pose[5] * pose[5] + pose[6] * pose[6]
    return bool(1e-6 < squares < math.inf and abs(pose[0]) + abs(pose[1]) + abs(pose[2]) < 1e6)


@kernel
def _begin_waiting(state: ArmState, k: int, before: Frame, patience_s: float) -> None:
    """Wait for an input to come back. After a second leap, it is still expected where it was before the first."""
    if state.patience_s[k] == 0.0:
        set_frame(state.before_leap[k], before)
    state.nearest_m[k] = math.inf
    state.patience_s[k] = max(state.patience_s[k], patience_s)


@kernel
def _has_settled(state: ArmState, k: int, frame: Frame, dt: float) -> bool:
    """Return whether an input that leapt has stopped coming back."""
    distance_m = distance_between(frame_in(state.before_leap[k]), frame)
    state.waited_s[k] += dt
    if distance_m < max(state.nearest_m[k] - NEARER_M, state.nearest_m[k] * (1.0 - NEARER_SHARE)):
        state.nearest_m[k] = distance_m
        state.waited_s[k] = 0.0
        if distance_m < LEAP_M:
            state.patience_s[k] = BACK_PATIENCE_S if distance_m < BACK_M else PATIENCE_S
    return state.waited_s[k] > state.patience_s[k]
