"""The gate `hardware`: every driven part must have done what was asked of it.

Three signals are compared. The *target* is what the retargeter asked for, the *command* is what the driver sent, and
the *measurement* is where the joints were. A halted driver shows between the first two, and a faulty robot between the
last two.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from hand_retarget.audit.gates.result import Demand, GateResult, Spans, judge, mm, not_applicable, not_computed
from hand_retarget.audit.gates.scopes import for_each_hand
from hand_retarget.audit.measures.episode import MeasuredEpisode
from hand_retarget.audit.measures.flanges import errors_behind, takes_any_orientation
from hand_retarget.audit.measures.lag import lag_s
from hand_retarget.audit.measures.posture import Posture
from hand_retarget.audit.measures.stretches import Clock, runs
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.transforms import Array
from hand_retarget.episode.phases import Mask
from hand_retarget.episode.posed import Hardware, PosedArms, PosedPart
from hand_retarget.robot.hand.loading import RobotHand

_NOISE = 0.02
"""Travel that a still joint may show."""
_MOVED = 0.05
"""Travel that proves that a joint can move."""
_YIELDING = 4.0
"""One joint may wait this many times longer than the whole hand, since the driver lets thumb and fingers take turns."""
_MOVED_RAD = 0.1
"""A joint that goes this far has surely moved."""

_Findings = tuple[dict[str, Any], list[Demand]]
"""Figures and demands. The figures have `lag_s`."""


@for_each_hand
def gates(measured: MeasuredEpisode, posture: Posture) -> list[GateResult]:
    """Return a hand's `hardware`."""
    compare = partial(_compare_hand, posture.hand, measured.limits)
    return [_hardware_gate("hand", posture.track, measured.episode.t, compare, measured.limits)]


def arm_hardware_gate(arms: PosedArms, t: Array, limits: Thresholds) -> GateResult:
    """Return the arms' `hardware`. A halted driver is left to their gate `following`, which has the human."""
    return _hardware_gate("arm", arms, t, partial(_compare_arms, arms, limits), limits)


def _hardware_gate(
    noun: str, part: PosedPart, t: Array, compare: Callable[[Hardware, Mask], _Findings], limits: Thresholds
) -> GateResult:
    """Make the demands that every part must meet. `compare` adds those on how far its joints are from its commands."""
    if part.hardware is None:
        return not_applicable("hardware", f"No real {noun} reported its joints.")
    origin_s = t[np.isfinite(t)][:1].sum()
    reports = part.hardware._replace(t=part.hardware.t - origin_s)
    whole = Clock(t).whole
    is_commanded = np.asarray(np.isfinite(reports.commanded).all(axis=1))
    if len(reports.t) and not is_commanded.any():
        return judge("hardware", {}, (False, f"The {noun} was never enabled: the driver sent it no command.", whole))
    if is_commanded.sum() < 2 or not np.isfinite(reports.measured).all() or not np.isfinite(reports.t).all():
        return not_computed("hardware", f"The {noun}'s reports are too few, or are not finite.")

    figures, demands = compare(reports, is_commanded)
    behind_s = figures["lag_s"] or 0.0
    silences = _silences(t[part.tracked] - origin_s, reports.t)
    silent_s = max((stop_s - start_s for start_s, stop_s in silences), default=0.0)
    return judge(
        "hardware",
        figures | {"silent_s": silent_s},
        *demands,
        _waits_for_commands(noun, reports, is_commanded, limits),
        (
            silent_s <= limits.dropout_s,
            f"The {noun} sends no reports for {silent_s:.1f} s.",
            [(start_s, stop_s) for start_s, stop_s in silences if stop_s - start_s > limits.dropout_s],
        ),
        (behind_s <= limits.hardware_lag_s, f"The {noun} is {behind_s:.2f} s behind its commands.", whole),
    )


def _waits_for_commands(noun: str, reports: Hardware, is_commanded: Mask, limits: Thresholds) -> Demand:
    """Until its first command, a data set takes a part's position for its action. That is true only of one at rest."""
    first = int(is_commanded.argmax())
    has_moved = (np.abs(reports.measured[: first + 1] - reports.measured[0]) > _MOVED_RAD).any(axis=1)
    began_s = reports.t[has_moved.argmax()] if has_moved.any() else reports.t[first]
    early_s = reports.t[first] - began_s
    reason = f"The {noun} moves for {early_s:.1f} s before its first recorded command."
    return early_s <= limits.fault_s, reason, [(began_s, reports.t[first])]


