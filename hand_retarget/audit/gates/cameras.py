"""The gate of a camera. The recorder judges the stamps of the last seconds, and the audit every picture too."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.ndimage import median_filter

from hand_retarget.audit.gates.footage import footage_demands
from hand_retarget.audit.gates.result import Demand, GateResult, judge
from hand_retarget.audit.measures.pictures import Footage, robot_motions
from hand_retarget.audit.measures.stretches import Clock
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.transforms import Array
from hand_retarget.episode.episode import Episode
from hand_retarget.episode.pictures import Reception

_EARLY_S = 0.02
"""A stamp may lie this far after its message's arrival, since two machines' clocks never quite agree."""
_JITTER_FRAMES = 5
_NO_PICTURES = "It has stalled, and gives no pictures."


def camera_gate(name: str, reception: Reception, limits: Thresholds) -> GateResult:
    """Judge a camera by its stamps, and by when its messages arrived. Stretches count from the recording's start."""
    figures, demands = _reception_demands(reception, limits, reception.span_s[0])
    return judge(f"camera.{name}", figures, *demands)


def recorded_camera_gate(name: str, episode: Episode, limits: Thresholds) -> GateResult:
    """Judge an episode's camera by its stamps and by every picture. Stretches count from the episode's first frame."""
    camera = episode.cameras[name]
    origin_s = episode.t[0]
    figures: dict[str, Any] = {}
    demands: list[Demand] = []
    if camera.reception:
        figures, demands = _reception_demands(camera.reception, limits, origin_s)
    if len(camera.t) >= 2:
        clock = Clock(camera.t, camera.t[0] - origin_s)
        seen, of_pictures = footage_demands(Footage(camera), clock, robot_motions(episode, camera.t), limits)
        figures |= seen
        demands += of_pictures
    return judge(f"camera.{name}", figures, *demands)


def _reception_demands(
    reception: Reception, limits: Thresholds, origin_s: float
) -> tuple[dict[str, Any], list[Demand]]:
    stamps_s, arrivals_s, (start_s, end_s) = reception
    whole = [(start_s - origin_s, end_s - origin_s)]
    if len(stamps_s) < 2:
        return {"frames": len(stamps_s)}, [(False, _NO_PICTURES, whole)]
    steps_s = np.diff(stamps_s)
    is_stamped = steps_s.any()
    period_s = max(float(np.median(steps_s if is_stamped else np.diff(arrivals_s))), 1e-6)
    rate_hz = 1 / period_s

    edges_s = np.concatenate([[start_s], arrivals_s, [end_s]]) - origin_s
    waits_s = np.diff(edges_s)
    stalls = np.flatnonzero(waits_s > max(limits.camera_stall_s, 3 * period_s))
    lost = _lost_frames(stamps_s if is_stamped else arrivals_s, period_s)
    dropped = max(int(lost.sum()), 0)
    share = dropped / (dropped + len(stamps_s))
    delay_s = float(np.median(arrivals_s - stamps_s))
    is_on_clock = -_EARLY_S < delay_s < limits.camera_delay_s and (steps_s > 0.0).all()

    def spans(waits: Any) -> list[tuple[float, float]]:
        return [(edges_s[wait], edges_s[wait + 1]) for wait in waits]

    figures = {"frames": len(stamps_s), "rate_hz": rate_hz, "dropped": dropped, "stall_s": waits_s.max()}
    slow = f"It is too slow: it gives {rate_hz:.1f} pictures a second, and {limits.camera_least_hz:g} are needed."
    drops = f"It has dropped {dropped} frames, which is {share:.0%}."
    off_clock = f"It has a clock of its own: its stamps lag by {delay_s:.2f} s, or do not rise. Use the ROS clock."
    return figures | {"delay_s": delay_s}, [
        (len(stalls) == 0, f"It has stalled for {waits_s.max():.1f} s.", spans(stalls)),
        (rate_hz >= limits.camera_least_hz, slow, whole),
        (share <= limits.camera_dropped_share, drops, spans(1 + np.flatnonzero(lost > 0))),
        (is_on_clock, off_clock, whole),
    ]


def _lost_frames(stamps_s: Array, period_s: float) -> Array:
    """Return how many frames are missing after each stamp. A late stamp is no loss if the next ones are on time."""
    lateness = (stamps_s - stamps_s[0]) / period_s - np.arange(len(stamps_s))
    return np.asarray(np.rint(np.diff(median_filter(lateness, _JITTER_FRAMES, mode="nearest"))))
