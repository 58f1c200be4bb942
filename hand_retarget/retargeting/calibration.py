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
CLOSED_SHARE = 0.85
"""The robot is fully open and closed at these fractions of the measured range, so the operator need not strain."""
LEAST_RANGE_DEG = 90.0
WIDEST_TOUCH_M = 0.045
TOUCH_MARGIN_M = 0.008
APPROACH_M = 0.03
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
        for low, high in (("open_curl_deg", "closed_curl_deg"), ("pinch_closed_m", "pinch_open_m")):
            if not np.less(getattr(self, low), getattr(self, high)).all():
                raise ValueError(f"{low} must be less than {high}.")
        return self


def calibrate(keypoints: Array, t: Array, side: str) -> Calibration:
    """Measure a recording that holds an open hand, a fist and a pinch, in any order."""
    from scipy.ndimage import median_filter

    found = survey(keypoints, side)
    good = found.good & np.isfinite(t)
    if good.sum() < 10:
        raise InputError("has under ten good frames. Run `hand-retarget check` on it to see why.")
    window = (int(np.clip(HELD_S / max(float(np.median(np.diff(t[good]))), 1e-4), 3, good.sum())) | 1, 1)
    curls, gaps = (median_filter(values[good], size=window) for values in (found.curl_deg, found.gaps_m))
    straightest = curls.min(axis=0)
    span = np.ptp(curls, axis=0)
    if span.min() < LEAST_RANGE_DEG:
        raise InputError(
            f"the {FINGER_NAMES[1 + span.argmin()]} finger curls by only {span.min():.0f} degrees. "
            "Open the hand flat, then make a tight fist, and hold each for a second."
        )
    if found.evidence[good].mean() < -CLEAR_EVIDENCE and -curls.min() > curls.max():  # Only a fist shows the side.
        raise InputError(f"does not look like a {side} hand. Run `hand-retarget check` on it.")
    touch_m = gaps[curls[:, 0] < straightest[0] + 0.75 * span[0], 0].min()  # Outside a fist.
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