def _compare_hand(hand: RobotHand, limits: Thresholds, reports: Hardware, is_commanded: Mask) -> _Findings:
    """A hand's signals are compared as travel in the closing direction."""
    names = hand.model.driven_names
    scale = np.where(hand.closed < hand.opened, -1.0, 1.0) / (hand.model.upper - hand.model.lower)
    target = (reports.target - hand.opened) * scale
    actual = (reports.measured - hand.opened) * scale
    commanded = (reports.commanded - hand.opened) * scale
    commanded = np.where(is_commanded[:, None], commanded, actual)  # Until it is enabled, the hand stays where it is.
    halted_s, is_driven = _halts(Clock(reports.t, reports.t[0]), target, commanded, names, limits)
    possible, grips = _up_to_grips(hand, commanded, actual, reports.forces_n, limits)

    t = reports.t[is_commanded]
    lag, asked, got = _without_lag(t, possible[is_commanded], actual[is_commanded], limits.hardware_error)
    errors = np.abs(got - asked)
    usual = np.percentile(errors, 95, axis=0)
    clock = Clock(t, t[0])
    is_far = errors.max(axis=1) > limits.hardware_error
    far_spans = clock.mostly(is_far, limits.hardware_stall_s)
    stray = clock.sustained(errors.max(axis=1), np.ones(len(errors), bool), limits.hardware_stall_s)
    is_usually_near = usual.max() <= limits.hardware_error
    usually_far = f"{names[usual.argmax()]} is measured {usual.max():.0%} of its range from its command."
    once_far = (
        f"{names[(errors > limits.hardware_error).sum(axis=0).argmax()]} stays over {limits.hardware_error:.0%} of its "
        f"range from its command for {clock.duration_s(is_far):.1f} s."
    )
    figures = {
        "lag_s": lag,
        "error_travel": dict(zip(names, usual, strict=True)),
        "worst_travel": stray.value,
        "halted_s": halted_s,
        "grips": grips,
    }
    return figures, [
        *is_driven,
        _goes_where_asked(Clock(reports.t, reports.t[0]), target, commanded, names, limits),
        (is_usually_near, usually_far, clock.spans(is_far)),
        (not far_spans or not is_usually_near, once_far, far_spans),
    ]


def _goes_where_asked(
    clock: Clock, target: Array, commanded: Array, names: Sequence[str], limits: Thresholds
) -> Demand:
    """A driver may be slow, and may hold a joint back. But no command goes where no target has lately been."""
    width = clock.frames(_YIELDING * limits.hardware_stall_s)
    back = (width - 1) // 2  # The window ends at the row.
    known = np.where(np.isnan(target), commanded, target)
    known[0] = commanded[0]
    lowest = minimum_filter1d(known, width, axis=0, origin=back, mode="nearest")
    highest = maximum_filter1d(known, width, axis=0, origin=back, mode="nearest")
    beyond = np.maximum(lowest - commanded, commanded - highest)
    is_leaving = np.abs(known - commanded) > np.abs(known - commanded[np.maximum(np.arange(len(known)) - width, 0)])
    beyond = np.where(is_leaving, beyond, 0.0)
    spans = clock.mostly(beyond.max(axis=1) > limits.hardware_error, limits.hardware_stall_s)
    return not spans, f"{names[beyond.max(axis=0).argmax()]} is commanded where no target asked it to be.", spans


def _compare_arms(arms: PosedArms, limits: Thresholds, reports: Hardware, is_commanded: Mask) -> _Findings:
    """Readings are compared at the flanges, since a Cartesian controller may bend a spare joint its own way."""
    t = reports.t[is_commanded]
    commanded = reports.commanded[is_commanded]
    measured = reports.measured[is_commanded]
    lag, _, _ = _without_lag(t, commanded, measured, _MOVED_RAD)
    clock = Clock(t, t[0])
    every_row = np.ones(len(t), bool)
    lasting_s = limits.hardware_stall_s
    robot = arms.part.arms

    unsolved = clock.mostly(np.abs(commanded - reports.target[is_commanded]).max(axis=1) > _MOVED_RAD, lasting_s)
    figures: dict[str, Any] = {"lag_s": lag}
    demands: list[Demand] = [(not unsolved, "Its commands are not the joints that were solved.", unsolved)]
    for side in robot.hands:
        asked = robot.flange(side, commanded)
        distances_m, angles_deg = errors_behind(robot.flange(side, measured), asked, clock, limits.hardware_lag_s)
        figures[side] = {
            "worst_m": clock.sustained(distances_m, every_row, lasting_s).value,
            "worst_deg": clock.sustained(angles_deg, every_row, lasting_s).value,
        }
        away = clock.mostly(distances_m > limits.arm_error_m, lasting_s)
        turned = (
            clock.mostly(angles_deg > limits.arm_error_deg, lasting_s) if takes_any_orientation(robot, side) else []
        )
        flange = f"The {side} flange is measured up to"
        demands.append((not away, f"{flange} {mm(distances_m.max())} from its command.", away))
        demands.append((not turned, f"{flange} {angles_deg.max():.0f} degrees from its command.", turned))
    return figures, demands


