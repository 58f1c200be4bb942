"""What a camera's pictures must be, whatever their stamps say: readable, of one size, and a live view."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, uniform_filter1d

from hand_retarget.audit.gates.result import Demand
from hand_retarget.audit.measures.pictures import Footage
from hand_retarget.audit.measures.stretches import Clock, runs
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.transforms import Array
from hand_retarget.episode.phases import Mask

_LATENCY_S = 0.1
"""A picture may show the robot this much later than its joints report it."""
_SMALL_MOVE = 0.2
"""Of a visible move. A picture that is held over such a move is a picture missed."""
_SLOW_FOR_S = 0.5
_NEIGHBOURS = 2
_CUT_OVER_NEIGHBOURS = 3.0
_LEAST_CHANGE = 1.5
"""Levels, of 255. Noise and compression change a patch by less."""
_LONGEST_DELAY_S = 2.0
_SMOOTHING_S = 0.2
_SURE_MATCH = 0.85
_CLEARLY_BETTER = 0.3
"""A delay is believed only if the pictures match the motion surely with it, and clearly worse without."""


def footage_demands(
    footage: Footage, clock: Clock, motions: Sequence[Array], limits: Thresholds
) -> tuple[dict[str, Any], list[Demand]]:
    """Return the figures and the demands of a camera's pictures.

    Args:
        footage: The pictures' measurements.
        clock: Their times.
        motions: The robot's motion at those times, from `robot_motions`.
        limits: The thresholds.
    """
    unreadable = int(footage.is_unreadable.sum())
    reason = f"{unreadable} of its {len(footage.formats)} pictures cannot be read. {footage.first_error}"
    is_readable = (unreadable == 0, reason, clock.spans(footage.is_unreadable))
    late_s = _delay_s(footage, clock, motions, limits)
    is_prompt = (late_s == 0.0, f"Its pictures show the robot {late_s:.1f} s later than their stamps say.", clock.whole)
    figures = {"unreadable": unreadable, "repeats": footage.is_repeat.sum(), "late_s": late_s}
    return figures, [
        is_readable,
        _one_format(footage, clock),
        _not_blank(footage, clock, limits),
        *_live(footage, clock, motions, limits),
        _no_cut(footage, clock, motions, limits),
        _no_snow(footage, clock, limits),
        is_prompt,
    ]


def _one_format(footage: Footage, clock: Clock) -> Demand:
    formats = list(dict.fromkeys(one for one in footage.formats if one))
    is_other = np.isin(footage.formats, formats[1:])
    return len(formats) <= 1, f"It changes its size or kind: {', then '.join(formats[:3])}.", clock.spans(is_other)


def _not_blank(footage: Footage, clock: Clock, limits: Thresholds) -> Demand:
    is_blank = np.array(footage.blanks) != ""
    if not is_blank.any():
        return True, ""
    ((kind, _),) = Counter(blank for blank in footage.blanks if blank).most_common(1)
    is_rare = is_blank.mean() <= limits.camera_dropped_share and clock.longest(is_blank).value <= limits.camera_stall_s
    reason = f"Its pictures are {kind} for {clock.duration_s(is_blank):.1f} s. Check its cap, exposure and encoding."
    return is_rare, reason, clock.spans(is_blank)


def _live(footage: Footage, clock: Clock, motions: Sequence[Array], limits: Thresholds) -> list[Demand]:
    """A simulated camera repeats its picture too, but only while the robot stands still or is out of its view."""
    frozen = np.zeros_like(footage.is_repeat)
    missed = np.zeros_like(footage.is_repeat)
    margin = round(_LATENCY_S / clock.period_s)
    for start, stop in runs(footage.is_repeat):
        first = start - 1  # The picture that is repeated.
        if footage.blanks[first] or _is_out_of_view(footage, first, stop):
            continue
        held_s = (stop - first) * clock.period_s
        if held_s > limits.camera_stall_s and _sweep(motions, first + margin, stop - margin) > 1.0:
            frozen[first:stop] = True
        elif held_s * limits.camera_least_hz > 1.0 and _sweep(motions, first, stop) > _SMALL_MOVE:
            missed[first:stop] = True
    frozen_s = clock.duration_s(frozen)
    missed_s = clock.duration_s(missed)
    slow = f"It is too slow: for {missed_s:.1f} s it gives under {limits.camera_least_hz:g} new pictures a second."
    return [
        (not frozen.any(), f"It is frozen for {frozen_s:.1f} s while the robot moves.", clock.spans(frozen)),
        (missed_s <= max(_SLOW_FOR_S, limits.camera_dropped_share * clock.edges_s[-1]), slow, clock.spans(missed)),
    ]


def _is_out_of_view(footage: Footage, first: int, stop: int) -> bool:
    """Return whether a still picture begins and ends with a change at its rim, as far as the episode shows its ends."""
    ends = [row for row in (first, stop) if 0 < row < len(footage.is_repeat)]
    return bool(ends) and bool(footage.changes_only_rim[ends].all())


def _sweep(motions: Sequence[Array], start: int, stop: int) -> float:
    if stop - start < 2:
        return 0.0
    return max((float(np.ptp(motion[start:stop], axis=0).max()) for motion in motions), default=0.0)


def _no_cut(footage: Footage, clock: Clock, motions: Sequence[Array], limits: Thresholds) -> Demand:
    """Motion changes several pictures in a row. A change in one alone is another view, or another time.

    Lamps and displays change at once too. So only the patches count in which something moves at some time, and a cut
    must darken some of them as it brightens others. A robot may leap too, as a floating hand does after lost tracking.
    """
    is_changing = np.abs(footage.patch_changes) > _LEAST_CHANGE
    shows_motion = (is_changing[:-2] & is_changing[1:-1] & is_changing[2:]).any(axis=0)
    steps = np.maximum(np.diff(clock.edges_s[:-1], prepend=0.0) / clock.period_s, 1.0)
    patches = np.where(shows_motion, footage.patch_changes / steps[:, None], 0.0)
    brighter = np.maximum(patches - _LEAST_CHANGE, 0.0).mean(axis=1)
    darker = np.maximum(-patches - _LEAST_CHANGE, 0.0).mean(axis=1)
    changes = np.abs(patches).mean(axis=1)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(changes, _NEIGHBOURS), 2 * _NEIGHBOURS + 1)
    around = np.delete(windows, _NEIGHBOURS, axis=1).max(axis=1)
    is_cut = (2 * np.minimum(brighter, darker) > limits.camera_cut) & (changes > _CUT_OVER_NEIGHBOURS * around)
    is_cut[1:] &= ~footage.is_repeat[:-1]  # `_live` judges what follows a repeat.
    is_cut &= ~_robot_leaps(motions, clock, len(is_cut))
    return not is_cut.any(), "Its view leaps from one picture to the next.", clock.spans(is_cut)


def _robot_leaps(motions: Sequence[Array], clock: Clock, count: int) -> Mask:
    """Return the pictures that may show a step of the robot which is far longer than those around it."""
    leaps = np.zeros(count, bool)
    for motion in motions:
        steps = np.abs(np.diff(motion, axis=0, prepend=motion[:1])).max(axis=1)
        usual = median_filter(steps, 2 * _NEIGHBOURS + 1)
        leaps |= steps > _CUT_OVER_NEIGHBOURS * usual + _SMALL_MOVE
    return np.asarray(maximum_filter1d(leaps, 2 * clock.frames(_LATENCY_S) + 1))


def _no_snow(footage: Footage, clock: Clock, limits: Thresholds) -> Demand:
    is_snowy = footage.grain > limits.camera_grain
    spans = clock.lasting(is_snowy, ~footage.is_repeat, limits.camera_stall_s)
    return not spans, f"Its pictures are drowned in noise for {clock.duration_s(is_snowy):.1f} s.", spans


def _delay_s(footage: Footage, clock: Clock, motions: Sequence[Array], limits: Thresholds) -> float:
    """Return how late the pictures change when the robot moves, if that is surely too late, and otherwise zero.

    A camera behind a buffer has fresh stamps if its driver stamps each picture as it comes out.
    """
    most = min(clock.frames(_LONGEST_DELAY_S), len(footage.is_repeat) // 3)
    allowed = clock.frames(limits.camera_delay_s)
    if most <= allowed or not motions:
        return 0.0
    width = clock.frames(_SMOOTHING_S)
    seen = uniform_filter1d(median_filter(np.abs(footage.patch_changes[1:]).mean(axis=1), 3), width)
    speeds = [uniform_filter1d(np.linalg.norm(np.diff(motion, axis=0), axis=1), width) for motion in motions]
    speeds.append(np.sum(speeds, axis=0))
    matches = np.zeros(most + 1)
    for shift in range(most + 1):
        matches[shift] = max(_correlation(speed[: len(speed) - shift], seen[shift:]) for speed in speeds)
    best = int(matches.argmax())
    is_sure = matches[best] > _SURE_MATCH and matches[best] > matches[: allowed // 2].max() + _CLEARLY_BETTER
    return best * clock.period_s if is_sure and best > allowed else 0.0


def _correlation(first: Array, second: Array) -> float:
    first = first - first.mean()
    second = second - second.mean()
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-12))
