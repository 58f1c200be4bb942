"""The gates of a robot's joint trajectory, whatever produced it.

A *driven* joint has a motor, and a *mimic* joint follows a driven one. *Travel* is a joint's position as a share of
its range.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import correlate1d

from hand_retarget.audit.gates.result import GateResult, judge, mm, not_applicable, not_computed, worst
from hand_retarget.audit.gates.scopes import TOO_LITTLE, for_each_hand
from hand_retarget.audit.measures.episode import MeasuredEpisode
from hand_retarget.audit.measures.posture import Posture
from hand_retarget.audit.measures.self_contact import self_contact_of
from hand_retarget.audit.measures.stretches import Clock, blocks
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.transforms import Array
from hand_retarget.episode.phases import Mask
from hand_retarget.robot.model import RobotModel

_SMOOTHING_S = 0.15
_JITTER_PIECE_S = 1.0


@for_each_hand
def gates(measured: MeasuredEpisode, posture: Posture) -> list[GateResult]:
    """Return `limits`, `couplings`, `speed`, `jitter` and `self_collision`."""
    track = posture.track
    return [
        *joint_gates(measured.clock, track.hand.model, track.joint_positions, track.tracked, measured.limits),
        _self_collision(measured.clock, posture, measured.limits),
    ]


def joint_gates(
    clock: Clock, model: RobotModel, positions: Array, tracked: Mask, limits: Thresholds
) -> list[GateResult]:
    """Return the gates that need only joint positions, which every part has."""
    driven = positions[:, [model.joint_names.index(name) for name in model.driven_names]]
    results = [_limits(clock, model, driven, limits), _couplings(clock, model, positions, driven, limits)]
    travel = np.divide(driven, model.upper - model.lower, out=driven)
    names = model.driven_names
    return [*results, _speed(clock, travel, tracked, names, limits), _jitter(clock, travel, tracked, names, limits)]


def _limits(clock: Clock, model: RobotModel, driven: Array, limits: Thresholds) -> GateResult:
    beyond = np.abs(driven - np.clip(driven, model.lower, model.upper))
    most, place = worst(beyond, model.driven_names)
    is_beyond = beyond.max(axis=1) > limits.limit_tolerance
    figures = {"beyond_rad": most, "share_of_frames": is_beyond.mean()}
    reason = f"{place} is {most:.4f} beyond its limit."
    return judge("limits", figures, (most <= limits.limit_tolerance, reason, clock.spans(is_beyond)))


def _couplings(clock: Clock, model: RobotModel, positions: Array, driven: Array, limits: Thresholds) -> GateResult:
    if len(model.joint_names) == len(model.driven_names):
        return not_applicable("couplings", "The robot has no coupled joints.")
    errors = np.empty_like(positions)
    for rows in blocks(len(errors), "Checking mimic joints"):
        errors[rows] = np.abs(positions[rows] - model.expand(driven[rows]))
    most, place = worst(errors, model.joint_names)
    reason = f"{place} is {most:.4f} from where its coupling puts it."
    spans = clock.spans(errors.max(axis=1) > limits.coupling_tolerance)
    return judge("couplings", {"error_rad": most}, (most <= limits.coupling_tolerance, reason, spans))


def _speed(clock: Clock, travel: Array, tracked: Mask, names: Sequence[str], limits: Thresholds) -> GateResult:
    steps_s = np.maximum(np.diff(clock.edges_s[:-1], prepend=0.0), clock.period_s)  # Trackers deliver in bursts.
    has_begun = np.append(False, np.logical_or.accumulate(tracked)[:-1])
    speeds = np.abs(np.diff(travel, axis=0, prepend=travel[:1]))
    speeds *= (has_begun / steps_s)[:, None]
    most, place = worst(speeds, names)
    reason = f"{place} moves at {most:.0f} times its range a second, over {limits.speed_per_s:g}."
    spans = clock.spans(speeds.max(axis=1) > limits.speed_per_s)
    return judge("speed", {"travel_per_s": most}, (most <= limits.speed_per_s, reason, spans))


def _jitter(clock: Clock, travel: Array, tracked: Mask, names: Sequence[str], limits: Thresholds) -> GateResult:
    """Compare each joint with a Savitzky-Golay smoothing of itself, over the whole episode and in its worst second."""
    window = max(5, clock.frames(_SMOOTHING_S) // 2 * 2 + 1)  # The filter needs an odd number of frames.
    rows = np.flatnonzero(tracked)
    if len(rows) < window:
        return not_computed("jitter", TOO_LITTLE)
    inner = slice(window // 2, -(window // 2))
    piece = min(max(clock.frames(_JITTER_PIECE_S), 2 * window), len(rows[inner]))
    overall = []
    by_piece = []
    for values in travel.T:
        residuals = np.abs(values[rows] - _smoothed(values[rows], window))[inner]
        overall.append(float(np.median(residuals)))
        pieces = np.lib.stride_tricks.sliding_window_view(residuals, piece)[:: 1 + piece // 2]
        by_piece.append(np.median(pieces, axis=1))
    most, name = max(zip(overall, names, strict=True))
    bursts = np.column_stack(by_piece)
    burst, place = worst(bursts, names, rows[inner][:: 1 + piece // 2])
    burst_limit = max(limits.jitter_burst, limits.jitter)
    firsts = (1 + piece // 2) * np.flatnonzero(bursts.max(axis=1) > burst_limit)
    spans = [clock.span(rows[inner][first], rows[inner][first + piece - 1] + 1)[0] for first in firsts]
    return judge(
        "jitter",
        {"travel": most, "burst_travel": burst},
        (most <= limits.jitter, f"{name} shakes by {most:.1%} of its range.", spans or clock.whole),
        (burst <= burst_limit, f"{place} starts to shake by {burst:.1%} of its range.", spans),
    )


def _smoothed(values: Array, window: int) -> Array:
    """Fit a parabola around each value. SciPy's filter does the same, but its module takes a second to import."""
    offsets = np.arange(window) - window // 2
    weights = np.linalg.pinv(np.vander(offsets, 3, increasing=True))[0]
    return np.asarray(correlate1d(values, weights, axis=0, mode="nearest"))


def _self_collision(clock: Clock, posture: Posture, limits: Thresholds) -> GateResult:
    depth_m, pair = posture.overlaps
    collides = depth_m > limits.overlap_m
    share = collides.mean()
    frame = int(depth_m.argmax())
    longest = clock.longest(collides)
    reason = ""
    if share > 0.0:
        first, second = (posture.hand.model.link_names[i] for i in self_contact_of(posture.hand).pairs[pair[frame]])
        reason = (
            f"Parts collide in {share:.1%} of frames: {first} is {mm(depth_m[frame])} in {second} in frame {frame}."
        )
    return judge(
        "self_collision",
        {"share_of_frames": share, "deepest_m": depth_m[frame], "longest_s": longest.value},
        (share <= limits.collision_share, reason, clock.spans(collides)),
        (
            longest.value <= limits.collision_s,
            f"Parts collide for {longest.value:.1f} s, in {longest.place}.",
            clock.longer(collides, limits.collision_s),
        ),
    )
