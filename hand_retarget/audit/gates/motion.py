"""The gates of a hand's joints, whatever moved them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from hand_retarget.audit.gates.result import GateResult, judge, mm, not_applicable, not_computed
from hand_retarget.audit.measures.posture import Posture
from hand_retarget.audit.measures.self_contact import self_contact_of
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.episode.phases import Mask
from hand_retarget.pipeline.loaded import LoadedEpisode, LoadedHand
from hand_retarget.robot.model import RobotModel
from hand_retarget.robot.transforms import Array

_LONGEST_LAG_S = 0.5
_SMOOTHING_S = 0.15


def motion_gates(episode: LoadedEpisode, posture: Posture, limits: Thresholds) -> list[GateResult]:
    """Return limits, couplings, speed, jitter, dropouts, self-collision and hardware."""
    track = posture.track
    return [
        *joint_gates(episode, track.hand.model, track.joint_positions, track.tracked, limits),
        dropouts(episode, track.tracked, limits),
        _self_collision(posture, limits),
        _hardware(track, limits),
    ]


def joint_gates(
    episode: LoadedEpisode, model: RobotModel, positions: Array, tracked: Mask, limits: Thresholds
) -> list[GateResult]:
    """Return the gates that need only a model's joint positions."""
    driven = positions[:, [model.joint_names.index(name) for name in model.driven_names]]
    travel = (driven - model.lower) / (model.upper - model.lower)
    beyond = np.maximum(0.0, np.maximum(model.lower - driven, driven - model.upper))
    most, place = worst(beyond, model.driven_names)
    figures = {"beyond_rad": most, "share_of_frames": (beyond > limits.limit_tolerance).any(axis=1).mean()}
    gates = [judge("limits", figures, (most <= limits.limit_tolerance, f"{place} is {most:.4f} beyond its limit."))]

    if len(model.joint_names) == len(model.driven_names):
        gates.append(not_applicable("couplings", "The robot has no coupled joints."))
    else:
        most, place = worst(np.abs(positions - model.expand(driven)), model.joint_names)
        reason = f"{place} is {most:.4f} from where its coupling puts it."
        gates.append(judge("couplings", {"error_rad": most}, (most <= limits.coupling_tolerance, reason)))

    steps_s = np.diff(episode.t, prepend=episode.t[0])
    steps_s = np.where(steps_s > episode.period_s, steps_s, episode.period_s)  # Trackers deliver frames in bursts.
    has_begun = np.append(False, np.logical_or.accumulate(tracked)[:-1])
    speeds = np.abs(np.diff(travel, axis=0, prepend=travel[:1])) * (has_begun / steps_s)[:, None]
    most, place = worst(speeds, model.driven_names)
    reason = f"{place} moves at {most:.0f} times its range a second, over {limits.speed_per_s:g}."
    gates.append(judge("speed", {"travel_per_s": most}, (most <= limits.speed_per_s, reason)))
    return [*gates, _jitter(episode, travel[tracked], model.driven_names, limits)]


def worst(values: Array, names: Sequence[str]) -> tuple[float, str]:
    """Return the greatest of (frames, names) values, and words for where it is."""
    frame, column = np.unravel_index(values.argmax(), values.shape)
    return float(values[frame, column]), f"{names[int(column)]} in frame {frame}"


def lag_s(leader: Array, follower: Array, period_s: float) -> float | None:
    """Return the delay at which (frames, n) signals match best, or None if they are too short or too still."""
    most = max(round(_LONGEST_LAG_S / period_s), 2)
    if len(leader) < 6 * most or not leader.std(axis=0).any():
        return None

    def shape(values: Array, shift: int) -> Array:
        part = values[most + shift : len(values) - most + shift]
        part = part - part.mean(axis=0)
        return np.asarray(part / (np.linalg.norm(part) + 1e-12))

    led = shape(leader, 0)
    match = np.array([(led * shape(follower, shift)).sum() for shift in range(-most, most + 1)])
    peak = int(np.clip(match.argmax(), 1, 2 * most - 1))
    bend, slope, _ = np.polyfit((-1, 0, 1), match[peak - 1 : peak + 2], 2)
    return float((peak - most + (np.clip(-slope / (2 * bend), -1, 1) if bend < 0.0 else 0.0)) * period_s)


