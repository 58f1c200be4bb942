"""Smoothing that adapts to speed, and the fade from a held pose back to the live one."""

from __future__ import annotations

import math

from hand_retarget.kernels.jit import Floats, Record, kernel
from hand_retarget.kernels.vectors import clip, lerp, smoothstep
from hand_retarget.retargeting.hand.records import POSE_SIZE, POSITION, QUATERNION

PINCH_SMOOTHING = 0.25
"""The share of smoothing left in a closed pinch, whose goal is free of noise and should be met at once."""
MOST_BEHIND = 0.07
"""A share of travel. Garbage makes the tracker seem noisy, and the filter would then trail for half a second."""
NOISE_WINDOW_S = 0.5
FIRST_NOISE = 0.002
"""A share of travel, between a glove's and a webcam's."""
FIRST_FADE_S = 0.01
"""The most that a fade's first frame counts for, since the hand stood still while it waited."""
BURST_FROM, BURST_TO, BURST_FRAME_S = 5, 15, 0.04
"""After so many bad frames the operator has moved on, and each frame of the fade counts for at least this long."""
BASE_TRAVEL_M, BASE_TRAVEL_QUATERNION = 0.15, 0.7
"""The moves of the base that count as a joint's full travel; the second is a turn of about 80 degrees."""


@kernel
def _distance(a: Floats, b: Floats, start: int, stop: int) -> float:
    squares = 0.0
    for i in range(start, stop):
        squares += (a[i] - b[i]) ** 2
    return math.sqrt(squares)


@kernel
def _follow_noise(plan: Record, state: Record, dt: float) -> None:
    """Track the tracker's noise: how far joints land from where their last speed would take them, as a share of travel.

    Each frame pulls the estimate by a bounded ratio, so it behaves as a median, and bursts of motion barely count.
    """
    miss = 1e-5
    for i in range(plan.motors):
        miss += abs((state.wanted[i] - state.previous[i]) / plan.travel[i] - state.last_speed[i] * dt) / plan.motors
    state.noise *= 1.0 + dt / (dt + NOISE_WINDOW_S) * (miss - state.noise) / (miss + state.noise)


@kernel
def _smooth_group(
    settings: Record, state: Record, start: int, stop: int, travel: float, share: float, dt: float
) -> None:
    """Low-pass part of the pose with the time constant share * smoothing_s / (1 + (speed / threshold)^2).

    This is the One Euro filter with two changes. The square lets noise barely open the filter, and motion fully. The
    threshold rises with the noise, so a webcam gets more smoothing than a glove from the same settings.
    """
    squares = 0.0
    for i in range(start, stop):
        state.last_speed[i] = (state.wanted[i] - state.previous[i]) / (dt * travel)
        state.speed[i] = lerp(state.speed[i], state.last_speed[i], dt / (dt + settings.speed_window_s))
        state.previous[i] = state.wanted[i]
        squares += state.speed[i] ** 2
    threshold = settings.smoothing_speed_per_s + settings.noise_gain_per_s * state.noise
    constant_s = share * settings.smoothing_s / (1.0 + squares / threshold**2)
    for i in range(start, stop):
        state.smooth[i] = lerp(state.smooth[i], state.wanted[i], dt / (dt + constant_s))


@kernel
def smooth(plan: Record, state: Record, dt: float) -> None:
    """Move the smooth pose toward the wanted one."""
    _follow_noise(plan, state, dt)
    for i in range(plan.motors):
        share = lerp(1.0, PINCH_SMOOTHING, smoothstep(state.pinching[i], 0.9, 1.0))
        _smooth_group(plan.settings, state, i, i + 1, plan.travel[i], share, dt)
        most = MOST_BEHIND * abs(plan.travel[i])
        state.smooth[i] = clip(state.smooth[i], state.wanted[i] - most, state.wanted[i] + most)
    _smooth_group(plan.settings, state, POSITION, QUATERNION, BASE_TRAVEL_M, 1.0, dt)
    _smooth_group(plan.settings, state, QUATERNION, POSE_SIZE, BASE_TRAVEL_QUATERNION, 1.0, dt)


@kernel
def restart_smoothing(state: Record) -> None:
    """Take the wanted pose as it is, at rest."""
    for i in range(POSE_SIZE):
        state.smooth[i] = state.previous[i] = state.wanted[i]
        state.speed[i] = state.last_speed[i] = 0.0


@kernel
def start_fade(plan: Record, state: Record, dt: float) -> None:
    """Begin to fade from the pose last given out, for a time in proportion to the longest way to go."""
    for i in range(POSE_SIZE):
        state.held[i] = state.smooth[i] if i >= POSITION and not state.tracked else state.pose[i]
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
def faded(state: Record, i: int) -> float:
    """Return one value of the pose, between held and live."""
    return lerp(state.smooth[i], state.held[i], 1.0 - state.fade)
