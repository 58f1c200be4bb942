"""A low-pass filter that adapts to speed, and the fade from a held pose to the live one after lost tracking."""

from __future__ import annotations

import math

from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats
from hand_retarget.kernels.vectors import clip, compose, frame_in, frame_of_pose, lerp, set_pose, smoothstep
from hand_retarget.retargeting.hand.records import (
    JAWS,
    JOINTS_OUT,
    POSE_SIZE,
    POSITION,
    QUATERNION,
    TELEOP,
    Plan,
    State,
)
from hand_retarget.retargeting.settings import Settings

PINCH_SMOOTHING = 0.25
"""The fraction of the filter's time constant that remains in a closed pinch, whose target has no noise."""
MOST_BEHIND = 0.07
"""The largest lag, as a fraction of a joint's range. Without it, bad input would cause half a second of lag."""
NOISE_WINDOW_S = 0.5
"""The time constant of the noise estimate."""
FIRST_NOISE = 0.002
"""The initial noise estimate, as a fraction of a joint's range. It lies between a glove's and a webcam's."""
FIRST_FADE_S = 0.01
"""The most time that a fade's first frame counts for, because the robot stood still while it waited."""
BURST_FROM = 5
"""A *burst* is at least this many bad frames in a row."""
BURST_TO = 15
"""More bad frames than this are lost tracking, and no burst."""
BURST_FRAME_S = 0.045
"""After a burst, each frame of the fade counts for at least this long, to catch up. A finger then steps by 0.14 rad."""
BASE_TRAVEL_M = 0.15
"""A move of the palm by this much counts as a joint's whole range."""
BASE_TRAVEL_QUATERNION = 0.7
"""So does this change of its quaternion, which is a turn of about 80 degrees."""


@kernel
def _distance(a: Floats, b: Floats, start: int, stop: int) -> float:
    """Return the distance between two poses, in their entries from `start` up to `stop`."""
    squares = 0.0
    for i in range(start, stop):
        squares += (a[i] - b[i]) ** 2
    return math.sqrt(squares)


@kernel
def _follow_noise(plan: Plan, state: State, dt: float) -> None:
    """Estimate the tracker's noise: the error of a constant-velocity prediction, as a fraction of joint range.

    Each frame changes the estimate by a bounded ratio, so it behaves as a median, and bursts of motion barely count.
    """
    miss = 1e-5
    for i in range(plan.motors):
        miss += abs((state.wanted[i] - state.previous[i]) / plan.travel[i] - state.last_speed[i] * dt) / plan.motors
    state.noise *= 1.0 + dt / (dt + NOISE_WINDOW_S) * (miss - state.noise) / (miss + state.noise)


@kernel
def _smooth_group(
    settings: Settings, state: State, start: int, stop: int, travel: float, share: float, dt: float
) -> None:
    """Low-pass part of the pose with the time constant share * smoothing_s / (1 + (speed / threshold)^2).

    This is the One Euro filter with three changes. The square lets noise barely open the filter, and motion fully. The
    threshold rises with the noise, so a webcam gets more smoothing than a glove from the same settings. And there are
    two stages of half the time constant, which lag as much as one and pass far less jitter.
    """
    squares = 0.0
    for i in range(start, stop):
        state.last_speed[i] = (state.wanted[i] - state.previous[i]) / (dt * travel)
        state.speed[i] = lerp(state.speed[i], state.last_speed[i], dt / (dt + settings.speed_window_s))
        state.previous[i] = state.wanted[i]
        squares += state.speed[i] ** 2
    threshold = settings.smoothing_speed_per_s + settings.noise_gain_per_s * state.noise
    constant_s = share * settings.smoothing_s / (1.0 + squares / threshold**2)
    gain = dt / (dt + 0.5 * constant_s)
    for i in range(start, stop):
        state.half_smooth[i] = lerp(state.half_smooth[i], state.wanted[i], gain)
        state.smooth[i] = lerp(state.smooth[i], state.half_smooth[i], gain)