def dropouts(episode: LoadedEpisode, tracked: Mask, limits: Thresholds) -> GateResult:
    """Before the first tracked frame and after the last, there is no episode yet to drop out of."""
    t = episode.t[tracked & np.isfinite(episode.t)]
    if len(t) == 0:
        return not_computed("dropouts", "No frame is tracked. `hand-retarget check` says what is wrong with the input.")
    steps_s = np.diff(t)
    skips = np.diff(np.flatnonzero(tracked & np.isfinite(episode.t))) > 1
    lost_s = np.maximum(steps_s[skips | (steps_s > limits.dropout_gap_s)] - episode.period_s, 0.0)
    share = lost_s.sum() / max(np.ptp(t), episode.period_s)
    figures = {"count": len(lost_s), "longest_s": lost_s.max(initial=0.0), "share": share}
    return judge("dropouts", figures, (share <= limits.dropout_share, f"Tracking is lost {share:.0%} of the time."))


def _jitter(episode: LoadedEpisode, travel: Array, names: Sequence[str], limits: Thresholds) -> GateResult:
    window = max(5, episode.frames(_SMOOTHING_S) | 1)
    if len(travel) < 2 * window:
        return not_applicable("jitter", f"There are under {2 * window} tracked frames.")
    middle, stretches = window // 2, np.lib.stride_tricks.sliding_window_view(travel, window, axis=0)
    on_parabola = stretches @ np.linalg.pinv(np.vander(np.arange(window) - middle, 3))[-1]
    roughness = np.median(np.abs(travel[middle:-middle] - on_parabola), axis=0)
    most, name = roughness.max(), names[int(roughness.argmax())]
    return judge("jitter", {"travel": most}, (most <= limits.jitter, f"{name} shakes by {most:.1%} of its range."))


def _self_collision(posture: Posture, limits: Thresholds) -> GateResult:
    depth_m, pair = posture.overlaps
    share, frame, reason = (depth_m > limits.overlap_m).mean(), int(depth_m.argmax()), ""
    if share > 0.0:
        first, second = (posture.hand.model.link_names[i] for i in self_contact_of(posture.hand).pairs[pair[frame]])
        reason = (
            f"Parts collide in {share:.1%} of frames: {first} is {mm(depth_m[frame])} in {second} in frame {frame}."
        )
    figures = {"share_of_frames": share, "deepest_m": depth_m[frame]}
    return judge("self_collision", figures, (share <= limits.collision_share, reason))


def _hardware(track: LoadedHand, limits: Thresholds) -> GateResult:
    if track.hardware is None:
        return not_applicable("hardware", "No real hand reported its joints.")
    model, is_commanded = track.hand.model, np.isfinite(track.hardware.commanded).all(axis=1)
    t, reports = (
        track.hardware.t[is_commanded],
        (track.hardware.commanded[is_commanded], track.hardware.measured[is_commanded]),
    )
    if len(t) < 2 or np.ptp(t) == 0.0 or not np.isfinite(np.hstack(reports)).all():
        return not_computed("hardware", "The hand's reports are too few, not finite, or all from before any command.")
    commanded, measured = (values / (model.upper - model.lower) for values in reports)
    period_s = float(np.ptp(t)) / (len(t) - 1)
    is_moving = np.ptp(commanded, axis=0).max() > limits.hardware_error
    lag = lag_s(commanded, measured, period_s) if is_moving else None
    shift = max(0, round((lag or 0.0) / period_s))
    errors = np.percentile(np.abs(measured[shift:] - commanded[: len(t) - shift]), 95, axis=0)
    most, name = errors.max(), model.driven_names[errors.argmax()]
    return judge(
        "hardware",
        {"lag_s": lag, "error_travel": dict(zip(model.driven_names, errors, strict=True))},
        (most <= limits.hardware_error, f"{name} is measured {most:.0%} of its range from its command."),
        ((lag or 0.0) <= limits.hardware_lag_s, f"The hand is {lag or 0.0:.2f} s behind its commands."),
    )
