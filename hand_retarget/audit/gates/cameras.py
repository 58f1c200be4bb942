"""The gate of a camera. The recorder runs it on the last seconds, and the audit on a whole demonstration."""

from __future__ import annotations

import numpy as np

from hand_retarget.audit.gates.result import GateResult, judge
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.episode.pictures import Reception

_EARLY_S = 0.02
"""A stamp may lie this far after its message's arrival, since two machines' clocks never quite agree."""


def camera_gate(name: str, reception: Reception, limits: Thresholds) -> GateResult:
    """Judge a camera's pictures by their stamps, and by when they arrived."""
    stamps_s, arrivals_s, (start_s, end_s) = reception
    if len(stamps_s) < 2:
        return judge(f"camera.{name}", {"frames": len(stamps_s)}, (False, "It has stalled, and gives no pictures."))
    steps_s = np.diff(stamps_s)
    period_s = max(float(np.median(steps_s if steps_s.any() else np.diff(arrivals_s))), 1e-6)
    stall_s = np.diff(arrivals_s, prepend=start_s, append=end_s).max()
    dropped = max(int((np.rint(steps_s / period_s) - 1).sum()), 0)  # A late frame and the early one after it cancel.
    share = dropped / (dropped + len(stamps_s))
    delay_s = float(np.median(arrivals_s - stamps_s))
    is_on_clock = -_EARLY_S < delay_s < limits.camera_delay_s and (steps_s > 0.0).all()
    off_clock = f"It has a clock of its own: its stamps lag by {delay_s:.2f} s, or do not rise. Use the ROS clock."
    return judge(
        f"camera.{name}",
        {"frames": len(stamps_s), "rate_hz": 1 / period_s, "dropped": dropped, "stall_s": stall_s, "delay_s": delay_s},
        (stall_s <= max(limits.camera_stall_s, 3 * period_s), f"It has stalled for {stall_s:.1f} s."),
        (share <= limits.camera_dropped_share, f"It has dropped {dropped} frames, which is {share:.0%}."),
        (is_on_clock, off_clock),
    )
