"""Settle what a file leaves unsaid, or refuse it: which hand is which, the points' order, and the times' unit.

A file that is misread gives frames that are all `ok`, so each guess here must be the only one that makes sense.
"""

from __future__ import annotations

import numpy as np

from hand_retarget.core.sides import handedness_of
from hand_retarget.core.transforms import Array
from hand_retarget.formats.recordings.errors import DoubtError
from hand_retarget.formats.recordings.raw import SECONDS, SLOT, TWO_HANDS, RawRecording
from hand_retarget.human.hand_statistics import CLEAR_EVIDENCE, survey, typical_size
from hand_retarget.human.keypoints import KEYPOINT_COUNT, LAYOUTS, WRIST
from hand_retarget.human.proportions import flaw_of, sample_of
from hand_retarget.human.source import Source

_OTHER_ORDERS = {
    "MANO's own order": (0, 13, 14, 15, 16, 1, 2, 3, 17, 4, 5, 6, 18, 10, 11, 12, 19, 7, 8, 9, 20),
    "FPHA's order, knuckles first": (0, 1, 6, 7, 8, 2, 9, 10, 11, 3, 12, 13, 14, 4, 15, 16, 17, 5, 18, 19, 20),
    "RHD's order, from tip to base": (0, 4, 3, 2, 1, 8, 7, 6, 5, 12, 11, 10, 9, 16, 15, 14, 13, 20, 19, 18, 17),
    "InterHand's order, wrist last": (20, 3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12, 19, 18, 17, 16),
}
_STEP_RANGE_S = (0.004, 0.125)
"""A tracker's frames are this far apart. The range is under a factor of 1000, so at most one unit can fit."""
_DAY_S = 86_400.0
_SPREADSHEET_DAYS = (20_000.0, 80_000.0)
_SHORTEST_STEP_S = 1e-4


def settled(raw: RawRecording, side: str | None, source: Source) -> RawRecording:
    """Return a recording whose points are one hand's in the common order, with a note on each guess."""
    if raw.points.shape[1] == TWO_HANDS:
        raw = _one_of_two(raw, side)
    elif any(stated.startswith(SLOT) for stated in raw.sides or ()):
        raw = _with_sides_by_shape(raw)
    sample = sample_of(raw.points)
    if len(sample) and not (raw.decoded_from or raw.is_in_order):
        _check_not_image_landmarks(sample, source)
        if source.check_anatomy:
            raw = _in_order(raw, source)
    return with_time_unit(raw, source)


def _evidence(points: Array) -> Array:
    """Return, for each frame, a number that is positive for a right hand and negative for a left, or else zero."""
    keypoints = points[:, LAYOUTS[points.shape[1]]]
    with np.errstate(all="ignore"):
        found = survey(keypoints / typical_size(keypoints), "right")
    return np.where(found.good & (np.abs(found.evidence) > CLEAR_EVIDENCE), found.evidence, 0.0)


def _one_of_two(raw: RawRecording, side: str | None) -> RawRecording:
    """Where a frame's shapes do not tell, each half is taken for what it usually is."""
    halves = raw.points.reshape(-1, 2, KEYPOINT_COUNT, 3)
    evidence = _evidence(halves.reshape(-1, KEYPOINT_COUNT, 3)).reshape(-1, 2)
    if side is None:
        raise DoubtError("has two hands in each row. Give --side.")
    if not evidence.any():
        raise DoubtError("has two hands in each row. Save each in a file of its own.")
    scores = (evidence + 0.2 * np.sign(evidence.sum(axis=0))) * handedness_of(side)
    scores[~(np.isfinite(halves).all(axis=(2, 3)) & halves.any(axis=(2, 3)))] = -np.inf
    if (scores > 0.0).all(axis=1).mean() > 0.5:
        raise DoubtError(f"has 2 hands in each row, and both look like a {side} hand. Save each in a file of its own.")
    points = halves[np.arange(len(halves)), scores.argmax(axis=1)]
    points[scores.max(axis=1) <= 0.0] = np.nan
    note = f"It has two hands in each row. The {side} is told by its shape."
    return _noted(raw._replace(points=points, sides=[side]), note)


