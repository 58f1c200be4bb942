"""The gate of a camera. The recorder runs it on the last seconds, and the audit on a whole demonstration."""

from __future__ import annotations

import numpy as np

from hand_retarget.audit.gates.result import GateResult, judge
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.transforms import Array

_EARLY_S = 0.02


def camera_gate(
    name: str, stamps_s: Array, arrivals_s: Array, span_s: tuple[float, float], limits: Thresholds
) -> GateResult:
    """Judge a camera's pictures by their stamps, and by when they arrived between a start and an end."""
    if len(stamps_s) < 2:
        return judge(f"camera.{name}", {"frames": len(stamps_s)}, (False, "It has stalled, and gives no pictures."))
    steps_s = np.diff(stamps_s)
    delays_s = arrivals_s - stamps_s
    period_s = max(float(np.median(steps_s if steps_s.any() else np.diff(arrivals_s))), 1e-6)
    stall_s = np.diff(arrivals_s, prepend=span_s[0], append=span_s[1]).max()
    dropped = max(int((np.rint(steps_s / period_s) - 1).sum()), 0)  # A late frame and the early one after it cancel.
    delay_s = float(np.median(delays_s))
    share = dropped / (dropped + len(stamps_s))
    is_on_clock = -_EARLY_S < delay_s < limits.camera_delay_s and (steps_s > 0.0).all()
    return judge(
        f"camera.{name}",
        {"frames": len(stamps_s), "rate_hz": 1 / period_s, "dropped": dropped, "stall_s": stall_s, "delay_s": delay_s},
        (stall_s <= max(limits.camera_stall_s, 3 * period_s), f"It has stalled for {stall_s:.1f} s."),
        (share <= limits.camera_dropped_share, f"It has dropped {dropped} frames, which is {share:.0%}."),
        (
            is_on_clock,
            f"It has a clock of its own: its stamps lag by {delay_s:.2f} s, or do not rise. Use the ROS clock.",
        ),
    )
