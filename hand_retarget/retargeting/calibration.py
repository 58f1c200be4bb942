"""An operator's calibration for one tracker: how far their fingers open and close, and the gap in their pinch."""

from __future__ import annotations

from typing import Annotated

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from hand_retarget.core.errors import InputError
from hand_retarget.core.schema import Versioned
from hand_retarget.core.sides import Side
from hand_retarget.core.transforms import Array
from hand_retarget.human.hand_statistics import CLEAR_EVIDENCE, survey
from hand_retarget.robot.hand.profile import FINGER_NAMES

Curls = Annotated[list[Annotated[float, Field(ge=-180.0, le=400.0)]], Field(min_length=4, max_length=4)]

HELD_S = 0.3
"""The window of the median filter that keeps a tracker's spikes from counting as poses."""
OPEN_SHARE = 0.12
"""The robot is fully open at this fraction of the measured range, so the operator need not strain."""
CLOSED_SHARE = 0.85
"""It is fully closed at this fraction."""
LEAST_RANGE_DEG = 90.0
"""A finger that curls by less has made no fist."""
WIDEST_TOUCH_M = 0.045
"""A thumb that stays farther from the index fingertip has made no pinch."""
TOUCH_MARGIN_M = 0.008
"""The robot's pinch closes this far before the operator's."""
APPROACH_M = 0.03
"""It begins to form this much earlier still."""
PADS_M = 0.022
"""The least gap that counts as a closed pinch: when the finger pads meet, the tip keypoints are this far apart."""


class Calibration(Versioned):
    """Replaces the four `Settings` of the same names. Curls are listed from the index to the little finger."""

    side: Annotated[Side, BeforeValidator(lambda side: str(side).lower())]
    open_curl_deg: Curls
    closed_curl_deg: Curls
    pinch_closed_m: float = Field(ge=0.0, le=0.1)
    pinch_open_m: float = Field(ge=0.0, le=0.2)

    @model_validator(mode="after")
    def _check_order(self) -> Calibration:
        if not np.less(self.open_curl_deg, self.closed_curl_deg).all():
            raise ValueError("open_curl_deg must be less than closed_curl_deg.")
        if self.pinch_closed_m >= self.pinch_open_m:
            raise ValueError("pinch_closed_m must be less than pinch_open_m.")
        return self


def calibrate(keypoints: Array, t: Array, side: str) -> Calibration:
    """Measure a recording that holds an open hand, a fist and a pinch, in any order."""
    from scipy.ndimage import median_filter

    found = survey(keypoints, side)
    good = found.good & np.isfinite(t)
    if good.sum() < 10:
        raise InputError("has under ten good frames. Run `hand-retarget check` on it to see why.")
    frame_s = max(float(np.median(np.diff(t[good]))), 1e-4)
    held_frames = int(np.clip(HELD_S / frame_s, 3, good.sum()))
    window = (held_frames // 2 * 2 + 1, 1)  # An odd length has a middle.
    curls = median_filter(found.curl_deg[good], size=window)
    gaps = median_filter(found.gaps_m[good], size=window)
    straightest = curls.min(axis=0)
    span = np.ptp(curls, axis=0)
    if span.min() < LEAST_RANGE_DEG:
        raise InputError(
            f"the {FINGER_NAMES[1 + span.argmin()]} finger curls by only {span.min():.0f} degrees. "
            "Open the hand flat, then make a tight fist, and hold each for a second."
        )
    curls_backward = -curls.min() > curls.max()  # Only a fist shows the side.
    if curls_backward and found.evidence[good].mean() < -CLEAR_EVIDENCE:
        raise InputError(f"does not look like a {side} hand. Run `hand-retarget check` on it.")
    outside_fist = curls[:, 0] < straightest[0] + 0.75 * span[0]
    touch_m = gaps[outside_fist, 0].min()
    if touch_m > WIDEST_TOUCH_M:
        raise InputError(
            f"the thumb stays {1e3 * touch_m:.0f} mm from the index fingertip. Pinch them, and hold it for a second."
        )
    closed_m = max(float(touch_m) + TOUCH_MARGIN_M, PADS_M)
    measured = {
        "side": side,
        "open_curl_deg": (straightest + OPEN_SHARE * span).round(1).tolist(),
        "closed_curl_deg": (straightest + CLOSED_SHARE * span).round(1).tolist(),
        "pinch_closed_m": round(closed_m, 4),
        "pinch_open_m": round(closed_m + APPROACH_M, 4),
    }
    return Calibration.parse(measured, "the measured calibration")