def _with_sides_by_shape(raw: RawRecording) -> RawRecording:
    """A detection's number says nothing of its side."""
    slots = np.array(raw.sides)
    evidence = _evidence(raw.points)
    if len(set(slots) - {""}) == 1:
        return raw._replace(sides=None)
    for slot in set(slots):
        evidence[slots == slot] += 0.2 * np.sign(evidence[slots == slot].sum())
    if not evidence[slots != ""].all():
        raise DoubtError("numbers its hands, and their shapes do not show which is which. Add a column `side`.")
    sides = np.where(slots == "", "", np.where(evidence > 0.0, "right", "left")).tolist()
    return _noted(raw._replace(sides=sides), "Its hands are only numbered, so their sides are told by their shapes.")


def _check_not_image_landmarks(sample: Array, source: Source) -> None:
    """MediaPipe measures those from the picture's corner, and their depth from the wrist."""
    if source.image_aspect or "units" in source.model_fields_set or sample.shape[1] != KEYPOINT_COUNT:
        return
    is_in_picture = ((sample[..., :2] > 0.0) & (sample[..., :2] < 1.0)).all(axis=(1, 2)).mean() > 0.5
    if is_in_picture and np.abs(sample[:, WRIST, 2]).max() < 1e-4 and (sample[..., 2].mean(axis=1) < 0.0).mean() > 0.5:
        raise DoubtError(
            "seems to hold MediaPipe's image landmarks, which are shares of the picture and not lengths. Save its "
            "world landmarks, or give the picture's width over its height, as in --set image_aspect=1.778. If they are "
            "metres after all, say --units m."
        )


def _in_order(raw: RawRecording, source: Source) -> RawRecording:
    count = raw.points.shape[1]
    stated = sample_of(raw.points)
    sample = stated @ source.keypoints_to_ros
    flaw = flaw_of(sample[:, LAYOUTS[count]])
    if not flaw:
        return raw

    def by_axis(points: Array) -> Array:
        return points.reshape(-1, 3, count).swapaxes(1, 2)

    if not flaw_of(by_axis(stated)[:, LAYOUTS[count]]):
        return _noted(raw._replace(points=by_axis(raw.points)), "Its columns are all x, then all y, then all z.")
    orders = _OTHER_ORDERS if count == KEYPOINT_COUNT else {}
    fitting = [name for name, order in orders.items() if not flaw_of(sample[:, list(order)])]
    if len(fitting) == 1:
        return _noted(raw._replace(points=raw.points[:, list(orders[fitting[0]])]), f"It is in {fitting[0]}.")
    cause = f"is not built like a hand: {flaw}. Its points or columns may be in another order."
    remedy = "Name each point, or put them in the order of docs/sources.md."
    raise DoubtError(f"{cause} {remedy} If they are right, say --set check_anatomy=false.")


def with_time_unit(raw: RawRecording, source: Source) -> RawRecording:
    """Return a recording whose times have the only unit that makes their steps a tracker's."""
    if raw.t is None or raw.time_units or "time_units" in source.model_fields_set:
        return raw
    times = raw.t[np.isfinite(raw.t)]
    steps = np.diff(times)
    if not (steps > 0.0).any():
        return raw
    step = float(np.median(steps[steps > 0.0]))
    if step == 1.0 and source.rate_hz:  # They count the frames.
        return raw._replace(t=raw.t / source.rate_hz, time_units="s")
    for unit, seconds in SECONDS.items():
        if unit != "s" and _is_a_frames_step(step * seconds):
            note = f"Its times are {step:g} apart, so they are taken to be in {unit}."
            return _noted(raw._replace(time_units=unit), note)
    if step >= 1.0 and not raw.has_seconds_as_a_rule:
        raise DoubtError(
            f"has times that are {step:g} apart, which no unit makes a tracker's frames. If they count the frames, "
            "give --rate-hz. Otherwise give their unit, as in --set time_units=ms."
        )
    if step >= _SHORTEST_STEP_S:
        return raw
    is_dated = _SPREADSHEET_DAYS[0] < times[0] < _SPREADSHEET_DAYS[1] or 0.0 <= times[0] < 1.0
    if not (is_dated and _is_a_frames_step(step * _DAY_S) and (steps > 0.0).mean() > 0.9):
        raise DoubtError(f"has times that are {step:.2g} apart, so their unit is not seconds. Save them in seconds.")
    return _noted(raw._replace(t=(raw.t - times[0]) * _DAY_S), "Its times are taken to be a spreadsheet's days.")


def _is_a_frames_step(step_s: float) -> bool:
    shortest_s, longest_s = _STEP_RANGE_S
    return shortest_s <= step_s <= longest_s


def _noted(raw: RawRecording, note: str) -> RawRecording:
    return raw._replace(notes=(*raw.notes, note))
