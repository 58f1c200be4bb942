"""The gate `hardware`: a real hand must have done what the retargeter asked of it.

Three signals are compared. The *target* is what the retargeter asked for, the *command* is what the driver sent, and
the *measurement* is where the hand's joints were. A halted driver shows between the first two, and a faulty hand
between the last two. All three are expressed as travel in the closing direction.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from hand_retarget.audit.gates.result import Demand, GateResult, judge, not_applicable, not_computed
from hand_retarget.audit.gates.scopes import for_each_hand
from hand_retarget.audit.measures.episode import MeasuredEpisode
from hand_retarget.audit.measures.lag import lag_s
from hand_retarget.audit.measures.posture import Posture
from hand_retarget.audit.measures.stretches import Clock, runs
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.transforms import Array
from hand_retarget.robot.hand.loading import RobotHand

_NOISE = 0.02
_MOVED = 0.05
"""Travel that a still joint may show, and travel that proves that a joint can move."""
_YIELDING = 4.0
"""One joint may wait this many times longer than the whole hand, since the driver lets thumb and fingers take turns."""


@for_each_hand
def gates(measured: MeasuredEpisode, posture: Posture) -> list[GateResult]:
    """Return `hardware`."""
    reports = posture.track.hardware
    hand = posture.hand
    limits = measured.limits
    if reports is None:
        return [not_applicable("hardware", "No real hand reported its joints.")]
    is_commanded = np.asarray(np.isfinite(reports.commanded).all(axis=1))
    if len(reports.t) and not is_commanded.any():
        return [judge("hardware", {}, (False, "The hand was never enabled: the driver sent it no command."))]
    if is_commanded.sum() < 2 or not np.isfinite(reports.measured).all() or not np.isfinite(reports.t).all():
        return [not_computed("hardware", "The hand's reports are too few, or are not finite.")]

    clock = Clock(reports.t)
    names = hand.model.driven_names
    scale = np.where(hand.closed < hand.opened, -1.0, 1.0) / (hand.model.upper - hand.model.lower)
    target, commanded, actual = (
        (q - hand.opened) * scale for q in (reports.target, reports.commanded, reports.measured)
    )
    commanded = np.where(is_commanded[:, None], commanded, actual)  # Until it is enabled, the hand stays where it is.
    halted_s, is_driven = _halts(clock, target, commanded, names, limits)
    silent_s = _silence_s(measured.episode.t[posture.track.tracked], reports.t)

    possible, grips = _up_to_grips(hand, commanded, actual, reports.forces_n, limits)
    possible = possible[is_commanded]
    actual = actual[is_commanded]
    clock = Clock(reports.t[is_commanded])
    period_s = float(clock.edges_s[-1]) / len(actual)
    lag = lag_s(possible, actual, period_s, limits.hardware_error)
    shift = max(0, round((lag or 0.0) / period_s))
    errors = np.abs(actual[shift:] - possible[: len(actual) - shift])
    usual = np.percentile(errors, 95, axis=0)
    stray = clock.sustained(errors.max(axis=1), np.ones(len(errors), bool), limits.hardware_stall_s)
    stray_s = reports.t[is_commanded][stray.start] - reports.t[0]
    figures = {"lag_s": lag, "error_travel": dict(zip(names, usual, strict=True)), "worst_travel": stray.value}
    return [
        judge(
            "hardware",
            figures | {"halted_s": halted_s, "silent_s": silent_s, "grips": grips},
            *is_driven,
            (silent_s <= limits.dropout_s, f"The hand sends no reports for {silent_s:.1f} s."),
            (
                usual.max() <= limits.hardware_error,
                f"{names[usual.argmax()]} is measured {usual.max():.0%} of its range from its command.",
            ),
            (
                stray.value <= limits.hardware_error or usual.max() > limits.hardware_error,
                f"{names[errors[stray.start].argmax()]} stays {stray.value:.0%} of its range from its command, "
                f"{stray_s:.1f} s into the hand's reports.",
            ),
            ((lag or 0.0) <= limits.hardware_lag_s, f"The hand is {lag or 0.0:.2f} s behind its commands."),
        )
    ]


def _halts(
    clock: Clock, target: Array, commanded: Array, names: Sequence[str], limits: Thresholds
) -> tuple[float, list[Demand]]:
    """Find commands that stand still far from their targets. A driver that only limits its speed keeps them moving."""

    def waiting(duration_s: float) -> tuple[Array, Array]:
        width = clock.frames(duration_s)
        is_whole = (np.arange(len(target)) >= width // 2) & (np.arange(len(target)) < len(target) - width // 2)
        swept = maximum_filter1d(commanded, width, axis=0) - minimum_filter1d(commanded, width, axis=0)
        return (swept < _NOISE) & is_whole[:, None], np.nan_to_num(np.abs(target - commanded))

    is_still, apart = waiting(limits.hardware_stall_s)
    is_far = minimum_filter1d(apart.max(axis=1), clock.frames(limits.hardware_stall_s)) > limits.hardware_error
    whole = clock.longest(is_still.all(axis=1) & is_far)
    halted_s = whole.value + limits.hardware_stall_s if whole.value else 0.0
    reason = (
        f"The hand is halted or not enabled for {halted_s:.1f} s, about {clock.edges_s[whole.start]:.1f} s into its "
        "reports: its commands stand still, far from the retargeter's targets."
    )
    patience_s = _YIELDING * limits.hardware_stall_s
    is_far = minimum_filter1d(apart, clock.frames(patience_s), axis=0) > limits.hardware_error
    idle = [name for name, waits in zip(names, (waiting(patience_s)[0] & is_far).T, strict=True) if waits.any()]
    return halted_s, [
        (not halted_s, reason),
        (bool(halted_s) or not idle, f"The command of {', '.join(idle)} is halted far from its target."),
    ]


def _silence_s(t: Array, reports_s: Array) -> float:
    """Return the longest time without a report, from the episode's first tracked frame to its last."""
    t = t[np.isfinite(t)]
    if len(t) == 0:
        return 0.0
    return float(np.diff(np.sort(np.r_[t.min(), np.clip(reports_s, t.min(), t.max()), t.max()])).max())


def _up_to_grips(
    hand: RobotHand, commanded: Array, actual: Array, forces_n: Array, limits: Thresholds
) -> tuple[Array, int]:
    """Return the commands, cut off where an object stopped a closing joint, and how often that happened.

    To squeeze, a motor is commanded beyond where its finger stops. If the hand reports forces, the digit must feel
    one. If it does not, the joint must at least have closed some way before it stopped.
    """
    possible = commanded.copy()
    grips = 0
    for digit in map(hand.driven_joints, range(len(hand.anatomy.fingers))):
        force_n = np.fmax.reduce(np.abs(forces_n[:, digit]), axis=1, initial=np.nan)
        for joint in digit:
            asked = commanded[:, joint]
            got = actual[:, joint]
            most_open = np.minimum.accumulate(got)
            for start, stop in runs(asked - got > _NOISE):
                stopped_at = got[start:stop].max()
                blocked = start + np.flatnonzero(asked[start:stop] > stopped_at + _MOVED)
                if len(blocked) == 0:
                    continue
                felt_n = force_n[blocked][np.isfinite(force_n[blocked])]
                has_closed = stopped_at - (most_open[start] if start else 0.0) > _MOVED
                if np.percentile(felt_n, 75) >= limits.grip_force_n if len(felt_n) else has_closed:
                    possible[start:stop, joint] = np.minimum(asked[start:stop], stopped_at)
                    grips = grips + 1
    return possible, grips