def _without_lag(t: Array, commanded: Array, actual: Array, least_range: float) -> tuple[float | None, Array, Array]:
    """Return the lag in seconds, and the commands and measurements shifted by it, so that their rows correspond."""
    period_s = float(Clock(t).edges_s[-1]) / len(t)
    lag = lag_s(commanded, actual, period_s, least_range)
    shift = max(0, round((lag or 0.0) / period_s))
    return lag, commanded[: len(t) - shift], actual[shift:]


def _halts(
    clock: Clock, target: Array, commanded: Array, names: Sequence[str], limits: Thresholds
) -> tuple[float, list[Demand]]:
    """Find commands that stand still far from their targets. A driver that only limits its speed keeps them moving."""
    apart = np.nan_to_num(np.abs(target - commanded))
    width = clock.frames(limits.hardware_stall_s)
    is_far = minimum_filter1d(apart.max(axis=1), width) > limits.hardware_error
    is_halted = _stands_still(commanded, width).all(axis=1) & is_far
    halt = clock.longest(is_halted)
    if halt.value:
        halted_s = halt.value + limits.hardware_stall_s
        reason = (
            f"The hand is halted or not enabled for {halted_s:.1f} s: its commands stand still, far from the "
            "retargeter's targets."
        )
        return halted_s, [(False, reason, clock.spans(maximum_filter1d(is_halted, width)))]

    width = clock.frames(_YIELDING * limits.hardware_stall_s)
    is_far = minimum_filter1d(apart, width, axis=0) > limits.hardware_error
    waits = _stands_still(commanded, width) & is_far
    idle = [names[joint] for joint in np.flatnonzero(waits.any(axis=0)).tolist()]
    spans = clock.spans(maximum_filter1d(waits.any(axis=1), width))
    return 0.0, [(not idle, f"The command of {', '.join(idle)} is halted far from its target.", spans)]


def _stands_still(travel: Array, width: int) -> Mask:
    """Return (rows, joints): whether a joint stands still throughout the `width` rows around a row."""
    rows = np.arange(len(travel))
    has_whole_window = (rows >= width // 2) & (rows < len(travel) - width // 2)
    swept = maximum_filter1d(travel, width, axis=0) - minimum_filter1d(travel, width, axis=0)
    return np.asarray((swept < _NOISE) & has_whole_window[:, None])


def _silences(t: Array, reports_s: Array) -> Spans:
    """Return the waits between reports, from the episode's first tracked frame to its last."""
    t = t[np.isfinite(t)]
    if len(t) == 0:
        return []
    edges_s = [t.min(), *np.sort(np.clip(reports_s, t.min(), t.max())), t.max()]
    return list(pairwise(edges_s))


def _up_to_grips(
    hand: RobotHand, commanded: Array, actual: Array, forces_n: Array, limits: Thresholds
) -> tuple[Array, int]:
    """Return the commands, cut off where an object stopped a closing joint, and how often that happened.

    To squeeze, a motor is commanded beyond where its finger stops. If the hand reports forces, the digit must feel
    one. If it does not, the joint must at least have closed some way before it stopped.
    """
    possible = commanded.copy()
    grips = 0
    for digit in range(len(hand.anatomy.fingers)):
        joints = hand.driven_joints(digit)
        force_n = np.fmax.reduce(np.abs(forces_n[:, joints]), axis=1, initial=np.nan)
        for joint in joints:
            asked = commanded[:, joint]
            got = actual[:, joint]
            most_open = np.minimum.accumulate(got)
            for start, stop in runs(asked - got > _NOISE):
                stopped_at = got[start:stop].max()
                blocked = start + np.flatnonzero(asked[start:stop] > stopped_at + _MOVED)
                if len(blocked) == 0:
                    continue
                felt_n = force_n[blocked][np.isfinite(force_n[blocked])]
                if len(felt_n):
                    is_grip = np.percentile(felt_n, 75) >= limits.grip_force_n
                else:
                    began_at = most_open[start] if start else 0.0
                    is_grip = stopped_at - began_at > _MOVED
                if is_grip:
                    possible[start:stop, joint] = np.minimum(asked[start:stop], stopped_at)
                    grips += 1
    return possible, grips