@kernel
def _smooth(plan: Plan, state: State, dt: float) -> None:
    """Low-pass filter `state.wanted` into `state.smooth`."""
    _follow_noise(plan, state, dt)
    for i in range(plan.motors):
        share = lerp(1.0, PINCH_SMOOTHING, smoothstep(state.pinching[i], 0.9, 1.0))
        _smooth_group(plan.settings, state, i, i + 1, plan.travel[i], share, dt)
        most = MOST_BEHIND * abs(plan.travel[i])
        state.smooth[i] = clip(state.smooth[i], state.wanted[i] - most, state.wanted[i] + most)
    _smooth_group(plan.settings, state, POSITION, QUATERNION, BASE_TRAVEL_M, 1.0, dt)
    _smooth_group(plan.settings, state, QUATERNION, POSE_SIZE, BASE_TRAVEL_QUATERNION, 1.0, dt)


@kernel
def _restart_smoothing(state: State) -> None:
    """Restart the filter at the wanted pose, with zero speed."""
    for i in range(POSE_SIZE):
        state.smooth[i] = state.wanted[i]
        state.half_smooth[i] = state.wanted[i]
        state.previous[i] = state.wanted[i]
        state.speed[i] = 0.0
        state.last_speed[i] = 0.0


@kernel
def _start_fade(plan: Plan, state: State, dt: float) -> None:
    """Begin to fade from the last output, over a time in proportion to the largest distance to cover."""
    for i in range(POSE_SIZE):
        has_no_pose_yet = i >= POSITION and not state.tracked  # The joints start open, but the palm starts nowhere.
        state.held[i] = state.smooth[i] if has_no_pose_yet else state.pose[i]
    way = max(
        _distance(state.held, state.smooth, POSITION, QUATERNION) / BASE_TRAVEL_M,
        _distance(state.held, state.smooth, QUATERNION, POSE_SIZE) / BASE_TRAVEL_QUATERNION,
    )
    for i in range(plan.motors):
        way = max(way, abs((state.smooth[i] - state.held[i]) / plan.travel[i]))
    state.fade_s = min(way, 1.0) * plan.settings.recovery_s
    if state.tracked and BURST_FROM <= state.refused <= BURST_TO:
        state.fade_s *= min(dt / BURST_FRAME_S, 1.0)
    state.fade = 0.0


@kernel
def filter_pose(plan: Plan, state: State, dt: float) -> None:
    """Smooth and fade `state.wanted` into `state.pose`. In `teleop` mode its joints go to the collision solve first."""
    is_smoothed = plan.mode in (TELEOP, JAWS)
    if is_smoothed and state.tracked and not state.holding:
        _smooth(plan, state, dt)
    else:
        _restart_smoothing(state)
    if state.holding:
        _start_fade(plan, state, dt)
        dt = min(dt, FIRST_FADE_S)
    state.tracked = 1
    state.holding = 0
    state.refused = 0
    state.fade = min(state.fade + dt / max(state.fade_s, 1e-9), 1.0)
    for i in range(POSITION, POSE_SIZE):
        state.pose[i] = lerp(state.smooth[i], state.held[i], 1.0 - state.fade)
    for i in range(plan.motors):
        faded = lerp(state.smooth[i], state.held[i], 1.0 - state.fade)
        state.clear.posture[i] = clip(faded, plan.tree.lower[i], plan.tree.upper[i])
        if plan.mode != TELEOP:
            state.pose[i] = state.clear.posture[i]


@kernel
def write_output(plan: Plan, state: State) -> None:
    """Fill `state.output` with the base's pose and every joint, mimic joints included."""
    tree = plan.tree
    world_from_palm = frame_of_pose(state.pose[POSITION:])
    set_pose(state.output, 0, compose(world_from_palm, frame_in(plan.palm_from_root)), state.output)
    for joint, body in enumerate(range(tree.root + 1, tree.bodies)):
        state.output[JOINTS_OUT + joint] = tree.multiplier[body] * state.pose[tree.driver[body]] + tree.offset[body]
