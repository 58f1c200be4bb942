"""An operator's profile: how far their fingers open and close, and what their pinch reads, on one tracker."""

from __future__ import annotations

from typing import Annotated

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from hand_retarget.core.errors import InputError
from hand_retarget.core.schema import Versioned
from hand_retarget.core.sides import Side
from hand_retarget.human.hand_statistics import CLEAR_EVIDENCE, survey
from hand_retarget.retargeting.settings import Settings
from hand_retarget.robot.hand.profile import FINGER_NAMES
from hand_retarget.robot.transforms import Array

Curls = Annotated[list[Annotated[float, Field(ge=-180.0, le=400.0)]], Field(min_length=4, max_length=4)]

HELD_S = 0.3
"""A pose counts once it is held about this long, so that a tracker's spikes do not."""
OPEN_SHARE, CLOSED_SHARE = 0.12, 0.85
"""Where in a finger's seen range the robot's is open and closed: nobody strains as far again."""
LEAST_RANGE_DEG = 90.0
WIDEST_TOUCH_M, TOUCH_MARGIN_M, APPROACH_M = 0.045, 0.008, 0.03
PADS_M = 0.022
"""Pads meet with the tips' keypoints this far apart, however near the best pinch brought them."""


class Calibration(Versioned):
    """It takes the place of the four settings of the same names. Curls go from index to little finger."""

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

    @classmethod
    def of_anyone(cls, side: Side, settings: Settings) -> Calibration:
        """Return what the settings assume of every operator."""
        return cls(
            side=side,
            open_curl_deg=[settings.open_curl_deg] * 4,
            closed_curl_deg=[settings.closed_curl_deg] * 4,
            pinch_closed_m=settings.pinch_closed_m,
            pinch_open_m=settings.pinch_open_m,
        )


def calibrate(keypoints: Array, t: Array, side: str) -> Calibration:
    """Measure a recording that holds an open hand, a fist and a pinch, in any order."""
    from scipy.ndimage import median_filter

    found = survey(keypoints, side)
    good = found.good & np.isfinite(t)
    if good.sum() < 10:
        raise InputError("has under ten good frames. Run `hand-retarget check` on it to see why.")
    if found.evidence[good].mean() < -CLEAR_EVIDENCE:
        raise InputError(f"does not look like a {side} hand. Run `hand-retarget check` on it.")
    window = (int(np.clip(HELD_S / max(float(np.median(np.diff(t[good]))), 1e-4), 3, good.sum())) | 1, 1)
    curls, gaps = (median_filter(values[good], size=window) for values in (found.curl_deg, found.gaps_m))
    straightest, span = curls.min(axis=0), np.ptp(curls, axis=0)
    if span.min() < LEAST_RANGE_DEG:
        raise InputError(
            f"the {FINGER_NAMES[1 + span.argmin()]} finger curls by only {span.min():.0f} degrees. "
            "Open the hand flat, then make a tight fist, and hold each for a second."
        )
    touch_m = gaps[curls[:, 0] < straightest[0] + 0.75 * span[0], 0].min()  # Outside a fist.
    if touch_m > WIDEST_TOUCH_M:
        raise InputError(
            f"the thumb stays {1e3 * touch_m:.0f} mm from the index fingertip. Pinch them, and hold it for a second."
        )
    closed_m = max(float(touch_m) + TOUCH_MARGIN_M, PADS_M)
    return Calibration.parse(
        {
            "side": side,
            "open_curl_deg": (straightest + OPEN_SHARE * span).round(1).tolist(),
            "closed_curl_deg": (straightest + CLOSED_SHARE * span).round(1).tolist(),
            "pinch_closed_m": round(closed_m, 4),
            "pinch_open_m": round(closed_m + APPROACH_M, 4),
        },
        "the measured calibration",
    )
